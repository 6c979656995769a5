// The rows of the table of counts.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <numeric>
#include <optional>
#include <string>

#include "lockstep/lockstep.h"
#include "runtime/choice/variants.h"
#include "simulator/simulator.h"
#include "sort_inputs.h"

namespace lockstep::bench {

struct CountedWork {
  std::string name;
  std::optional<runtime::Operation> operation;  // If it has variants.
  std::size_t items;
  // Returns the bytes of its results, which every device must agree on.
  std::function<std::string(const Device&)> run;
};

inline void start_counting() {
  simulator::traffic() = {.count_sectors = true, .count_conflicts = true};
}

template <class... Arrays>
std::string bytes_of(const Arrays&... arrays) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(arrays.data()), std::span(arrays).size_bytes()), ...);
  return bytes;
}

inline std::vector<u32> uniform_words(std::size_t count) {
  return make_keys<u32>(Input::Uniform, count);
}

// Each bit is set in an eighth of the keys.
inline std::vector<u32> few_bits_set(std::size_t count) {
  auto random = seeded();
  std::vector<u32> keys(count);
  for (u32& key : keys) {
    key = static_cast<u32>(random());
    for (int more = 0; more < 2; ++more) key &= static_cast<u32>(random());
  }
  return keys;
}

inline std::vector<u32> half_one_key(std::size_t count) {
  std::vector<u32> keys = uniform_words(count);
  for (u32& key : keys) key = key % 2 == 0 ? keys[0] : key;
  return keys;
}

inline void add_sorts(std::vector<CountedWork>& table, std::size_t count) {
  const auto drawn = []<class Key>(Key, Input input) {
    return [=](std::size_t size) { return make_keys<Key>(input, size); };
  };
  const auto add = [&](const char* name, auto make, auto sort_on) {
    table.push_back({name, runtime::Operation::Sort, count,
                     [=](const Device& device) { return sort_on(device, make(count)); }});
  };
  const auto alone = [](const Device& device, auto keys) {
    sort(device, std::span(keys));
    return bytes_of(keys);
  };
  const auto with_values = [](const Device& device, auto keys) {
    std::vector<u32> values(keys.size());
    std::iota(values.rbegin(), values.rend(), 0);
    sort_pairs(device, std::span(keys), std::span(values));
    return bytes_of(keys, values);
  };
  const auto indices = [](const Device& device, auto keys) {
    std::vector<u32> order(keys.size());
    argsort(device, std::span(keys), order);
    return bytes_of(order);
  };
  add("sort u32 uniform", uniform_words, alone);
  add("sort f32 normal", drawn(float{}, Input::Normal), alone);
  add("sort u32 few bits", few_bits_set, alone);
  add("sort u32 Zipf", drawn(u32{}, Input::Zipf), alone);
  add("sort u32 hashed Zipf", drawn(u32{}, Input::ZipfHashed), alone);
  add("sort u32 hot key", half_one_key, alone);
  add("sort u32 pairs", uniform_words, with_values);
  add("sort u32 Zipf pairs", drawn(u32{}, Input::ZipfHashed), with_values);
  add("argsort u32 uniform", uniform_words, indices);
  add("argsort f32 normal", drawn(float{}, Input::Normal), indices);
  add("sort u64 uniform", drawn(u64{}, Input::Uniform), alone);
  add("sort u64 pairs", drawn(u64{}, Input::Uniform), with_values);
  add("sort u32 rows of 256", uniform_words, [](const Device& device, std::vector<u32> keys) {
    sort(device, std::span(keys), {.segments = Segments::rows(256)});
    return bytes_of(keys);
  });
}

inline void add_selections(std::vector<CountedWork>& table, std::size_t count) {
  using runtime::Operation;
  const auto add_top_k = [&](const char* name, Input input, std::size_t k,
                             std::optional<std::size_t> row_length) {
    table.push_back({name, row_length ? Operation::TopKRows : Operation::TopK, count,
                     [=](const Device& device) {
                       const std::vector<float> keys = make_keys<float>(input, count);
                       const auto top =
                           top_k(device, std::span(keys), k, {.row_length = row_length});
                       return bytes_of(top.keys, top.indices);
                     }});
  };
  add_top_k("top 1,000 normal", Input::Normal, 1000, {});
  add_top_k("top 1,000 rising", Input::Sorted, 1000, {});
  add_top_k("top 1,000 equal", Input::Equal, 1000, {});
  add_top_k("top 8 of rows of 256", Input::Normal, 8, 256);
  add_top_k("top 32 of rows of 4,096", Input::Normal, 32, 4096);
  table.push_back({"scan u32", Operation::Scan, count, [=](const Device& device) {
                     std::vector<u32> items = uniform_words(count);
                     inclusive_scan(device, items, std::span(items));
                     return bytes_of(items);
                   }});
  table.push_back({"select half of u32", Operation::Select, count, [=](const Device& device) {
                     const std::vector<u32> items = uniform_words(count);
                     std::vector<u8> flags(count);
                     std::ranges::transform(items, flags.begin(), [](u32 x) { return x % 2; });
                     std::vector<u32> kept(count);
                     kept.resize(select(device, items, flags, std::span(kept)));
                     return bytes_of(kept);
                   }});
}

