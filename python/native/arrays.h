// The flat arrays that the bindings take and give: in host memory, or on a device.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "call.h"
#include "lockstep/batch.h"
#include "streams.h"

namespace lockstep::python {

// Outputs come as these too: the Python modules allocate them, and know that they are writable.
using HostArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
template <class T>
using HostArrayOf = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

struct DeviceMemory {
  nb::ndarray<nb::ro> lender;  // Empty unless the buffer wraps it.
  std::variant<Buffer<std::uint8_t>, Buffer<std::uint32_t>, Buffer<std::int32_t>, Buffer<float>,
               Buffer<std::uint64_t>, Buffer<std::int64_t>, Buffer<double>>
      buffer;
  std::unique_ptr<StreamUse> use = std::make_unique<StreamUse>();

  const detail::RawBuffer& raw() const {
    return std::visit(
        [](const detail::RawBuffer& any) -> const auto& { return any; }, buffer);
  }
  nb::dlpack::dtype dtype() const {
    return std::visit([]<class T>(const Buffer<T>&) { return nb::dtype<T>(); }, buffer);
  }
};

[[noreturn]] inline void refuse_dtype() { throw nb::type_error("the array has the wrong dtype"); }

template <class T>
std::span<T> elements(const HostArray& array) {
  if (array.dtype() != nb::dtype<T>()) refuse_dtype();
  return {static_cast<T*>(const_cast<void*>(array.data())), array.size()};
}

template <class T>
std::span<const T> elements(const HostArrayOf<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
Buffer<T>& elements(DeviceMemory& memory) {
  return std::get<Buffer<T>>(memory.buffer);
}

// Calls `use(T())` for the type among these that `dtype` names.
template <class First, class... Rest, class Use>
auto with_type_among(nb::dlpack::dtype dtype, Use use) {
  if (dtype == nb::dtype<First>()) return use(First());
  if constexpr (sizeof...(Rest) != 0) {
    return with_type_among<Rest...>(dtype, use);
  } else {
    refuse_dtype();
  }
}

template <class Use>
auto with_integer_type(nb::dlpack::dtype dtype, Use use) {
  return with_type_among<std::uint32_t, std::int32_t, std::uint64_t, std::int64_t>(dtype, use);
}

template <class... More, class Use>
auto with_key_type(nb::dlpack::dtype dtype, Use use) {
  return with_type_among<std::uint32_t, std::int32_t, float, std::uint64_t, std::int64_t, double,
                         More...>(dtype, use);
}

template <class Record>
void run_batch(const Device& device, Record record) {
  Batch batch(device);
  record(batch);
  batch.run();
}

// Where work on a device's arrays goes: into a batch that is waited for, or onto a CUDA stream.
class Queue {
 public:
  explicit Queue(Device device) : device_(std::move(device)) {}
  Queue(std::shared_ptr<StreamPool> pool, std::uintptr_t stream)
      : device_(pool->device()), pool_(std::move(pool)), stream_(reinterpret_cast<void*>(stream)) {}

  template <class T>
  DeviceMemory allocate(std::size_t size) const {
    if (!pool_) return {{}, without_gil([&] { return Buffer<T>(device_, size); })};
    auto use = without_gil([&] { return pool_->lend(size * sizeof(T)); });
    T* const start = static_cast<T*>(locate(use->block.value()).pointer);
    return {{}, Buffer<T>::wrap(device_, start, size), std::move(use)};
  }

  // `arrays` are all that the operations read or write.
  void run(std::initializer_list<const DeviceMemory*> arrays, const Operations& operations) const;

 private:
  Device device_;
  std::shared_ptr<StreamPool> pool_;
  void* stream_ = nullptr;
};

// NumPy reads a 64-bit buffer as `longlong`, which is no `numpy.int64`.
template <class T>
nb::object owned_by_numpy(T* values, std::size_t size, const nb::capsule& owner) {
  nb::object array = nb::ndarray<nb::numpy, T>(values, {size}, owner).cast();
  if (!std::is_integral_v<T> || sizeof(T) != 8) return array;
  return array.attr("view")(std::is_signed_v<T> ? "int64" : "uint64");
}

// Hands the vector's memory to NumPy.
template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      owned.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>& kept = *owned.release();
  return owned_by_numpy(kept.data(), kept.size(), owner);
}

template <class T>
nb::object to_numpy(std::shared_ptr<T> values, std::size_t size) {
  auto owned = std::make_unique<std::shared_ptr<T>>(std::move(values));
  const nb::capsule owner(
      owned.get(), [](void* share) noexcept { delete static_cast<std::shared_ptr<T>*>(share); });
  return owned_by_numpy(owned.release()->get(), size, owner);
}

}  // namespace lockstep::python
