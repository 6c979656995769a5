#include "arrays.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "lockstep/copy.h"
#include "lockstep/interop.h"
#include "module.h"

namespace lockstep::python {
namespace {

// `like` gives the dtype.
DeviceMemory allocate(const Queue& queue, std::size_t size, const HostArray& like) {
  return with_key_type<std::uint8_t>(like.dtype(),
                                     [&]<class T>(T) { return queue.allocate<T>(size); });
}

DeviceMemory upload(const Device& device, const HostArray& from) {
  return with_key_type<std::uint8_t>(from.dtype(), [&]<class T>(T) {
    return DeviceMemory{{}, without_gil([&] { return Buffer<T>(device, elements<T>(from)); })};
  });
}

void download(DeviceMemory& from, const HostArray& to) {
  without_gil([&] {
    std::visit([&]<class T>(const Buffer<T>& buffer) { buffer.read(elements<T>(to)); },
               from.buffer);
  });
}

// Elements that no `Buffer` of ours has are kept as their bytes.
nb::dlpack::dtype stored_dtype(nb::dlpack::dtype dtype) {
  const bool is_number = dtype.code <= static_cast<int>(nb::dlpack::dtype_code::Float);
  return is_number && (dtype.bits == 32 || dtype.bits == 64) ? dtype : nb::dtype<std::uint8_t>();
}

// The array lies on the device already, with any strides. Returns memory that holds all of it, the
// index there of its first element, and its DLPack code, bits, shape and strides.
nb::tuple wrap(const Device& device, const nb::ndarray<nb::ro>& array) {
  const std::vector shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const std::size_t item = array.itemsize();
  const auto first = reinterpret_cast<std::uintptr_t>(array.data());
  if (item == 0 || (array.size() != 0 && first % item != 0))
    throw nb::value_error("the array's elements are not aligned");
  // Addresses wrap around. CuPy relies on that: it divides a negative stride in bytes as unsigned.
  std::vector strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  for (std::int64_t& stride : strides) {
    stride = static_cast<std::int64_t>(stride * item) / static_cast<std::int64_t>(item);
  }
  std::int64_t below = 0;
  std::int64_t above = 0;
  for (std::size_t axis = 0; axis < shape.size() && array.size() != 0; ++axis) {
    (strides[axis] < 0 ? below : above) += std::abs(strides[axis]) * (shape[axis] - 1);
  }
  const std::size_t alignment = device.name() == "cpu" ? item : 16;
  const std::uintptr_t start = (first - below * item) / alignment * alignment;
  const std::size_t bytes = array.size() == 0 ? 0 : first + (above + 1) * item - start;

  return with_key_type<std::uint8_t>(stored_dtype(array.dtype()), [&]<class T>(T) {
    DeviceMemory memory{array, without_gil([&] {
                          return Buffer<T>::wrap(device, reinterpret_cast<T*>(start),
                                                 bytes / sizeof(T));
                        })};
    return nb::make_tuple(std::move(memory), bytes == 0 ? 0 : (first - start) / item,
                          array.dtype().code, array.dtype().bits, shape, strides);
  });
}

// A DLPack producer that shares the memory.
nb::object share(DeviceMemory& memory, const std::vector<std::size_t>& shape, std::uint8_t code,
                 std::uint8_t bits, int device_type, int device_number) {
  return nb::ndarray<nb::array_api>(locate(memory.raw()).pointer, shape.size(), shape.data(),
                                    nb::find(memory), nullptr, {code, bits, 1}, device_type,
                                    device_number)
      .cast();
}

// Orders another library's stream, if it names one, after our work on the memory.
void hand_over(DeviceMemory& memory, std::shared_ptr<StreamPool> pool,
               std::optional<std::uintptr_t> stream) {
  memory.use->pool = std::move(pool);
  memory.use->is_exported = true;
  const Event last = memory.use->last();
  if (last && stream) without_gil([&] { last->hold(reinterpret_cast<void*>(*stream)); });
}

void wait_for_streams(const DeviceMemory& memory) {
  if (const Event last = memory.use->last()) without_gil([&] { last->wait(); });
}

bool is_busy(const DeviceMemory& memory) {
  const Event last = memory.use->last();
  return last && !without_gil([&] { return last->has_passed(); });
}

// Fills `to` from the start of `from`.
void copy_memory(const Queue& queue, DeviceMemory& from, DeviceMemory& to) {
  const auto copy_if_possible = [&]<class From, class To>(Buffer<From>& source,
                                                          Buffer<To>& target) {
    if constexpr ((std::is_same_v<From, To> && sizeof(From) >= 4) || Widens<To, From>) {
      queue.run({&from, &to}, [&](Batch& batch) { copy(batch, source, target, target.size()); });
    } else {
      refuse_dtype();
    }
  };
  std::visit(copy_if_possible, from.buffer, to.buffer);
}

void copy_view(const Queue& queue, const DeviceMemory& from, std::size_t element_bytes,
               std::size_t first, const std::vector<std::size_t>& shape,
               const std::vector<std::ptrdiff_t>& strides, detail::Recoding recoding,
               DeviceMemory& to) {
  detail::StridedView view{element_bytes, first, {}};
  for (std::size_t i = 0; i < shape.size(); ++i) view.axes.push_back({shape[i], strides.at(i)});
  queue.run({&from, &to}, [&](Batch& batch) {
    std::visit([&](auto& target) { copy_strided(batch, from.raw(), view, recoding, target); },
               to.buffer);
  });
}

}  // namespace

void Queue::run(std::initializer_list<const DeviceMemory*> arrays,
                const Operations& operations) const {
  std::vector<StreamUse*> uses;
  for (const DeviceMemory* array : arrays) uses.push_back(array->use.get());
  without_gil([&] {
    if (pool_) return pool_->enqueue(stream_, uses, operations);
    for (const StreamUse* use : uses) {
      if (const Event last = use->last()) last->wait();
    }
    run_batch(device_, operations);
  });
}

void bind_arrays(nb::module_& module) {
  using detail::Recoding;
  nb::enum_<Recoding>(module, "Recoding")
      .value("none", Recoding::None)
      .value("float16_to_key", Recoding::Float16ToKey)
      .value("key_to_float16", Recoding::KeyToFloat16)
      .value("bfloat16_to_key", Recoding::Bfloat16ToKey)
      .value("key_to_bfloat16", Recoding::KeyToBfloat16)
      .value("widen_index", Recoding::WidenIndex);
  nb::class_<StreamPool>(module, "StreamPool")
      .def(nb::new_([](const Device& device) { return std::make_shared<StreamPool>(device); }))
      .def("wait_for", [](const StreamPool& pool, std::uintptr_t stream) {
        without_gil([&] {
          detail::record_cuda_event(pool.device(), reinterpret_cast<void*>(stream))->wait();
        });
      });
  nb::class_<Queue>(module, "Queue")
      .def(nb::init<Device>())
      .def(nb::init<std::shared_ptr<StreamPool>, std::uintptr_t>());
  nb::class_<DeviceMemory>(module, "DeviceMemory")
      .def_prop_ro("size", [](const DeviceMemory& memory) { return memory.raw().size(); })
      .def_prop_ro("device", [](const DeviceMemory& memory) { return locate(memory.raw()).device; })
      .def("download", download)
      .def_prop_ro("is_pooled", [](const DeviceMemory& memory) { return !!memory.use->block; })
      .def("is_busy", is_busy)
      .def("wait", wait_for_streams)
      .def("hand_over", hand_over, nb::arg(), nb::arg().none())
      .def("share", share);
  module.attr("max_count") = kMaxCount;
  module.def("allocate", allocate);
  module.def("upload", upload);
  module.def("wrap", wrap);
  module.def("copy", copy_memory);
  module.def("copy_view", copy_view);
}

}  // namespace lockstep::python
