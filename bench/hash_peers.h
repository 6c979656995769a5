// Other maps of u32 pairs behind one interface, each at its best: reserved, in huge pages, and on
// all the threads. A peer that is not installed is left out.
#pragma once

#include <oneapi/tbb/concurrent_hash_map.h>
#include <oneapi/tbb/parallel_for.h>

#include <array>
#include <cstdlib>
#include <span>
#include <vector>

#include "kernel/dialect.h"
#include "runtime/backend.h"
#include "runtime/cpu/host_pages.h"

#if __has_include(<boost/unordered/unordered_flat_map.hpp>)
#include <boost/unordered/unordered_flat_map.hpp>
#define HAS_BOOST_MAP
#endif
#ifdef HAS_ABSEIL_MAP
#include <absl/container/flat_hash_map.h>
#endif
#if __has_include(<libcuckoo/cuckoohash_map.hh>)
#include <libcuckoo/cuckoohash_map.hh>
#define HAS_CUCKOO_MAP
#endif

namespace lockstep::bench {

inline constexpr u32 kThreads = 2;

template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}
  bool operator==(const HugePageAllocator&) const = default;

  T* allocate(std::size_t count) {
    const std::size_t bytes = runtime::round_up(count * sizeof(T), 64);
    void* const memory = std::aligned_alloc(64, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    runtime::ask_for_huge_pages(memory, bytes);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
};

template <class T>
using HugeVector = std::vector<T, HugePageAllocator<T>>;
using PairAllocator = HugePageAllocator<std::pair<const u32, u32>>;

inline u32 owner_of(u32 key) { return static_cast<u32>(u64{key * 0x9E3779B9u} * kThreads >> 32); }

// Calls `work(thread, item)` for equal shares of the items.
template <class Work>
void by_position(std::size_t items, Work work) {
  tbb::parallel_for(u32{0}, kThreads, [&](u32 thread) {
    const std::size_t end = items * (thread + 1) / kThreads;
    for (std::size_t i = items * thread / kThreads; i < end; ++i) work(thread, i);
  });
}

// Calls `work(item)` so that each key belongs to one thread, which picks its own without a branch.
template <class Work>
void by_owner(std::span<const u32> keys, Work work) {
  tbb::parallel_for(u32{0}, kThreads, [&](u32 thread) {
    std::array<u32, 1024> own;
    for (std::size_t first = 0; first < keys.size(); first += own.size()) {
      std::size_t count = 0;
      for (std::size_t i = first; i < std::min(keys.size(), first + own.size()); ++i) {
        own[count] = static_cast<u32>(i);
        count += owner_of(keys[i]) == thread;
      }
      for (const u32 item : std::span(own).first(count)) work(item);
    }
  });
}

// A map for one thread uses them all by being split among them.
template <class Flat>
class SplitMap {
 public:
  static constexpr bool kIsConcurrent = false;

  explicit SplitMap(std::size_t size) {
    tbb::parallel_for(u32{0}, kThreads, [&](u32 thread) {
      parts_[thread].map.reserve(size / kThreads + size / 256);
    });
  }

  template <class Change>
  void upsert(u32 key, u32 value, Change change) {
    const auto [entry, added] = parts_[owner_of(key)].map.try_emplace(key, value);
    if (!added) change(entry->second);
  }
  bool find(u32 key, u32& value) const {
    const Flat& map = parts_[owner_of(key)].map;
    const auto entry = map.find(key);
    if (entry != map.end()) value = entry->second;
    return entry != map.end();
  }
  void erase(u32 key) { parts_[owner_of(key)].map.erase(key); }
  std::size_t size() const {
    std::size_t total = 0;
    for (const Part& part : parts_) total += part.map.size();
    return total;
  }

 private:
  struct alignas(128) Part {
    Flat map;
  };
  std::array<Part, kThreads> parts_;
};

class TbbMap {
  using Map = tbb::concurrent_hash_map<u32, u32>;

 public:
  static constexpr bool kIsConcurrent = true;

  explicit TbbMap(std::size_t size) : map_(size) {}

  template <class Change>
  void upsert(u32 key, u32 value, Change change) {
    Map::accessor entry;
    if (!map_.insert(entry, {key, value})) change(entry->second);
  }
  bool find(u32 key, u32& value) const {
    Map::const_accessor entry;
    if (map_.find(entry, key)) value = entry->second;
    return !entry.empty();
  }
  void erase(u32 key) { map_.erase(key); }
  std::size_t size() const { return map_.size(); }

 private:
  Map map_;
};

#ifdef HAS_CUCKOO_MAP
class CuckooMap {
 public:
  static constexpr bool kIsConcurrent = true;

  // It cannot fill its last slots.
  explicit CuckooMap(std::size_t size) : map_(size + size / 8) {}

  template <class Change>
  void upsert(u32 key, u32 value, Change change) {
    map_.upsert(key, change, value);
  }
  bool find(u32 key, u32& value) const { return map_.find(key, value); }
  void erase(u32 key) { map_.erase(key); }
  std::size_t size() const { return map_.size(); }

 private:
  libcuckoo::cuckoohash_map<u32, u32, std::hash<u32>, std::equal_to<>, PairAllocator> map_;
};
#endif

// Calls `visit(name, std::type_identity<Peer>())` for each.
template <class Visit>
void for_each_peer(Visit visit) {
#ifdef HAS_BOOST_MAP
  using Boost =
      boost::unordered_flat_map<u32, u32, boost::hash<u32>, std::equal_to<>, PairAllocator>;
  visit("Boost", std::type_identity<SplitMap<Boost>>());
#endif
#ifdef HAS_ABSEIL_MAP
  using Abseil = absl::flat_hash_map<u32, u32, absl::Hash<u32>, std::equal_to<>, PairAllocator>;
  visit("Abseil", std::type_identity<SplitMap<Abseil>>());
#endif
#ifdef HAS_CUCKOO_MAP
  visit("libcuckoo", std::type_identity<CuckooMap>());
#endif
  visit("oneTBB", std::type_identity<TbbMap>());
}

template <class Peer, class Work>
void change_in_parallel(std::span<const u32> keys, Work work) {
  if constexpr (Peer::kIsConcurrent) {
    by_position(keys.size(), [&](u32 /*thread*/, std::size_t item) { work(item); });
  } else {
    by_owner(keys, work);
  }
}

}  // namespace lockstep::bench
