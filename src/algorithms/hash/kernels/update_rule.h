// How an item changes the value of a key that is present.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_UPDATE_RULE_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_UPDATE_RULE_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kKeepsFirst = 0u;
const u32 kKeepsLast = 1u;
const u32 kTakesSum = 2u;  // With no values, each item counts as one.
const u32 kTakesMin = 3u;
const u32 kTakesMax = 4u;

struct UpdateRule {
  u32 kind;
  u32 signed_values;
};

// Every minimum and maximum is the unsigned maximum of `value ^ flip`, and so starts from zero.
FUNCTION u64 flip_of(UpdateRule rule, u32 value_words) {
  if (rule.kind < kTakesMin) return 0ul;
  const u64 top_bit = 1ul << (32u * value_words - 1u);
  return (rule.signed_values != 0u ? top_bit : 0ul) ^
         (rule.kind == kTakesMin ? top_bit | (top_bit - 1ul) : 0ul);
}

FUNCTION u64 updated_value(u32 kind, u64 flip, u64 held, u64 offered) {
  if (kind == kKeepsFirst) return held;
  if (kind == kKeepsLast) return offered;
  if (kind == kTakesSum) return held + offered;
  return max(held ^ flip, offered ^ flip) ^ flip;
}

DIALECT_END

#endif
