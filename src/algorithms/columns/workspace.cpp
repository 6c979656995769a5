#include "algorithms/columns/workspace.h"

#include <cstring>

#include "algorithms/scan/cpu/scan.h"
#include "algorithms/scan/gpu/scan.h"
#include "algorithms/sort/cpu/sort.h"
#include "algorithms/sort/gpu/sort.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::columns {
namespace {

struct ScratchLoan {
  std::shared_ptr<runtime::Context> context;
  runtime::Scratch scratch;
};

// Enough that two threads seldom fault on the same huge page.
constexpr std::size_t kBytesPerTask = std::size_t{4} << 20;

}  // namespace

void for_ranges_of_items(std::size_t count,
                         const std::function<void(std::size_t, std::size_t)>& body) {
  runtime::parallel_for_ranges(count, std::size_t{1} << 15, body);
}

Workspace::Workspace(runtime::Recorder& gpu, const char* stage, bool is_users_batch)
    : context_(gpu.context()), recorder_(&gpu), stage_(stage), is_users_batch_(is_users_batch) {
  gpu.stage(stage);
}

Array Workspace::hold(Array array) {
  if (!on_cpu()) held_.push_back(array.owner);
  return array;
}

Array Workspace::scratch(std::size_t bytes) {
  if (is_users_batch_) return {recorder_->scratch(bytes), nullptr};
  const auto loan = std::make_shared<ScratchLoan>(
      ScratchLoan{context_.shared_from_this(), context_.scratch(bytes)});
  return hold({loan->scratch.region(), loan});
}

Array Workspace::zeroed_scratch(std::size_t bytes) {
  Array array = scratch(runtime::round_up(bytes, sizeof(u32)));
  if (on_cpu()) {
    runtime::parallel_for_ranges(bytes, kBytesPerTask, [&](std::size_t begin, std::size_t end) {
      std::memset(array.host<std::byte>() + begin, 0, end - begin);
    });
  } else {
    recorder_->clear(array.region);
  }
  return array;
}

Array Workspace::allocate(std::size_t bytes) {
  if (is_users_batch_) return scratch(bytes);
  const auto placement = on_cpu() ? runtime::Placement::Recycled : runtime::Placement::Device;
  const auto storage = std::make_shared<runtime::BufferStorage>(
      runtime::BufferStorage{context_.shared_from_this(), context_.allocate(bytes, placement), 1});
  return hold({{storage->memory.get(), 0, bytes}, storage, storage});
}

Column Workspace::column(ColumnType type, std::size_t size, Array values, Array validity,
                         Array text) const {
  return ColumnData::share({.type = type,
                            .size = size,
                            .values = std::move(values),
                            .validity = std::move(validity),
                            .text = std::move(text),
                            .gpu = on_cpu() ? nullptr : context_.shared_from_this()});
}

void Workspace::sort(const sorting::SortShape& shape, const Array& keys, const Array& values,
                     std::size_t count) {
  if (count == 0) return;
  if (on_cpu()) {
    return sorting::cpu_sort(
        {shape, keys.host<void>(), values ? values.host<void>() : nullptr, count, {}}, context_);
  }
  sorting::record_sort(*recorder_, {.shape = shape,
                                    .keys = keys.region.slice(0, count * shape.key_bytes),
                                    .values = values.region.slice(0, count * shape.value_bytes),
                                    .count = runtime::known_count(count),
                                    .segments = {}});
}

void Workspace::prefix_sums(const Array& items, std::size_t count, std::size_t item_bytes,
                            bool inclusive) {
  const kernels::ScanRule rule{.flip = 0, .takes_max = 0, .inclusive = inclusive};
  if (count == 0) return;
  if (on_cpu()) {
    return scanning::cpu_scan({items.host<void>(), count, item_bytes}, rule, items.host<void>());
  }
  scanning::record_scan(*recorder_, {items.region, runtime::known_count(count), item_bytes}, rule,
                        items.region);
}

std::size_t Workspace::select(const Array& items, const Array& flags, std::size_t count,
                              const Array& selected) {
  if (count == 0) return 0;
  if (on_cpu()) {
    return scanning::cpu_select({items.host<void>(), count, sizeof(u32)}, flags.host<u8>(),
                                selected.host<void>(), count);
  }
  const Array total = scratch(sizeof(u32));
  scanning::record_select(*recorder_, {items.region, runtime::known_count(count), sizeof(u32)},
                          flags.region, selected.region, total.region);
  return read<u32>(total);
}

void Workspace::wait() {
  if (on_cpu()) return;
  recorder_->run();
  std::erase_if(held_, [](const auto& owner) { return owner.use_count() == 1; });
  recorder_->stage(stage_);
}

void Workspace::read(const Array& from, std::span<std::byte> to) {
  if (on_cpu()) {
    std::memcpy(to.data(), from.host<void>(), to.size());
    return;
  }
  recorder_->download(from.region, to);
  wait();
}

}  // namespace lockstep::columns
