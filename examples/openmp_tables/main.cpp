// Both per-item views inside OpenMP target regions, on OpenMP's own compare-and-swap. Where the
// compiler has no device to offload to, the regions run on the host's threads.
#include <lockstep/hash_multimap_view.h>
#include <lockstep/hash_view.h>

#include <chrono>
#include <cstdio>
#include <vector>

namespace {

using std::uint32_t;
using std::uint64_t;
using Map = lockstep::HashMapView<uint32_t, uint32_t, lockstep::OpenMpAtomics>;
using Multimap = lockstep::HashMultimapView<uint32_t, uint32_t, lockstep::OpenMpAtomics>;

// Scattered, and distinct for distinct items. The first is zero.
constexpr uint32_t key_of(uint32_t item) { return item * 0x9E3779B1u; }

constexpr uint64_t sum_below(uint64_t count) { return count * (count - 1) / 2; }

// The workload of HeCBench's linear-probing benchmark: insert, erase half, then iterate.
bool probe(uint32_t inserts) {
  const std::size_t slot_count = 2 * std::size_t{inserts};
  const uint32_t erases = inserts / 2;
  std::vector<Map::Slot> memory(slot_count);
  Map::Slot* const slots = memory.data();
  uint64_t added = 0;
  uint64_t erased = 0;
  uint64_t left = 0;
  uint64_t sum = 0;

#pragma omp target data map(to : slots[:slot_count])
  {
#pragma omp target teams distribute parallel for reduction(+ : added)
    for (uint32_t item = 0; item < inserts; ++item) {
      added += Map(slots, slot_count).insert(key_of(item), item) == lockstep::Insertion::Added;
    }
#pragma omp target teams distribute parallel for reduction(+ : erased)
    for (uint32_t item = 0; item < erases; ++item) {
      erased += Map(slots, slot_count).erase(key_of(item));
    }
#pragma omp target teams distribute parallel for reduction(+ : left, sum)
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      Map(slots, slot_count).visit_slot(slot, [&](uint32_t key, uint32_t item) {
        left += 1;
        sum += key == key_of(item) ? item : 0;
      });
    }
  }
  return added == inserts && erased == erases && left == inserts - erases &&
         sum == sum_below(inserts) - sum_below(erases);
}

// Every thread inserts every key, many times over, so they race for each bucket and each key.
bool chain(uint32_t keys, std::size_t bucket_count) {
  constexpr uint32_t kRepeats = 100;
  const uint32_t inserts = keys * kRepeats;
  std::vector<uint32_t> bucket_memory(bucket_count);
  std::vector<Multimap::Node> node_memory(inserts);
  std::vector<uint64_t> counter_memory(1);
  uint32_t* const buckets = bucket_memory.data();
  Multimap::Node* const nodes = node_memory.data();
  uint64_t* const taken = counter_memory.data();
  uint32_t whole_keys = 0;
  uint64_t sum = 0;

#pragma omp target data map(to : buckets[:bucket_count], nodes[:inserts], taken[:1])
  {
#pragma omp target teams distribute parallel for
    for (uint32_t item = 0; item < inserts; ++item) {
      Multimap(buckets, bucket_count, nodes, inserts, taken).insert(key_of(item % keys), item);
    }
#pragma omp target teams distribute parallel for reduction(+ : whole_keys, sum)
    for (uint32_t key = 0; key < keys; ++key) {
      const Multimap view(buckets, bucket_count, nodes, inserts, taken);
      whole_keys += view.count(key_of(key)) == kRepeats;
      view.for_each_value(key_of(key), [&](uint32_t item) { sum += item; });
    }
  }
  return whole_keys == keys && sum == sum_below(inserts);
}

template <class Workload>
bool report(const char* name, Workload workload) {
  const auto start = std::chrono::steady_clock::now();
  const bool whole = workload();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%s: %s in %.2f s\n", name, whole ? "nothing lost" : "WRONG", seconds.count());
  return whole;
}

}  // namespace

int main() {
  std::printf("Compare-and-swap: %s\n", LOCKSTEP_HAS_OPENMP_ATOMICS
                                            ? "omp atomic compare capture"
                                            : "the compiler's, since its OpenMP has none");
  bool whole = report("32M inserts into 64M slots, 16M erases", [] { return probe(32 << 20); });
  whole &= report("2,000 keys in 1,000 buckets", [] { return chain(2000, 1000); });
  whole &= report("2,000 keys in one bucket", [] { return chain(2000, 1); });
  return whole ? 0 : 1;
}