// Flags and values of `keys`, which the counts leave out.
template <class Key>
std::string uncounted_answers(const HashMap<Key, Key>& map, const std::vector<Key>& keys) {
  const simulator::Traffic counted = simulator::traffic();
  std::vector<Key> values(keys.size());
  std::vector<u8> found(keys.size());
  map.find(keys, values, found);
  simulator::traffic() = counted;
  return bytes_of(values, found);
}

inline void add_inserts(std::vector<CountedWork>& table, std::size_t count) {
  // The last `counted` of the keys go into a table that holds the others.
  const auto add = [&]<class Key>(const char* name, Key, std::size_t counted) {
    table.push_back({name, runtime::Operation::Insert, counted, [=](const Device& device) {
                       const std::vector<Key> keys = make_keys<Key>(Input::Uniform, count);
                       const std::span<const Key> all(keys);
                       HashMap<Key, Key> map(device, count);
                       if (counted < count)
                         map.insert(all.first(count - counted), all.first(count - counted));
                       start_counting();
                       map.insert(all.last(counted), all.last(counted));
                       return uncounted_answers(map, keys);
                     }});
  };
  add("hash insert", u32{}, count);
  add("hash insert, the second half", u32{}, count / 2);
  add("hash insert, the last 64th", u32{}, count / 64);
  add("hash insert u64", u64{}, count);
}

inline void add_finds(std::vector<CountedWork>& table, std::size_t count) {
  // A table takes 27% more than its expected size before it grows.
  const std::size_t at_fullest = count * 100 / 127;
  const auto add = [&]<class Key>(const char* name, Key, std::size_t expected_size, bool hits) {
    table.push_back({name, {}, count, [=](const Device& device) {
                       const std::vector<Key> keys = make_keys<Key>(Input::Uniform, 2 * count);
                       const std::span<const Key> held = std::span(keys).first(count);
                       HashMap<Key, Key> map(device, expected_size);
                       map.insert(held, held);
                       start_counting();
                       std::vector<Key> values(count);
                       std::vector<u8> found(count);
                       map.find(hits ? held : std::span(keys).last(count), values, found);
                       return bytes_of(values, found);
                     }});
  };
  add("hash find, hits", u32{}, count, true);
  add("hash find, misses", u32{}, count, false);
  add("hash find, hits, fullest", u32{}, at_fullest, true);
  add("hash find, misses, fullest", u32{}, at_fullest, false);
  add("hash find u64, hits", u64{}, count, true);
}

inline void add_groupings(std::vector<CountedWork>& table, std::size_t count) {
  const auto add = [&]<class Key>(const char* name, Key, std::size_t groups, Growth growth) {
    table.push_back({name, {}, count, [=](const Device& device) {
                       const std::vector<Key> values = make_keys<Key>(Input::Uniform, count);
                       std::vector<Key> keys = values;
                       for (Key& key : keys) key %= static_cast<Key>(groups);
                       HashMap<Key, Key> map(device, groups, growth);
                       start_counting();
                       map.insert_or_reduce(keys, values, Reduction::Sum);
                       keys.resize(std::min(count, 4 * groups));
                       return uncounted_answers(map, keys);
                     }});
  };
  add("hash group-by, 4 groups", u32{}, 4, Growth::Automatic);
  add("hash group-by, 4 groups, bounded", u32{}, 4, Growth::Fixed);
  add("hash group-by, 1,000 groups", u32{}, 1000, Growth::Automatic);
  add("hash group-by, 1,000 groups, bounded", u32{}, 1000, Growth::Fixed);
  add("hash group-by u64, 1,000 groups, bounded", u64{}, 1000, Growth::Fixed);
  add("hash group-by, 4 rows a group", u32{}, count / 4, Growth::Automatic);
}

