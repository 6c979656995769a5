#include "algorithms/lines/cpu/split.h"

#include <bit>

#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/lines/cpu/split.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/lines/cpu/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::lines::HWY_NAMESPACE {

void split(std::string_view text, char separator, std::vector<LineSpan>& lines) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  std::size_t start = 0;
  const auto end_line_at = [&](std::size_t end) {
    lines.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start)});
    start = end + 1;
  };
  std::size_t at = 0;
  for (; at + lanes <= text.size(); at += lanes) {
    std::uint64_t ends = mask_bits(hn::Eq(load_bytes(&text[at]), repeat_byte(separator)));
    for (; ends != 0; ends &= ends - 1) end_line_at(at + std::countr_zero(ends));
  }
  for (; at < text.size(); ++at) {
    if (text[at] == separator) end_line_at(at);
  }
  if (start < text.size()) end_line_at(text.size());
}

std::size_t count(std::string_view text, char separator) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  std::size_t lines = !text.empty() && text.back() != separator ? 1 : 0;
  std::size_t at = 0;
  for (; at + lanes <= text.size(); at += lanes) {
    lines += hn::CountTrue(ByteTag(), hn::Eq(load_bytes(&text[at]), repeat_byte(separator)));
  }
  for (; at < text.size(); ++at) lines += text[at] == separator ? 1 : 0;
  return lines;
}

}  // namespace lockstep::lines::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::lines {

SIMD_EXPORT(split);
SIMD_EXPORT(count);

void split_lines(std::string_view text, char separator, std::vector<LineSpan>& lines) {
  SIMD_DISPATCH(split)(text, separator, lines);
}

std::size_t count_lines(std::string_view text, char separator) {
  return SIMD_DISPATCH(count)(text, separator);
}

}  // namespace lockstep::lines
#endif
