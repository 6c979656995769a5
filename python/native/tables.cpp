#include <mutex>
#include <shared_mutex>

#include "arrays.h"
#include "lockstep/error.h"
#include "lockstep/hash_map.h"
#include "lockstep/hash_multimap.h"
#include "module.h"

namespace lockstep::python {
namespace {

using Indices = Buffer<std::uint32_t>;

enum class Update { Insert, Assign, Sum, Min, Max, Count };

// Also sums 32-bit values into 64 bits. The library widens them as it reads them.
template <class Key, class Value>
struct WideningMap : HashMap<Key, Value> {
  using HashMap<Key, Value>::HashMap;

  void add_narrow(detail::TableArray keys, detail::TableArray values, Batch* batch = nullptr) {
    this->reduce_pairs(batch, keys, values, Reduction::Sum, std::is_signed_v<Value>);
  }
};

template <class Key>
using MapOf = std::variant<WideningMap<Key, std::uint32_t>, WideningMap<Key, std::int32_t>,
                           WideningMap<Key, std::uint64_t>, WideningMap<Key, std::int64_t>>;

// A HashMap of any types. Threads take turns to change it, where the library would refuse them.
class AnyMap {
 public:
  // The two arrays give the dtypes.
  AnyMap(const Device& device, const HostArray& keys, const HostArray& values,
         std::size_t expected_size, bool is_fixed)
      : device_(device), map_(without_gil([&] {
          return with_integer_type(keys.dtype(), [&]<class Key>(Key) {
            return with_integer_type(values.dtype(), [&]<class Value>(Value) {
              return Map(MapOf<Key>(WideningMap<Key, Value>(
                  device, expected_size, is_fixed ? Growth::Fixed : Growth::Automatic)));
            });
          });
        })) {}

  template <class Array>
  void update(Array& keys, Array& values, Update how) {
    run<std::unique_lock, Array>([&]<class K, class V>(WideningMap<K, V>& map, auto&... batch) {
      auto&& new_keys = elements<K>(keys);
      using Narrow = std::conditional_t<std::is_signed_v<V>, std::int32_t, std::uint32_t>;
      if (how == Update::Sum && values.dtype() == nb::dtype<Narrow>()) {
        return map.add_narrow(new_keys, elements<Narrow>(values), &batch...);
      }
      auto&& new_values = elements<V>(values);
      if (how == Update::Insert) return map.insert(batch..., new_keys, new_values);
      if (how == Update::Assign) return map.insert_or_assign(batch..., new_keys, new_values);
      map.insert_or_reduce(batch..., new_keys, new_values,
                           how == Update::Sum   ? Reduction::Sum
                           : how == Update::Min ? Reduction::Min
                           : how == Update::Max ? Reduction::Max
                                                : Reduction::Count);
    });
  }

  template <class Array>
  void find(Array& keys, Array& values, Array& found) {
    run<std::shared_lock, Array>([&]<class K, class V>(HashMap<K, V>& map, auto&... batch) {
      map.find(batch..., elements<K>(keys), elements<V>(values), elements<std::uint8_t>(found));
    });
  }

  template <class Array>
  void contains(Array& keys, Array& found) {
    run<std::shared_lock, Array>([&]<class K, class V>(HashMap<K, V>& map, auto&... batch) {
      map.contains(batch..., elements<K>(keys), elements<std::uint8_t>(found));
    });
  }

  template <class Array>
  void erase(Array& keys) {
    run<std::unique_lock, Array>([&]<class K, class V>(HashMap<K, V>& map, auto&... batch) {
      map.erase(batch..., elements<K>(keys));
    });
  }

  std::size_t size() {
    std::size_t size = 0;
    run<std::shared_lock>([&](const auto& map) { size = map.size(); });
    return size;
  }

  void clear() {
    run<std::unique_lock>([](auto& map) { map.clear(); });
  }

  nb::tuple entries_on_host() {
    std::function<nb::tuple()> to_python;
    run<std::shared_lock>([&](const auto& map) {
      to_python = [all = map.entries()]() mutable {
        return nb::make_tuple(to_numpy(std::move(all.keys)), to_numpy(std::move(all.values)));
      };
    });
    return to_python();
  }

