// The vector loops over a block's strings.
#include <bit>
#include <cstring>

#include "apps/find/index/format/strings.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/find/index/format/string_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/lines/cpu/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::indexing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lines::HWY_NAMESPACE::ByteTag;
using lines::HWY_NAMESPACE::load_bytes;
using lines::HWY_NAMESPACE::mask_bits;
using lines::HWY_NAMESPACE::repeat_byte;

constexpr std::size_t kStride = 64;
// About a block ahead, so that its checksum need not wait for memory.
constexpr std::size_t kPrefetchBytes = 6144;
// The text of earlier paths may lie in the cache of the core that printed it.
constexpr std::size_t kPrefetchedTextBytes = 1024;
constexpr bool kHasVectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

HWY_INLINE void store_bytes(hn::Vec<ByteTag> bytes, char* to) {
  hn::StoreU(bytes, ByteTag(), reinterpret_cast<u8*>(to));
}

// Copies whole strides, and at least one.
HWY_INLINE void copy_roughly(const char* from, std::size_t size, char* to) {
  std::size_t at = 0;
  do {
    if constexpr (kHasVectors) {
      HWY_UNROLL(4)
      for (std::size_t i = at; i < at + kStride; i += hn::Lanes(ByteTag())) {
        store_bytes(load_bytes(from + i), to + i);
      }
    } else {
      std::memcpy(to + at, from + at, kStride);
    }
    at += kStride;
  } while (at < size);
}

alignas(kStride) constexpr auto kOnesThenZeros = [] {
  std::array<char, 2 * kStride> bytes{};
  std::fill_n(bytes.begin(), kStride, '\xFF');
  return bytes;
}();

// The start of the latest string. It stays in registers, since reading it back from the output
// would wait for the overlapping stores that wrote it.
class Head {
 public:
  HWY_INLINE void write_next(std::ptrdiff_t minus_prefix, std::size_t size, const char* literal,
                             char* to) {
    if constexpr (!kHasVectors) {
      std::memcpy(bytes_ - minus_prefix, literal, kStride);
      std::memcpy(to, bytes_, kStride);
      return;
    }
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < kStride; at += hn::Lanes(ByteTag())) {
      if (at == kStride / 2 && size <= at) break;
      const auto kept = load_bytes(&kOnesThenZeros[kStride + at] + minus_prefix);
      const auto bytes =
          hn::IfVecThenElse(kept, load_bytes(bytes_ + at), load_bytes(literal + minus_prefix + at));
      store_bytes(bytes, bytes_ + at);
      store_bytes(bytes, to + at);
    }
  }

 private:
  alignas(kStride) char bytes_[2 * kStride] = {};
};

bool unpack_into(std::string_view packed, u32 count, u32 text_bytes, char* HWY_RESTRICT text,
                 u32* HWY_RESTRICT starts) {
  // This loop is vectorised. Its sums prove that the next one stays within bounds, and it leaves
  // each field in the form that costs that one the fewest instructions.
  struct {
    std::int8_t minus_prefix[kMaxBlockPaths];
    u8 literal_size[kMaxBlockPaths];
    u8 head_size[kMaxBlockPaths];
    std::int8_t minus_ending[kMaxBlockPaths];
    std::int8_t all_ones_if_model[kMaxBlockPaths];
  } fields;
  u32 short_bytes = 0;
  u32 copied_bytes = 0;
  u32 long_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto code = read_as<std::uint16_t>(packed.data() + i * sizeof(std::uint16_t));
    const auto prefix = static_cast<u8>(code & kMaxPrefix);
    const auto size = static_cast<u8>(code >> kLiteralShift & kLongLiteral);
    const auto ending = static_cast<u8>(code >> kEndingShift);
    fields.minus_prefix[i] = static_cast<std::int8_t>(-prefix);
    fields.literal_size[i] = size;
    fields.head_size[i] = static_cast<u8>(prefix + size);
    fields.minus_ending[i] = static_cast<std::int8_t>(-ending);
    fields.all_ones_if_model[i] = ending == 0 ? -1 : 0;
    short_bytes += size;
    copied_bytes += static_cast<u8>(prefix + ending);
    long_count += size == kLongLiteral ? 1 : 0;
  }
  packed.remove_prefix(count * sizeof(std::uint16_t));
  if (long_count * sizeof(u32) > packed.size()) return false;
  u32 long_sizes[kMaxBlockPaths];
  u64 literal_bytes = short_bytes - long_count * kLongLiteral;
  for (std::size_t i = 0; i < long_count; ++i) {
    literal_bytes += long_sizes[i] = read_as<u32>(packed.data() + i * sizeof(u32));
  }
  packed.remove_prefix(long_count * sizeof(u32));
  if (literal_bytes != packed.size() || literal_bytes + copied_bytes + count != text_bytes) {
    return false;
  }

  const u32* next_long_size = long_sizes;
  const char* literal = packed.data();
  const char* model_end = literal;
  Head head;
  std::size_t end = 1;
  HWY_UNROLL(2)
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t size = fields.literal_size[i];
    std::size_t head_size = fields.head_size[i];
    starts[i] = static_cast<u32>(end);
    head.write_next(fields.minus_prefix[i], head_size, literal, text + end);
    if (HWY_UNLIKELY(head_size >= kLongLiteral)) {
      const std::size_t prefix = head_size - size;
      if (size == kLongLiteral) size = *next_long_size++;
      copy_roughly(literal, size, text + end + prefix);
      head_size = prefix + size;
    }
    __builtin_prefetch(literal + kPrefetchBytes);
    literal += size;
    end += head_size;
    // With ?:, this would become a branch that is often mispredicted.
    model_end += (literal - model_end) & fields.all_ones_if_model[i];
    std::memcpy(text + end, model_end + fields.minus_ending[i], kMaxEnding + 1);
    end -= fields.minus_ending[i];
    text[end++] = '\0';
  }
  starts[count] = static_cast<u32>(end);
  return true;
}

