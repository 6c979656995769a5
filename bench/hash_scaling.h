// The hash tables' work at 2 and 32 threads.
#pragma once

#include <cmath>

#include "hash_inputs.h"
#include "thread_scaling.h"

namespace lockstep::bench {

// The key of rank r has a share in proportion to 1 / r, nearly.
inline Keys zipf_keys(std::size_t count, std::size_t distinct, u32 stream) {
  auto random = seeded(stream);
  const Keys ranked = random_keys(distinct + 1, u64{1} << 32, stream);
  std::uniform_real_distribution<double> exponent(0, std::log(static_cast<double>(distinct)));
  Keys keys(count);
  for (u32& key : keys) key = ranked[static_cast<std::size_t>(std::exp(exponent(random)))];
  return keys;
}

inline void print_scaling(const Inputs& in) {
  fmt::print("\n");
  const ScalingTable scaling;
  std::optional<Table> table;
  // Times `work` on a new table that holds `contents` and expects `expected` keys.
  const auto row = [&](const std::string& name, std::size_t expected, const Keys& contents,
                       const ScalingTable::Step& work) {
    scaling.row(name, work, [&](const Device& device) {
      table.emplace(device, expected).insert(contents, contents);
      warm_free_pages();
    });
  };
  const auto group_by = [&](const std::string& name, const Keys& keys) {
    row("Group-by sum, " + name, 0, {},
        [&](const Device&) { table->insert_or_reduce(keys, in.values, Reduction::Sum); });
  };
  const auto join = [&](const std::string& name, Keys left, const Keys& right) {
    row("Join 16M with " + name, 0, {},
        [&](const Device& device) { inner_join(device, std::span(left), right); });
  };

  Keys values(kItems);
  std::vector<u8> found(kItems);
  row("Insert", kItems, {}, [&](const Device&) { table->insert(in.keys, in.values); });
  row("Find", kItems, in.keys, [&](const Device&) { table->find(in.sought, values, found); });
  row("Erase", kItems, in.keys, [&](const Device&) { table->erase(in.sought); });
  for (const u64 distinct : {4, 100, 10'000, 1'000'000, 10'000'000}) {
    group_by(fmt::format("{} keys", distinct), random_keys(kItems, distinct, 8));
  }
  group_by("Zipf keys", zipf_keys(kItems, kGroups, 9));

  Keys distinct(kItems);
  for (u32 i = 0; i < kItems; ++i) distinct[i] = scattered(i);
  const auto first = [&](long count) { return Keys(distinct.begin(), distinct.begin() + count); };
  join("1,000", random_keys(kItems, 1000, 10), first(1000));
  join("1M", in.groups, first(kGroups));
  join("16M", in.left, distinct);
  join("1M that repeat", in.groups, in.some_groups);
  join("1M, 1% matching", random_keys(kItems, 100 * kGroups, 11), first(kGroups));
}

}  // namespace lockstep::bench
