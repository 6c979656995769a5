#include "algorithms/columns/cpu/states.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "algorithms/columns/cpu/blocks.h"

namespace lockstep::columns {
namespace {

using u128 = unsigned __int128;
// The dialect reads the same memory as 32-bit digits.
using Limb [[gnu::may_alias]] = u64;

constexpr BlockOf<u64> kFirstSlots = {};

// A block of one state's input.
struct StateInput {
  const State& state;
  Rows rows;
  const u64* slots;
  Words values;
  const u8* valid;  // Null if all are.
  u32* table;
  u32* specials;
  ShortSums& short_sums;

  Limb* limbs() const { return reinterpret_cast<Limb*>(table); }
  u32 limb_count() const { return state.words / 2; }
};

// What does not fit is dropped, so a value that another thread has changed does no harm.
[[gnu::always_inline]] inline void add_shifted(Limb* limbs, u32 count, u128 magnitude, u32 shift,
                                               u32 negative) {
  const u64 sign = -u64{negative};
  const u32 within = shift % 64;
  u128 rest = magnitude >> 1 >> (63 - within);
  u64 addend = static_cast<u64>(magnitude) << within;
  u64 carry = negative;
  // Past the addend, the sign and an equal carry cancel.
  for (u32 i = shift / 64, end = i + 3; i < count && (i < end || carry != negative); ++i) {
    const u128 sum = u128{limbs[i]} + (addend ^ sign) + carry;
    limbs[i] = static_cast<u64>(sum);
    carry = static_cast<u64>(sum >> 64);
    addend = static_cast<u64>(rest);
    rest >>= 64;
  }
}

void add_wide_word(Limb* limbs, u32 count, WideWord word, u32 shift) {
  const u128 bits = u128{word.high} << 64 | word.low;
  const auto negative = static_cast<u32>(word.high >> 63);
  add_shifted(limbs, count, negative != 0 ? -bits : bits, shift, negative);
}

void flush_short_sums(ShortSums& sums, const State& state, u32* table) {
  const u32 count = state.words / 2;
  for (std::size_t slot = 0; slot < sums.limbs.size() / 2; ++slot) {
    add_wide_word(reinterpret_cast<Limb*>(table) + slot * count, count,
                  {sums.limbs[2 * slot], sums.limbs[2 * slot + 1]},
                  sums.lowest - state.window.lowest);
  }
  std::ranges::fill(sums.limbs, 0);
}

void add_each_value(const StateInput& in) {
  const u32 count = in.limb_count();
  const u32 type = in.values.type;
  const u32 lowest = in.state.window.lowest;
  for (std::size_t i = 0; i < in.rows.count; ++i) {
    const kernels::Number value = kernels::number_of(in.values.words[i], type);
    if (value.special != 0) {
      in.specials[in.slots[i]] |= value.special;
    } else {
      add_shifted(in.limbs() + in.slots[i] * count, count, value.magnitude, value.position - lowest,
                  value.negative);
    }
  }
}

void add_products(const StateInput& in, const Column& factor_column) {
  WordBlock factors;
  factors.read(factor_column, in.rows);
  const u32 count = in.limb_count();
  const u32 type = in.values.type;
  const u32 factor_type = word_type(factor_column.type());
  const u32 lowest = in.state.window.lowest;
  for (std::size_t i = 0; i < in.rows.count; ++i) {
    const kernels::Number a = kernels::number_of(in.values.words[i], type);
    const kernels::Number b = kernels::number_of(factors.words()[i], factor_type);
    if ((a.special | b.special) == 0) {
      add_shifted(in.limbs() + in.slots[i] * count, count, u128{a.magnitude} * b.magnitude,
                  a.position + b.position - lowest, a.negative ^ b.negative);
    } else if ((!in.valid || in.valid[i] != 0) && (!factors.valid() || factors.valid()[i] != 0)) {
      in.specials[in.slots[i]] |= kernels::special_of_product(a, b);
    }
  }
}

void note_specials(const StateInput& in) {
  for (std::size_t i = 0; i < in.rows.count; ++i) {
    const u32 special = kernels::number_of(in.values.words[i], in.values.type).special;
    if (special != 0) in.specials[in.slots[i]] |= special;
  }
}

// For one slot, a block is summed within its own range of positions.
void add_block_total(const StateInput& in) {
  PositionRange range{0, 0};
  if (kernels::is_float(in.values.type)) range = range_of_positions(in.values);
  range.lowest = std::min(range.lowest, range.highest);
  if (range.highest - range.lowest > kMostFixedPointShift) return add_each_value(in);
  alignas(64) BlockOf<u64> low;
  alignas(64) BlockOf<u64> high;
  if (to_fixed_point(in.values, range.lowest, low.data(), high.data())) note_specials(in);
  add_wide_word(in.limbs(), in.limb_count(),
                sum_of_fixed_point(low.data(), high.data(), in.rows.count),
                range.lowest - in.state.window.lowest);
}

// To sums of one or two limbs, whose unit is at `lowest`.
void add_fixed_point(const StateInput& in, u32 lowest, Limb* limbs, u32 limb_count) {
  alignas(64) BlockOf<u64> low;
  alignas(64) BlockOf<u64> high;
  if (to_fixed_point(in.values, lowest, low.data(), high.data())) note_specials(in);
  const u64* const slots = in.slots;
  const std::size_t count = in.rows.count;
  if (limb_count == 1) {
    for (std::size_t i = 0; i < count; ++i) limbs[slots[i]] += low[i];
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    Limb* const sum = limbs + 2 * slots[i];
    const u128 total = (u128{sum[1]} << 64 | sum[0]) + (u128{high[i]} << 64 | low[i]);
    sum[0] = static_cast<u64>(total);
    sum[1] = static_cast<u64>(total >> 64);
  }
}

// Moves the short sums' window if it must. Returns whether the block lies in it.
bool fit_short_sums(const StateInput& in) {
  ShortSums& sums = in.short_sums;
  const PositionRange range = range_of_positions(in.values);
  if (range.lowest > range.highest) return true;
  if (range.lowest >= sums.lowest && range.highest <= sums.lowest + sums.span) return true;
  if (range.highest - range.lowest > sums.span) return false;
  flush_short_sums(sums, in.state, in.table);
  // Outliers are more often small than large.
  const u32 room_below = (sums.span - (range.highest - range.lowest)) * 3 / 4;
  sums.lowest = range.lowest - std::min(room_below, range.lowest);
  return true;
}

// Nulls read as zero, so they need no care here.
void add_values(const StateInput& in) {
  const PositionRange window = in.state.window;
  if (in.limb_count() <= 2 && window.highest - window.lowest <= kMostFixedPointShift) {
    add_fixed_point(in, window.lowest, in.limbs(), in.limb_count());
  } else if (!in.short_sums.limbs.empty() && fit_short_sums(in)) {
    add_fixed_point(in, in.short_sums.lowest, in.short_sums.limbs.data(), 2);
  } else {
    add_each_value(in);
  }
}

template <class Update>
void for_valid_rows(const StateInput& in, Update update) {
  const u64* const slots = in.slots;
  const std::size_t count = in.rows.count;
  if (const u8* const valid = in.valid) {
    for (std::size_t i = 0; i < count; ++i) {
      if (valid[i] != 0) update(i, slots[i]);
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) update(i, slots[i]);
  }
}

void add_to_other_state(const StateInput& in) {
  u32* const table = in.table;
  const Rows rows = in.rows;
  if (in.state.kind == kernels::kCountState) {
    for_valid_rows(in, [=](std::size_t, u64 slot) { ++table[slot]; });
  } else if (in.state.kind == kernels::kFirstRowState) {
    for_valid_rows(in, [=](std::size_t i, u64 slot) {
      if (table[slot] == 0) table[slot] = ~rows[i];
    });
  } else if (in.state.kind == kernels::kLastRowState) {
    for_valid_rows(in, [=](std::size_t i, u64 slot) { table[slot] = rows[i] + 1; });
  } else {
    const u64 flip = in.state.kind == kernels::kLowestState ? ~u64{0} : 0;
    const Words values = in.values;
    Limb* const maxima = in.limbs();
    for_valid_rows(in, [=](std::size_t i, u64 slot) {
      const u64 candidate = kernels::ordered_word(values.words[i], values.type, true) ^ flip;
      maxima[slot] = candidate > maxima[slot] ? candidate : maxima[slot];
    });
  }
}

void add_to_state(const StateInput& in, bool has_one_slot) {
  if (in.state.factor) return add_products(in, *in.state.factor);
  if (in.state.is_sum()) return has_one_slot ? add_block_total(in) : add_values(in);
  if (!has_one_slot || in.state.kind != kernels::kCountState) return add_to_other_state(in);
  const std::size_t nulls = in.valid ? std::count(in.valid, in.valid + in.rows.count, 0) : 0;
  in.table[0] += static_cast<u32>(in.rows.count - nulls);
}

}  // namespace

StateTables::StateTables(const Plan& plan, std::byte* memory, std::size_t capacity)
    : plan_(plan), tables_{reinterpret_cast<u64>(memory), capacity} {
  std::memset(memory, 0, plan.bytes_for(capacity));
  for (std::size_t i = 0; i < plan.states().size(); ++i) {
    places_.push_back({plan.table_of(tables_, i).get(), plan.specials_of(tables_, i).get()});
    const State& state = plan.states()[i];
    ShortSums& sums = short_sums_.emplace_back();
    if (state.is_sum() && !state.factor && is_float(state.values.value().type()) &&
        plan.has_few_slots()) {
      const u32 digits = kernels::fraction_bits_of(word_type(state.values.value().type())) + 1;
      sums.limbs.resize(2 * capacity);
      sums.span = std::min(kMostFixedPointShift,
                           127 - digits - static_cast<u32>(std::bit_width(plan.rows())));
    }
  }
}

void StateTables::add(Rows rows, const u64* slots) {
  WordBlock block;
  BlockOf<u8> valid;
  const ColumnData* in_block = nullptr;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const State& state = plan_.states()[i];
    if (state.kind == kernels::kFirstRowState) {
      std::size_t& filled = places_[i].slots_with_first_row;
      while (filled < tables_.capacity && places_[i].table[filled] != 0) ++filled;
      if (filled == tables_.capacity) continue;
    }
    StateInput input{state,
                     rows,
                     slots != nullptr ? slots : kFirstSlots.data(),
                     {},
                     nullptr,
                     places_[i].table,
                     places_[i].specials,
                     short_sums_[i]};
    if (state.values && state.values->type() == ColumnType::String) {
      read_validity(*state.values, rows, valid.data());
      input.valid = valid.data();
    } else if (state.values) {
      const ColumnData* const wanted = &data_of(*state.values);
      if (std::exchange(in_block, wanted) != wanted) block.read(*state.values, rows);
      input.values = {block.words(), rows.count, word_type(wanted->type)};
      input.valid = block.valid();
    }
    add_to_state(input, slots == nullptr);
  }
}

