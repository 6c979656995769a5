// Where a call on columns runs: the CPU, whose steps run at once, or a GPU, whose steps are
// recorded until a number must be read back. Operations are written once, on top of this.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "algorithms/columns/data.h"
#include "algorithms/sort/job.h"

namespace lockstep::columns {

// Runs a step's items on this thread. cpu/steps.cpp compiles it for each step.
template <class Args>
void run_items(const Args& args, std::size_t begin, std::size_t end);

void for_ranges_of_items(std::size_t count,
                         const std::function<void(std::size_t, std::size_t)>& body);

class Workspace {
 public:
  // The caller is among the CPU's threads.
  explicit Workspace(runtime::Context& cpu) : context_(cpu) {}
  // In a user's batch nothing may be read back, and all memory lasts until the batch ends.
  Workspace(runtime::Recorder& gpu, const char* stage, bool is_users_batch = false);

  bool on_cpu() const { return recorder_ == nullptr; }
  runtime::Context& context() const { return context_; }
  runtime::Recorder& recorder() const { return *recorder_; }

  // Pooled. The contents are undefined.
  Array scratch(std::size_t bytes);
  Array zeroed_scratch(std::size_t bytes);
  // For a result, which the user may keep.
  Array allocate(std::size_t bytes);
  // For a pointer that a step does not use.
  Array placeholder() const { return {context_.placeholder(), nullptr}; }

  Column column(ColumnType type, std::size_t size, Array values, Array validity = {},
                Array text = {}) const;

  // These run `run_item(args, i)` for each i below `args.count`: on a GPU, and on any device.
  template <class Args>
  void launch(const runtime::Kernel<Args>& kernel, const std::type_identity_t<Args>& args) {
    if (args.count == 0) return;
    recorder_->launch(kernel, runtime::Grid::covering(args.count, kernels::kGroupSize), args);
  }
  template <class Args>
  void each(const runtime::Kernel<Args>& kernel, const std::type_identity_t<Args>& args) {
    if (!on_cpu()) return launch(kernel, args);
    for_ranges_of_items(args.count,
                        [&](std::size_t begin, std::size_t end) { run_items(args, begin, end); });
  }

  void sort(const sorting::SortShape& shape, const Array& keys, const Array& values,
            std::size_t count);
  // In place, of items with 4 or 8 bytes.
  void prefix_sums(const Array& items, std::size_t count, std::size_t item_bytes, bool inclusive);
  // Of 32-bit items. Returns their number.
  std::size_t select(const Array& items, const Array& flags, std::size_t count,
                     const Array& selected);

  // These wait for the steps so far.
  void wait();
  void read(const Array& from, std::span<std::byte> to);
  template <class T>
  T read(const Array& from, std::size_t index = 0) {
    T value{};
    read(from.slice(index * sizeof(T), sizeof(T)), std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

 private:
  Array hold(Array array);

  runtime::Context& context_;
  runtime::Recorder* recorder_ = nullptr;
  const char* stage_ = nullptr;
  bool is_users_batch_ = false;
  // Memory that recorded steps may still use.
  std::vector<std::shared_ptr<const void>> held_;
};

}  // namespace lockstep::columns
