#include "algorithms/hash/table.h"

#include "algorithms/sort/arguments.h"
#include "runtime/errors.h"

namespace lockstep::hashing {

std::shared_ptr<const void> Table::lease(const runtime::Recorder* user, Use use) {
  std::unique_lock lock(mutex_);
  if (lost_) {
    throw_error(ErrorKind::Device,
                "the table's contents were lost when {} failed part-way; make a new table",
                context_->info().name);
  }
  for (const Lease& other : leases_) {
    if (other.user != user && (use == Use::Changes || other.use == Use::Changes)) {
      throw_error(ErrorKind::InvalidArgument,
                  "the table is in use by another thread, or by a batch that has not run; run or "
                  "drop that batch first");
    }
  }
  const auto lease = leases_.insert(leases_.end(), {user, use});
  lock.unlock();
  return {this, [table = shared_from_this(), lease](const void*) {
            const std::lock_guard release_lock(table->mutex_);
            table->leases_.erase(lease);
          }};
}

sorting::SortShape sort_by_key(TableShape shape) {
  const detail::KeyKind kind =
      shape.signed_keys ? detail::KeyKind::Signed : detail::KeyKind::Unsigned;
  return {shape.key_bytes, shape.value_bytes,
          shape.value_bytes != 0 ? sorting::Payload::Values : sorting::Payload::None,
          sorting::stable_order_of({kind, shape.key_bytes}, false)};
}

void report_count(const char* step, std::size_t count, runtime::Region reported,
                  std::size_t capacity) {
  *reported.host<u32>() = static_cast<u32>(count);
  if (count > capacity) runtime::throw_failure(~kernels::kFailOutputTooSmall, step, "cpu");
}

void throw_table_full() { runtime::throw_failure(~kernels::kFailTableFull, "insert", "cpu"); }

}  // namespace lockstep::hashing
