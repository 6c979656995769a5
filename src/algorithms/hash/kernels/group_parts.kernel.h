// One workgroup loads a part into shared memory, and keeps the row that wins for each key. The
// winners come out in order of hash, so the workgroup then walks one stretch of the table: to add
// them, or to locate them for commit_parts.
#include "algorithms/hash/kernels/parts.h"

DIALECT_BEGIN

SHARED_ARRAY(u32, sh_columns, kPartWords);
// A hash table of rows of the part, each plus one; then the list of the winners.
SHARED_ARRAY(u32, sh_claims, kPartClaims);

FUNCTION u32 word_of(GroupPartsArgs args, u32 row, u32 column) {
  return sh_columns[column * args.parts.capacity + row];
}

FUNCTION u64 field_of(GroupPartsArgs args, u32 row, u32 column, u32 words) {
  return u64(word_of(args, row, column)) |
         (words == 2u ? u64(word_of(args, row, column + 1u)) << 32 : 0ul);
}

FUNCTION u64 key_of(GroupPartsArgs args, u32 row) {
  return field_of(args, row, 0u, args.update.table.key_words);
}

FUNCTION u32 number_of(GroupPartsArgs args, u32 row) {
  return word_of(args, row, number_column(args.update));
}

FUNCTION u64 value_of(GroupPartsArgs args, u32 row) {
  const MapUpdate update = args.update;
  if (update.given_value_words == 0u) return u64(row_of_number(update, number_of(args, row)));
  return field_of(args, row, update.table.key_words, update.given_value_words);
}

FUNCTION void load_part(GroupPartsArgs args, u32 part, u32 size) {
  for (u32 column = 0u; column < part_columns(args.update); ++column) {
    const U32Ptr words = part_column(args.parts, part, column);
    UNROLL
    for (u32 i = 0u; i < kMaxPartRows / kGroupSize; ++i) {
      const u32 row = i * kGroupSize + group_lane();
      if (row < size) sh_columns[column * args.parts.capacity + row] = load(words, row);
    }
  }
}

// Takes the key's claim, unless a row with a higher number has it.
FUNCTION void compete(GroupPartsArgs args, u32 row) {
  const u64 key = key_of(args, row);
  // The product's low word is the hash's position within the part's range.
  u32 claim = home_of(hash_key(key, args.update.table.seed) * args.parts.count, kPartClaims);
  u32 expected = 0u;
  for (bool settled = false; !settled;) {
    const u32 held = shared_atomic_compare_swap(sh_claims[claim], expected, row + 1u);
    if (held == expected) {
      settled = true;
    } else if (key_of(args, held - 1u) != key) {
      claim = claim + 1u == kPartClaims ? 0u : claim + 1u;
    } else {
      settled = number_of(args, held - 1u) > number_of(args, row);
      expected = held;
    }
  }
}

// Compacts the claims into a list of rows, and returns its length.
FUNCTION u32 list_winners() {
  u32 claims[kClaimsPerLane];
  u32 taken = 0u;
  UNROLL
  for (u32 i = 0u; i < kClaimsPerLane; ++i) {
    claims[i] = sh_claims[group_lane() * kClaimsPerLane + i];
    taken += claims[i] != 0u ? 1u : 0u;
  }
  const GroupSum sum = group_sum(taken);
  u32 next = sum.before;
  UNROLL
  for (u32 i = 0u; i < kClaimsPerLane; ++i) {
    if (claims[i] != 0u) sh_claims[next++] = claims[i] - 1u;
  }
  group_barrier();
  return sum.total;
}

// Overwrites the part with its winners, which have their slots in place of their numbers.
FUNCTION void locate_winners(GroupPartsArgs args, u32 part, u32 winners) {
  const u32 last_column = number_column(args.update);
  u32 new_keys = 0u;
  for (u32 first = 0u; first < winners; first += kGroupSize) {
    const u32 index = first + group_lane();
    const u32 row = sh_claims[min(index, winners - 1u)];
    const u32 slot = locate_entry(args.update, index < winners, key_of(args, row), new_keys);
    for (u32 column = 0u; column <= last_column && index < winners; ++column) {
      store(part_column(args.parts, part, column), index,
            column == last_column ? slot : word_of(args, row, column));
    }
  }
  if (group_lane() == 0u) store(args.parts.words, part, winners);
  count_new_keys(args.update, new_keys);
}

FUNCTION void kernel_main(Launch launch, GroupPartsArgs args) {
  if (!uses_parts(args.update)) return;
  const u32 part = launch.group;
  const u32 size = load(args.parts.words, part);
  load_part(args, part, size);
  UNROLL
  for (u32 i = 0u; i < kClaimsPerLane; ++i) sh_claims[i * kGroupSize + group_lane()] = 0u;
  group_barrier();
  for (u32 row = group_lane(); row < size; row += kGroupSize) compete(args, row);
  group_barrier();
  const u32 winners = list_winners();

  if (args.adds_at_once == 0u) {
    locate_winners(args, part, winners);
    return;
  }
  for (u32 index = group_lane(); index < winners; index += kGroupSize) {
    const u32 row = sh_claims[index];
    add_new_key(args.update.table, key_of(args, row), value_of(args, row));
  }
  if (group_lane() == 0u) atomic_add(args.update.counters, kNewKeysWord, winners);
}

DIALECT_END
