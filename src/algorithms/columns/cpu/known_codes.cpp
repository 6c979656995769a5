#include "algorithms/columns/cpu/known_codes.h"

#include <algorithm>
#include <bit>

#include "algorithms/columns/cpu/codes.h"

namespace lockstep::columns {
namespace {

// The hash's table grows as their square.
constexpr std::size_t kMostKnownCodes = 512;
// With fewer, drawing the sample takes longer than the pass that it saves.
constexpr std::size_t kLeastRowsToGuess = std::size_t{1} << 19;

}  // namespace

std::shared_ptr<const KnownCodes> KnownCodes::of_sample(const Codes& codes) {
  if (codes.rows() < kLeastRowsToGuess) return nullptr;
  CodeSample sample = sample_codes(codes);
  if (sample.once != 0 || sample.distinct.size() > kMostKnownCodes) return nullptr;
  const auto known = std::make_shared<KnownCodes>();
  known->ascending_ = std::move(sample.distinct);
  return known->find_perfect_hash() ? known : nullptr;
}

// In a table of this size, about one multiplier in three gives no collision.
bool KnownCodes::find_perfect_hash() {
  constexpr u64 kAttempts = 64;
  const std::size_t slots = std::bit_ceil(size() * size() / 2 + 2);
  shift_ = 64 - std::countr_zero(slots);
  for (u64 attempt = 1; attempt <= kAttempts; ++attempt) {
    multiplier_ = mix_bits(attempt) | 1;
    ranks_.assign(slots, 0);
    for (std::size_t rank = 0; rank < size(); ++rank) {
      ranks_[ascending_[rank] * multiplier_ >> shift_] = static_cast<std::uint16_t>(rank);
    }
    const auto is_found = [&](u64 code) {
      return ascending_[ranks_[code * multiplier_ >> shift_]] == code;
    };
    if (std::ranges::all_of(ascending_, is_found)) return true;
  }
  return false;
}

void KnownCodes::replace_by_ranks(std::span<u64> codes) const {
  const u64* const known = ascending_.data();
  const std::uint16_t* const ranks = ranks_.data();
  const u64 multiplier = multiplier_;
  const int shift = shift_;
  u64 differences = 0;
  for (u64& code : codes) {
    const u64 rank = ranks[code * multiplier >> shift];
    differences |= known[rank] ^ code;
    code = rank;
  }
  if (differences != 0) has_missed_.store(true, std::memory_order_relaxed);
}

}  // namespace lockstep::columns
