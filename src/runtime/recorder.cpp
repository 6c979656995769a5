#include "runtime/recorder.h"

#include <algorithm>

#include "generated/runtime_kernels.h"
#include "runtime/errors.h"
#include "runtime/kernels/runtime_args.h"
#include "runtime/transfer.h"

namespace lockstep::runtime {
namespace {

constexpr std::size_t kControlRecordBytes = kernels::kControlRecordWords * sizeof(u32);
// Whole cache lines, so that a wave's loads straddle none.
constexpr std::size_t kBorrowedAlignment = 256;
constexpr std::size_t kUsualCommands = 40;
constexpr u32 kMaxSteps = (u32{1} << (32 - kernels::kStatusStepShift)) - 1;

template <class T>
void truncate(std::pmr::vector<T>& list, std::size_t size) {
  while (list.size() > size) list.pop_back();
}

}  // namespace

std::size_t read_count(DeviceCount count) {
  if (count.source.address == 0) return count.bound;
  const u32 value = *static_cast<const u32*>(count.source.get());
  if (value > count.bound) {
    throw_error(ErrorKind::Capacity, "the count on the device is {}, but its buffer holds {}",
                value, count.bound);
  }
  return value;
}

Recorder::Recorder(std::shared_ptr<Context> context) : context_(std::move(context)) {
  commands_.reserve(kUsualCommands);
}

void Recorder::stage(const char* name) {
  stages_.push_back(name);
  commands_.emplace_back(TimestampCommand{});
}

Region Recorder::scratch(std::size_t bytes, Placement placement) {
  if (placement == Placement::Host) require_host();
  if (is_for_caller()) {
    const std::size_t start = borrowed_bytes_;
    borrowed_bytes_ += round_up(bytes, kBorrowedAlignment);
    return borrowed_.slice(start, bytes);
  }
  return scratch_.emplace_back(context_->scratch(bytes, placement)).region();
}

Region Recorder::zeroed_scratch(std::size_t bytes) {
  const Region region = scratch(round_up(bytes, sizeof(u32)));
  clear(region);
  return region;
}

void Recorder::clear(Region words) {
  if (words.size != 0) commands_.emplace_back(ClearCommand{words});
}

void Recorder::copy(Region from, Region to) {
  if (from.size != 0) commands_.emplace_back(CopyCommand{from, to.slice(0, from.size)});
}

void Recorder::copy_beside_launches(Region from, Region to) {
  require_host();
  if (from.size != 0) commands_.emplace_back(CopyCommand{from, to.slice(0, from.size), true});
}

bool Recorder::goes_in_chunks(std::size_t bytes) const {
  return bytes > kStagingBytes && !on_cpu();
}

void Recorder::upload(std::span<const std::byte> from, Region to) {
  require_host();
  if (goes_in_chunks(from.size())) {
    context_->upload(from, to, context_->scratch(kStagingBytes, Placement::Host).region());
  } else {
    const Region staged = scratch(from.size(), Placement::Host);
    std::ranges::copy(from, staged.host<std::byte>());
    copy(staged, to);
  }
  context_->counters().bytes_uploaded += from.size();
}

Region Recorder::upload(std::span<const std::byte> from) {
  const Region to = scratch(from.size());
  upload(from, to);
  return to;
}

Region Recorder::read_back(Region from) {
  const Region staged = scratch(from.size, Placement::Host);
  copy(from, staged);
  return staged;
}

void Recorder::download(Region from, std::span<std::byte> to) {
  require_host();
  from = from.slice(0, to.size());
  downloads_.push_back({goes_in_chunks(to.size()) ? from : read_back(from), to});
}

void Recorder::copy_counted(Region from, Region to, DeviceCount count, u32 element_bytes) {
  launch(kernels::copy_counted, grid_for(count, kernels::kCopyTileBytes / element_bytes),
         {.from = from, .to = to, .count = count, .element_bytes = element_bytes});
}

Grid Recorder::grid_on_device(u32 max_groups) { return {max_groups, ++grid_records_}; }

Grid Recorder::grid_for(DeviceCount count, u32 items_per_group) {
  const Grid bound = Grid::covering(count.bound, items_per_group);
  if (count.source.address == 0) return bound;
  const Grid grid = grid_on_device(bound.max_groups);
  launch(kernels::plan_grid, Grid{1},
         {.count = count, .items_per_group = items_per_group, .record = grid.record});
  return grid;
}

void Recorder::launch_bytes(const KernelCode& kernel, Grid grid, std::span<const std::byte> args) {
  if (grid.max_groups == 0) return;
  if (steps() == kMaxSteps) {
    throw_error(ErrorKind::Capacity, "a batch holds at most {} dispatches", kMaxSteps);
  }
  const u32 grid_word = grid.record != 0 ? kernels::kGridOnDevice + grid.record : grid.max_groups;
  LaunchCommand command{.kernel = &kernel,
                        .max_groups = grid.max_groups,
                        .group_weight = grid.weight,
                        .indirect_grid = {},
                        .header = {.control = {}, .grid = grid_word, .step = steps()},
                        .args_size = args.size(),
                        .args = {}};
  std::ranges::copy(args, command.args.begin());
  commands_.emplace_back(command);
  step_stages_.push_back(stages_.empty() ? kernel.name : stages_.back());
}

void Recorder::cpu_step(std::function<void()> step) {
  commands_.emplace_back(HostCommand{[this, run_step = std::move(step)] {
    run_step();
    ++finished_steps_;
  }});
  step_stages_.push_back(stages_.empty() ? "" : stages_.back());
}

void Recorder::on_finish(std::function<void(Outcome)> callback) {
  require_host();
  listeners_.push_back({steps(), std::move(callback)});
}

Recorder::ListSizes Recorder::list_sizes() const {
  return {commands_.size(),  stages_.size(),    step_stages_.size(),
          downloads_.size(), listeners_.size(), scratch_.size()};
}

void Recorder::truncate_lists(const ListSizes& sizes) {
  truncate(commands_, sizes[0]);
  truncate(stages_, sizes[1]);
  truncate(step_stages_, sizes[2]);
  truncate(downloads_, sizes[3]);
  truncate(listeners_, sizes[4]);
  truncate(scratch_, sizes[5]);
}

// Only now is the block's size known. Returns its status word.
Region Recorder::attach_control_block() {
  const Region control = scratch((1 + grid_records_) * kControlRecordBytes);
  for (Command& command : commands_) {
    auto* launch = std::get_if<LaunchCommand>(&command);
    if (launch == nullptr) continue;
    launch->header.control = control;
    if (launch->header.grid >= kernels::kGridOnDevice) {
      const u32 record = launch->header.grid - kernels::kGridOnDevice;
      launch->indirect_grid = control.slice(record * kControlRecordBytes, kControlRecordBytes);
    }
  }
  commands_.emplace(commands_.begin(), ClearCommand{control});
  return control.slice(0, sizeof(u32));
}

void Recorder::check_status(u32 status) {
  if (status == 0) return;
  const u32 step = ~status >> kernels::kStatusStepShift;
  if (step >= steps()) {
    throw_error(ErrorKind::Device, "{} reported the unknown status {:#x}", context_->info().name,
                status);
  }
  finished_steps_ = step;
  throw_failure(status, step_stages_[step], context_->info().name);
}

void throw_failure(u32 status, std::string_view failed, std::string_view device) {
  switch (~status & ((1u << kernels::kStatusStepShift) - 1)) {
    case kernels::kFailCountTooLarge:
      throw_error(ErrorKind::Capacity, "{}: the count on the device is more than its buffer holds",
                  failed);
    case kernels::kFailOutputTooSmall:
      throw_error(ErrorKind::Capacity,
                  "{}: the output is too small; its count holds the size needed", failed);
    case kernels::kFailBadSegments:
      throw_error(ErrorKind::InvalidArgument,
                  "{}: the segment offsets must start with 0, never fall, and stay within the keys",
                  failed);
    case kernels::kFailTableFull:
      throw_error(ErrorKind::Capacity,
                  "{}: the new entries would pass the table's capacity, so none was added", failed);
    case kernels::kFailLoopCutShort:
      throw_error(ErrorKind::Device,
                  "{}: the driver of {} cut a loop short; update it or use another device", failed,
                  device);
    default:
      throw_error(ErrorKind::Device, "{}: {} reported the unknown status {:#x}", failed, device,
                  status);
  }
}

void Recorder::borrow_scratch(Region memory) {
  borrowed_ = memory;
  borrowed_bytes_ = kBorrowedAlignment;
}

void Recorder::require_host() const {
  if (!is_for_caller()) return;
  throw_error(ErrorKind::InvalidArgument,
              "a step that needs the host cannot be recorded for the caller; pass all its inputs "
              "in Buffers, or run it in a Batch of its own");
}

std::span<const Command> Recorder::finish_for_caller() {
  std::erase_if(commands_,
                [](const Command& c) { return std::holds_alternative<TimestampCommand>(c); });
  copy(attach_control_block(), borrowed_);
  return commands_;
}

void Recorder::run() {
  require_host();
  if (commands_.empty() && downloads_.empty()) return reset(Outcome::Done);
  bool submitted = false;
  try {
    // Taken first, so that a lack of memory fails the batch before it has changed anything.
    const bool has_chunks = std::ranges::any_of(
        downloads_, [&](const Download& download) { return goes_in_chunks(download.to.size()); });
    const Region staging = has_chunks ? scratch(kStagingBytes, Placement::Host) : Region{};
    const Region status = !on_cpu() && steps() != 0 ? read_back(attach_control_block()) : Region{};
    submitted = true;
    execute_commands();
    if (status.memory != nullptr) check_status(*status.host<u32>());
    finished_steps_ = steps();
    write_downloads(staging);
  } catch (const Error& error) {
    reset(submitted && is_device_fault(error) ? Outcome::Interrupted : Outcome::Skipped);
    throw;
  } catch (...) {
    reset(Outcome::Interrupted);
    throw;
  }
  reset(Outcome::Done);
}

void Recorder::execute_commands() {
  commands_.emplace_back(TimestampCommand{});
  stage_starts_.resize(stages_.size() + 1);
  if (!context_->execute(commands_, stage_starts_)) return;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    context_->counters().add_time(stages_[i], stage_starts_[i + 1] - stage_starts_[i]);
  }
}

void Recorder::write_downloads(Region staging) {
  try {
    for (const auto& [from, to] : downloads_) {
      if (goes_in_chunks(to.size())) {
        context_->download(from, to, staging);
      } else {
        std::copy_n(from.host<std::byte>(), to.size(), to.begin());
      }
      context_->counters().bytes_downloaded += to.size();
    }
  } catch (const Error& error) {
    throw BrokenDownload(error);
  }
}

void Recorder::reset(Outcome of_unfinished_steps) noexcept {
  for (const Listener& listener : listeners_) {
    const bool finished = finished_steps_ != 0 && listener.end_step <= finished_steps_;
    listener.callback(finished ? Outcome::Done : of_unfinished_steps);
  }
  commands_.clear();
  stages_.clear();
  step_stages_.clear();
  downloads_.clear();
  listeners_.clear();
  scratch_.clear();
  owners_.clear();
  grid_records_ = 0;
  finished_steps_ = 0;
}

}  // namespace lockstep::runtime
