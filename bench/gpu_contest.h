// Times an operation's variants beside its peers, on CUDA's default stream, by CUDA events.
#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

#include "cuda_peers.h"
#include "lockstep/lockstep.h"
#include "runtime/access.h"
#include "side_by_side.h"

namespace lockstep::bench {

inline constexpr int kRounds = 21;
inline constexpr std::size_t kLargeCount = std::size_t{16} << 20;

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class T>
class CudaArray {
 public:
  explicit CudaArray(std::size_t size) {
    check(cudaMalloc(&memory_, std::max<std::size_t>(size, 1) * sizeof(T)));
  }
  explicit CudaArray(const std::vector<T>& contents) : CudaArray(contents.size()) {
    check(cudaMemcpy(memory_, contents.data(), contents.size() * sizeof(T), cudaMemcpyDefault));
  }
  CudaArray(const CudaArray&) = delete;
  CudaArray& operator=(const CudaArray&) = delete;
  ~CudaArray() { cudaFree(memory_); }

  T* get() const { return static_cast<T*>(memory_); }
  Buffer<T> wrapped(const Device& device, std::size_t size) const {
    return Buffer<T>::wrap(device, get(), size);
  }

 private:
  void* memory_ = nullptr;
};

inline void append_download(std::vector<std::byte>& to, const void* from, std::size_t bytes) {
  to.resize(to.size() + bytes);
  if (bytes != 0) check(cudaMemcpy(&to[to.size() - bytes], from, bytes, cudaMemcpyDefault));
}

inline double seconds_on_gpu(const std::function<void()>& run) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  check(cudaEventRecord(start));
  run();
  check(cudaEventRecord(end));
  check(cudaEventSynchronize(end));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  return static_cast<double>(milliseconds) * 1e-3;
}

// The bytes of an entrant's results, after a run.
using Results = std::function<std::vector<std::byte>()>;

struct Entrant {
  std::string name;
  Contender contender;
  Results results;  // Empty for a yardstick that computes something else.
};

// Its scratch is allocated beforehand, like CUB's.
inline std::function<void()> in_variant(const Device& device, runtime::Variant variant,
                                        const Operations& operations) {
  const Operations forced = [=](Batch& batch) {
    const runtime::ScopedVariants scope(runtime::Access::recorder(batch).context().variants(),
                                        {variant});
    operations(batch);
  };
  auto scratch = std::make_shared<Buffer<std::byte>>(device, scratch_bytes(device, forced));
  return [=] { enqueue_cuda(device, nullptr, *scratch, forced); };
}

inline std::vector<Entrant> variant_entrants(
    const Device& device, runtime::Operation operation, const Operations& operations,
    const Results& results, const std::function<void()>& prepare = [] {}) {
  std::vector<Entrant> entrants;
  for (const runtime::Variant variant : runtime::variants_of(operation)) {
    entrants.push_back({std::string(runtime::info_of(variant).name),
                        {in_variant(device, variant, operations), prepare},
                        results});
  }
  return entrants;
}

// `call(scratch, bytes)` is in CUB's manner: with a null `scratch` it only sets `bytes`.
template <class Call>
std::function<void()> with_scratch(Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  auto scratch = std::make_shared<CudaArray<std::byte>>(bytes);
  return [=]() mutable { check(call(scratch->get(), bytes)); };
}

inline void print_contest_heading() {
  fmt::print(
      "| Work | Count | Variant | Microseconds | Peer | Microseconds | Speed over the peer's |\n"
      "|---|---|---|---|---|---|---|\n");
}

// Prints a row for each of ours and each peer. Returns whether all agree with the first peer.
inline bool run_contest(std::string_view work, std::size_t count, const std::vector<Entrant>& ours,
                        const std::vector<Entrant>& peers) {
  const auto results_of = [](const Entrant& entrant) {
    entrant.contender.prepare();
    entrant.contender.run();
    return entrant.results();
  };
  std::vector<Contender> contenders;
  for (const auto* side : {&ours, &peers}) {
    for (const Entrant& entrant : *side) contenders.push_back(entrant.contender);
  }
  const std::vector<double> seconds = median_seconds(contenders, kRounds, seconds_on_gpu);

  const std::vector<std::byte> expected = results_of(peers.front());
  bool all_agree = true;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool agrees = results_of(ours[i]) == expected;
    all_agree &= agrees;
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
      const double peer_seconds = seconds[ours.size() + peer];
      fmt::print("| {} | {} | {} | {:.1f} | {} | {:.1f} | {:.2f}x{} |\n", work, count, ours[i].name,
                 seconds[i] * 1e6, peers[peer].name, peer_seconds * 1e6, peer_seconds / seconds[i],
                 agrees ? "" : ", RESULTS DIFFER");
    }
  }
  std::fflush(stdout);
  return all_agree;
}

}  // namespace lockstep::bench
