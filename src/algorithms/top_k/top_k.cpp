// The entry points: they check the call, then hand it to the CPU path or record its kernels.
#include "lockstep/top_k.h"

#include <algorithm>

#include "algorithms/sort/arguments.h"
#include "algorithms/top_k/cpu/top_k.h"
#include "algorithms/top_k/gpu/top_k.h"
#include "runtime/choice/host_call.h"

namespace lockstep::detail {
namespace {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;

constexpr const char* kName = "top_k";

struct Matrix {
  std::size_t rows;
  std::size_t row_length;
  std::size_t k;  // At most the row length.

  std::size_t results() const { return rows * k; }
};

// A row length of zero makes all the keys one row.
Matrix matrix_of(std::size_t count, std::size_t row_length, std::size_t k) {
  if (row_length == 0) return {1, count, std::min(k, count)};
  return {count / row_length, row_length, std::min(k, row_length)};
}

std::size_t checked_row_length(std::size_t count, const TopKOptions& options) {
  runtime::check_count_limit(count);
  if (!options.row_length) return 0;
  sorting::check_rows(kName, *options.row_length, count);
  return count == 0 ? 0 : *options.row_length;
}

// The CPU streams through the keys, and then sorts the winners.
runtime::Workload workload(Matrix matrix, std::size_t key_bytes, std::size_t result_bytes) {
  constexpr std::size_t kSortOverStream = 16;
  constexpr std::size_t kShortRow = 4096;
  const bool has_rows = matrix.rows > 1 && matrix.row_length <= kShortRow;
  const std::size_t bytes = key_bytes + kSortOverStream * result_bytes;
  return {.one_core_seconds = static_cast<double>(bytes) / 8e9,
          .bytes_up = static_cast<double>(key_bytes),
          .bytes_down = static_cast<double>(result_bytes),
          .operation = has_rows ? runtime::Operation::TopKRows : runtime::Operation::TopK,
          .items = (has_rows ? key_bytes : bytes) / sizeof(u32)};
}

void run_step_on_cpu(const ranking::GpuTopK& job, runtime::Context& context) {
  const Matrix matrix = matrix_of(runtime::read_count(job.count), job.row_length, job.k);
  ranking::cpu_top_k(
      {job.key_bytes, job.order, job.keys.host<void>(), matrix.rows, matrix.row_length, matrix.k,
       job.top_keys.host<void>(), job.top_indices.host<u32>()},
      context);
  if (job.top_count.size != 0) *job.top_count.host<u32>() = static_cast<u32>(matrix.results());
}

}  // namespace

std::size_t top_k_size(std::size_t count, std::size_t k, const TopKOptions& options) {
  return matrix_of(count, checked_row_length(count, options), k).results();
}

void top_k(const Device& device, KeyType type, std::span<const std::byte> keys, std::size_t k,
           std::span<std::byte> top_keys, std::span<std::uint32_t> top_indices,
           const TopKOptions& options) {
  const std::size_t count = keys.size() / type.bytes;
  const std::size_t row_length = checked_row_length(count, options);
  const Matrix matrix = matrix_of(count, row_length, k);
  const kernels::KeyOrder order = sorting::stable_order_of(type, !options.smallest);

  runtime::run_host_call(
      device, kName, workload(matrix, keys.size(), top_keys.size() + top_indices.size_bytes()),
      [&](runtime::Context& context) {
        ranking::cpu_top_k({type.bytes, order, keys.data(), matrix.rows, matrix.row_length,
                            matrix.k, top_keys.data(), top_indices.data()},
                           context);
      },
      [&](Recorder& recorder) {
        recorder.stage("upload");
        const ranking::GpuTopK job{.key_bytes = type.bytes,
                                   .order = order,
                                   .keys = recorder.upload(keys),
                                   .count = runtime::known_count(count),
                                   .row_length = row_length,
                                   .k = matrix.k,
                                   .top_keys = recorder.scratch(top_keys.size()),
                                   .top_indices = recorder.scratch(top_indices.size_bytes()),
                                   .top_count = {}};
        recorder.stage(kName);
        ranking::record_top_k(recorder, job);
        recorder.stage("download");
        recorder.download(job.top_keys, top_keys);
        recorder.download(job.top_indices, std::as_writable_bytes(top_indices));
        recorder.run();
      });
}

void top_k(Batch& batch, KeyType type, const RawBuffer& keys, std::size_t k, RawBuffer& top_keys,
           RawBuffer& top_indices, RawBuffer* top_count, const TopKOptions& options, Count count) {
  Recorder& recorder = Access::recorder(batch);
  const Region input = Access::use(recorder, keys, "keys");
  const runtime::DeviceCount used = Access::count(recorder, count, keys.size());
  if (options.row_length) sorting::check_count_is_known(kName, used, "rows");
  const std::size_t row_length = checked_row_length(used.bound, options);
  const Matrix matrix = matrix_of(used.bound, row_length, k);
  const auto output = [&](const RawBuffer& buffer, const char* role, std::size_t size,
                          std::size_t element_bytes) {
    return Access::use(recorder, buffer, role, size).slice(0, size * element_bytes);
  };
  const ranking::GpuTopK job{
      .key_bytes = type.bytes,
      .order = sorting::stable_order_of(type, !options.smallest),
      .keys = input.slice(0, used.bound * type.bytes),
      .count = used,
      .row_length = row_length,
      .k = matrix.k,
      .top_keys = output(top_keys, "top keys", matrix.results(), type.bytes),
      .top_indices = output(top_indices, "top indices", matrix.results(), sizeof(u32)),
      .top_count = top_count ? output(*top_count, "the top count", 1, sizeof(u32)) : Region{}};
  const Region arrays[] = {job.keys, job.top_keys, job.top_indices, job.top_count};
  for (std::size_t i = 1; i < std::size(arrays); ++i) {
    runtime::check_count_apart(used, arrays[i]);
    for (std::size_t before = 0; before < i; ++before) {
      runtime::check_apart(arrays[before], arrays[i], "the arrays of top_k");
    }
  }

  recorder.record_whole([&] {
    recorder.stage(kName);
    if (!recorder.on_cpu()) return ranking::record_top_k(recorder, job);
    recorder.cpu_step([job, &context = recorder.context()] { run_step_on_cpu(job, context); });
  });
}

}  // namespace lockstep::detail
