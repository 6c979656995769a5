#include "algorithms/columns/cpu/codes.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "algorithms/columns/cpu/blocks.h"
#include "algorithms/columns/cpu/known_codes.h"

namespace lockstep::columns {
namespace {

constexpr std::size_t kSampleRows = 16 * kBlockRows;

template <class T>
void narrow_to(const u64* __restrict words, std::size_t count, void* to) {
  T* __restrict const values = static_cast<T*>(to);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(words[i]);
}

void read_digits(const Term& term, std::size_t part, Rows rows, u64* digits) {
  WordBlock block;
  block.read(term.parts[part], rows);
  const kernels::TermRule& rule = term.rules[part];
  digits_of_words({block.words(), rows.count, word_type(term.parts[part].type())}, rule, digits);
  if (const u8* const valid = block.valid()) {
    const u64 null_digit = rule.null_digit;
    for (std::size_t i = 0; i < rows.count; ++i) {
      digits[i] ^= (digits[i] ^ null_digit) & (u64{valid[i]} - 1);
    }
  }
}

}  // namespace

void narrow_words(const u64* words, std::size_t count, std::size_t bytes, void* to) {
  if (bytes == 1) return narrow_to<u8>(words, count, to);
  if (bytes == 2) return narrow_to<std::uint16_t>(words, count, to);
  if (bytes == 4) return narrow_to<u32>(words, count, to);
  narrow_to<u64>(words, count, to);
}

void read_codes(const Codes& codes, std::size_t part, Rows rows, BlockOf<u64>& to) {
  read_digits(codes.terms[0], part, rows, to.data());
  for (std::size_t t = 1; t < codes.terms.size(); ++t) {
    BlockOf<u64> digits;
    read_digits(codes.terms[t], part, rows, digits.data());
    const u64 radix = codes.terms[t].highest + 1;
    for (std::size_t i = 0; i < rows.count; ++i) to[i] = to[i] * radix + digits[i];
  }
  if (codes.known) codes.known->replace_by_ranks(std::span(to).first(rows.count));
}

void cpu_write_codes(const Codes& codes, std::size_t part, const Column& to) {
  const std::size_t bytes = value_bytes(to.type());
  auto* const written = data_of(to).values.host<std::byte>();
  for_each_block(to.size(), nullptr, [&](Rows rows) {
    BlockOf<u64> block;
    read_codes(codes, part, rows, block);
    narrow_words(block.data(), rows.count, bytes, written + rows.first * bytes);
  });
}

KeyRange cpu_key_range(const Column& numbers, u64 enough) {
  const u32 type = word_type(numbers.type());
  std::atomic<u64> highest_flipped = 0;
  std::atomic<u64> highest = 0;
  std::atomic<bool> is_wide = false;
  for_each_block(numbers.size(), nullptr, [&](Rows rows) {
    if (is_wide.load(std::memory_order_relaxed)) return;
    WordBlock block;
    block.read(numbers, rows);
    KeyRange range;
    if (block.valid() == nullptr && rows.count == kBlockRows) {
      range = range_of_keys({block.words(), rows.count, type});
    } else {
      for (std::size_t i = 0; i < rows.count; ++i) {
        const u64 key = kernels::key_of_word(block.words()[i], type);
        const u64 if_valid = block.valid() != nullptr ? -u64{block.valid()[i]} : ~u64{0};
        range = {std::min(range.lowest, key | ~if_valid), std::max(range.highest, key & if_valid)};
      }
    }
    if (range.is_empty()) return;
    if (range.highest - range.lowest > enough) is_wide = true;
    raise_to(highest_flipped, ~range.lowest);
    raise_to(highest, range.highest);
  });
  return is_wide ? KeyRange{0, ~u64{0}} : KeyRange{~highest_flipped, highest};
}

CodeSample sample_codes(const Codes& codes) {
  const std::size_t rows = codes.rows(0);
  std::vector<u64> sample;
  for (u64 drawn = 0; sample.size() < kSampleRows;) {
    BlockOf<u32> listed;
    for (u32& row : listed) row = static_cast<u32>((mix_bits(++drawn) >> 32) * rows >> 32);
    BlockOf<u64> block;
    read_codes(codes, 0, {0, kBlockRows, listed.data()}, block);
    sample.insert(sample.end(), block.begin(), block.end());
  }
  std::ranges::sort(sample);
  CodeSample counted;
  for (std::size_t begin = 0, end = 0; begin < sample.size(); begin = end) {
    while (end < sample.size() && sample[end] == sample[begin]) ++end;
    counted.distinct.push_back(sample[begin]);
    counted.once += end - begin == 1 ? 1 : 0;
    counted.twice += end - begin == 2 ? 1 : 0;
  }
  return counted;
}

// By Anne Chao's estimator.
double estimate_distinct(const Codes& codes) {
  if (codes.rows(0) < 8 * kSampleRows) return static_cast<double>(codes.rows(0));
  const CodeSample sample = sample_codes(codes);
  const auto once = static_cast<double>(sample.once);
  return static_cast<double>(sample.distinct.size()) +
         once * (once - 1) / static_cast<double>(2 * (sample.twice + 1));
}

}  // namespace lockstep::columns
