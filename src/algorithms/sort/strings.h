// Sorts strings by a 64-bit key a round. Each round sorts the groups that are still tied.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernel/dialect.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::sorting {

// `order` names distinct strings. `strings` has `key(name, round)`, a `prefetch` for it,
// `is_last(key)`, and `less(a, b, round)` for two that tie before that round. `threads.run(work)`
// enters the CPU's threads, and `sort_pairs(keys, names, offsets)` sorts segments.
template <class Strings, class Threads, class SortPairs>
void sort_strings(const Strings& strings, std::vector<u32>& order, Threads& threads,
                  SortPairs sort_pairs) {
  constexpr std::size_t kKeysAhead = 32;
  // A group this small is finished by comparing.
  constexpr u32 kSmallGroup = 8;
  struct Group {
    u32 begin;
    u32 end;
  };

  std::vector<Group> groups = {{0, static_cast<u32>(order.size())}};
  std::vector<u64> keys;
  std::vector<u32> names;
  std::vector<u32> offsets;
  for (std::size_t round = 0; !groups.empty(); ++round) {
    names.clear();
    offsets = {0};
    for (const Group group : groups) {
      names.insert(names.end(), order.begin() + group.begin, order.begin() + group.end);
      offsets.push_back(static_cast<u32>(names.size()));
    }
    keys.resize(names.size());
    threads.run([&] {
      runtime::parallel_for_ranges(names.size(), 4096, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          if (i + kKeysAhead < names.size()) strings.prefetch(names[i + kKeysAhead], round);
          keys[i] = strings.key(names[i], round);
        }
      });
    });
    sort_pairs(std::span(keys), std::span(names), std::span<const u32>(offsets));

    std::vector<Group> still_equal;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const u32 shift = groups[g].begin - offsets[g];
      for (u32 begin = offsets[g], end = begin; begin < offsets[g + 1]; begin = end) {
        while (end < offsets[g + 1] && keys[end] == keys[begin]) ++end;
        if (Strings::is_last(keys[begin]) || end - begin == 1) continue;
        if (end - begin > kSmallGroup) {
          still_equal.push_back({begin + shift, end + shift});
        } else {
          std::sort(names.begin() + begin, names.begin() + end,
                    [&](u32 a, u32 b) { return strings.less(a, b, round); });
        }
      }
      std::copy(names.begin() + offsets[g], names.begin() + offsets[g + 1],
                order.begin() + groups[g].begin);
    }
    groups = std::move(still_equal);
  }
}

}  // namespace lockstep::sorting
