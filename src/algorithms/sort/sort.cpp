// The entry points: they check the call, then hand it to the CPU path or record its kernels.
#include "lockstep/sort.h"

#include <algorithm>
#include <functional>

#include "algorithms/sort/arguments.h"
#include "algorithms/sort/cpu/sort.h"
#include "algorithms/sort/gpu/sort.h"
#include "runtime/choice/host_call.h"
#include "runtime/errors.h"

namespace lockstep::detail {

struct SegmentsAccess {
  static const auto& row_length(const Segments& segments) { return segments.row_length_; }
  static const auto& offsets(const Segments& segments) { return segments.offsets_; }
  static const auto* on_device(const Segments& segments) { return segments.on_device_; }
};

namespace {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;
using sorting::CpuSegments;
using sorting::Payload;
using sorting::SortShape;

const char* name_of(Payload payload) {
  return payload == Payload::None ? "sort" : payload == Payload::Values ? "sort_pairs" : "argsort";
}

const char* role_of(Payload payload) { return payload == Payload::Indices ? "indices" : "values"; }

SortShape shape_of(KeyType type, Payload payload, std::size_t value_bytes,
                   const SortOptions& options) {
  SortShape shape{type.bytes, value_bytes, payload,
                  sorting::stable_order_of(type, options.descending)};
  const u32 width = shape.order.bit_count;
  const u32 end_bit = options.end_bit.value_or(width);
  if (options.begin_bit >= end_bit || end_bit > width) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: the bit range {} to {} is empty, or outside the key's {} bits",
                name_of(payload), options.begin_bit, end_bit, width);
  }
  shape.order.begin_bit = options.begin_bit;
  shape.order.bit_count = end_bit - options.begin_bit;
  if (type.kind == KeyKind::Float && shape.ranks_suffice()) {
    shape.order.kind = kernels::kDistinctFloatKeys;
  }
  return shape;
}

void check_offsets(const char* name, std::span<const u32> offsets, std::size_t count,
                   bool may_end_early) {
  if (offsets.empty() || offsets.front() != 0) {
    throw_error(ErrorKind::InvalidArgument, "{}: the segment offsets must start with 0", name);
  }
  if (const auto fall = std::ranges::adjacent_find(offsets, std::greater());
      fall != offsets.end()) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: the segment offsets fall from {} to {} at index {}", name, fall[0], fall[1],
                fall - offsets.begin() + 1);
  }
  if (may_end_early ? offsets.back() > count : offsets.back() != count) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: the segment offsets end at {}, but there are {} keys", name, offsets.back(),
                count);
  }
}

// The segments that the host can see, checked.
CpuSegments host_segments(const char* name, const Segments& segments, std::size_t count) {
  if (const auto& length = SegmentsAccess::row_length(segments)) {
    sorting::check_rows(name, *length, count);
    return {.row_length = count == 0 ? 0 : *length};
  }
  if (const auto& offsets = SegmentsAccess::offsets(segments)) {
    runtime::check_count_limit(offsets->size());
    check_offsets(name, *offsets, count, false);
    return {.offsets = *offsets};
  }
  return {};
}

sorting::GpuSegments upload(Recorder& recorder, CpuSegments segments) {
  if (segments.offsets.empty()) return {.offsets = {}, .row_length = segments.row_length};
  return {.offsets = recorder.upload(std::as_bytes(segments.offsets))};
}

runtime::Workload workload(SortShape shape, std::size_t count) {
  // About a nanosecond for each byte of a record.
  const std::size_t bytes = count * (shape.key_bytes + shape.value_bytes);
  const std::size_t keys_alone = shape.payload == Payload::Indices ? count * shape.key_bytes : 0;
  return {.one_core_seconds = static_cast<double>(bytes) * 1e-9,
          .bytes_up = static_cast<double>(keys_alone != 0 ? keys_alone : bytes),
          .bytes_down = static_cast<double>(bytes - keys_alone),
          .operation = runtime::Operation::Sort,
          .items = bytes / sizeof(u32)};
}

