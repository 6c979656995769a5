#include "apps/find/query/ascii.h"

#include <bit>

#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/find/query/ascii.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/lines/cpu/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::finding::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lines::HWY_NAMESPACE::ByteTag;
using lines::HWY_NAMESPACE::load_bytes;
using lines::HWY_NAMESPACE::mask_bits;
using lines::HWY_NAMESPACE::repeat_byte;

std::size_t count_ascii(std::string_view text) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  std::size_t at = 0;
  for (; at + lanes <= text.size(); at += lanes) {
    const std::uint64_t high = mask_bits(hn::TestBit(load_bytes(&text[at]), repeat_byte('\x80')));
    if (high != 0) return at + std::countr_zero(high);
  }
  while (at < text.size() && (text[at] & 0x80) == 0) ++at;
  return at;
}

void lower(std::string_view text, char* lowered) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  std::size_t at = 0;
  for (; at + lanes <= text.size(); at += lanes) {
    const auto bytes = load_bytes(&text[at]);
    const auto is_capital = hn::Lt(hn::Sub(bytes, repeat_byte('A')), repeat_byte(26));
    hn::StoreU(hn::Or(bytes, hn::IfThenElseZero(is_capital, repeat_byte(0x20))), ByteTag(),
               reinterpret_cast<std::uint8_t*>(lowered + at));
  }
  for (; at < text.size(); ++at) lowered[at] = lower_ascii(text[at]);
}

}  // namespace lockstep::finding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::finding {

SIMD_EXPORT(count_ascii);
SIMD_EXPORT(lower);

std::size_t ascii_prefix_size(std::string_view text) { return SIMD_DISPATCH(count_ascii)(text); }

void lower_ascii(std::string_view text, char* lowered) { SIMD_DISPATCH(lower)(text, lowered); }

}  // namespace lockstep::finding
#endif
