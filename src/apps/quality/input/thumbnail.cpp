#include "apps/quality/input/thumbnail.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernel/dialect.h"

namespace lockstep::quality {

template <class Sample>
void Thumbnail::average(const FrameFormat& format, const Sample* luma, Sampling sampling) {
  constexpr u32 kSampledRowsABlock = 3;
  const u32 width = format.width;
  const u32 columns = std::min(kColumns, width);
  const u32 rows = std::min(kRows, format.height);
  const u32 step =
      sampling == Sampling::AllRows ? 1 : std::max(1u, format.height / rows / kSampledRowsABlock);
  blocks_ = columns * rows;
  std::vector<u32> sums(width);
  for (u32 row = 0; row < rows; ++row) {
    std::ranges::fill(sums, 0);
    u64 lines = 0;
    for (u32 y = row * format.height / rows; y < (row + 1) * format.height / rows; y += step) {
      const Sample* __restrict line = luma + std::size_t{y} * width;
      u32* __restrict to = sums.data();
      for (std::size_t x = 0; x < width; ++x) to[x] += line[x];
      ++lines;
    }
    for (u32 column = 0; column < columns; ++column) {
      const u32 left = column * width / columns;
      const u32 right = (column + 1) * width / columns;
      const u64 sum = std::accumulate(sums.begin() + left, sums.begin() + right, u64{0});
      const u64 samples = std::max<u64>(1, lines * (right - left));
      const u64 mean = std::min<u64>(4095, (sum << 12 >> format.bit_depth) / samples);
      means_[row][column] = static_cast<std::int16_t>(mean);
      total_ += static_cast<std::int32_t>(mean);
    }
  }
}

Thumbnail::Thumbnail(const FrameFormat& format, const std::uint8_t* luma, Sampling sampling) {
  if (format.bit_depth == 8) {
    average(format, luma, sampling);
  } else {
    average(format, reinterpret_cast<const std::uint16_t*>(luma), sampling);
  }
}

double Thumbnail::distance(const Thumbnail& other) const {
  // Not all of it, since brightness alone tells the frames of a fade apart.
  constexpr double kBrightnessRemoved = 0.9;
  i64 squares = 0;
  for (u32 row = 0; row < kRows; ++row) {
    std::int32_t in_row = 0;
    for (u32 column = 0; column < kColumns; ++column) {
      const auto gap = static_cast<std::int16_t>(means_[row][column] - other.means_[row][column]);
      in_row += gap * gap;
    }
    squares += in_row;
  }
  const double shift = static_cast<double>(total_ - other.total_) / blocks_;
  return (static_cast<double>(squares) / blocks_ - kBrightnessRemoved * shift * shift) / 256;
}

double Thumbnail::variance() const {
  i64 squares = 0;
  for (const auto& row : means_) {
    for (const i64 mean : row) squares += mean * mean;
  }
  const double mean = static_cast<double>(total_) / blocks_;
  return (static_cast<double>(squares) / blocks_ - mean * mean) / 256;
}

}  // namespace lockstep::quality
