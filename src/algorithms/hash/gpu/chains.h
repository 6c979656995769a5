// The steps on a chained table in one piece of GPU memory. kernels/chained_table.h describes it.
#pragma once

#include "algorithms/hash/gpu/table.h"

namespace lockstep::hashing {

class GpuChains final : public Matcher {
 public:
  static std::size_t bytes_for(TableShape shape, std::size_t room);

  GpuChains(runtime::Region region, TableShape shape, std::size_t room);

  void record_clear(runtime::Recorder& recorder) const;
  void record_insert(runtime::Recorder& recorder, Items items, std::size_t limit) const;
  // For an empty table, and items whose equal keys are neighbours.
  void record_refill(runtime::Recorder& recorder, Items items) const;
  void record_erase(runtime::Recorder& recorder, Items items) const;
  // Either output may be absent.
  void record_find(runtime::Recorder& recorder, Items items, runtime::Region heads,
                   runtime::Region counts) const;
  // Copies every entry to `listed`, each key's together and in order. At most `admitted` nodes are
  // in use.
  void record_listing(runtime::Recorder& recorder, std::size_t admitted, Items listed) const;

  void record_match(runtime::Recorder& recorder, Items items, Matches matches) const override;
  void record_gather(runtime::Recorder& recorder, Matches matches, std::size_t capacity,
                     runtime::Region values, runtime::Region owners) const override;

 private:
  void record_link(runtime::Recorder& recorder, Items items, runtime::Region heads,
                   std::size_t limit) const;

  runtime::Region region_;
  TableShape shape_;
  kernels::TableMemory table_;
};

}  // namespace lockstep::hashing
