// Copies a strided view into a contiguous array.
#include <algorithm>

#include "algorithms/copy/kernels/strided_args.h"
#include "generated/copy_kernels.h"
#include "lockstep/copy.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"
#include "runtime/errors.h"

namespace lockstep {
namespace copying {
namespace {

using detail::Recoding;
using detail::StridedView;
using kernels::CopyStridedArgs;

constexpr std::size_t kStridedItemsPerTask = std::size_t{1} << 16;

static_assert(static_cast<u32>(Recoding::Float16ToKey) == kernels::kFloat16ToKey &&
              static_cast<u32>(Recoding::KeyToFloat16) == kernels::kKeyToFloat16 &&
              static_cast<u32>(Recoding::Bfloat16ToKey) == kernels::kBfloat16ToKey &&
              static_cast<u32>(Recoding::KeyToBfloat16) == kernels::kKeyToBfloat16);

// The bytes of an element before and after.
std::pair<u32, u32> widths_of(Recoding recoding, std::size_t element_bytes) {
  if (recoding == Recoding::None) return {element_bytes, element_bytes};
  if (recoding == Recoding::WidenIndex) return {4, 8};
  const bool to_key = recoding == Recoding::Float16ToKey || recoding == Recoding::Bfloat16ToKey;
  return to_key ? std::pair{2u, 4u} : std::pair{4u, 2u};
}

void check_within(const StridedView& view, std::size_t source_bytes) {
  const std::size_t elements = source_bytes / view.element_bytes;
  if (elements > std::size_t{1} << 32) {
    throw_error(ErrorKind::Capacity, "a strided array spans {} elements, more than 2^32", elements);
  }
  std::size_t room_below = view.first;
  std::size_t room_above = elements - std::min(elements, view.first + 1);
  bool fits = view.first < elements;
  for (const auto& [size, stride] : view.axes) {
    std::size_t& room = stride < 0 ? room_below : room_above;
    const std::size_t step = stride < 0 ? -static_cast<std::size_t>(stride) : stride;
    fits = fits && (size == 1 || step <= room / (size - 1));
    room -= step * (size - 1);
  }
  if (!fits) throw_error(ErrorKind::InvalidArgument, "a strided view reaches outside its buffer");
}

// Joins each axis to the one within it where it just continues that, since an axis costs a
// division.
void set_axes(CopyStridedArgs& args, const StridedView& view) {
  for (auto axis = view.axes.rbegin(); axis != view.axes.rend(); ++axis) {
    if (axis->size == 1) continue;
    const auto stride = static_cast<u32>(axis->stride);
    if (args.axes != 0 && stride == args.sizes[args.axes - 1] * args.strides[args.axes - 1]) {
      args.sizes[args.axes - 1] *= static_cast<u32>(axis->size);
      continue;
    }
    if (args.axes == kernels::kMaxAxes) {
      throw_error(ErrorKind::Capacity,
                  "a strided array has more than {} separate axes; make it contiguous first",
                  kernels::kMaxAxes);
    }
    args.sizes[args.axes] = static_cast<u32>(axis->size);
    args.strides[args.axes++] = stride;
  }
  if (args.axes == 0) args.sizes[args.axes++] = 1;
}

template <class From, class To, Recoding kRecoding = Recoding::None>
void copy_runs(const CopyStridedArgs& args, std::size_t begin, std::size_t end) {
  const auto* from = reinterpret_cast<const From*>(args.from.get());
  auto* to = reinterpret_cast<To*>(args.to.get());
  const auto convert = [](From element) {
    if constexpr (kRecoding == Recoding::None) {
      return element;
    } else {
      return static_cast<To>(kernels::recoded(element, static_cast<u32>(kRecoding)));
    }
  };
  const u32 stride = args.strides[0];
  while (begin < end) {
    const std::size_t length = std::min(end - begin, args.sizes[0] - begin % args.sizes[0]);
    u32 index = kernels::source_index(args, static_cast<u32>(begin));
    if (stride == 1) {
      std::transform(from + index, from + index + length, to + begin, convert);
    } else {
      for (std::size_t i = 0; i < length; ++i, index += stride)
        to[begin + i] = convert(from[index]);
    }
    begin += length;
  }
}

auto copier_for(Recoding recoding, std::size_t bytes) {
  using std::uint16_t;
  switch (recoding) {
    case Recoding::Float16ToKey:
      return &copy_runs<uint16_t, u32, Recoding::Float16ToKey>;
    case Recoding::KeyToFloat16:
      return &copy_runs<u32, uint16_t, Recoding::KeyToFloat16>;
    case Recoding::Bfloat16ToKey:
      return &copy_runs<uint16_t, u32, Recoding::Bfloat16ToKey>;
    case Recoding::KeyToBfloat16:
      return &copy_runs<u32, uint16_t, Recoding::KeyToBfloat16>;
    case Recoding::WidenIndex:
      return &copy_runs<u32, u64>;
    case Recoding::None:
      break;
  }
  return bytes == 1   ? &copy_runs<u8, u8>
         : bytes == 2 ? &copy_runs<uint16_t, uint16_t>
         : bytes == 4 ? &copy_runs<u32, u32>
                      : &copy_runs<u64, u64>;
}

}  // namespace
}  // namespace copying

void detail::copy_strided(Batch& batch, const RawBuffer& from, const StridedView& view,
                          Recoding recoding, RawBuffer& to) {
  runtime::Recorder& recorder = runtime::Access::recorder(batch);
  const auto [from_bytes, to_bytes] = copying::widths_of(recoding, view.element_bytes);
  if (from_bytes != view.element_bytes || from_bytes == 0 || 8 % from_bytes != 0) {
    throw_error(ErrorKind::InvalidArgument, "this copy cannot take elements of {} bytes",
                view.element_bytes);
  }
  if (std::ranges::count(view.axes, 0, &StridedView::Axis::size) != 0) return;
  std::size_t count = 1;
  for (const StridedView::Axis& axis : view.axes) {
    runtime::check_count_limit(axis.size);
    runtime::check_count_limit(count *= axis.size);
  }
  const runtime::Region source = runtime::Access::use(recorder, from, "the source");
  const runtime::Region target = runtime::Access::use(recorder, to, "the target");
  copying::check_within(view, source.size);
  if (target.size < count * to_bytes) {
    throw_error(ErrorKind::InvalidArgument, "the target holds {} bytes, but the view needs {}",
                target.size, count * to_bytes);
  }
  runtime::check_apart(source, target, "the source and the target of a copy");

  kernels::CopyStridedArgs args{};
  args.from = source;
  args.to = target;
  args.count = static_cast<u32>(count);
  args.first = static_cast<u32>(view.first);
  args.from_bytes = from_bytes;
  args.to_bytes = to_bytes;
  args.recoding = static_cast<u32>(recoding);
  copying::set_axes(args, view);

  recorder.record_whole([&] {
    recorder.stage("copy");
    if (!recorder.on_cpu()) {
      return recorder.launch(kernels::copy_strided,
                             runtime::Grid::covering(count, kernels::kStridedTileItems), args);
    }
    recorder.cpu_step([args, copier = copying::copier_for(recoding, args.from_bytes)] {
      runtime::parallel_for_ranges(
          args.count, copying::kStridedItemsPerTask,
          [&](std::size_t begin, std::size_t end) { copier(args, begin, end); });
    });
  });
}

}  // namespace lockstep
