#include "lockstep/copy.h"

#include <cstring>

#include "algorithms/copy/kernels/copy_args.h"
#include "algorithms/copy/widen.h"
#include "generated/copy_kernels.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"

namespace lockstep {
namespace {

using runtime::Access;
using runtime::DeviceCount;
using runtime::Recorder;
using runtime::Region;

// Enough that two threads seldom fault on the same huge page of a fresh target.
constexpr std::size_t kItemsPerTask = std::size_t{1} << 20;

// Bound by memory, so the baseline's vectors are enough.
void widen(const u32* __restrict from, u64* __restrict to, std::size_t count, u32 sign_bit) {
  for (std::size_t i = 0; i < count; ++i) to[i] = kernels::widened(from[i], sign_bit);
}

template <class CopyPiece>
void record_in_pieces(Recorder& recorder, DeviceCount count, CopyPiece copy_piece) {
  recorder.cpu_step([=] {
    runtime::parallel_for_ranges(
        runtime::read_count(count), kItemsPerTask,
        [&](std::size_t begin, std::size_t end) { copy_piece(begin, end - begin); });
  });
}

void record_copy(Recorder& recorder, Region from, Region to, DeviceCount count, u32 element_bytes) {
  if (!recorder.on_cpu()) return recorder.copy_counted(from, to, count, element_bytes);
  record_in_pieces(recorder, count, [=](std::size_t first, std::size_t size) {
    std::memcpy(to.host<std::byte>() + first * element_bytes,
                from.host<std::byte>() + first * element_bytes, size * element_bytes);
  });
}

}  // namespace

void copying::record_widen(Recorder& recorder, Region from, Region to, DeviceCount count,
                           bool is_signed) {
  const u32 sign_bit = is_signed ? 1u << 31 : 0;
  if (!recorder.on_cpu()) {
    return recorder.launch(kernels::widen_words, recorder.grid_for(count, kernels::kWidenTileWords),
                           {.from = from, .to = to, .count = count, .sign_bit = sign_bit});
  }
  record_in_pieces(recorder, count, [=](std::size_t first, std::size_t size) {
    widen(from.host<u32>() + first, to.host<u64>() + first, size, sign_bit);
  });
}

void detail::copy(Batch& batch, std::size_t element_bytes, Widening widening, const RawBuffer& from,
                  RawBuffer& to, Count count) {
  Recorder& recorder = Access::recorder(batch);
  const Region source = Access::use(recorder, from, "the source");
  const DeviceCount used = Access::count(recorder, count, from.size());
  const Region target = Access::use(recorder, to, "the target", used.bound);
  runtime::check_apart(source, target, "the source and the target of a copy");
  runtime::check_count_apart(used, target);

  recorder.record_whole([&] {
    recorder.stage("copy");
    if (widening == Widening::None) {
      record_copy(recorder, source, target, used, static_cast<u32>(element_bytes));
    } else {
      copying::record_widen(recorder, source, target, used, widening == Widening::Signed);
    }
  });
}

}  // namespace lockstep
