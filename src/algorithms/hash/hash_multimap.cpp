// The entry points of HashMultimap, and of the join.
#include "lockstep/hash_multimap.h"

#include <cstring>

#include "algorithms/copy/widen.h"
#include "algorithms/hash/call.h"
#include "algorithms/scan/gpu/scan.h"
#include "runtime/choice/host_call.h"
#include "runtime/cpu/host_pages.h"
#include "runtime/errors.h"

namespace lockstep::detail {
namespace {

using hashing::Call;
using hashing::Items;
using hashing::Matcher;
using hashing::Matches;
using hashing::Use;
using runtime::Recorder;
using runtime::Region;

hashing::Multimap& as_multimap(hashing::Table& table) {
  return static_cast<hashing::Multimap&>(table);
}

// With absent `offsets` or `total`, scratch takes their place.
Matches matches_for(Call& call, Items items, Region offsets, Region total) {
  const std::size_t key_count = items.count.bound;
  return {.key_count = key_count,
          .places = call.scratch(key_count * Matches::kPlaceBytes),
          .offsets = offsets.size != 0 ? offsets : call.scratch((key_count + 1) * sizeof(u32)),
          .total = total.size != 0 ? total : call.scratch(sizeof(u32))};
}

void check_result_limit(const Call& call, u32 total) {
  if (total > kMaxCount) {
    throw_error(ErrorKind::Capacity,
                "{}: there are more than {} results, the most for one call; pass fewer keys",
                call.name(), kMaxCount);
  }
}

// Returns the capacity that holds if the batch goes on.
std::size_t record_report(const Call& call, Matches matches, Region reported,
                          std::size_t capacity) {
  capacity = std::min(capacity, kMaxCount);
  if (call.recorder().on_cpu()) {
    call.recorder().cpu_step([=, name = call.name()] {
      hashing::report_count(name, *matches.total.host<u32>(), reported, capacity);
    });
  } else {
    scanning::record_report_count(call.recorder(), matches.total, reported, capacity);
  }
  return capacity;
}

void record_copy_offsets(Recorder& recorder, Region from, Region to) {
  if (recorder.on_cpu()) {
    recorder.cpu_step([=] { std::memcpy(to.host<void>(), from.host<void>(), to.size); });
  } else {
    recorder.copy_counted(from, to, runtime::known_count(to.size / sizeof(u32)), sizeof(u32));
  }
}

// A table from each key to its indices, for this call alone. A GPU's always gathers 32 bits.
std::shared_ptr<const Matcher> record_index(Call& call, Items items, std::size_t key_bytes,
                                            std::size_t index_bytes) {
  Recorder& recorder = call.recorder();
  if (recorder.on_cpu()) return record_cpu_join_table(recorder, items, key_bytes, index_bytes);
  return record_gpu_join_table(recorder, items, key_bytes,
                               [&](std::size_t bytes) { return call.scratch(bytes); });
}

// About 15 ns of one core for each key.
runtime::Workload join_workload(TableArray left, TableArray right) {
  const auto keys = static_cast<double>(left.size + right.size);
  return {.one_core_seconds = keys * 15e-9,
          .bytes_up = keys * static_cast<double>(left.element_bytes),
          .bytes_down = keys * sizeof(u32)};
}

using Gather = std::function<void(Region left_indices, Region right_indices)>;

// Once the number of pairs is known, `deliver` makes room for them and has them gathered.
void join_host_memory(const Device& device, TableArray left, TableArray right,
                      std::size_t index_bytes,
                      const std::function<void(Call&, u32, const Gather&)>& deliver) {
  runtime::run_recorded_call(device, join_workload(left, right), [&](Recorder& recorder) {
    Call call("inner_join", recorder, false);
    const Items probes = call.keys(left, {});
    const Items built = call.keys(right, {});
    u32 total = 0;
    const Matches matches =
        matches_for(call, probes, {}, call.output(std::span(&total, 1), "total", 1));
    std::shared_ptr<const Matcher> index;
    call.run([&] {
      index = record_index(call, built, right.element_bytes, index_bytes);
      index->record_match(recorder, probes, matches);
    });

    check_result_limit(call, total);
    deliver(call, total, [&](Region left_indices, Region right_indices) {
      index->record_gather(recorder, matches, total, right_indices, left_indices);
    });
  });
}

template <class Pairs, class Allocate>
Pairs join_wide(const Device& device, TableArray left, TableArray right, Allocate allocate) {
  Pairs pairs;
  const auto write = [&](Call& call, u32 total, const Gather& gather) {
    pairs = {allocate(total), allocate(total), total};
    const Region wide[] = {
        call.output(std::span(pairs.left.get(), total), "left indices", total),
        call.output(std::span(pairs.right.get(), total), "right indices", total)};
    if (call.recorder().on_cpu()) return call.run([&] { gather(wide[0], wide[1]); });
    const Region narrow[] = {call.scratch(total * sizeof(u32)), call.scratch(total * sizeof(u32))};
    call.run([&] {
      gather(narrow[0], narrow[1]);
      for (const int side : {0, 1}) {
        copying::record_widen(call.recorder(), narrow[side], wide[side],
                              runtime::known_count(total), false);
      }
    });
  };
  join_host_memory(device, left, right, sizeof(i64), write);
  return pairs;
}

}  // namespace

void RawMultimap::insert_pairs(Batch* batch, TableArray keys, TableArray values, Count count) {
  Call call("insert", table(), Use::Changes, batch);
  Items items = call.keys(keys, count);
  items.values = call.input(values, "values", items.count.bound);
  call.run([&] { as_multimap(table()).record_insert(call.recorder(), items); });
}

void RawMultimap::count_values(Batch* batch, TableArray keys, TableArray counts,
                               Count count) const {
  Call call("count", table(), Use::Reads, batch);
  const Items items = call.keys(keys, count);
  const Region counts_out = call.output(counts, "counts", items.count.bound);
  call.run([&] { as_multimap(table()).record_count(call.recorder(), items, counts_out); });
}

void RawMultimap::retrieve_values(TableArray keys, TableArray offsets,
                                  const std::function<TableArray(std::size_t)>& make_values) const {
  const Matcher& matcher = as_multimap(table());
  Call call("retrieve", table(), Use::Reads, nullptr);
  const Items items = call.keys(keys, {});
  u32 total = 0;
  const Region offsets_out = call.output(offsets, "offsets", offsets.size);
  const Matches matches =
      matches_for(call, items, offsets_out, call.output(std::span(&total, 1), "total", 1));
  call.run([&] { matcher.record_match(call.recorder(), items, matches); });

  check_result_limit(call, total);
  const Region values = call.output(make_values(total), "values", total);
  call.run([&] { matcher.record_gather(call.recorder(), matches, total, values, {}); });
}

void RawMultimap::retrieve_values(Batch& batch, TableArray keys, TableArray offsets,
                                  TableArray values, TableArray value_count, Count count) const {
  const Matcher& matcher = as_multimap(table());
  Call call("retrieve", table(), Use::Reads, &batch);
  const Items items = call.keys(keys, count);
  const Region offsets_out = call.output(offsets, "offsets", std::size_t{items.count.bound} + 1);
  const Region values_out = call.output(values, "values", values.size);
  const Region reported = call.output(value_count, "value count", 1);
  call.run([&] {
    const Matches matches = matches_for(call, items, {}, {});
    matcher.record_match(call.recorder(), items, matches);
    const std::size_t capacity = record_report(call, matches, reported, values.size);
    record_copy_offsets(call.recorder(), matches.offsets, offsets_out);
    matcher.record_gather(call.recorder(), matches, capacity, values_out, {});
  });
}

IndexPairs inner_join(const Device& device, TableArray left, TableArray right) {
  IndexPairs pairs;
  join_host_memory(
      device, left, right, sizeof(u32), [&](Call& call, u32 total, const Gather& gather) {
        const Region left_out = call.output(sized(pairs.left, total), "left indices", total);
        const Region right_out = call.output(sized(pairs.right, total), "right indices", total);
        call.run([&] { gather(left_out, right_out); });
      });
  return pairs;
}

RecycledIndexPairs inner_join_recycled(const Device& device, TableArray left, TableArray right) {
  return join_wide<RecycledIndexPairs>(device, left, right, [](std::size_t count) {
    const auto pages = std::make_shared<runtime::HostPages>(
        runtime::HostPages::recycled(std::max<std::size_t>(count, 1) * sizeof(i64)));
    return std::shared_ptr<i64>(pages, pages->data<i64>());
  });
}

WideIndexPairs inner_join_wide(const Device& device, TableArray left, TableArray right) {
  return join_wide<WideIndexPairs>(device, left, right, [](std::size_t count) {
    std::unique_ptr<i64[]> indices(new i64[count]);
    advise_huge_pages(indices.get(), count * sizeof(i64));
    return indices;
  });
}

void inner_join(Batch& batch, TableArray left, TableArray right, TableArray left_indices,
                TableArray right_indices, TableArray pair_count, Count left_count,
                Count right_count) {
  Recorder& recorder = runtime::Access::recorder(batch);
  Call call("inner_join", recorder, true);
  const Items probes = call.keys(left, left_count);
  const Items built = call.keys(right, right_count);
  const std::size_t room = std::min(left_indices.size, right_indices.size);
  const Region left_out = call.output(left_indices, "left indices", room);
  const Region right_out = call.output(right_indices, "right indices", room);
  const Region reported = call.output(pair_count, "pair count", 1);
  call.run([&] {
    const Matches matches = matches_for(call, probes, {}, {});
    const auto index = record_index(call, built, right.element_bytes, sizeof(u32));
    index->record_match(recorder, probes, matches);
    const std::size_t capacity = record_report(call, matches, reported, room);
    index->record_gather(recorder, matches, capacity, right_out, left_out);
  });
}

}  // namespace lockstep::detail