  nb::tuple entries_on_device() {
    std::vector<DeviceMemory> both;
    run<std::shared_lock>([&]<class K, class V>(const HashMap<K, V>& map) {
      Buffer<K> keys(device_, map.size());
      Buffer<V> values(device_, map.size());
      Indices count(device_, 1);
      run_batch(device_, [&](Batch& batch) { map.entries(batch, keys, values, count); });
      both.push_back({{}, std::move(keys)});
      both.push_back({{}, std::move(values)});
    });
    return nb::make_tuple(std::move(both[0]), std::move(both[1]));
  }

 private:
  using Map = std::variant<MapOf<std::uint32_t>, MapOf<std::int32_t>, MapOf<std::uint64_t>,
                           MapOf<std::int64_t>>;

  // Calls `use(map)`, or for arrays on the device `use(map, batch)`.
  template <template <class> class Lock, class Array = HostArray, class Use>
  void run(Use use) {
    const auto use_map = [&](auto& map) {
      if constexpr (std::is_same_v<Array, DeviceMemory>) {
        run_batch(device_, [&](Batch& batch) { use(map, batch); });
      } else {
        use(map);
      }
    };
    without_gil([&] {
      const Lock<std::shared_mutex> lock(mutex_);
      std::visit([&](auto& of_key) { std::visit(use_map, of_key); }, map_);
    });
  }

  Device device_;
  Map map_;
  std::shared_mutex mutex_;
};

nb::tuple join_on_host(const Device& device, const HostArray& left, const HostArray& right) {
  detail::RecycledIndexPairs pairs = without_gil([&] {
    return with_integer_type(left.dtype(), [&]<class Key>(Key) {
      return detail::inner_join_recycled(device, elements<Key>(left), elements<Key>(right));
    });
  });
  return nb::make_tuple(to_numpy(std::move(pairs.left), pairs.size),
                        to_numpy(std::move(pairs.right), pairs.size));
}

struct DevicePairs {
  Indices left;
  Indices right;
  std::size_t count = 0;
};

// Room for one pair a left key is usually enough. If not, the failure tells how much is.
template <class Key>
DevicePairs join_buffers(const Device& device, const Buffer<Key>& left, const Buffer<Key>& right) {
  Indices count(device, std::vector<std::uint32_t>{0});
  for (std::size_t room = left.size();;) {
    DevicePairs pairs{{device, room}, {device, room}};
    try {
      run_batch(device, [&](Batch& batch) {
        inner_join(batch, left, right, pairs.left, pairs.right, count);
      });
      pairs.count = count.read()[0];
      return pairs;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Capacity) throw;
      const std::size_t needed = count.read()[0];
      if (needed > kMaxCount) {
        throw Error(error.kind(), "join: there are more than " + std::to_string(kMaxCount) +
                                      " results, the most for one call; pass fewer keys");
      }
      if (needed <= room) throw;
      room = needed;
    }
  }
}

nb::tuple join_on_device(const Device& device, DeviceMemory& left, DeviceMemory& right) {
  DevicePairs pairs = without_gil([&] {
    return with_integer_type(left.dtype(), [&]<class Key>(Key) {
      return join_buffers(device, elements<Key>(left), elements<Key>(right));
    });
  });
  return nb::make_tuple(DeviceMemory{{}, std::move(pairs.left)},
                        DeviceMemory{{}, std::move(pairs.right)}, pairs.count);
}

template <class Array>
void bind_array_methods(nb::class_<AnyMap>& map) {
  map.def("update", &AnyMap::update<Array>)
      .def("find", &AnyMap::find<Array>)
      .def("contains", &AnyMap::contains<Array>)
      .def("erase", &AnyMap::erase<Array>);
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::enum_<Update>(module, "Update")
      .value("insert", Update::Insert)
      .value("assign", Update::Assign)
      .value("sum", Update::Sum)
      .value("min", Update::Min)
      .value("max", Update::Max)
      .value("count", Update::Count);
  nb::class_<AnyMap> map(module, "HashMap");
  map.def(nb::init<const Device&, const HostArray&, const HostArray&, std::size_t, bool>())
      .def("size", &AnyMap::size)
      .def("clear", &AnyMap::clear)
      .def("entries_on_host", &AnyMap::entries_on_host)
      .def("entries_on_device", &AnyMap::entries_on_device);
  bind_array_methods<DeviceMemory>(map);
  bind_array_methods<const HostArray>(map);
  module.attr("max_table_entries") = kMaxTableEntries;
  module.def("join_on_device", join_on_device);
  module.def("join_on_host", join_on_host);
}

}  // namespace lockstep::python
