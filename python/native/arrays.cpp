#include "arrays.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "lockstep/copy.h"
#include "lockstep/interop.h"
#include "module.h"

namespace lockstep::python {
namespace {

// `like` gives the dtype.
DeviceMemory allocate(const Device& device, std::size_t size, const HostArray& like) {
  return with_key_type<std::uint8_t>(like.dtype(), [&]<class T>(T) {
    return DeviceMemory{{}, without_gil([&] { return Buffer<T>(device, size); })};
  });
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

using Foreign = nb::ndarray<nb::ro, nb::c_contig>;

// The array lies on the device already. The dtype and shape come back too.
nb::tuple wrap(const Device& device, const Foreign& array) {
  return with_key_type<std::uint8_t>(array.dtype(), [&]<class T>(T) {
    T* const start = static_cast<T*>(const_cast<void*>(array.data()));
    DeviceMemory memory{nb::ndarray<nb::ro>(array),
                        without_gil([&] { return Buffer<T>::wrap(device, start, array.size()); })};
    return nb::make_tuple(std::move(memory), to_numpy(std::vector<T>()).attr("dtype"),
                          std::vector(array.shape_ptr(), array.shape_ptr() + array.ndim()));
  });
}

// A DLPack producer that shares the memory.
nb::object share(DeviceMemory& memory, const std::vector<std::size_t>& shape, bool as_booleans,
                 int device_type, int device_number) {
  return nb::ndarray<nb::array_api>(
             locate(memory.raw()).pointer, shape.size(), shape.data(), nb::find(memory), nullptr,
             as_booleans ? nb::dtype<bool>() : memory.dtype(), device_type, device_number)
      .cast();
}

// Fills `to` from the start of `from`.
void copy_memory(const Device& device, DeviceMemory& from, DeviceMemory& to) {
  const auto copy_if_possible = [&]<class From, class To>(Buffer<From>& source,
                                                          Buffer<To>& target) {
    if constexpr ((std::is_same_v<From, To> && sizeof(From) >= 4) || Widens<To, From>) {
      run_batch(device, [&](Batch& batch) { copy(batch, source, target, target.size()); });
    } else {
      refuse_dtype();
    }
  };
  without_gil([&] { std::visit(copy_if_possible, from.buffer, to.buffer); });
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<DeviceMemory>(module, "DeviceMemory")
      .def_prop_ro("size", [](const DeviceMemory& memory) { return memory.raw().size(); })
      .def_prop_ro("device", [](const DeviceMemory& memory) { return locate(memory.raw()).device; })
      .def("download", download)
      .def("share", share);
  module.attr("max_count") = kMaxCount;
  module.def("allocate", allocate);
  module.def("upload", upload);
  module.def("wrap", wrap);
  module.def("copy", copy_memory);
}

}  // namespace lockstep::python
