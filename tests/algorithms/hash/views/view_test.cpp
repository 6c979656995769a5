// The views under real threads, with both kinds of host atomics. It is built with ThreadSanitizer.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <functional>
#include <map>
#include <random>
#include <thread>
#include <unordered_map>
#include <vector>

#include "lockstep/hash_multimap_view.h"
#include "lockstep/hash_view.h"

extern "C" void __tsan_acquire(void* address);  // NOLINT(bugprone-reserved-identifier)
extern "C" void __tsan_release(void* address);  // NOLINT(bugprone-reserved-identifier)

namespace lockstep {
namespace {

constexpr unsigned kThreads = 6;
// It and the next value are the two that a slot stores apart.
constexpr std::uint64_t kEscapedValue = HashMapView<int, std::int64_t>::Slot::kMask;

void in_threads(const std::function<void(unsigned)>& work) {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

// Gives way now and then between a load and its compare-and-swap, so that races happen on any
// number of cores.
template <class Atomics>
struct Yielding : Atomics {
  template <class Word>
  static Word compare_swap(Word* word, Word expected, Word desired) {
    thread_local unsigned calls = 0;
    if (++calls % 31 == 0) std::this_thread::sleep_for(std::chrono::microseconds(1));
    return Atomics::compare_swap(word, expected, desired);
  }
};

// GCC 12 makes a `lock cmpxchg` of OpenMP's compare-and-swap without telling the sanitizer.
struct AnnouncedOpenMpAtomics : OpenMpAtomics {
  template <class Word>
  static Word compare_swap(Word* word, Word expected, Word desired) {
    __tsan_release(word);
    const Word held = OpenMpAtomics::compare_swap(word, expected, desired);
    __tsan_acquire(word);
    return held;
  }
};

template <class KeyType, class ValueType, class Atomics>
struct Tables {
  using Key = KeyType;
  using Value = ValueType;
  using MapView = HashMapView<Key, Value, Yielding<Atomics>>;
  using SetView = HashSetView<Key, Yielding<Atomics>>;
  using MultimapView = HashMultimapView<Key, Value, Yielding<Atomics>>;

  MapView map(std::size_t slot_count, std::uint64_t seed = 0) {
    map_slots.resize(slot_count);
    return {map_slots.data(), slot_count, seed};
  }
  SetView set(std::size_t slot_count) {
    set_slots.resize(slot_count);
    return {set_slots.data(), slot_count};
  }
  MultimapView multimap(std::size_t bucket_count, std::size_t node_count) {
    buckets.resize(bucket_count);
    nodes.resize(node_count);
    return {buckets.data(), bucket_count, nodes.data(), node_count, &nodes_taken};
  }

  std::vector<typename MapView::Slot> map_slots;
  std::vector<typename SetView::Slot> set_slots;
  std::vector<std::uint32_t> buckets;
  std::vector<typename MultimapView::Node> nodes;
  std::uint64_t nodes_taken = 0;
};

template <class T>
class Views : public ::testing::Test {
 protected:
  T tables;
};

using Variants = ::testing::Types<Tables<std::uint32_t, std::int32_t, NativeAtomics>,
                                  Tables<std::int64_t, std::uint64_t, NativeAtomics>,
                                  Tables<std::uint64_t, std::uint32_t, AnnouncedOpenMpAtomics>,
                                  Tables<std::int32_t, std::int64_t, AnnouncedOpenMpAtomics>>;
TYPED_TEST_SUITE(Views, Variants);

// In a table so small that it is often full. Zero and all ones are among the keys and values.
TYPED_TEST(Views, RandomCallsMatchAStandardMap) {
  using Key = typename TypeParam::Key;
  using Value = typename TypeParam::Value;
  const auto view = this->tables.map(24, 0x5EED5EED5EED5EED);
  std::unordered_map<Key, Value> expected;
  std::mt19937 random(1);
  for (int call = 0; call < 20'000; ++call) {
    const auto key = static_cast<Key>(static_cast<int>(random() % 40) - 20);
    const auto value =
        static_cast<Value>((random() % 2 == 0 ? kEscapedValue : 0) + random() % 4 - 2);
    const bool was_present = expected.contains(key);
    const unsigned choice = random() % 8;
    if (choice < 2) {
      ASSERT_EQ(view.erase(key), expected.erase(key) == 1);
    } else if (choice == 2) {
      Value found = 99;
      ASSERT_EQ(view.find(key, found), was_present);
      ASSERT_EQ(found, was_present ? expected[key] : 99);
    } else {
      const auto insert = [&] {
        return choice < 6 ? view.insert(key, value) : view.insert_or_assign(key, value);
      };
      Insertion result = insert();
      if (result == Insertion::Full) {
        view.reclaim();
        result = insert();
      }
      const bool is_full = key != 0 && expected.size() - expected.count(0) == 23;
      ASSERT_EQ(result, was_present ? Insertion::Present
                        : is_full   ? Insertion::Full
                                    : Insertion::Added);
      if (result == Insertion::Added || (was_present && choice >= 6)) expected[key] = value;
    }
  }
  std::unordered_map<Key, Value> actual;
  view.for_each([&](Key key, Value value) { EXPECT_TRUE(actual.emplace(key, value).second); });
  EXPECT_EQ(actual, expected);
}

TYPED_TEST(Views, OneThreadWinsEachKeyUntilTheTableIsFull) {
  const auto view = this->tables.set(1000);
  std::atomic<int> added = 0;
  in_threads([&](unsigned) {
    for (int key = 0; key < 1000; ++key) added += view.insert(key) == Insertion::Added;
  });
  EXPECT_EQ(added, 1000);
  EXPECT_FALSE(view.contains(1000));
  EXPECT_EQ(view.insert(1000), Insertion::Full);
  int visited = 0;
  view.for_each([&](auto) { ++visited; });
  EXPECT_EQ(visited, 1000);
}

TYPED_TEST(Views, ReductionsLoseNoUpdate) {
  const auto view = this->tables.map(9);
  in_threads([&](unsigned) {
    for (int i = 0; i < 4000; ++i) view.insert_or_reduce(i % 4 - 1, 1, std::plus());
  });
  std::vector<std::int64_t> sums;
  view.for_each([&](auto, auto sum) { sums.push_back(sum); });
  EXPECT_EQ(sums, std::vector<std::int64_t>(4, 1000 * kThreads));
}

TYPED_TEST(Views, UpdatesThatCircleThroughTheEscapedValuesLoseNone) {
  using Value = typename TypeParam::Value;
  const auto view = this->tables.map(2);
  static constexpr auto kFirst = static_cast<Value>(kEscapedValue - 2);
  view.insert(1, kFirst);
  in_threads([&](unsigned) {
    for (int i = 0; i < 3001; ++i) {
      view.insert_or_reduce(1, 0,
                            [](Value held, Value) { return kFirst + (held - kFirst + 1) % 5; });
      Value seen = 0;
      ASSERT_TRUE(view.find(1, seen) && seen >= kFirst && seen < kFirst + 5);
    }
  });
  view.for_each([](auto, Value value) { EXPECT_EQ(value - kFirst, Value{3001 * kThreads % 5}); });
}

TYPED_TEST(Views, InsertsAndErasesBalanceAndNoValueIsTorn) {
  using Value = typename TypeParam::Value;
  const auto view = this->tables.map(5);
  std::atomic<int> balance = 0;
  in_threads([&](unsigned thread) {
    std::mt19937 random(thread);
    for (int call = 0; call < 5000; ++call) {
      const int key = static_cast<int>(random() % 4);
      const auto stamp = static_cast<Value>(0x0101010101010101 * (key + 1 + 4 * (call % 30)));
      balance += view.insert_or_assign(key, stamp) == Insertion::Added;
      balance -= view.erase(random() % 4);
      if (Value seen = 0; view.find(key, seen)) {
        ASSERT_EQ(seen, static_cast<Value>(0x0101010101010101 * (seen & 0xFF)));
        ASSERT_EQ(((seen & 0xFF) - 1) % 4, static_cast<Value>(key));
      }
    }
  });
  view.for_each([&](auto, auto) { --balance; });
  EXPECT_EQ(balance, 0);
}

TYPED_TEST(Views, OneBucketKeepsEveryValueInEachThreadsOrder) {
  using Value = typename TypeParam::Value;
  constexpr int kEach = 1500;
  const auto view = this->tables.multimap(1, kThreads * kEach);
  std::atomic<int> new_keys = 0;
  in_threads([&](unsigned thread) {
    for (int i = 0; i < kEach; ++i) {
      new_keys += view.insert(i % 50 - 1, thread * kEach + i) == Insertion::Added;
    }
  });
  EXPECT_EQ(new_keys, 50);
  EXPECT_EQ(view.insert(0, 0), Insertion::Full);
  EXPECT_EQ(view.count(-1), kThreads * kEach / 50);
  EXPECT_EQ(view.count(50), 0u);

  std::map<Value, Value> latest_by_thread;
  view.for_each_value(0, [&](Value value) {
    const auto [latest, is_first] = latest_by_thread.emplace(value / kEach, value);
    EXPECT_TRUE(is_first || std::exchange(latest->second, value) == value + 50);
  });
  std::vector<int> seen(kThreads * kEach);
  view.for_each([&](auto, Value value) { ++seen.at(value); });
  EXPECT_EQ(seen, std::vector<int>(seen.size(), 1));
}

TYPED_TEST(Views, AMultimapsErasesCountEachValueOnce) {
  const auto view = this->tables.multimap(2, kThreads * 3000);
  std::atomic<unsigned> erased = 0;
  in_threads([&](unsigned) {
    for (int i = 0; i < 3000; ++i) {
      view.insert(i % 3, i);
      if (i % 10 == 0) erased += view.erase(i % 3);
    }
  });
  view.for_each([&](auto, auto) { ++erased; });
  EXPECT_EQ(erased, kThreads * 3000);
}

TEST(SeededViews, SpreadKeysThatCollideWithoutASeed) {
  constexpr std::size_t kSlots = 1024;
  std::vector<std::uint64_t> keys;
  for (std::uint64_t key = 1; keys.size() < 200; ++key) {
    if (detail::view_home(key, 0, kSlots) == 0) keys.push_back(key);
  }
  static std::size_t loads = 0;
  struct Counting : NativeAtomics {
    static std::uint64_t load(const std::uint64_t* word) {
      ++loads;
      return *word;
    }
  };
  const auto loads_with = [&](auto... seed) {
    using View = HashSetView<std::uint64_t, Counting>;
    std::vector<View::Slot> slots(kSlots);
    const View view(slots.data(), kSlots, seed...);
    loads = 0;
    for (const std::uint64_t key : keys) EXPECT_EQ(view.insert(key), Insertion::Added);
    return loads;
  };
  const auto buckets_used_with = [&](auto... seed) {
    using View = HashMultimapView<std::uint64_t, int>;
    std::vector<std::uint32_t> buckets(kSlots);
    std::vector<View::Node> nodes(keys.size());
    std::uint64_t taken = 0;
    const View view(buckets.data(), kSlots, nodes.data(), nodes.size(), &taken, seed...);
    for (const std::uint64_t key : keys) view.insert(key, 0);
    for (const std::uint64_t key : keys) EXPECT_EQ(view.count(key), 1u);
    return std::count_if(buckets.begin(), buckets.end(), [](auto link) { return link != 0; });
  };
  constexpr std::uint64_t kSeed = 0x5EED5EED5EED5EED;
  EXPECT_GT(loads_with(), 50 * keys.size());
  EXPECT_LT(loads_with(kSeed), 3 * keys.size());
  EXPECT_EQ(buckets_used_with(), 1);
  EXPECT_GT(buckets_used_with(kSeed), 150);
}

// Run by name, to show that the sanitizer reports a race.
TEST(DISABLED_Racy, PlainWordsInPlaceOfAtomics) {
  struct Plain {
    static std::uint64_t load(const std::uint64_t* word) { return *word; }
    static std::uint64_t compare_swap(std::uint64_t* word, std::uint64_t old, std::uint64_t next) {
      return *word == old ? std::exchange(*word, next) : *word;
    }
  };
  Tables<std::uint64_t, std::uint32_t, Plain> tables;
  const auto view = tables.map(2);
  in_threads([&](unsigned thread) { view.insert_or_assign(1, thread); });
  EXPECT_TRUE(view.contains(1));
}

}  // namespace
}  // namespace lockstep
