// Per-target Highway code: include it after <hwy/highway.h>.
#if defined(LOCKSTEP_LINES_MASK_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_LINES_MASK_BITS_INL_H
#undef LOCKSTEP_LINES_MASK_BITS_INL_H
#else
#define LOCKSTEP_LINES_MASK_BITS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace lockstep::lines::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// No more lanes than a 64-bit word has bits.
using ByteTag = hn::CappedTag<std::uint8_t, 64>;

HWY_INLINE hn::Vec<ByteTag> load_bytes(const char* text) {
  return hn::LoadU(ByteTag(), reinterpret_cast<const std::uint8_t*>(text));
}

HWY_INLINE hn::Vec<ByteTag> repeat_byte(char byte) {
  return hn::Set(ByteTag(), static_cast<std::uint8_t>(byte));
}

HWY_INLINE std::uint64_t mask_bits(hn::Mask<ByteTag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(ByteTag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

}  // namespace lockstep::lines::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
