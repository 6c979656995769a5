// One public call, on host memory or in a batch. It checks each array and brings it to the device,
// so that an operation is written once for both forms.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "algorithms/hash/table.h"

namespace lockstep::hashing {

using detail::TableArray;

class Call {
 public:
  // `name` is a literal. With no batch, the arrays are in host memory and `run` runs at once.
  Call(const char* name, Table& table, Use use, Batch* batch);
  Call(const char* name, runtime::Recorder& recorder, bool in_batch);

  const char* name() const { return name_; }
  runtime::Recorder& recorder() const { return recorder_; }

  Items keys(TableArray keys, Count count);
  // These take `size` elements; in host memory, there must be no more. Absent arrays stay so.
  runtime::Region input(TableArray array, const char* role, std::size_t size);
  runtime::Region output(TableArray array, const char* role, std::size_t size);
  // Valid until the batch ends, or on host memory through every `run`.
  runtime::Region scratch(std::size_t bytes);

  void run(const std::function<void()>& record);

 private:
  struct Bound {
    const char* role;
    u64 address;
    std::size_t bytes;
    Use use;
  };
  struct Download {
    runtime::Region from;
    std::span<std::byte> to;
  };

  runtime::Region bind(TableArray array, const char* role, std::size_t size, Use use);
  void check_apart_from_others(Bound bound);

  const char* name_;
  bool in_batch_;
  std::shared_ptr<const void> lease_;
  std::vector<std::unique_ptr<runtime::Memory>> wrapped_;
  std::vector<runtime::Scratch> scratch_;
  std::optional<runtime::Recorder> own_recorder_;
  runtime::Recorder& recorder_;
  std::vector<Bound> bound_;
  std::vector<Download> downloads_;
};

}  // namespace lockstep::hashing
