#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>

#include "cuda_peers.h"

namespace lockstep::bench {
namespace {

using Word = std::uint32_t;

constexpr Word kLanes = 256;
constexpr Word kRows = kProbeTileWords / kLanes;
constexpr Word kBins = 256;
constexpr Word kWordsPerBin = kProbeTileWords / kBins;
constexpr Word kPersistentGroups = 1024;

template <class Key>
cudaError_t sort_keys(CubSort& job, void* scratch, std::size_t& scratch_bytes) {
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(job.keys), static_cast<Key*>(job.spare_keys));
  const cudaError_t result =
      cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, keys, job.count);
  job.keys = keys.Current();
  job.spare_keys = keys.Alternate();
  return result;
}

cudaError_t sort_pairs(CubSort& job, void* scratch, std::size_t& scratch_bytes) {
  cub::DoubleBuffer<Word> keys(static_cast<Word*>(job.keys), static_cast<Word*>(job.spare_keys));
  cub::DoubleBuffer<Word> values(job.values, job.spare_values);
  const cudaError_t result =
      cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, values, job.count);
  job = {job.key_bytes,    keys.Current(),     keys.Alternate(),
         values.Current(), values.Alternate(), job.count};
  return result;
}

__device__ Word index_in_tile(Word row) { return row * kLanes + threadIdx.x; }

// A permutation of the tile that sends neighbouring words to different bins.
__device__ Word position_of(Word index) { return (index * 2731 + blockIdx.x) % kProbeTileWords; }

__device__ Word destination_of(Word position) {
  const Word bin = position / kWordsPerBin;
  return (bin * gridDim.x + blockIdx.x) * kWordsPerBin + position % kWordsPerBin;
}

// Loads the whole tile before it stores any, as the sort does.
template <class Store>
__device__ void move_tile(const Word* __restrict__ from, Word tile, Store store) {
  Word words[kRows];
#pragma unroll
  for (Word row = 0; row < kRows; ++row)
    words[row] = from[tile * kProbeTileWords + index_in_tile(row)];
#pragma unroll
  for (Word row = 0; row < kRows; ++row) store(index_in_tile(row), words[row]);
}

__device__ void copy_tile(const Word* from, Word* to, Word tile) {
  move_tile(from, tile, [&](Word index, Word word) { to[tile * kProbeTileWords + index] = word; });
}

__global__ void copy(const Word* from, Word* to) { copy_tile(from, to, blockIdx.x); }

__global__ void copy_by_work_counter(const Word* from, Word* to, Word tiles, Word* counter) {
  __shared__ Word taken;
  while (true) {
    if (threadIdx.x == 0) taken = atomicAdd(counter, 1);
    __syncthreads();
    const Word tile = taken;
    __syncthreads();
    if (tile >= tiles) return;
    copy_tile(from, to, tile);
  }
}

__global__ void direct_scatter(const Word* from, Word* to) {
  move_tile(from, blockIdx.x,
            [&](Word index, Word word) { to[destination_of(position_of(index))] = word; });
}

__global__ void reordered_scatter(const Word* from, Word* to) {
  __shared__ Word ordered[kProbeTileWords];
  move_tile(from, blockIdx.x, [&](Word index, Word word) { ordered[position_of(index)] = word; });
  __syncthreads();
#pragma unroll
  for (Word row = 0; row < kRows; ++row) {
    to[destination_of(index_in_tile(row))] = ordered[index_in_tile(row)];
  }
}

}  // namespace

cudaError_t cub_sort(CubSort& job, void* scratch, std::size_t& scratch_bytes) {
  if (job.values != nullptr) return sort_pairs(job, scratch, scratch_bytes);
  return job.key_bytes == 8 ? sort_keys<std::uint64_t>(job, scratch, scratch_bytes)
                            : sort_keys<Word>(job, scratch, scratch_bytes);
}

cudaError_t cub_scan(const Word* items, Word* sums, int count, void* scratch,
                     std::size_t& scratch_bytes) {
  return cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, items, sums, count);
}

cudaError_t cub_select(const Word* items, const std::uint8_t* flags, Word* selected,
                       Word* selected_count, int count, void* scratch, std::size_t& scratch_bytes) {
  return cub::DeviceSelect::Flagged(scratch, scratch_bytes, items, flags, selected, selected_count,
                                    count);
}

cudaError_t cub_maximum(const float* keys, float* maximum, int count, void* scratch,
                        std::size_t& scratch_bytes) {
  return cub::DeviceReduce::Max(scratch, scratch_bytes, keys, maximum, count);
}

cudaError_t cub_rank(const CubRanking& job, void* scratch, std::size_t& scratch_bytes) {
  if (job.rows == 1) {
    return cub::DeviceRadixSort::SortPairsDescending(scratch, scratch_bytes, job.keys,
                                                     job.sorted_keys, job.indices,
                                                     job.sorted_indices, job.count);
  }
  return cub::DeviceSegmentedSort::StableSortPairsDescending(
      scratch, scratch_bytes, job.keys, job.sorted_keys, job.indices, job.sorted_indices, job.count,
      job.rows, job.row_starts, job.row_starts + 1);
}

cudaError_t run_probe(Probe probe, const Word* from, Word* to, Word tiles, Word* counter) {
  switch (probe) {
    case Probe::Copy:
      copy<<<tiles, kLanes>>>(from, to);
      break;
    case Probe::CopyByWorkCounter:
      copy_by_work_counter<<<std::min(tiles, kPersistentGroups), kLanes>>>(from, to, tiles,
                                                                           counter);
      break;
    case Probe::DirectScatter:
      direct_scatter<<<tiles, kLanes>>>(from, to);
      break;
    case Probe::ReorderedScatter:
      reordered_scatter<<<tiles, kLanes>>>(from, to);
      break;
  }
  return cudaGetLastError();
}

}  // namespace lockstep::bench
