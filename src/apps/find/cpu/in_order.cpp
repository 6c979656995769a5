#include "apps/find/cpu/in_order.h"

#include <cstring>

#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/find/cpu/in_order.cpp"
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

// Taking each byte at its first chance leaves the most room for the rest. It reads whole vectors.
HWY_INLINE std::size_t advance(const BytesInOrder& wanted, std::size_t found, const char* text,
                               std::size_t size) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  const std::size_t count = wanted.bytes.size();
  for (std::size_t at = 0; at < size && found < count; at += lanes) {
    const auto bytes = load_bytes(text + at);
    std::uint64_t open =
        size - at >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << (size - at)) - 1;
    for (; found < count; ++found) {
      const auto cased = hn::Or(bytes, repeat_byte(wanted.case_bits[found]));
      const std::uint64_t hits = open & mask_bits(hn::Eq(cased, repeat_byte(wanted.bytes[found])));
      if (hits == 0) break;
      open &= ~(hits ^ (hits - 1));
    }
  }
  return found;
}

bool holds_all(const BytesInOrder& wanted, std::string_view text) {
  const std::size_t whole = text.size() - text.size() % hn::Lanes(ByteTag());
  char rest[64] = {};
  text.copy(rest, sizeof(rest), whole);
  const std::size_t found = advance(wanted, 0, text.data(), whole);
  return advance(wanted, found, rest, text.size() - whole) == wanted.bytes.size();
}

void advance_each(const BytesInOrder& wanted, const char* text, const std::uint32_t* starts,
                  std::span<std::uint32_t> found) {
  for (std::size_t i = 0; i < found.size(); ++i) {
    found[i] = static_cast<std::uint32_t>(
        advance(wanted, found[i], text + starts[i], starts[i + 1] - starts[i] - 1));
  }
}

}  // namespace lockstep::finding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::finding {

SIMD_EXPORT(holds_all);
SIMD_EXPORT(advance_each);

bool holds_in_order(const BytesInOrder& wanted, std::string_view text) {
  return SIMD_DISPATCH(holds_all)(wanted, text);
}

void advance_in_order(const BytesInOrder& wanted, const char* text, const std::uint32_t* starts,
                      std::span<std::uint32_t> found) {
  SIMD_DISPATCH(advance_each)(wanted, text, starts, found);
}

}  // namespace lockstep::finding
#endif