// With indices, `keys` is only read.
void sort_host_memory(const Device& device, SortShape shape, std::span<std::byte> keys,
                      std::span<std::byte> values, const Segments& requested) {
  const char* const name = name_of(shape.payload);
  const std::size_t count = keys.size() / shape.key_bytes;
  runtime::check_count_limit(count);
  if (values.size() != count * shape.value_bytes) {
    throw_error(ErrorKind::InvalidArgument, "{}: there are {} keys but {} {}", name, count,
                values.size() / shape.value_bytes, role_of(shape.payload));
  }
  if (SegmentsAccess::on_device(requested) != nullptr) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: segment offsets in a Buffer need the form that takes a Batch", name);
  }
  const CpuSegments segments = host_segments(name, requested, count);
  const auto check_apart = [](std::span<const std::byte> first, std::span<const std::byte> second) {
    runtime::check_apart(sorting::address_of(first), first.size(), sorting::address_of(second),
                         second.size(), "the arrays of a sort");
  };
  check_apart(keys, values);
  check_apart(keys, std::as_bytes(segments.offsets));
  check_apart(values, std::as_bytes(segments.offsets));

  runtime::run_host_call(
      device, name, workload(shape, count),
      [&](runtime::Context& context) {
        sorting::cpu_sort({shape, keys.data(), values.data(), count, segments}, context);
      },
      [&](Recorder& recorder) {
        recorder.stage("upload");
        sorting::GpuSort job{.shape = shape,
                             .keys = recorder.upload(keys),
                             .values = {},
                             .count = runtime::known_count(count),
                             .segments = upload(recorder, segments)};
        if (shape.payload == Payload::Values) job.values = recorder.upload(values);
        if (shape.payload == Payload::Indices) job.values = recorder.scratch(values.size());
        recorder.stage(name);
        sorting::record_sort(recorder, job);
        recorder.stage("download");
        if (shape.payload != Payload::Indices) recorder.download(job.keys, keys);
        if (shape.payload != Payload::None) recorder.download(job.values, values);
        recorder.run();
      });
}

void run_step_on_cpu(const sorting::GpuSort& job, runtime::Context& context) {
  const std::size_t count = runtime::read_count(job.count);
  CpuSegments segments{.row_length = job.segments.row_length};
  if (const Region offsets = job.segments.offsets; offsets.size != 0) {
    segments.offsets = {offsets.host<const u32>(), offsets.size / sizeof(u32)};
    check_offsets(name_of(job.shape.payload), segments.offsets, count, true);
  }
  void* const values = job.shape.payload == Payload::None ? nullptr : job.values.host<void>();
  sorting::cpu_sort({job.shape, job.keys.host<void>(), values, count, segments}, context);
}

void sort_buffers(Batch& batch, SortShape shape, const RawBuffer& keys, const RawBuffer* values,
                  const Segments& requested, Count count) {
  const char* const name = name_of(shape.payload);
  Recorder& recorder = Access::recorder(batch);
  sorting::GpuSort job{.shape = shape,
                       .keys = Access::use(recorder, keys, "keys"),
                       .values = {},
                       .count = Access::count(recorder, count, keys.size()),
                       .segments = {}};
  const std::size_t bound = job.count.bound;
  job.keys = job.keys.slice(0, bound * shape.key_bytes);
  if (values != nullptr) {
    job.values = Access::use(recorder, *values, role_of(shape.payload), bound)
                     .slice(0, bound * shape.value_bytes);
  }
  if (const RawBuffer* offsets = SegmentsAccess::on_device(requested)) {
    runtime::check_count_limit(offsets->size());
    job.segments.offsets = Access::use(recorder, *offsets, "segment offsets", 1);
  }
  const bool on_host = SegmentsAccess::row_length(requested) || SegmentsAccess::offsets(requested);
  if (on_host || job.segments.offsets.size != 0) {
    sorting::check_count_is_known(name, job.count, "segments");
  }
  const CpuSegments segments = host_segments(name, requested, bound);
  runtime::check_apart(job.keys, job.values, "the arrays of a sort");
  for (const Region array : {job.keys, job.values}) {
    runtime::check_apart(array, job.segments.offsets, "the arrays of a sort");
    runtime::check_count_apart(job.count, array);
  }

  recorder.record_whole([&] {
    recorder.stage(name);
    if (on_host) job.segments = upload(recorder, segments);
    if (!recorder.on_cpu()) return sorting::record_sort(recorder, job);
    recorder.cpu_step([job, &context = recorder.context()] { run_step_on_cpu(job, context); });
  });
}

Payload payload_of(std::size_t value_bytes) {
  return value_bytes == 0 ? Payload::None : Payload::Values;
}

}  // namespace

void sort(const Device& device, KeyType type, std::span<std::byte> keys, std::size_t value_bytes,
          std::span<std::byte> values, const SortOptions& options) {
  sort_host_memory(device, shape_of(type, payload_of(value_bytes), value_bytes, options), keys,
                   values, options.segments);
}

void sort(Batch& batch, KeyType type, RawBuffer& keys, std::size_t value_bytes, RawBuffer* values,
          const SortOptions& options, Count count) {
  sort_buffers(batch, shape_of(type, payload_of(value_bytes), value_bytes, options), keys, values,
               options.segments, count);
}

void argsort(const Device& device, KeyType type, std::span<const std::byte> keys,
             std::span<std::uint32_t> indices, const SortOptions& options) {
  sort_host_memory(device, shape_of(type, Payload::Indices, sizeof(u32), options),
                   {const_cast<std::byte*>(keys.data()), keys.size()},
                   std::as_writable_bytes(indices), options.segments);
}

void argsort(Batch& batch, KeyType type, const RawBuffer& keys, RawBuffer& indices,
             const SortOptions& options, Count count) {
  sort_buffers(batch, shape_of(type, Payload::Indices, sizeof(u32), options), keys, &indices,
               options.segments, count);
}

}  // namespace lockstep::detail
