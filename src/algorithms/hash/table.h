// The inside of a hash table. Each device has its own; the entry points see only these interfaces.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "algorithms/hash/kernels/update_rule.h"
#include "algorithms/sort/job.h"
#include "lockstep/table.h"
#include "runtime/recorder.h"

namespace lockstep::hashing {

using detail::TableShape;

struct TableSpec {
  TableShape shape;
  std::size_t expected_size;
  std::size_t limit;
};

struct Items {
  runtime::Region keys;
  runtime::Region values;  // May be absent.
  runtime::DeviceCount count;
  bool has_narrow_values = false;  // 32 bits each, for a map of 64-bit values.
};

// Where an export goes. The step reports `count`, and fails if that is above `capacity`.
struct ExportTarget {
  runtime::Region keys;
  runtime::Region values;
  runtime::Region count;
  std::size_t capacity;
};

enum class Use { Reads, Changes };

class Table : public std::enable_shared_from_this<Table> {
 public:
  Table(runtime::Context& context, TableSpec spec)
      : context_(context.shared_from_this()), spec_(spec) {}
  virtual ~Table() = default;

  runtime::Context& context() const { return *context_; }
  const TableSpec& spec() const { return spec_; }
  const TableShape& shape() const { return spec_.shape; }

  // Held from when a step is recorded until it has run; it keeps the table alive. Steps are planned
  // from those before them, so a table that one batch changes is refused to any other.
  std::shared_ptr<const void> lease(const runtime::Recorder* user, Use use);

  virtual std::size_t size() const = 0;
  virtual std::size_t memory_bytes() const = 0;
  virtual void record_erase(runtime::Recorder& recorder, Items items) = 0;
  virtual void record_export(runtime::Recorder& recorder, ExportTarget target) const = 0;

 protected:
  void mark_lost() { lost_ = true; }

 private:
  struct Lease {
    const runtime::Recorder* user;
    Use use;
  };

  std::shared_ptr<runtime::Context> context_;
  TableSpec spec_;
  std::mutex mutex_;
  std::list<Lease> leases_;
  std::atomic<bool> lost_ = false;
};

class Map : public Table {
 public:
  using Table::Table;

  virtual void record_update(runtime::Recorder& recorder, Items items,
                             kernels::UpdateRule rule) = 0;
  // `values` may be absent.
  virtual void record_find(runtime::Recorder& recorder, Items items, runtime::Region values,
                           runtime::Region found) const = 0;
};

// What a search for `key_count` keys leaves for gathering their values, whose number it learns.
struct Matches {
  static constexpr std::size_t kPlaceBytes = 8;

  std::size_t key_count;
  runtime::Region places;   // Where each key's values are, in the device's own form.
  runtime::Region offsets;  // One more than there are keys.
  runtime::Region total;    // All ones if it is more than that.
};

class Matcher {
 public:
  virtual ~Matcher() = default;

  virtual void record_match(runtime::Recorder& recorder, Items items, Matches matches) const = 0;
  // The total is within `capacity`. `owners`, unless absent, gets the index of each value's key.
  virtual void record_gather(runtime::Recorder& recorder, Matches matches, std::size_t capacity,
                             runtime::Region values, runtime::Region owners) const = 0;
};

class Multimap : public Table, public Matcher {
 public:
  using Table::Table;

  // With no values, each item's index stands for one.
  virtual void record_insert(runtime::Recorder& recorder, Items items) = 0;
  virtual void record_count(runtime::Recorder& recorder, Items items,
                            runtime::Region counts) const = 0;
};

std::shared_ptr<Map> make_cpu_map(runtime::Context& cpu, TableSpec spec);
std::shared_ptr<Map> make_gpu_map(runtime::Context& gpu, TableSpec spec);
std::shared_ptr<Multimap> make_cpu_multimap(runtime::Context& cpu, TableSpec spec);
std::shared_ptr<Multimap> make_gpu_multimap(runtime::Context& gpu, TableSpec spec);
// From each key to its indices. It gathers values and owners of `index_bytes` each.
std::shared_ptr<const Matcher> record_cpu_join_table(runtime::Recorder& recorder, Items items,
                                                     std::size_t key_bytes,
                                                     std::size_t index_bytes);
// It gathers 32-bit indices. `persistent` gives scratch that lasts until they are gathered.
std::shared_ptr<const Matcher> record_gpu_join_table(
    runtime::Recorder& recorder, Items items, std::size_t key_bytes,
    const std::function<runtime::Region(std::size_t)>& persistent);

// The stable sort that puts a table's entries in ascending order of key.
sorting::SortShape sort_by_key(TableShape shape);

// For CPU steps. They throw what a GPU's batch would.
void report_count(const char* step, std::size_t count, runtime::Region reported,
                  std::size_t capacity);
[[noreturn]] void throw_table_full();

template <class T>
T* host_or_null(runtime::Region region) {
  return region.memory != nullptr ? region.host<T>() : nullptr;
}

}  // namespace lockstep::hashing
