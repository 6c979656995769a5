// A radix selection among the keys in a team's registers, HELD_KEYS for each lane. All the teams of
// a workgroup, at most MAX_TEAMS, take each round together.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_FIND_THRESHOLD_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_FIND_THRESHOLD_H

#include "algorithms/top_k/kernels/kept_keys.h"
#include "kernel/group_any.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kHeldKeys = u32(HELD_KEYS);
const u32 kLaneBins = kKeptPerLane;
const u32 kTeamWords = u32(ITEM_BITS) / 16u;

// What the lanes of each team tell each other.
SHARED_ARRAY(u32, sh_team_words, (kTeamWords * kMaxTeams));

struct HeldValues {
  Item of[kHeldKeys];
};

struct HeldKeys {
  HeldValues ranks;
  u32 indices[kHeldKeys];
  u32 mask;  // Which of them exist.
};

// The search for the n-th lowest value. It is the same in all of a team's lanes.
struct Search {
  Item prefix;   // The bits that are known.
  Item unknown;  // Those that are not, and that differ between the values.
  u32 matching;  // How many values have the prefix.
  u32 needed;    // The value is the needed-th lowest of those.
};

FUNCTION u32 team_word(Team team, u32 word) { return word * kMaxTeams + team.index; }
FUNCTION u32 bin_slot(u32 bin) { return bin + bin / 32u; }
FUNCTION bool any_team(bool vote) { return kMaxTeams == 1u ? vote : group_any(vote); }

// An exclusive prefix sum within each team, whose total must be known. Each team's last lane takes
// that off again, so one scan of the workgroup serves them all.
FUNCTION u32 team_sum_before(Team team, u32 value, u32 total) {
  return group_sum(team.lane + 1u == team.size ? value - total : value).before;
}

// Zero for zero.
FUNCTION u32 bit_length(Item value) {
  const u32 high = u32(u64(value) >> 32);
  if (high != 0u) return highest_bit(high) + 33u;
  return u32(value) != 0u ? highest_bit(u32(value)) + 1u : 0u;
}

// Finds the bits that the values share, so that no round is spent on them.
FUNCTION Search start_search(Team team, HeldValues values, u32 mask, u32 count, u32 needed) {
  Item ones = Item(0);
  Item zeros = Item(0);
  UNROLL
  for (u32 i = 0u; i < kHeldKeys; ++i) {
    if (has_bit(mask, i)) {
      ones |= values.of[i];
      zeros |= ~values.of[i];
    }
  }
  UNROLL
  for (u32 word = 0u; word < kTeamWords; ++word) {
    if (team.lane == 0u) sh_team_words[team_word(team, word)] = 0u;
  }
  group_barrier();
  UNROLL
  for (u32 word = 0u; word < kTeamWords; word += 2u) {
    shared_atomic_or(sh_team_words[team_word(team, word)], u32(ones >> (16u * word)));
    shared_atomic_or(sh_team_words[team_word(team, word + 1u)], u32(zeros >> (16u * word)));
  }
  UNROLL
  for (u32 i = 0u; i < kLaneBins; ++i) sh_kept_indices[bin_slot(group_lane() * kLaneBins) + i] = 0u;
  group_barrier();
  UNROLL
  for (u32 word = 0u; word < kTeamWords; word += 2u) {
    ones |= Item(sh_team_words[team_word(team, word)]) << (16u * word);
    zeros |= Item(sh_team_words[team_word(team, word + 1u)]) << (16u * word);
  }

  Search search;
  search.prefix = ones & ~zeros;
  search.unknown = ones & zeros;
  search.matching = count;
  search.needed = needed;
  return search;
}

// Leaves the bin of the needed value in the team's words, with its counts, and clears the bins.
FUNCTION void choose_bin(Team team, u32 needed, u32 total) {
  u32 counts[kLaneBins];
  u32 own = 0u;
  UNROLL
  for (u32 i = 0u; i < kLaneBins; ++i) {
    counts[i] = sh_kept_indices[bin_slot(group_lane() * kLaneBins) + i];
    sh_kept_indices[bin_slot(group_lane() * kLaneBins) + i] = 0u;
    own += counts[i];
  }
  // How many values of this lane's bins precede the needed one. It wraps if that lies before them.
  u32 ahead = needed - 1u - team_sum_before(team, own, total);
  if (ahead < own) {
    u32 bin = 0u;
    u32 count = counts[0];
    UNROLL
    for (u32 i = 1u; i < kLaneBins; ++i) {
      if (ahead >= count) {
        ahead -= count;
        count = counts[i];
        bin = i;
      }
    }
    sh_team_words[team_word(team, 0u)] = (team.lane * kLaneBins + bin) << 16 | (ahead + 1u);
    sh_team_words[team_word(team, 1u)] = count;
  }
  group_barrier();
}

