// Usage: hash_bench [PEER... | alone]
// The hash tables on the CPU, beside the named peers or all that are installed. `alone` runs only
// the rows that have no peer.
#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include <map>
#include <random>
#include <set>

#include "algorithms/hash/kernels/key_hash.h"
#include "hash_inputs.h"
#include "hash_scaling.h"
#include "side_by_side.h"

namespace lockstep::bench {
namespace {

class Results {
 public:
  // `answer` is called afterwards, and must be the same for every contender.
  template <class Work, class Answer>
  void time(const std::string& row, const std::string& contender, Work work, Answer answer) {
    if (!rows_.contains(row)) order_.push_back(row);
    rows_[row].seconds[contender].push_back(seconds_on_host(work));
    rows_[row].answers.insert(answer());
  }

  double rate(const std::string& row, const std::string& contender) {
    std::vector<double>& seconds = rows_.at(row).seconds.at(contender);
    std::ranges::sort(seconds);
    return kItems / seconds[seconds.size() / 2] / 1e6;
  }

  bool print(const std::vector<std::string>& peers, const std::map<std::string, double>& targets) {
    std::string header = "| M items/s | Lockstep |";
    std::string rule = "|---|---|---|---|";
    for (const std::string& peer : peers) {
      header += " " + peer + " |";
      rule += "---|";
    }
    fmt::print("{} Ratio | Target |\n{}\n", header, rule);
    bool all_agree = true;
    for (const std::string& row : order_) {
      const double ours = rate(row, "Lockstep");
      fmt::print("| {} | {:.0f} |", row, ours);
      double best = 0;
      for (const std::string& peer : peers) {
        best = std::max(best, rate(row, peer));
        fmt::print(" {:.1f} |", rate(row, peer));
      }
      const bool agree = rows_[row].answers.size() == 1;
      const auto target = targets.find(row);
      fmt::print(" {:.1f} | {}{} |\n", ours / best,
                 target == targets.end()
                     ? "none"
                     : fmt::format("{}, {}", target->second,
                                   ours / best >= target->second ? "met" : "missed"),
                 agree ? "" : ", RESULTS DIFFER");
      all_agree &= agree;
    }
    return all_agree;
  }

 private:
  struct Row {
    std::map<std::string, std::vector<double>> seconds;
    std::set<u64> answers;
  };
  std::map<std::string, Row> rows_;
  std::vector<std::string> order_;
};

// Lockstep's calls in the form of the peers' below.
class Ours {
 public:
  Ours(const Device& device, std::size_t size) : table_(device, size) {}

  void insert(const Keys& keys, const Keys& values) { table_.insert(keys, values); }
  void add(const Keys& keys, const Keys& values) {
    table_.insert_or_reduce(keys, values, Reduction::Sum);
  }
  void find(const Keys& keys, std::span<u32> values, std::span<u8> found) const {
    table_.find(keys, values, found);
  }
  void erase(const Keys& keys) { table_.erase(keys); }
  std::size_t size() const { return table_.size(); }

  static std::vector<IndexPairs> join(const Device& device, const Keys& left, const Keys& right) {
    std::vector<IndexPairs> parts;
    parts.push_back(inner_join(device, std::span(left), right));
    return parts;
  }

 private:
  Table table_;
};

template <class Peer>
class Theirs {
 public:
  Theirs(const Device& /*device*/, std::size_t size) : map_(size) {}

  void insert(const Keys& keys, const Keys& values) {
    change_in_parallel<Peer>(keys,
                             [&](std::size_t i) { map_.upsert(keys[i], values[i], [](u32&) {}); });
  }
  void add(const Keys& keys, const Keys& values) {
    change_in_parallel<Peer>(keys, [&](std::size_t i) {
      map_.upsert(keys[i], values[i], [&](u32& sum) { sum += values[i]; });
    });
  }
  void find(const Keys& keys, std::span<u32> values, std::span<u8> found) const {
    by_position(keys.size(), [&](u32 /*thread*/, std::size_t i) {
      u32 value = 0;
      found[i] = map_.find(keys[i], value);
      values[i] = value;
    });
  }
  void erase(const Keys& keys) {
    change_in_parallel<Peer>(keys, [&](std::size_t i) { map_.erase(keys[i]); });
  }
  std::size_t size() const { return map_.size(); }

