// The CPU's tables at many threads and with little memory: large calls, which take the paths that
// partition and pre-aggregate.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "algorithms/hash/inputs.h"

namespace lockstep::testing {
namespace {

Device cpu_with(unsigned threads) { return Device::open("cpu", {.threads = threads}); }

enum class KeySpread { Few, Thousands, Skewed, OneHot, Many };

template <class Key>
std::vector<Key> spread_keys(KeySpread spread, std::size_t count) {
  const std::vector<Key> universe = awkward_universe<Key>(60'000);
  std::mt19937_64 random(test_seed());
  const auto rank = [&]() -> std::size_t {
    if (spread == KeySpread::Few) return random() % 7;
    if (spread == KeySpread::Thousands) return random() % 9000;
    if (spread == KeySpread::Skewed) return random() % (60'000 >> random() % 16);
    return spread == KeySpread::OneHot && random() % 4 == 0 ? 0 : random() % 60'000;
  };
  std::vector<Key> keys(count);
  for (Key& key : keys) key = universe[rank()];
  return keys;
}

template <class Key, class Value>
void expect_updates_match(KeySpread spread, std::size_t rows,
                          const std::vector<unsigned>& thread_counts) {
  const std::vector<Key> keys = spread_keys<Key>(spread, rows);
  std::vector<HashMap<Key, Value>> maps;
  maps.reserve(thread_counts.size());
  for (const unsigned threads : thread_counts) maps.emplace_back(cpu_with(threads));
  reference::Map<Key, Value> expected;
  for (int call = 0; call < 6; ++call) {
    const std::vector<Value> values = random_values<Value>(rows, call);
    const auto apply = [&](auto& table) {
      if (call == 0) return table.insert(keys, values);
      if (call == 5) return table.insert_or_assign(keys, values);
      table.insert_or_reduce(keys, values, static_cast<Reduction>(call - 1));
    };
    apply(expected);
    for (HashMap<Key, Value>& map : maps) {
      apply(map);
      ASSERT_TRUE(same_entries(map, expected)) << "spread " << int(spread) << ", call " << call;
    }
  }
}

TEST(HashThreads, FewAndHotKeysMatchTheReference) {
  expect_updates_match<u32, i32>(KeySpread::Few, 600'001, {1, 2, 9});
  expect_updates_match<i64, u64>(KeySpread::Thousands, 300'001, {1, 6});
  expect_updates_match<u32, i64>(KeySpread::Skewed, 270'001, {1, 3, 33});
  expect_updates_match<u64, u32>(KeySpread::OneHot, 140'001, {7});
  expect_updates_match<u32, u32>(KeySpread::Many, 340'001, {5});
}

TEST(HashThreads, PartitionedJoinsKeepTheirOrder) {
  const std::vector<u32> repeated = spread_keys<u32>(KeySpread::Many, 340'001);
  const std::vector<u32> distinct = counting<u32>(340'001, 0, 3);
  for (const std::vector<u32>& right : {repeated, distinct}) {
    std::vector<u32> left(right.rbegin(), right.rbegin() + 20'000);
    const IndexPairs pairs = inner_join(cpu_with(5), std::span(left), right);
    const IndexPairs expected = reference::inner_join(left, right);
    EXPECT_TRUE(same_elements(pairs.left, expected.left));
    EXPECT_TRUE(same_elements(pairs.right, expected.right));
  }
}

// The left side is long enough to be sampled, and so to get a perfect hash or a filter.
template <class Key>
void expect_long_join_matches(unsigned threads, std::size_t distinct, std::size_t repeated_rows,
                              std::size_t one_match_in) {
  std::vector<Key> right = awkward_universe<Key>(distinct);
  std::ranges::sort(right);
  right.erase(std::unique(right.begin(), right.end()), right.end());
  std::mt19937_64 random(test_seed());
  std::vector<Key> left(200'001);
  for (Key& key : left) {
    key = random() % one_match_in == 0 ? right[random() % right.size()] : Key(random());
  }
  // Half go to one key, whose count may outgrow its field.
  const std::size_t keys = right.size();
  for (std::size_t i = 0; i < repeated_rows; ++i) {
    right.push_back(i % 2 == 0 ? left.back() = right[keys / 2] : right[random() % keys]);
  }
  std::ranges::shuffle(right, random);

  const WideIndexPairs pairs = inner_join_wide(cpu_with(threads), std::span(left), right);
  const IndexPairs expected = reference::inner_join(left, right);
  EXPECT_TRUE(same_elements(std::span(pairs.left.get(), pairs.size), expected.left)) << distinct;
  EXPECT_TRUE(same_elements(std::span(pairs.right.get(), pairs.size), expected.right)) << distinct;
}

TEST(HashThreads, LongJoinsMatchTheReference) {
  expect_long_join_matches<u32>(2, 700, 0, 1);
  expect_long_join_matches<i64>(3, 500, 900, 2);
  expect_long_join_matches<u64>(2, 5000, 0, 50);
  expect_long_join_matches<i32>(5, 40'000, 0, 10);
  expect_long_join_matches<u64>(7, 40'000, 90'000, 10);
  expect_long_join_matches<u32>(2, 60'000, 80'000, 1);
}

TEST(HashThreads, EachKeyIsHashedAConstantNumberOfTimes) {
  std::vector<u32> keys = counting<u32>(200'000);
  const std::vector<u32> few = spread_keys<u32>(KeySpread::Few, keys.size());
  std::vector<u8> found(keys.size());
  const auto hashes_a_key = [&](auto work) {
    const u64 before = hashing::keys_hashed;
    work();
    return static_cast<double>(hashing::keys_hashed - before) / static_cast<double>(keys.size());
  };
  for (const unsigned threads : {1u, 2u, 4u, 5u, 32u, 64u}) {
    SCOPED_TRACE(threads);
    const Device device = cpu_with(threads);
    const double passes = threads <= 4 ? threads : 2;
    HashMap<u32, u32> map(device);
    HashMultimap<u32, u32> multimap(device);
    EXPECT_NEAR(hashes_a_key([&] { map.insert(keys, keys); }), passes, 0.1);
    EXPECT_LE(hashes_a_key([&] { map.insert_or_reduce(keys, keys, Reduction::Sum); }),
              passes + 1.1);
    EXPECT_EQ(hashes_a_key([&] { map.contains(keys, found); }), 1);
    EXPECT_EQ(hashes_a_key([&] { map.erase(keys); }), passes);
    EXPECT_LT(hashes_a_key([&] { map.insert_or_reduce(few, keys, Reduction::Sum); }), 0.1);
    EXPECT_EQ(hashes_a_key([&] { multimap.insert(keys, keys); }), passes);
    EXPECT_EQ(hashes_a_key([&] { inner_join(device, std::span(keys), keys); }), passes + 1);
  }
}

// Zero where the system does not say.
std::size_t address_space_in_use() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<std::size_t>(getpagesize());
}

template <class Call>
bool fits_in(std::size_t spare_bytes, Call call) {
  struct RestoredLimit : rlimit {
    ~RestoredLimit() { setrlimit(RLIMIT_AS, this); }
  } original{};
  getrlimit(RLIMIT_AS, &original);
  const rlimit lowered{address_space_in_use() + spare_bytes, original.rlim_max};
  setrlimit(RLIMIT_AS, &lowered);
  try {
    call();
    return true;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::OutOfMemory) throw;
  } catch (const std::bad_alloc&) {
  }
  return false;
}

// Raises the limit until the call fits. Its keys are new and old in turns.
template <class Table, class Update>
void expect_failures_change_nothing(unsigned threads, std::size_t size, std::size_t rows,
                                    Update update) {
  const Device device = cpu_with(threads);
  const std::vector<u64> old_keys = counting<u64>(size);
  std::vector<u64> keys = counting<u64>(rows, size);
  for (std::size_t i = 0; i < rows && size != 0; i += 4) keys[i] = i / 8 % size;
  Table table(device), unlimited(device);
  for (Table* each : {&table, &unlimited}) each->insert(old_keys, old_keys);
  update(unlimited, keys);

  const Entries<u64, u64> before = table.entries();
  int failures = 0;
  for (std::size_t spare = 3 << 20; !fits_in(spare, [&] { update(table, keys); }); spare *= 2) {
    ++failures;
    const Entries<u64, u64> after = table.entries();
    ASSERT_TRUE(same_elements(after.keys, before.keys)) << spare;
    ASSERT_TRUE(same_elements(after.values, before.values)) << spare;
  }
  EXPECT_GT(failures, 0);
  EXPECT_TRUE(same_elements(table.entries().values, unlimited.entries().values));
}

TEST(HashThreads, AnInsertThatRunsOutOfMemoryChangesNothing) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer ends the process at a limit on address space";
#endif
  if (address_space_in_use() == 0) GTEST_SKIP() << "this system has no /proc";
  const auto add = [](auto& map, auto& keys) { map.insert_or_reduce(keys, keys, Reduction::Sum); };
  const auto append = [](auto& multimap, auto& keys) { multimap.insert(keys, keys); };
  using Map = HashMap<u64, u64>;
  expect_failures_change_nothing<Map>(2, 0, 400'000, add);
  expect_failures_change_nothing<Map>(1, 1000, 400'000, add);
  expect_failures_change_nothing<Map>(5, 50'000, 800'000, add);
  expect_failures_change_nothing<Map>(2, 300'000, 300'000, add);
  expect_failures_change_nothing<HashMultimap<u64, u64>>(2, 20'000, 400'000, append);
  expect_failures_change_nothing<HashMultimap<u64, u64>>(5, 1000, 800'000, append);
}

}  // namespace
}  // namespace lockstep::testing