// One round: decides as many of the highest unknown bits as the team has bins for.
FUNCTION Search narrow(Team team, HeldValues values, u32 mask, Search search, bool takes_part) {
  const u32 length = bit_length(search.unknown);
  const u32 digit_bits = min(length, highest_bit(team.size * kLaneBins));
  const u32 shift = length - digit_bits;
  const Item span = length == 0u ? Item(0) : kHighestRank >> (u32(ITEM_BITS) - length);
  const Item lowest = search.prefix & ~span;
  const u32 first_bin = (group_lane() - team.lane) * kLaneBins;
  const u32 counted = takes_part ? mask : 0u;
  UNROLL
  for (u32 i = 0u; i < kHeldKeys; ++i) {
    const Item offset = values.of[i] ^ lowest;
    if (has_bit(counted, i) && offset <= span) {
      shared_atomic_add(sh_kept_indices[bin_slot(first_bin + u32(offset >> shift))], 1u);
    }
  }
  group_barrier();
  choose_bin(team, search.needed, takes_part ? search.matching : 0u);

  Search next = search;
  if (takes_part) {
    const u32 choice = sh_team_words[team_word(team, 0u)];
    next.prefix |= Item(choice >> 16) << shift;
    next.unknown &= (Item(1) << shift) - Item(1);
    next.needed = choice & 0xFFFFu;
    next.matching = sh_team_words[team_word(team, 1u)];
  }
  return next;
}

FUNCTION u32 surplus_of(Search search) { return search.matching - search.needed; }

FUNCTION bool is_open(Search search, u32 slack) {
  return surplus_of(search) > slack && search.unknown != Item(0);
}

FUNCTION Search narrow_until(Team team, HeldValues values, u32 mask, Search start, u32 slack) {
  Search search = start;
  while (any_team(is_open(search, slack))) {
    search = narrow(team, values, mask, search, is_open(search, slack));
  }
  return search;
}

struct Threshold {
  Place last;
  u32 count;  // Of the keys within it.
};

// A threshold that at least `wanted` of the team's `count` keys are within, and at most `most`.
// Indices are below `index_end`. It overwrites the kept keys' indices, so every lane must have read
// those it needs; a barrier comes first.
FUNCTION Threshold find_threshold(Team team, HeldKeys keys, u32 count, u32 wanted, u32 most,
                                  u32 index_end) {
  const u32 slack = most - wanted;
  Search search = start_search(team, keys.ranks, keys.mask, count, wanted);
  search = narrow_until(team, keys.ranks, keys.mask, search, slack);

  Threshold threshold;
  threshold.last = place_of(search.prefix | search.unknown, ~0u);
  const bool has_ties = surplus_of(search) > slack;
  if (any_team(has_ties)) {
    HeldValues indices;
    u32 ties = 0u;
    UNROLL
    for (u32 i = 0u; i < kHeldKeys; ++i) {
      indices.of[i] = Item(keys.indices[i]);
      if (keys.ranks.of[i] == threshold.last.rank) ties |= 1u << i;
    }
    search.prefix = Item(0);
    search.unknown = Item(~0u >> (31u - highest_bit(max(index_end, 2u) - 1u)));
    search = narrow_until(team, indices, ties & keys.mask, search, slack);
    if (has_ties) threshold.last.index = u32(search.prefix | search.unknown);
  }
  threshold.count = wanted + surplus_of(search);
  return threshold;
}

// Puts the keys that are within the threshold in the team's slots, in no particular order.
FUNCTION void keep_within(Team team, HeldKeys keys, Threshold threshold, u32 first_slot) {
  u32 kept = 0u;
  UNROLL
  for (u32 i = 0u; i < kHeldKeys; ++i) {
    if (is_within(place_of(keys.ranks.of[i], keys.indices[i]), threshold.last)) kept |= 1u << i;
  }
  kept &= keys.mask;
  u32 slot = first_slot + team_sum_before(team, popcount(kept), threshold.count);
  UNROLL
  for (u32 i = 0u; i < kHeldKeys; ++i) {
    if (has_bit(kept, i)) keep_at(slot++, place_of(keys.ranks.of[i], keys.indices[i]));
  }
}

DIALECT_END

#endif
