#include "apps/quality/frame_layout.h"

#include <array>

#include "runtime/errors.h"

namespace lockstep {
namespace quality {

void check_format(const FrameFormat& format) {
  if (format.width == 0 || format.height == 0) {
    throw_error(ErrorKind::InvalidArgument, "a frame of {}x{} is empty", format.width,
                format.height);
  }
  if (format.width > kMaxFrameSide || format.height > kMaxFrameSide ||
      u64{format.width} * format.height > kMaxFramePixels) {
    throw_error(ErrorKind::Capacity,
                "a frame of {}x{} is past the limit of {} a side and 16384x16384 pixels in all",
                format.width, format.height, kMaxFrameSide);
  }
  if (format.bit_depth < 8 || format.bit_depth > 16) {
    throw_error(ErrorKind::InvalidArgument, "the bit depth is {}, but must be 8 to 16",
                format.bit_depth);
  }
}

FrameLayout::FrameLayout(const FrameFormat& format)
    : sample_bytes(format.bit_depth > 8 ? 2 : 1),
      shift_x(format.chroma == Chroma::Yuv411   ? 2
              : format.chroma == Chroma::Yuv444 ? 0
                                                : 1),
      shift_y(format.chroma == Chroma::Yuv420 ? 1 : 0),
      luma_samples(format.width * format.height) {
  if (format.chroma == Chroma::Mono) return;
  chroma_width = kernels::divide_up(format.width, 1u << shift_x);
  chroma_samples = chroma_width * kernels::divide_up(format.height, 1u << shift_y);
}

}  // namespace quality

std::size_t FrameFormat::frame_bytes() const {
  quality::check_format(*this);
  const quality::FrameLayout layout(*this);
  return layout.luma_bytes() + std::size_t{2} * layout.chroma_samples * layout.sample_bytes;
}

std::string FrameFormat::description() const {
  constexpr std::array kNames = {"monochrome", "4:1:1", "4:2:0", "4:2:2", "4:4:4"};
  return fmt::format("{}x{} {} {}-bit", width, height, kNames.at(static_cast<std::size_t>(chroma)),
                     bit_depth);
}

}  // namespace lockstep
