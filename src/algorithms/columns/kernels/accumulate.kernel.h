// Folds rows into one state of each slot. With few slots a workgroup first reduces its rows in
// shared memory, in several copies of the table, so that lanes seldom meet at an address.
#include "algorithms/columns/kernels/row_batch.h"
#include "algorithms/columns/kernels/states.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_tables, kSharedStateWords);

// The words of one slot.
struct Target {
  u32 first;
  bool is_shared;
};

// A 128-bit magnitude.
struct Addend {
  u64 low;
  u64 high;
  u32 negative;
};

FUNCTION Addend addend_of(u64 magnitude, u32 negative) {
  Addend addend;
  addend.low = magnitude;
  addend.high = u64(0u);
  addend.negative = negative;
  return addend;
}

FUNCTION Addend product_of(Number a, Number b) {
  const u64 a_low = u64(u32(a.magnitude));
  const u64 b_low = u64(u32(b.magnitude));
  const u64 middle = (a.magnitude >> 32u) * b_low + (a_low * b_low >> 32u);
  const u64 other_middle = a_low * (b.magnitude >> 32u) + u64(u32(middle));
  Addend product = addend_of(a.magnitude * b.magnitude, a.negative ^ b.negative);
  product.high =
      (a.magnitude >> 32u) * (b.magnitude >> 32u) + (middle >> 32u) + (other_middle >> 32u);
  return product;
}

// Each atomic sees whether it wrapped, and carries that to the next digit itself. So the digits
// end up as the true sum, in whatever order the atomics ran.
FUNCTION void add_shifted(AccumulateArgs args, Target target, Addend addend, u32 shift) {
  u64 carry = u64(0u);
  for (u32 i = shift / 32u; i < args.words && (addend.low | addend.high | carry) != u64(0u); ++i) {
    carry += u64(u32(addend.low)) << (shift % 32u);
    addend.low = addend.low >> 32u | addend.high << 32u;
    addend.high >>= 32u;
    const u32 digit = u32(carry);
    carry >>= 32u;
    if (digit != 0u) {
      const u32 change = addend.negative != 0u ? 0u - digit : digit;
      u32 old = 0u;
      if (target.is_shared) {
        old = shared_atomic_add(sh_tables[target.first + i], change);
      } else {
        old = atomic_add(args.table, target.first + i, change);
      }
      carry += u64((addend.negative != 0u ? old : ~old) < digit ? 1u : 0u);
    }
  }
}

FUNCTION void add_row(AccumulateArgs args, Target target, u32 slot, u32 row, u64 word) {
  Addend addend = addend_of(u64(1u), 0u);
  u32 shift = 0u;
  if (args.kind == kSumState) {
    const Number value = number_of(word, args.values.type);
    u32 special = value.special;
    addend = addend_of(value.magnitude, value.negative);
    shift = value.position - args.lowest_position;
    if (args.factor.type != 0u) {
      if (!is_valid(args.factor, row)) return;
      const Number factor = number_of(load_word(args.factor, row), args.factor.type);
      special = special_of_product(value, factor);
      addend = product_of(value, factor);
      shift += factor.position;
    }
    if (special != 0u) {
      atomic_or(args.specials, slot, special);
      return;
    }
  }
  add_shifted(args, target, addend, shift);
}

FUNCTION void maximize_row(AccumulateArgs args, Target target, u32 slot, u32 row, u64 word) {
  const u64 candidate = candidate_of(args.kind, row, word, args.values.type);
  if (args.word + 1u < args.words && u32(candidate >> 32u) != load(args.table, 2u * slot + 1u)) {
    return;
  }
  const u32 part = u32(candidate >> (32u * args.word));
  if (target.is_shared) {
    shared_atomic_max(sh_tables[target.first + args.word], part);
  } else {
    atomic_max(args.table, target.first + args.word, part);
  }
}

// Odd, so that the same word of each copy lies in another bank.
FUNCTION u32 copy_stride(AccumulateArgs args) { return args.slot_count * args.words | 1u; }

// A shared sum's digits start half full. From zero, each change of sign would carry through all of
// them, while the rest of the wave waited.
FUNCTION u32 shared_bias(AccumulateArgs args) { return args.kind > kCountState ? 0u : 1u << 31u; }

FUNCTION void flush_word(AccumulateArgs args, u32 i) {
  u64 total = u64(0u);
  u32 most = 0u;
  for (u32 copy = 0u; copy < args.shared_copies; ++copy) {
    const u32 word = sh_tables[copy * copy_stride(args) + i];
    total += u64(word) - u64(shared_bias(args));
    most = max(most, word);
  }
  if (args.kind > kCountState) {
    if (most != 0u) atomic_max(args.table, i, most);
    return;
  }
  Target target;
  target.first = i - i % args.words;
  target.is_shared = false;
  const u32 negative = u32(total >> 63u);
  add_shifted(args, target, addend_of(negative != 0u ? u64(0u) - total : total, negative),
              32u * (i % args.words));
}

FUNCTION void accumulate_batch(AccumulateArgs args, u32 own_copy, u32 first, u32 end) {
  u32 slots[kBatchRows];
  UNROLL
  for (u32 i = 0u; i < kBatchRows; ++i) {
    slots[i] = load_or(args.slots, row_in_batch(first, i, end), 0u) - args.first_slot;
  }
  const bool needs_words = args.kind == kSumState || args.kind >= kLowestState;
  const RowBatch batch = load_batch(args.values, needs_words, first, end);
  UNROLL
  for (u32 i = 0u; i < kBatchRows; ++i) {
    if (slots[i] >= args.slot_count || (batch.valid >> i & 1u) == 0u) continue;
    Target target;
    target.is_shared = args.shared_copies != 0u;
    target.first = own_copy + slots[i] * args.words;
    if (args.kind > kCountState) {
      maximize_row(args, target, slots[i], first + i * kGroupSize, batch.words[i]);
    } else {
      add_row(args, target, slots[i], first + i * kGroupSize, batch.words[i]);
    }
  }
}

FUNCTION void kernel_main(Launch launch, AccumulateArgs args) {
#ifdef SUMMED_TYPE
  args.kind = kSumState;
  args.values.type = SUMMED_TYPE;
  args.factor.type = 0u;
#endif
  for (u32 i = group_lane(); i < args.shared_copies * copy_stride(args); i += kGroupSize) {
    sh_tables[i] = shared_bias(args);
  }
  group_barrier();

  const u32 own_copy = group_lane() % max(args.shared_copies, 1u) * copy_stride(args);
  const u32 first_row = launch.group * kAccumulateTileRows;
  const u32 end_row = min(first_row + kAccumulateTileRows, args.rows);
  for (u32 first = first_row + group_lane(); first < end_row; first += kBatchRows * kGroupSize) {
    accumulate_batch(args, own_copy, first, end_row);
  }
  group_barrier();

  const u32 flushed = args.shared_copies != 0u ? args.slot_count * args.words : 0u;
  for (u32 i = group_lane(); i < flushed; i += kGroupSize) flush_word(args, i);
}

DIALECT_END
