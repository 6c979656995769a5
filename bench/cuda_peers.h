// What gpu_sort_bench needs nvcc for. All of it is queued on the default stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace lockstep::bench {

struct CubSort {
  std::size_t key_bytes;
  void* keys;
  void* spare_keys;
  std::uint32_t* values;  // Null for keys alone. Only 32-bit keys may have them.
  std::uint32_t* spare_values;
  int count;
};

// CUB's DeviceRadixSort in its leanest form, which may leave the result in either array; `job` then
// says which. With a null `scratch` it only sets `scratch_bytes`.
cudaError_t cub_sort(CubSort& job, void* scratch, std::size_t& scratch_bytes);

// These take their scratch in the same way.
cudaError_t cub_scan(const std::uint32_t* items, std::uint32_t* sums, int count, void* scratch,
                     std::size_t& scratch_bytes);
cudaError_t cub_select(const std::uint32_t* items, const std::uint8_t* flags,
                       std::uint32_t* selected, std::uint32_t* selected_count, int count,
                       void* scratch, std::size_t& scratch_bytes);
// A yardstick for the bandwidth of reading.
cudaError_t cub_maximum(const float* keys, float* maximum, int count, void* scratch,
                        std::size_t& scratch_bytes);

// CUB has no top-k that orders its results, so it sorts each row, largest first and stably.
struct CubRanking {
  const float* keys;
  const std::uint32_t* indices;
  float* sorted_keys;
  std::uint32_t* sorted_indices;
  const int* row_starts;  // One more than there are rows.
  int rows;
  int count;
};

cudaError_t cub_rank(const CubRanking& job, void* scratch, std::size_t& scratch_bytes);

inline constexpr std::uint32_t kProbeTileWords = 4096;

enum class Probe {
  Copy,
  CopyByWorkCounter,  // Workgroups take their tiles from `counter`, which must be zero.
  DirectScatter,      // To 256 bins, each lane to the bin of its own word.
  ReorderedScatter,   // To the same places, through shared memory.
};

// Moves whole tiles of words with no ranking, to time the memory system alone.
cudaError_t run_probe(Probe probe, const std::uint32_t* from, std::uint32_t* to,
                      std::uint32_t tiles, std::uint32_t* counter);

}  // namespace lockstep::bench
