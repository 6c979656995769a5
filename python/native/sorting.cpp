#include "arrays.h"
#include "lockstep/top_k.h"
#include "module.h"

namespace lockstep::python {
namespace {

// Calls `use(Key(), device)` or `use(Key(), batch)`.
template <class Use>
void run_on_keys(const Device& device, const HostArray& keys, const HostArray& /*other*/, Use use) {
  without_gil([&] { with_key_type(keys.dtype(), [&](auto key) { use(key, device); }); });
}

template <class Use>
void run_on_keys(const Queue& queue, DeviceMemory& keys, DeviceMemory& other, Use use) {
  queue.run({&keys, &other},
            [&](Batch& batch) { with_key_type(keys.dtype(), [&](auto key) { use(key, batch); }); });
}

template <class Where, class Array>
void sort_rows(const Where& target, Array& keys, std::size_t row_length, bool descending) {
  run_on_keys(target, keys, keys, [&]<class Key>(Key, auto& where) {
    sort(where, elements<Key>(keys),
         {.descending = descending, .segments = Segments::rows(row_length)});
  });
}

template <class Where, class Array>
void argsort_rows(const Where& target, Array& keys, Array& indices, std::size_t row_length,
                  bool descending) {
  run_on_keys(target, keys, indices, [&]<class Key>(Key, auto& where) {
    argsort(where, elements<Key>(keys), elements<std::uint32_t>(indices),
            {.descending = descending, .segments = Segments::rows(row_length)});
  });
}

// For a short NumPy vector, whose sort takes less time than describing it as a `HostArray` does.
// `kind` is its dtype's, which is in the machine's byte order.
void sort_short(const Device& device, nb::handle keys, char kind, bool descending) {
  Py_buffer view;
  if (PyObject_GetBuffer(keys.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  using Code = nb::dlpack::dtype_code;
  const Code code = kind == 'f' ? Code::Float : kind == 'i' ? Code::Int : Code::UInt;
  const nb::dlpack::dtype dtype{static_cast<std::uint8_t>(code),
                                static_cast<std::uint8_t>(8 * view.itemsize), 1};
  with_key_type(dtype, [&]<class Key>(Key) {
    const std::span items(static_cast<Key*>(view.buf), view.len / sizeof(Key));
    without_gil([&] { sort(device, items, {.descending = descending}); });
  });
}

nb::tuple top_k_on_host(const Device& device, const HostArray& keys, std::size_t k,
                        std::size_t row_length, bool smallest) {
  return with_key_type(keys.dtype(), [&]<class Key>(Key) {
    TopK<Key> top = without_gil([&] {
      return top_k(device, elements<Key>(keys), k, {smallest, row_length});
    });
    return nb::make_tuple(to_numpy(std::move(top.keys)), to_numpy(std::move(top.indices)));
  });
}

nb::tuple top_k_on_device(const Queue& queue, DeviceMemory& keys, std::size_t k,
                          std::size_t row_length, bool smallest) {
  const std::size_t size = keys.raw().size() / row_length * std::min(k, row_length);
  return with_key_type(keys.dtype(), [&]<class Key>(Key) {
    DeviceMemory top = queue.allocate<Key>(size);
    DeviceMemory indices = queue.allocate<std::uint32_t>(size);
    queue.run({&keys, &top, &indices}, [&](Batch& batch) {
      top_k(batch, elements<Key>(keys), k, elements<Key>(top), elements<std::uint32_t>(indices),
            {smallest, row_length});
    });
    return nb::make_tuple(std::move(top), std::move(indices));
  });
}

}  // namespace

void bind_sorting(nb::module_& module) {
  module.def("sort", sort_rows<Queue, DeviceMemory>);
  module.def("sort", sort_rows<Device, const HostArray>);
  module.def("sort_short", sort_short);
  module.def("argsort", argsort_rows<Queue, DeviceMemory>);
  module.def("argsort", argsort_rows<Device, const HostArray>);
  module.def("top_k", top_k_on_device);
  module.def("top_k", top_k_on_host);
}

}  // namespace lockstep::python