  struct alignas(128) Pairs {
    HugeVector<u32> left;
    HugeVector<u32> right;
  };

  // The map holds each key's last row, and each row names the one before. To its advantage, it
  // leaves a key's rows in falling order, and each thread's pairs apart.
  static std::vector<Pairs> join(const Device& /*device*/, const Keys& left, const Keys& right) {
    Peer last_rows(right.size());
    HugeVector<u32> earlier(right.size(), ~u32{0});
    by_owner(right, [&](u32 row) {
      last_rows.upsert(right[row], row,
                       [&](u32& last) { earlier[row] = std::exchange(last, row); });
    });
    std::vector<Pairs> parts(kThreads);
    for (Pairs& part : parts) {
      part.left.reserve(left.size());
      part.right.reserve(left.size());
    }
    by_position(left.size(), [&](u32 thread, std::size_t i) {
      u32 row = ~u32{0};
      for (last_rows.find(left[i], row); row != ~u32{0}; row = earlier[row]) {
        parts[thread].left.push_back(static_cast<u32>(i));
        parts[thread].right.push_back(row);
      }
    });
    return parts;
  }

 private:
  Peer map_;
};

template <class Contender>
void run_round(const Device& device, const Inputs& in, const std::string& name, Results& results) {
  Keys values(kItems);
  std::vector<u8> found(kItems);
  std::optional<Contender> map;
  const auto size = [&] { return map->size(); };
  const auto build = [&](const std::string& row, auto fill, std::size_t expected, auto answer) {
    map.reset();
    warm_free_pages();
    results.time(
        row, name, [&] { fill(map.emplace(device, expected)); }, answer);
  };
  const auto find = [&](const std::string& row, const Keys& keys) {
    results.time(
        row, name, [&] { map->find(keys, values, found); },
        [&] { return digest(values, digest(found)); });
  };
  const auto insert = [&](Contender& empty) { empty.insert(in.keys, in.values); };

  build("Insert", insert, kItems, size);
  find("Find", in.sought);
  find("Find missing keys", in.values);
  results.time(
      "Erase", name, [&] { map->erase(in.sought); }, size);
  build("Insert, growing from empty", insert, 0, size);
  build(
      "Group-by sum, 1M keys", [&](Contender& empty) { empty.add(in.groups, in.values); }, kGroups,
      [&] {
        map->find(in.groups, values, found);
        return digest(values);
      });
  map.reset();

  const auto join = [&](const std::string& row, const Keys& left, const Keys& right) {
    decltype(Contender::join(device, left, right)) parts;
    warm_free_pages();
    results.time(
        row, name, [&] { parts = Contender::join(device, left, right); },
        [&] {
          u64 sum = 0;
          for (const auto& part : parts) {
            for (std::size_t i = 0; i < part.left.size(); ++i) {
              sum += (part.left[i] + u64{1}) * (part.right[i] + u64{3});
            }
          }
          return sum;
        });
  };
  join("Join 16M with 1M", in.groups, in.some_groups);
  join("Join 16M with 16M", in.left, in.right);
}

// Inserts, finds and erases the keys `key_at(i)`.
template <class Key>
Contender whole_cycle(const Device& device, std::size_t count,
                      const std::function<u64(u64)>& key_at) {
  auto keys = std::make_shared<std::vector<Key>>(count);
  for (std::size_t i = 0; i < count; ++i) (*keys)[i] = static_cast<Key>(key_at(i));
  auto found = std::make_shared<std::vector<u8>>(count);
  return {[=] {
            HashMap<Key, Key> map(device, count);
            map.insert(*keys, *keys);
            map.contains(*keys, *found);
            map.erase(*keys);
          },
          warm_free_pages};
}

// Keys that are `step` apart, or random for a step of zero.
template <class Key>
Contender whole_cycle(const Device& device, u64 step, std::size_t count = kItems) {
  auto random = seeded(7);
  return whole_cycle<Key>(device, count, [&](u64 i) { return step != 0 ? i * step : random(); });
}

void print_patterns(const Device& device) {
  const std::vector<double> seconds = median_seconds(
      {whole_cycle<u32>(device, 0), whole_cycle<u32>(device, 1), whole_cycle<u32>(device, 1 << 20),
       whole_cycle<u64>(device, 0), whole_cycle<u64>(device, 1), whole_cycle<u64>(device, 1 << 20)},
      kRounds);
  fmt::print("\nTime against random keys (target: at most 2):\n");
  for (const std::size_t row : {0, 3}) {
    fmt::print("  {}: sequential {:.2f}, multiples of 2^20 {:.2f}\n", row == 0 ? "u32" : "u64",
               seconds[row + 1] / seconds[row], seconds[row + 2] / seconds[row]);
  }
  const auto colliding = [](u64 i) { return i << 32 | kernels::mix_bits(static_cast<u32>(i)); };
  const std::vector<double> million = median_seconds(
      {whole_cycle<u64>(device, 0, kGroups), whole_cycle<u64>(device, kGroups, colliding)},
      kRounds);
  fmt::print("  1M u64 keys that share one hash without the seed: {:.2f}\n",
             million[1] / million[0]);
}

void print_memory(const Device& device, const Inputs& in) {
  const auto bytes_an_entry = [](const Table& table) {
    return static_cast<double>(table.memory_bytes()) / static_cast<double>(table.size());
  };
  Table reserved(device, kItems);
  reserved.insert(in.keys, in.values);
  Table grown(device);
  double most = 0;
  for (std::size_t first = 0; first < kItems; first += kItems / 256) {
    grown.insert(std::span(in.keys).subspan(first, kItems / 256),
                 std::span(in.values).subspan(first, kItems / 256));
    most = std::max(most, bytes_an_entry(grown));
  }
  fmt::print("Bytes an entry (target: under 20): {:.1f} reserved, at most {:.1f} while growing\n",
             bytes_an_entry(reserved), most);
}

bool compare_with_peers(const Inputs& inputs, const std::set<std::string>& wanted) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, kThreads);
  const Device device = Device::open("cpu", {.threads = kThreads});
  std::vector<std::string> peers;
  for_each_peer([&](const char* name, auto /*peer*/) {
    if (wanted.empty() || wanted.contains(name)) peers.emplace_back(name);
  });
  if (peers.size() < wanted.size()) {
    throw std::runtime_error("the peers are Boost, Abseil, libcuckoo and oneTBB, where installed");
  }

