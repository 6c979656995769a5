// The entry points: they check the call, then hand it to the CPU path or record its kernels.
#include "lockstep/scan.h"

#include <algorithm>

#include "algorithms/scan/cpu/scan.h"
#include "algorithms/scan/gpu/scan.h"
#include "runtime/choice/host_call.h"
#include "runtime/errors.h"
#include "runtime/transfer.h"

namespace lockstep::detail {
namespace {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;
using scanning::CpuItems;
using scanning::GpuItems;

kernels::ScanRule rule_for(ScanSpec spec) {
  const u64 top_bit = u64{1} << (8 * spec.element_bytes - 1);
  u64 flip = 0;
  if (spec.combine != Combine::Sum && spec.is_signed) flip ^= top_bit;
  if (spec.combine == Combine::Min) flip ^= top_bit | (top_bit - 1);
  return {.flip = flip,
          .takes_max = spec.combine != Combine::Sum,
          .inclusive = spec.kind == ScanKind::Inclusive};
}

const char* stage_name(ScanSpec spec) { return spec.kind == ScanKind::Reduce ? "reduce" : "scan"; }

runtime::Workload streaming(runtime::Operation operation, std::size_t item_bytes,
                            std::size_t result_bytes) {
  // An operation is timed with as many bytes of results as of items, so a reduction counts half.
  const std::size_t bytes = item_bytes + result_bytes;
  return {.one_core_seconds = static_cast<double>(bytes) / 8e9,
          .bytes_up = static_cast<double>(item_bytes),
          .bytes_down = static_cast<double>(result_bytes),
          .operation = operation,
          .items = bytes / (2 * sizeof(u32))};
}

u64 address_of(std::span<const std::byte> bytes) { return reinterpret_cast<u64>(bytes.data()); }

void check_same_or_apart(u64 items, u64 results, std::size_t bytes) {
  if (items == results) return;
  runtime::check_apart(items, bytes, results, bytes,
                       "items and results, unless they are the same,");
}

void run_on_cpu(ScanSpec spec, CpuItems items, void* results) {
  const auto run = spec.kind == ScanKind::Reduce ? scanning::cpu_reduce : scanning::cpu_scan;
  run(items, rule_for(spec), results);
}

void record_on_gpu(Recorder& recorder, ScanSpec spec, GpuItems items, Region results) {
  if (spec.kind == ScanKind::Reduce) {
    scanning::record_reduce(recorder, items, rule_for(spec), results);
  } else {
    scanning::record_scan(recorder, items, rule_for(spec), results);
  }
}

void check_selected_fits(std::size_t needed, std::size_t capacity) {
  if (needed > capacity) {
    throw_error(ErrorKind::Capacity, "select: the output is too small; it holds {} of {} items",
                capacity, needed);
  }
}

}  // namespace

void scan(const Device& device, ScanSpec spec, std::span<const std::byte> items,
          std::span<std::byte> results) {
  const std::size_t count = items.size() / spec.element_bytes;
  runtime::check_count_limit(count);
  if (spec.kind != ScanKind::Reduce) {
    if (results.size() != items.size()) {
      throw_error(ErrorKind::InvalidArgument, "scan: there are {} items but {} results", count,
                  results.size() / spec.element_bytes);
    }
    check_same_or_apart(address_of(items), address_of(results), items.size());
  }

  runtime::run_host_call(
      device, stage_name(spec), streaming(runtime::Operation::Scan, items.size(), results.size()),
      [&](runtime::Context&) {
        run_on_cpu(spec, {items.data(), count, spec.element_bytes}, results.data());
      },
      [&](Recorder& recorder) {
        recorder.stage("upload");
        const Region uploaded = recorder.upload(items);
        const Region output =
            spec.kind == ScanKind::Reduce ? recorder.scratch(results.size()) : uploaded;
        recorder.stage(stage_name(spec));
        record_on_gpu(recorder, spec, {uploaded, runtime::known_count(count), spec.element_bytes},
                      output);
        recorder.stage("download");
        recorder.download(output, results);
        recorder.run();
      });
}

void scan(Batch& batch, ScanSpec spec, const RawBuffer& items, RawBuffer& results, Count count) {
  Recorder& recorder = Access::recorder(batch);
  const Region input = Access::use(recorder, items, "items");
  const runtime::DeviceCount used = Access::count(recorder, count, items.size());
  const bool reduces = spec.kind == ScanKind::Reduce;
  const Region output = Access::use(recorder, results, "results", reduces ? 1 : used.bound);
  if (!reduces) {
    const std::size_t bytes = used.bound * spec.element_bytes;
    check_same_or_apart(input.address(), output.address(), bytes);
    runtime::check_count_apart(used, output.slice(0, bytes));
  }

  recorder.record_whole([&] {
    recorder.stage(stage_name(spec));
    if (!recorder.on_cpu()) {
      return record_on_gpu(recorder, spec, {input, used, spec.element_bytes}, output);
    }
    recorder.cpu_step([=] {
      run_on_cpu(spec, {input.host<void>(), runtime::read_count(used), spec.element_bytes},
                 output.host<void>());
    });
  });
}

std::size_t select(const Device& device, std::size_t element_bytes,
                   std::span<const std::byte> items, std::span<const std::uint8_t> flags,
                   std::span<std::byte> selected) {
  const std::size_t count = items.size() / element_bytes;
  const std::size_t capacity = selected.size() / element_bytes;
  runtime::check_count_limit(count);
  if (flags.size() != count) {
    throw_error(ErrorKind::InvalidArgument, "select: there are {} items but {} flags", count,
                flags.size());
  }
  runtime::check_apart(address_of(items), items.size(), address_of(selected), selected.size(),
                       "the items and the selected items");

  std::size_t needed = 0;
  runtime::run_host_call(
      device, "select", streaming(runtime::Operation::Select, items.size(), items.size()),
      [&](runtime::Context&) {
        needed = scanning::cpu_select({items.data(), count, element_bytes}, flags.data(),
                                      selected.data(), capacity);
      },
      [&](Recorder& recorder) {
        recorder.stage("upload");
        const GpuItems uploaded{recorder.upload(items), runtime::known_count(count), element_bytes};
        const Region uploaded_flags = recorder.upload(std::as_bytes(flags));
        // Only what is selected travels. A small output is written across the bus, to save a wait.
        const bool is_small = items.size() <= runtime::kStagingBytes;
        const runtime::Scratch output = recorder.context().scratch(
            items.size(), is_small ? runtime::Placement::Host : runtime::Placement::Device);
        const Region output_count = recorder.scratch(sizeof(u32));
        recorder.stage("select");
        scanning::record_select(recorder, uploaded, uploaded_flags, output.region(), output_count);
        u32 total = 0;
        recorder.download(output_count, std::as_writable_bytes(std::span(&total, 1)));
        recorder.run();
        needed = total;
        if (needed > capacity) return;
        const std::span<std::byte> results = selected.first(needed * element_bytes);
        if (is_small) {
          std::copy_n(output.region().host<std::byte>(), results.size(), results.begin());
          recorder.context().counters().bytes_downloaded += results.size();
        } else {
          recorder.stage("download");
          recorder.download(output.region(), results);
          recorder.run();
        }
      });
  check_selected_fits(needed, capacity);
  return needed;
}

void select(Batch& batch, std::size_t element_bytes, const RawBuffer& items, const RawBuffer& flags,
            RawBuffer& selected, RawBuffer& selected_count, Count count) {
  Recorder& recorder = Access::recorder(batch);
  const Region input = Access::use(recorder, items, "items");
  const runtime::DeviceCount used = Access::count(recorder, count, items.size());
  const Region input_flags = Access::use(recorder, flags, "flags", used.bound);
  const Region output = Access::use(recorder, selected, "selected items");
  const Region output_count = Access::use(recorder, selected_count, "the selected count", 1);
  runtime::check_apart(input, output, "the items and the selected items");
  runtime::check_apart(input, output_count, "the items and the selected count");
  runtime::check_apart(output, output_count, "the selected items and their count");
  runtime::check_count_apart(used, output);

  recorder.record_whole([&] {
    recorder.stage("select");
    if (!recorder.on_cpu()) {
      return scanning::record_select(recorder, {input, used, element_bytes}, input_flags, output,
                                     output_count);
    }
    recorder.cpu_step([=] {
      const std::size_t capacity = output.size / element_bytes;
      const std::size_t needed =
          scanning::cpu_select({input.host<void>(), runtime::read_count(used), element_bytes},
                               input_flags.host<u8>(), output.host<void>(), capacity);
      *output_count.host<u32>() = static_cast<u32>(needed);
      check_selected_fits(needed, capacity);
    });
  });
}

}  // namespace lockstep::detail
