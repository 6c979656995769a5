// The entry points that every table has.
#include "algorithms/hash/call.h"
#include "runtime/access.h"
#include "runtime/cpu/host_pages.h"
#include "runtime/errors.h"

namespace lockstep::detail {
namespace {

using hashing::Call;
using hashing::Use;

void check_size_limit(std::size_t size) {
  if (size > kMaxTableEntries) {
    throw_error(ErrorKind::Capacity, "a table holds at most {} entries, not {}", kMaxTableEntries,
                size);
  }
}

std::shared_ptr<hashing::Table> make_table(bool is_multimap, runtime::Context& home,
                                           hashing::TableSpec spec) {
  if (is_multimap) {
    return home.is_cpu() ? make_cpu_multimap(home, spec) : make_gpu_multimap(home, spec);
  }
  return home.is_cpu() ? make_cpu_map(home, spec) : make_gpu_map(home, spec);
}

}  // namespace

void advise_huge_pages(void* memory, std::size_t bytes) {
  runtime::ask_for_huge_pages(memory, bytes);
}

RawTable::RawTable(Kind kind, const Device& device, TableShape shape, std::size_t size,
                   Growth growth)
    : kind_(kind) {
  check_size_limit(size);
  table_ = make_table(kind == Kind::Multimap, *runtime::Access::chooser(device).resident(),
                      {shape, size, growth == Growth::Fixed ? size : kMaxTableEntries});
}

hashing::Table& RawTable::table() const {
  if (!table_) throw_error(ErrorKind::InvalidArgument, "the table was moved from");
  return *table_;
}

std::size_t RawTable::size() const { return table().size(); }
std::size_t RawTable::memory_bytes() const { return table().memory_bytes(); }

void RawTable::clear() {
  replace_contents([] {});
}

void RawTable::replace_contents(const std::function<void()>& fill) {
  const auto lease = table().lease(nullptr, Use::Changes);
  std::shared_ptr<hashing::Table> previous =
      std::exchange(table_, make_table(kind_ == Kind::Multimap, table().context(), table().spec()));
  try {
    fill();
  } catch (...) {
    table_ = std::move(previous);
    throw;
  }
}

std::shared_ptr<const void> RawTable::lend_to_view(std::size_t capacity) const {
  check_size_limit(capacity);
  std::shared_ptr<const void> lease = table().lease(nullptr, Use::Reads);
  if (capacity < size()) {
    throw_error(ErrorKind::Capacity, "with_view: a capacity of {} is less than the {} entries",
                capacity, size());
  }
  return lease;
}

void RawTable::erase_keys(Batch* batch, TableArray keys, Count count) {
  Call call("erase", table(), Use::Changes, batch);
  const hashing::Items items = call.keys(keys, count);
  call.run([&] { table().record_erase(call.recorder(), items); });
}

void RawTable::export_to(Batch* batch, TableArray keys, TableArray values,
                         TableArray entry_count) const {
  Call call("entries", table(), Use::Reads, batch);
  const std::size_t capacity =
      values.element_bytes != 0 ? std::min(keys.size, values.size) : keys.size;
  const hashing::ExportTarget target{.keys = call.output(keys, "keys", capacity),
                                     .values = call.output(values, "values", capacity),
                                     .count = batch != nullptr
                                                  ? call.output(entry_count, "entry count", 1)
                                                  : call.scratch(sizeof(u32)),
                                     .capacity = capacity};
  call.run([&] { table().record_export(call.recorder(), target); });
}

}  // namespace lockstep::detail