void StateTables::flush() {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    flush_short_sums(short_sums_[i], plan_.states()[i], places_[i].table);
  }
}

void StateTables::merge(const StateTables& other, std::size_t begin, std::size_t end) {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const State& state = plan_.states()[i];
    const Place to = places_[i];
    const Place from = other.places_[i];
    auto* const limbs = reinterpret_cast<Limb*>(to.table);
    const auto* const other_limbs = reinterpret_cast<const Limb*>(from.table);
    const std::size_t count = state.words / 2;
    for (std::size_t slot = begin; slot < end; ++slot) {
      if (state.is_sum()) {
        u128 sum = 0;
        for (std::size_t j = slot * count; j < (slot + 1) * count; ++j) {
          sum = (sum >> 64) + limbs[j] + other_limbs[j];
          limbs[j] = static_cast<u64>(sum);
        }
        to.specials[slot] |= from.specials[slot];
      } else if (state.kind == kernels::kCountState) {
        to.table[slot] += from.table[slot];
      } else if (count == 0) {
        to.table[slot] = std::max(to.table[slot], from.table[slot]);
      } else if (other_limbs[slot] > limbs[slot]) {
        limbs[slot] = other_limbs[slot];
      }
    }
  }
}

void StateTables::finish(std::size_t first_slot, std::size_t begin, std::size_t end) const {
  for (const Output& output : plan_.outputs()) {
    run_items(plan_.finishing(output, tables_, first_slot, end), begin, end);
  }
}

}  // namespace lockstep::columns
