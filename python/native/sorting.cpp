#include "arrays.h"
#include "lockstep/top_k.h"
#include "module.h"

namespace lockstep::python {
namespace {

// Calls `use(Key(), device or batch)`.
template <class Array, class Use>
void run_on_keys(const Device& device, Array& keys, Use use) {
  without_gil([&] {
    with_key_type(keys.dtype(), [&](auto key) {
      if constexpr (std::is_same_v<Array, DeviceMemory>) {
        run_batch(device, [&](Batch& batch) { use(key, batch); });
      } else {
        use(key, device);
      }
    });
  });
}

template <class Array>
void sort_rows(const Device& device, Array& keys, std::size_t row_length, bool descending) {
  run_on_keys(device, keys, [&]<class Key>(Key, auto& where) {
    sort(where, elements<Key>(keys),
         {.descending = descending, .segments = Segments::rows(row_length)});
  });
}

template <class Array>
void argsort_rows(const Device& device, Array& keys, Array& indices, std::size_t row_length,
                  bool descending) {
  run_on_keys(device, keys, [&]<class Key>(Key, auto& where) {
    argsort(where, elements<Key>(keys), elements<std::uint32_t>(indices),
            {.descending = descending, .segments = Segments::rows(row_length)});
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

nb::tuple top_k_on_device(const Device& device, DeviceMemory& keys, std::size_t k,
                          std::size_t row_length, bool smallest) {
  const std::size_t size = keys.raw().size() / row_length * std::min(k, row_length);
  return with_key_type(keys.dtype(), [&]<class Key>(Key) {
    auto top = without_gil([&] {
      std::pair results(Buffer<Key>(device, size), Buffer<std::uint32_t>(device, size));
      run_batch(device, [&](Batch& batch) {
        top_k(batch, elements<Key>(keys), k, results.first, results.second, {smallest, row_length});
      });
      return results;
    });
    return nb::make_tuple(DeviceMemory{{}, std::move(top.first)},
                          DeviceMemory{{}, std::move(top.second)});
  });
}

}  // namespace

void bind_sorting(nb::module_& module) {
  module.def("sort", sort_rows<DeviceMemory>);
  module.def("sort", sort_rows<const HostArray>);
  module.def("argsort", argsort_rows<DeviceMemory>);
  module.def("argsort", argsort_rows<const HostArray>);
  module.def("top_k", top_k_on_device);
  module.def("top_k", top_k_on_host);
}

}  // namespace lockstep::python
