// The entry points of HashMap and HashSet.
#include "lockstep/hash_map.h"

#include "algorithms/hash/call.h"
#include "runtime/errors.h"

namespace lockstep::detail {
namespace {

using hashing::Call;
using hashing::Items;
using hashing::Use;

void update(hashing::Table& table, Batch* batch, TableArray keys, TableArray values,
            kernels::UpdateRule rule, Count count) {
  Call call("insert", table, Use::Changes, batch);
  Items items = call.keys(keys, count);
  items.values = call.input(values, "values", items.count.bound);
  items.has_narrow_values =
      values.element_bytes != 0 && values.element_bytes < table.shape().value_bytes;
  call.run([&] { static_cast<hashing::Map&>(table).record_update(call.recorder(), items, rule); });
}

u32 rule_kind(Reduction reduction) {
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Count:
      return kernels::kTakesSum;
    case Reduction::Min:
      return kernels::kTakesMin;
    case Reduction::Max:
      return kernels::kTakesMax;
  }
  throw_error(ErrorKind::InvalidArgument, "insert_or_reduce: {} is not a Reduction",
              static_cast<int>(reduction));
}

}  // namespace

void RawMap::insert_pairs(Batch* batch, TableArray keys, TableArray values, Count count) {
  update(table(), batch, keys, values, {kernels::kKeepsFirst, 0}, count);
}

void RawMap::assign_pairs(Batch* batch, TableArray keys, TableArray values, Count count) {
  update(table(), batch, keys, values, {kernels::kKeepsLast, 0}, count);
}

void RawMap::reduce_pairs(Batch* batch, TableArray keys, TableArray values, Reduction reduction,
                          bool signed_values, Count count) {
  update(table(), batch, keys, reduction == Reduction::Count ? TableArray() : values,
         {rule_kind(reduction), signed_values}, count);
}

void RawMap::find_keys(Batch* batch, TableArray keys, TableArray values, TableArray found,
                       Count count) const {
  Call call("find", table(), Use::Reads, batch);
  const Items items = call.keys(keys, count);
  const runtime::Region values_out = call.output(values, "values", items.count.bound);
  const runtime::Region found_out = call.output(found, "found flags", items.count.bound);
  call.run([&] {
    static_cast<hashing::Map&>(table()).record_find(call.recorder(), items, values_out, found_out);
  });
}

}  // namespace lockstep::detail