HWY_INLINE u64 equal_bytes(const char* text, char wanted) {
  u64 bits = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < kStride; at += hn::Lanes(ByteTag())) {
    bits |= mask_bits(hn::Eq(load_bytes(text + at), repeat_byte(wanted))) << at;
  }
  return bits;
}

// The bits of `bits` at the places of `places`, moved together.
HWY_INLINE u64 extract_bits(u64 bits, u64 places) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _pext_u64(bits, places);
#else
  u64 extracted = 0;
  for (; bits != 0; bits &= bits - 1) {
    extracted |= u64{1} << std::popcount(places & ((bits & -bits) - 1));
  }
  return extracted;
#endif
}

// The strings that hold the places which `hits_at(text)` finds among 64.
template <bool kHitsAreDense, class HitsAt>
HWY_INLINE Bits strings_hit(const Strings& strings, std::size_t hits_end, HitsAt hits_at) {
  const char* const text = strings.text.data();
  // Bytes past the end are stale, but they follow the last NUL and so count for no string.
  std::array<u64, Bits::kWords + 2> words = {};
  const std::size_t count = strings.count;
  std::size_t strings_passed = 0;
  u64 carry = 0;
  for (std::size_t at = 1; at < hits_end; at += kStride) {
    const u64 nuls = equal_bytes(text + at, '\0');
    const std::size_t first_string = strings_passed;
    strings_passed += std::popcount(nuls);
    const u64 hits = hits_at(text + at);
    if (!kHitsAreDense && (hits | carry) == 0) continue;
    if (HWY_UNLIKELY(first_string >= count)) break;

    // Adding a hit to its string's run of ones carries it to that string's NUL.
    const u64 marked = hits | carry;
    const u64 sum = ~nuls + (marked & ~nuls);
    carry = sum < ~nuls ? 1 : 0;
    const u64 found = extract_bits((sum | marked) & nuls, nuls);
    words[first_string / 64] |= found << (first_string % 64);
    words[first_string / 64 + 1] = found >> 1 >> (63 - first_string % 64);
  }
  if (strings_passed < count) words[strings_passed / 64] |= carry << (strings_passed % 64);

  Bits holding = Bits::first(strings.count);
  for (u32 i = 0; i < Bits::kWords; ++i) holding.words[i] &= words[i];
  return holding;
}

