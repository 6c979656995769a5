#pragma once

#include <array>
#include <cstdint>

#include "lockstep/quality.h"

namespace lockstep::quality {

enum class Sampling { SomeRows, AllRows };

// A frame's luma as block means. Averaging removes most coding noise and keeps most motion, so the
// distance between two tells whether they show the same picture.
class Thumbnail {
 public:
  Thumbnail(const FrameFormat& format, const std::uint8_t* luma, Sampling sampling);

  // The mean squared difference in 8-bit levels, with most of any change of brightness removed.
  double distance(const Thumbnail& other) const;
  double variance() const;

 private:
  static constexpr std::uint32_t kColumns = 64;
  static constexpr std::uint32_t kRows = 36;

  template <class Sample>
  void average(const FrameFormat& format, const Sample* luma, Sampling sampling);

  std::array<std::array<std::int16_t, kColumns>, kRows> means_{};  // 12 bits each.
  std::int32_t total_ = 0;
  std::uint32_t blocks_ = 0;  // A tiny frame has fewer; the rest stay zero.
};

}  // namespace lockstep::quality
