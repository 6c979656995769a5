// The inside of a `Batch`: algorithms record commands here, and `run` runs them with one wait.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/context.h"

namespace lockstep::runtime {

using kernels::DeviceCount;

inline DeviceCount known_count(std::size_t count) {
  return {.source = {}, .bound = static_cast<u32>(count), .padding = 0};
}

inline DeviceCount count_at(Region source, std::size_t bound) {
  return {.source = source, .bound = static_cast<u32>(bound), .padding = 0};
}

// For CPU steps: the count's value now. It throws if that is above the bound.
std::size_t read_count(DeviceCount count);

// Throws the error that a batch's nonzero status stands for. `failed` names the step.
[[noreturn]] void throw_failure(u32 status, std::string_view failed, std::string_view device);

struct Grid {
  u32 max_groups = 0;
  u32 record = 0;  // Where a kernel will `set_grid`; zero when the host knows the size.
  u32 weight = 1;  // How many usual workgroups each one outlasts, for cutting a batch into submits.

  // At least one workgroup, so that a kernel can report on an empty input.
  static Grid covering(std::size_t items, std::size_t items_per_group) {
    return {static_cast<u32>(items == 0 ? 1 : (items - 1) / items_per_group + 1)};
  }
};

// What became of an operation's steps.
enum class Outcome {
  Done,
  Skipped,      // The batch was dropped, or a step failed cleanly before their end.
  Interrupted,  // The device failed, so any of them may have run, in whole or in part.
};

class Recorder {
 public:
  explicit Recorder(std::shared_ptr<Context> context);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { reset(Outcome::Skipped); }

  Context& context() const { return *context_; }
  bool on_cpu() const { return context_->is_cpu(); }

  // The variant that should be recorded for this many items. It is counted as having run, so ask
  // only where all of the operation's variants apply.
  Variant variant(Operation operation, std::size_t items) {
    const Variant chosen = context_->variants().choose(operation, items);
    context_->counters().add_variant(chosen);
    return chosen;
  }

  // Names the commands that follow, for timings and errors. `name` must be a literal.
  void stage(const char* name);

  // Undefined contents, valid until the batch ends.
  Region scratch(std::size_t bytes, Placement placement = Placement::Device);
  Region zeroed_scratch(std::size_t bytes);
  // For a pointer argument that this launch does not use: only an `OptionalPtr` may be null.
  Region placeholder() const { return context_->placeholder(); }
  void keep_alive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  // These run even after a step has failed, so aim them at scratch or at fresh memory.
  void clear(Region words);
  void copy(Region from, Region to);
  // Lets the bus work during the launches that directly follow, which must not use either region.
  void copy_beside_launches(Region from, Region to);

  // `from` is read before these return. An array above kStagingBytes crosses the bus at once, in
  // chunks, so no earlier command of the batch may use `to`.
  void upload(std::span<const std::byte> from, Region to);
  Region upload(std::span<const std::byte> from);

  // `to` is written only if the whole batch succeeds. An array above kStagingBytes crosses the bus
  // only then, in chunks, so no later command may change `from`; `run` throws `BrokenDownload` if
  // the device fails meanwhile.
  void download(Region from, std::span<std::byte> to);
  // Host memory that holds a copy of `from` when the callbacks of `on_finish` run.
  Region read_back(Region from);

  // A step that copies `count` elements. Both regions start on a multiple of four bytes.
  void copy_counted(Region from, Region to, DeviceCount count, u32 element_bytes);

  // A grid that an earlier kernel of this batch sizes, with `set_grid`.
  Grid grid_on_device(u32 max_groups);
  // The first of `count` consecutive records of counters that start at zero, for `add_to_counter`.
  u32 counters_on_device(u32 count) {
    return std::exchange(grid_records_, grid_records_ + count) + 1;
  }
  // Like `Grid::covering`. A count on the device costs one dispatch, which fails the batch if the
  // count is above its bound.
  Grid grid_for(DeviceCount count, u32 items_per_group);

  template <class Args>
  void launch(const Kernel<Args>& kernel, Grid grid, const std::type_identity_t<Args>& args) {
    static_assert(sizeof(Args) <= kMaxArgsBytes && std::is_trivially_copyable_v<Args>);
    launch_bytes(kernel, grid, std::as_bytes(std::span(&args, 1)));
  }

  // A step on the CPU device, run among its threads. It fails by throwing before it writes.
  void cpu_step(std::function<void()> step);

  // Tells `callback` what became of the steps recorded so far, also when the batch is dropped.
  // Callbacks run in order, while scratch is still valid, and must not throw.
  void on_finish(std::function<void(Outcome)> callback);

  // Runs `record`, and takes back what it recorded if it throws, so that the batch stays usable.
  template <class Record>
  void record_whole(const Record& record) {
    const ListSizes before = list_sizes();
    try {
      record();
    } catch (...) {
      truncate_lists(before);
      throw;
    }
  }

  // Submits, waits, and leaves the recorder empty, also when it throws.
  void run();

  // For commands that the caller will run. All scratch is then cut from `memory`, after the status,
  // and steps that need the host are refused. Compare `borrowed_bytes` with its size at the end.
  void borrow_scratch(Region memory);
  Region borrowed_scratch() const { return borrowed_; }
  std::size_t borrowed_bytes() const { return borrowed_bytes_; }
  // Takes the place of `run`.
  std::span<const Command> finish_for_caller();

 private:
  struct Download {
    Region from;  // Its staged copy, unless it comes in chunks.
    std::span<std::byte> to;
  };
  struct Listener {
    u32 end_step;
    std::function<void(Outcome)> callback;
  };

  using ListSizes = std::array<std::size_t, 6>;

  // The lists of one operation's batch fit in this, so that a small call stays off the heap.
  static constexpr std::size_t kInlineBytes = 12 * 1024;

  ListSizes list_sizes() const;
  void truncate_lists(const ListSizes& sizes);
  bool goes_in_chunks(std::size_t bytes) const;
  void execute_commands();
  void write_downloads(Region staging);
  u32 steps() const { return static_cast<u32>(step_stages_.size()); }
  void launch_bytes(const KernelCode& kernel, Grid grid, std::span<const std::byte> args);
  bool is_for_caller() const { return borrowed_.memory != nullptr; }
  void require_host() const;
  Region attach_control_block();
  void check_status(u32 status);
  void reset(Outcome of_unfinished_steps) noexcept;

  std::shared_ptr<Context> context_;
  std::array<std::byte, kInlineBytes> inline_bytes_;
  std::pmr::monotonic_buffer_resource arena_{inline_bytes_.data(), kInlineBytes};
  std::pmr::vector<Command> commands_{&arena_};
  std::pmr::vector<const char*> stages_{&arena_};  // One for each timestamp.
  std::pmr::vector<double> stage_starts_{&arena_};
  std::pmr::vector<const char*> step_stages_{&arena_};  // One for each launch or CPU step.
  std::pmr::vector<Scratch> scratch_{&arena_};
  std::pmr::vector<std::shared_ptr<const void>> owners_{&arena_};
  std::pmr::vector<Download> downloads_{&arena_};
  std::pmr::vector<Listener> listeners_{&arena_};
  Region borrowed_;
  std::size_t borrowed_bytes_ = 0;
  u32 grid_records_ = 0;
  u32 finished_steps_ = 0;
};

}  // namespace lockstep::runtime
