#include "algorithms/hash/call.h"

#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::hashing {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;

Call::Call(const char* name, Table& table, Use use, Batch* batch)
    : name_(name),
      in_batch_(batch != nullptr),
      recorder_(in_batch_ ? Access::recorder(*batch)
                          : own_recorder_.emplace(table.context().shared_from_this())) {
  if (&recorder_.context() != &table.context()) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: the table was made on another Device than the batch", name);
  }
  lease_ = table.lease(&recorder_, use);
}

Call::Call(const char* name, Recorder& recorder, bool in_batch)
    : name_(name), in_batch_(in_batch), recorder_(recorder) {}

Items Call::keys(TableArray keys, Count count) {
  const runtime::DeviceCount used = Access::count(recorder_, count, keys.size);
  if (used.bound > kMaxTableEntries) {
    throw_error(ErrorKind::Capacity, "{}: {} keys are more than the {} that one call takes", name_,
                used.bound, kMaxTableEntries);
  }
  if (used.source.address != 0) {
    check_apart_from_others({"key count", used.source.address, sizeof(u32), Use::Reads});
  }
  return {.keys = input(keys, "keys", used.bound), .values = {}, .count = used};
}

Region Call::input(TableArray array, const char* role, std::size_t size) {
  return bind(array, role, size, Use::Reads);
}

Region Call::output(TableArray array, const char* role, std::size_t size) {
  return bind(array, role, size, Use::Changes);
}

Region Call::bind(TableArray array, const char* role, std::size_t size, Use use) {
  if (array.element_bytes == 0) return {};
  const std::size_t bytes = size * array.element_bytes;
  if (array.buffer != nullptr) {
    const Region region = Access::use(recorder_, *array.buffer, role, size).slice(0, bytes);
    check_apart_from_others({role, region.address(), bytes, use});
    return region;
  }

  if (array.size != size) {
    throw_error(ErrorKind::InvalidArgument, "{}: there are {} keys but {} {}", name_, size,
                array.size, role);
  }
  const std::span host(static_cast<std::byte*>(const_cast<void*>(array.host)), bytes);
  check_apart_from_others({role, reinterpret_cast<u64>(host.data()), bytes, use});
  if (recorder_.on_cpu()) {
    return Region::whole(*wrapped_.emplace_back(recorder_.context().wrap(host.data(), bytes)));
  }
  if (use == Use::Changes) return downloads_.emplace_back(Download{scratch(bytes), host}).from;
  recorder_.stage("upload");
  return recorder_.upload(host);
}

void Call::check_apart_from_others(Bound bound) {
  for (const Bound& other : bound_) {
    const bool overlap = std::max(bound.address, other.address) <
                         std::min(bound.address + bound.bytes, other.address + other.bytes);
    if (overlap && (bound.use == Use::Changes || other.use == Use::Changes)) {
      throw_error(ErrorKind::InvalidArgument, "{}: the {} and the {} must not overlap", name_,
                  other.role, bound.role);
    }
  }
  bound_.push_back(bound);
}

Region Call::scratch(std::size_t bytes) {
  if (in_batch_) return recorder_.scratch(bytes);
  return scratch_.emplace_back(recorder_.context().scratch(bytes)).region();
}

void Call::run(const std::function<void()>& record) {
  recorder_.record_whole([&] {
    if (lease_) recorder_.on_finish([lease = lease_](runtime::Outcome) {});
    recorder_.stage(name_);
    record();
  });
  if (in_batch_) return;
  if (!downloads_.empty()) recorder_.stage("download");
  for (const Download& download : std::exchange(downloads_, {})) {
    recorder_.download(download.from, download.to);
  }
  recorder_.run();
}

}  // namespace lockstep::hashing
