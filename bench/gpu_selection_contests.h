// Top-k, scan and select beside CUB.
#pragma once

#include <random>

#include "gpu_contest.h"
#include "seed.h"

namespace lockstep::bench {

template <class T, class Make>
std::vector<T> generated(std::size_t count, Make make) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(make(i));
  return values;
}

inline bool compare_top_k(const Device& device, std::string_view work, const CudaArray<float>& keys,
                          std::size_t count, std::size_t k, std::size_t row_length) {
  const std::size_t rows = count / row_length;
  const CudaArray<float> top_keys(rows * k), sorted_keys(count), maximum(1);
  const CudaArray<u32> top_indices(rows * k), sorted_indices(count);
  const CudaArray<u32> indices(
      generated<u32>(count, [&](std::size_t i) { return i % row_length; }));
  const CudaArray<int> row_starts(
      generated<int>(rows + 1, [&](std::size_t i) { return i * row_length; }));
  // The first k words of each row of both arrays, which are then spoilt for the next entrant.
  const auto leading = [=](void* of_keys, void* of_indices, std::size_t stride) -> Results {
    return [=] {
      const std::size_t width = k * sizeof(u32);
      std::vector<std::byte> bytes(2 * rows * width);
      std::byte* to = bytes.data();
      for (void* array : {of_keys, of_indices}) {
        check(cudaMemcpy2D(to, width, array, stride * sizeof(u32), width, rows, cudaMemcpyDefault));
        check(cudaMemset(array, 0xFF, rows * width));
        to += rows * width;
      }
      return bytes;
    };
  };

  const Buffer<float> input = keys.wrapped(device, count);
  Buffer<float> key_output = top_keys.wrapped(device, rows * k);
  Buffer<u32> index_output = top_indices.wrapped(device, rows * k);
  const auto ours = variant_entrants(
      device, rows == 1 ? runtime::Operation::TopK : runtime::Operation::TopKRows,
      [&](Batch& batch) {
        top_k(batch, input, k, key_output, index_output, {.row_length = row_length});
      },
      leading(top_keys.get(), top_indices.get(), k));

  const CubRanking job{
      keys.get(),       indices.get(),          sorted_keys.get(),      sorted_indices.get(),
      row_starts.get(), static_cast<int>(rows), static_cast<int>(count)};
  const auto rank = with_scratch(
      [&](void* scratch, std::size_t& bytes) { return cub_rank(job, scratch, bytes); });
  const auto read = with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub_maximum(keys.get(), maximum.get(), job.count, scratch, bytes);
  });
  return run_contest(
      work, count, ours,
      {{"CUB's sort", {rank}, leading(sorted_keys.get(), sorted_indices.get(), row_length)},
       {"a read", {read}, {}}});
}

inline bool compare_scan_and_select(const Device& device, std::size_t count) {
  auto random = seeded();
  const CudaArray<u32> items(generated<u32>(count, [&](std::size_t) { return random(); }));
  const CudaArray<u8> flags(generated<u8>(count, [&](std::size_t) { return random() % 2; }));
  const CudaArray<u32> output(count), selected_count(1);
  const auto clear = [&] {
    check(cudaMemset(output.get(), 0, count * sizeof(u32)));
    check(cudaMemset(selected_count.get(), 0, sizeof(u32)));
  };
  const Results results = [&] {
    std::vector<std::byte> bytes;
    append_download(bytes, output.get(), count * sizeof(u32));
    append_download(bytes, selected_count.get(), sizeof(u32));
    return bytes;
  };
  const Buffer<u32> our_items = items.wrapped(device, count);
  const Buffer<u8> our_flags = flags.wrapped(device, count);
  Buffer<u32> our_output = output.wrapped(device, count);
  Buffer<u32> our_count = selected_count.wrapped(device, 1);
  const auto contest = [&](const char* work, runtime::Operation operation, const Operations& ours,
                           auto cub) {
    return run_contest(work, count, variant_entrants(device, operation, ours, results, clear),
                       {{"CUB", {with_scratch(cub), clear}, results}});
  };

  const bool scans_agree = contest(
      "Scan u32", runtime::Operation::Scan,
      [&](Batch& batch) { inclusive_scan(batch, our_items, our_output); },
      [&](void* scratch, std::size_t& bytes) {
        return cub_scan(items.get(), output.get(), static_cast<int>(count), scratch, bytes);
      });
  const bool selects_agree = contest(
      "Select half of u32", runtime::Operation::Select,
      [&](Batch& batch) { select(batch, our_items, our_flags, our_output, our_count); },
      [&](void* scratch, std::size_t& bytes) {
        return cub_select(items.get(), flags.get(), output.get(), selected_count.get(),
                          static_cast<int>(count), scratch, bytes);
      });
  return scans_agree && selects_agree;
}

// `count` is a multiple of 4,096.
inline bool compare_selections(const Device& device, std::size_t count) {
  auto random = seeded();
  std::normal_distribution<float> normal;
  const CudaArray<float> keys(generated<float>(count, [&](std::size_t) { return normal(random); }));
  const CudaArray<float> rising(generated<float>(count, [](std::size_t i) { return i; }));
  bool agree = compare_top_k(device, "Top 10", keys, count, 10, count);
  agree &= compare_top_k(device, "Top 1,000", keys, count, 1000, count);
  agree &= compare_top_k(device, "Top 1,000 of rising keys", rising, count, 1000, count);
  agree &= compare_top_k(device, "Top 8 of rows of 256", keys, count, 8, 256);
  agree &= compare_top_k(device, "Top 32 of rows of 4,096", keys, count, 32, 4096);
  agree &= compare_scan_and_select(device, count);
  return agree;
}

}  // namespace lockstep::bench