inline void add_joins(std::vector<CountedWork>& table, std::size_t count) {
  const auto add = [&](const char* name, std::size_t right_size, std::size_t distinct) {
    table.push_back(
        {name, {}, count, [=](const Device& device) {
           // An odd factor keeps distinct keys distinct.
           const auto key_of = [=](std::size_t i) { return u32(i % distinct) * 0x9E3779B1; };
           std::vector<u32> left = uniform_words(count);
           std::vector<u32> right(right_size);
           for (u32& key : left) key = key_of(key);
           for (std::size_t i = 0; i < right_size; ++i) right[i] = key_of(i);
           const IndexPairs pairs = inner_join(device, std::span(left), std::span(right));
           return bytes_of(pairs.left, pairs.right);
         }});
  };
  add("hash join, a 16th as many right keys", count / 16, count / 16);
  add("hash join, as many right keys", count, count);
  add("hash join, each right key twice", count, count / 2);
}

inline void add_columns(std::vector<CountedWork>& table, std::size_t count) {
  const auto add = [&](const char* name, u32 groups) {
    table.push_back({name, {}, count, [=](const Device& device) {
                       const std::vector<double> values = make_keys<double>(Input::Normal, count);
                       std::vector<u32> keys = uniform_words(count);
                       for (u32& key : keys) key %= groups;
                       const Column sums = groups == 1
                                               ? aggregate(device, {values})
                                               : group_by(device, {keys}, {{values}}).values[0];
                       return bytes_of(sums.read<double>());
                     }});
  };
  add("exact sum f64", 1);
  add("exact sum f64, 100 groups", 100);
  add("exact sum f64, 100,000 groups", 100'000);
}

inline void add_text(std::vector<CountedWork>& table, std::size_t lines) {
  const auto add = [&](const char* name, auto record) {
    table.push_back({name, {}, lines, [=](const Device& device) {
                       std::string list;
                       for (const u32 word : uniform_words(lines)) {
                         list += fmt::format("/usr/share/package-{}/doc/{:x}.txt\n", word % 997,
                                             word >> 22);
                       }
                       const Buffer<char> text(device, list);
                       LineBuffers results(device, list.size(), lines);
                       Batch batch(device);
                       record(device, batch, text, results);
                       batch.run();
                       std::vector<u32> ends = results.ends.read();
                       ends.resize(results.count.read()[0]);
                       return bytes_of(ends);
                     }});
  };
  add("dedup, a line", [](const Device& device, Batch& batch, auto& text, LineBuffers& results) {
    LineDedup(device).add(batch, text, results);
  });
  add("find, a path", [](const Device& device, Batch& batch, auto& text, LineBuffers& results) {
    PathSearch(device, {.substrings = {"-42/doc"}})
        .search_list(batch, text, ListFormat::Lines, results);
  });
}

inline CountedWork quality_work(FrameFormat format) {
  return {"quality (ADM, VIF, motion), a pixel",
          {},
          std::size_t{2} * format.width * format.height,
          [=](const Device& device) {
            QualityMeter meter(device, format, {.features = {"adm", "vif", "motion"}});
            for (u32 time = 0; time < 2; ++time) {
              std::vector<u8> frame;
              for (const u32 word : uniform_words(format.frame_bytes() + time)) {
                frame.push_back(static_cast<u8>(frame.size() % format.width / 12 + word % 64));
              }
              frame.resize(format.frame_bytes());
              std::vector<u8> distorted = frame;
              for (u8& sample : distorted) sample &= 0xF8;
              meter.add(frame, distorted);
            }
            std::string bytes;
            for (const auto& metric : meter.scores().metrics) bytes += bytes_of(metric.values);
            return bytes;
          }};
}

inline CountedWork rollout_work(std::size_t games) {
  constexpr u32 kTurns = 20;
  return {"rollouts, a turn of a duel", runtime::Operation::Rollout, games * kTurns,
          [=](const Device& device) {
            const Scenario scenario =
                Scenario::load(std::filesystem::path(LOCKSTEP_EXAMPLES) / "rollout/duel.json");
            Futures futures = scenario.start(device, run_seed, 0, games);
            start_counting();
            advance_n_futures(futures, kTurns);
            return bytes_of(futures.states());
          }};
}

// `keys` is the size of the arrays that are sorted and scanned. The other inputs grow with it.
inline std::vector<CountedWork> all_counted_work(std::size_t keys) {
  std::vector<CountedWork> table;
  add_sorts(table, keys);
  add_selections(table, keys);
  for (const auto add : {add_inserts, add_finds, add_groupings, add_joins, add_columns})
    add(table, keys / 16);
  add_text(table, keys / 64);
  table.push_back(quality_work(keys < 1 << 24 ? FrameFormat{320, 180} : FrameFormat{1280, 720}));
  table.push_back(rollout_work(std::max<std::size_t>(keys >> 16, 32)));
  return table;
}

}  // namespace lockstep::bench
