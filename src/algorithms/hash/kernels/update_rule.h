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

// Minima and maxima are both computed as the unsigned maximum of `value ^ flip`, whose identity is
// zero.
FUNCTION u64 flip_of(UpdateRule rule, u32 value_words) {
  if (rule.kind < kTakesMin) return 0ul;
  const u64 top_bit = 1ul << (32u * value_words - 1u);
  return (rule.signed_values != 0u ? top_bit : 0ul) ^
         (rule.kind == kTakesMin ? top_bit | (top_bit - 1ul) : 0ul);
}

FUNCTION u64 updated_value(u32 kind, u64 flip, u64 current, u64 incoming) {
  if (kind == kKeepsFirst) return current;
  if (kind == kKeepsLast) return incoming;
  if (kind == kTakesSum) return current + incoming;
  return max(current ^ flip, incoming ^ flip) ^ flip;
}

DIALECT_END

#endif
