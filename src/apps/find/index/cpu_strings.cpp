// The vector loops over a block's strings. None of them branches on a short string's length.
#include <bit>
#include <cstring>

#include "apps/find/index/strings.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/find/index/cpu_strings.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/lines/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::indexing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lines::HWY_NAMESPACE::ByteTag;
using lines::HWY_NAMESPACE::load_bytes;
using lines::HWY_NAMESPACE::mask_bits;
using lines::HWY_NAMESPACE::repeat_byte;

constexpr std::size_t kStride = 64;
constexpr bool kHasVectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

HWY_INLINE void store_bytes(hn::Vec<ByteTag> bytes, char* to) {
  hn::StoreU(bytes, ByteTag(), reinterpret_cast<u8*>(to));
}

// Copies whole strides, and at least one.
HWY_INLINE void copy_roughly(const char* from, std::size_t size, char* to) {
  std::size_t at = 0;
  do {
    std::memcpy(to + at, from + at, kStride);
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
  HWY_INLINE void write_next(u32 prefix, const char* literal, char* to) {
    if constexpr (!kHasVectors) {
      std::memcpy(bytes_ + prefix, literal, kStride);
      std::memcpy(to, bytes_, kStride);
      return;
    }
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < kStride; at += hn::Lanes(ByteTag())) {
      const auto kept = load_bytes(&kOnesThenZeros[kStride - prefix + at]);
      const auto bytes =
          hn::IfVecThenElse(kept, load_bytes(bytes_ + at), load_bytes(literal - prefix + at));
      store_bytes(bytes, bytes_ + at);
      store_bytes(bytes, to + at);
    }
  }

 private:
  alignas(kStride) char bytes_[2 * kStride] = {};
};

bool unpack_into(std::string_view packed, u32 count, u32 text_bytes, char* HWY_RESTRICT text,
                 u32* HWY_RESTRICT starts) {
  const char* codes = packed.data();
  const char* literal = codes + count * sizeof(std::uint16_t);
  const char* const packed_end = codes + packed.size();
  const char* model_end = literal;
  Head head;
  std::size_t end = 1;
  for (u32 i = 0; i < count; ++i) {
    const u32 code = read_as<std::uint16_t>(codes + i * sizeof(std::uint16_t));
    const u32 prefix = code & kMaxPrefix;
    const u32 ending = code >> kEndingShift;
    std::size_t size = code >> kLiteralShift & kLongLiteral;
    if (HWY_UNLIKELY(size == kLongLiteral)) {
      size = read_as<u32>(literal);
      literal += sizeof(u32);
    }
    char* const string = text + end;
    starts[i] = static_cast<u32>(end);
    end += prefix + size + ending + 1;
    if (HWY_UNLIKELY(static_cast<std::ptrdiff_t>(size) > packed_end - literal ||
                     end > std::size_t{text_bytes} + 1)) {
      return false;
    }
    head.write_next(prefix, literal, string);
    if (HWY_UNLIKELY(prefix + size > kStride)) copy_roughly(literal, size, string + prefix);
    literal += size;
    model_end = ending == 0 ? literal : model_end;
    std::memcpy(string + prefix + size, model_end - ending, kMaxEnding + 1);
    text[end - 1] = '\0';
  }
  starts[count] = static_cast<u32>(end);
  return literal == packed_end && end == std::size_t{text_bytes} + 1;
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

// `needle` has a NUL for each anchor, and `lead` is 1 if it starts with one.
Bits find_needle(const Strings& strings, std::string_view needle, std::size_t lead) {
  const std::size_t middle = needle.size() / 2;
  const std::size_t last = needle.size() - 1;
  const char first_byte = needle[0];
  const char middle_byte = needle[middle];
  const char last_byte = needle[last];
  const char* const text = strings.text.data();
  const std::size_t end = strings.end();

  u64 words[Bits::kWords + 2];
  u64 word = 0;
  u32 strings_passed = 0;
  u64 carry = 0;
  // Bytes past the end are stale, but they come after the last NUL and so count for no string.
  for (std::size_t at = 1; at < end && strings_passed < strings.count; at += kStride) {
    const char* const here = text + at - lead;
    u64 hits = 0;
    if (HWY_LIKELY(at - lead + last < end)) {
      hits = equal_bytes(here, first_byte) & equal_bytes(here + middle, middle_byte) &
             equal_bytes(here + last, last_byte);
      if (last > 2) {
        for (std::size_t i = 1; hits != 0 && i < last; ++i)
          hits &= equal_bytes(here + i, needle[i]);
      }
    }

    // Adding a hit to its string's run of ones carries it to that string's NUL.
    const u64 nuls = equal_bytes(text + at, '\0');
    u64 sum = 0;
    const bool overflows = __builtin_add_overflow(~nuls, hits & ~nuls, &sum);
    carry = static_cast<u64>(overflows | __builtin_add_overflow(sum, carry, &sum));
    const u64 found = extract_bits((sum | hits) & nuls, nuls);

    const u32 index = strings_passed / 64;
    const u32 shift = strings_passed % 64;
    words[index] = word |= found << shift;
    strings_passed += std::popcount(nuls);
    word = strings_passed / 64 != index ? found >> 1 >> (63 - shift) : word;
  }
  words[strings_passed / 64] = word;

  Bits holding = Bits::first(std::min(strings.count, strings_passed));
  for (u32 i = 0; i * 64 < std::min(strings.count, strings_passed); ++i)
    holding.words[i] &= words[i];
  return holding;
}

void join_paths(const Strings& folders, const u32* run_ends, const Strings& names,
                const Bits& chosen, char terminator, PathText& paths) {
  std::size_t end = paths.size();
  const std::size_t earlier = paths.ends.size();
  paths.ends.resize(earlier + chosen.count());
  u32* HWY_RESTRICT ends = paths.ends.data() + earlier;
  char* HWY_RESTRICT text = paths.text.data();
  std::size_t room = paths.text.size();
  const char* const name_text = names.text.data();
  const u32* const name_starts = names.starts.data();

  u32 run = 0;
  u32 run_end = 0;
  std::string_view folder;
  for (u32 word = 0; word < Bits::kWords; ++word) {
    for (u64 left = chosen.words[word]; left != 0; left &= left - 1) {
      const u32 path = word * 64 + std::countr_zero(left);
      if (path >= run_end) {
        while (path >= run_ends[run]) ++run;
        run_end = run_ends[run];
        folder = folders[run];
      }
      const std::size_t name_bytes = name_starts[path + 1] - name_starts[path];
      const std::size_t next_end = end + folder.size() + name_bytes;
      if (HWY_UNLIKELY(next_end + kSlackBytes > room)) {
        paths.text.resize(room = next_end + next_end / 4 + kSlackBytes);
        text = paths.text.data();
      }
      copy_roughly(folder.data(), folder.size(), text + end);
      copy_roughly(name_text + name_starts[path], name_bytes, text + end + folder.size());
      end = next_end;
      text[end - 1] = terminator;
      *ends++ = static_cast<u32>(end);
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