  Results results;
  for (int round = 0; round < kRounds; ++round) {
    run_round<Ours>(device, inputs, "Lockstep", results);
    for_each_peer([&](const char* name, auto peer) {
      if (std::ranges::count(peers, name) == 0) return;
      using Peer = typename decltype(peer)::type;
      // The concurrent maps take a minute a round, and are several times slower than the best.
      if (Peer::kIsConcurrent && round != 0) return;
      run_round<Theirs<Peer>>(device, inputs, name, results);
    });
  }
  return results.print(peers, {{"Insert", 6}, {"Find", 6}, {"Erase", 6}});
}

bool run_all(const std::set<std::string>& wanted) {
  const Inputs inputs;
  const bool agree = wanted == std::set<std::string>{"alone"} || compare_with_peers(inputs, wanted);
  print_scaling(inputs);
  const Device device = Device::open("cpu", {.threads = kThreads});
  print_patterns(device);
  print_memory(device, inputs);
  return agree;
}

}  // namespace
}  // namespace lockstep::bench

int main(int count, char** arguments) try {
  const std::vector<std::string> peers = lockstep::bench::take_seed(count, arguments);
  return lockstep::bench::run_all({peers.begin(), peers.end()}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "hash_bench: %s\n", error.what());
  return 2;
}