// `needle` has a NUL for each anchor, and `lead` is 1 if it starts with one.
Bits find_needle(const Strings& strings, std::string_view needle, std::size_t lead) {
  const std::size_t middle = needle.size() / 2;
  const std::size_t last = needle.size() - 1;
  const char first_byte = needle[0];
  const char middle_byte = needle[middle];
  const char last_byte = needle[last];
  if (last >= strings.end()) return {};
  const std::size_t hits_end = strings.end() + lead - last;
  // One byte hits too often for a branch to pay.
  if (last == 0) {
    return strings_hit<true>(strings, hits_end, [=](const char* text) HWY_ATTR {
      return equal_bytes(text, first_byte);
    });
  }
  if (last == 1) {
    return strings_hit<false>(strings, hits_end, [=](const char* text) HWY_ATTR {
      return equal_bytes(text - lead, first_byte) & equal_bytes(text - lead + 1, last_byte);
    });
  }
  return strings_hit<false>(strings, hits_end, [=](const char* text) HWY_ATTR {
    const char* const start = text - lead;
    u64 hits = 0;
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < kStride; at += hn::Lanes(ByteTag())) {
      const auto has = [&](std::size_t i, char byte) HWY_ATTR {
        return hn::Eq(load_bytes(start + at + i), repeat_byte(byte));
      };
      const auto ends = hn::And(has(0, first_byte), has(last, last_byte));
      hits |= mask_bits(hn::And(ends, has(middle, middle_byte))) << at;
    }
    for (std::size_t i = 1; HWY_UNLIKELY(hits != 0) && i < last; ++i) {
      hits &= equal_bytes(start + i, needle[i]);
    }
    return hits;
  });
}

void join_paths(const Strings& folders, const u32* run_ends, const Strings& names,
                const Bits& chosen, char terminator, PathText& paths) {
  std::size_t end = paths.size();
  const std::size_t earlier = paths.ends.size();
  paths.ends.resize(earlier + chosen.count());
  u32* HWY_RESTRICT ends = paths.ends.data() + earlier;
  char* HWY_RESTRICT text = paths.text.data();
  const char* const name_text = names.text.data();
  const u32* const name_starts = names.starts.data();

  const auto append_path = [&](std::string_view folder, u32 path) HWY_ATTR {
    const std::size_t name_bytes = name_starts[path + 1] - name_starts[path];
    copy_roughly(folder.data(), folder.size(), text + end);
    copy_roughly(name_text + name_starts[path], name_bytes, text + end + folder.size());
    __builtin_prefetch(text + end + kPrefetchedTextBytes, 1);
    end += folder.size() + name_bytes;
    text[end - 1] = terminator;
    *ends++ = static_cast<u32>(end);
  };

  // Paths that are all chosen and share a folder need one check for room, and no search for bits.
  u32 run = 0;
  for (u32 word = 0; word < Bits::kWords; ++word) {
    for (u64 left = chosen.words[word]; left != 0;) {
      const u32 skipped = std::countr_zero(left);
      u32 path = word * 64 + skipped;
      const u32 stretch_end = path + std::countr_one(left >> skipped);
      left &= left + (u64{1} << skipped);
      while (path < stretch_end) {
        while (path >= run_ends[run]) ++run;
        const u32 stop = std::min(stretch_end, run_ends[run]);
        const std::string_view folder = folders[run];
        const std::size_t needed = end + (stop - path) * folder.size() + name_starts[stop] -
                                   name_starts[path] + kSlackBytes;
        if (HWY_UNLIKELY(needed > paths.text.size())) {
          paths.text.resize(needed + needed / 4);
          text = paths.text.data();
        }
        for (; path < stop; ++path) append_path(folder, path);
      }
    }
  }
}

}  // namespace lockstep::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::indexing {

SIMD_EXPORT(unpack_into);
SIMD_EXPORT(find_needle);
SIMD_EXPORT(join_paths);

bool unpack(std::string_view packed, u32 count, u32 text_bytes, Strings& strings) {
  const std::size_t room = 1 + std::size_t{text_bytes} + kSlackBytes;
  if (strings.text.size() < room) strings.text.resize(room);
  strings.starts.resize(count + 1);
  strings.count = count;
  return SIMD_DISPATCH(unpack_into)(packed, count, text_bytes, strings.text.data(),
                                    strings.starts.data());
}

Bits strings_holding(const Strings& strings, const finding::Literal& literal) {
  if (literal.occurs_in_everything()) return Bits::first(strings.count);
  if (literal.text.find('\0') != std::string::npos) return {};
  std::string needle(literal.at_start ? 1 : 0, '\0');
  needle.append(literal.text).append(literal.at_end ? 1 : 0, '\0');
  return SIMD_DISPATCH(find_needle)(strings, needle, literal.at_start ? 1 : 0);
}

void append_paths(const Strings& folders, std::span<const u32> run_ends, const Strings& names,
                  const Bits& chosen, char terminator, PathText& paths) {
  SIMD_DISPATCH(join_paths)(folders, run_ends.data(), names, chosen, terminator, paths);
}

}  // namespace lockstep::indexing
#endif
