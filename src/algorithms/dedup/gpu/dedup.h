// Dedup on a GPU. One batch splits a chunk into lines, filters them, finds the first occurrences
// and packs them; the packed lines stay on the device as the table's copy.
#pragma once

#include <memory>

#include "algorithms/dedup/gpu/line_table.h"
#include "algorithms/lines/source.h"

namespace lockstep::dedup {

struct ResultRegions {
  runtime::Region text;  // One byte more than the input may have.
  runtime::Region ends;  // One for each line that the input may have.
  runtime::Region count;
};

class GpuDedup {
 public:
  GpuDedup(const Settings& settings, std::shared_ptr<runtime::Context> gpu);

  // One submit for each chunk. Returns false if the sink stopped it.
  bool add(lines::Source& source, Reading reading, const LineSink& sink);

  // This object must live until the batch has run or been dropped.
  void record(runtime::Recorder& recorder, runtime::Region text, runtime::DeviceCount bytes,
              Reading reading, ResultRegions results);

  void for_each_count(const CountVisitor& visit) const { table_.for_each_count(gpu_, visit); }

 private:
  bool add_chunk(std::string_view text, std::size_t line_count, Reading reading,
                 const LineSink& sink);
  // Returns the hashes and each line's slot.
  std::pair<runtime::Region, runtime::Region> record_claims(runtime::Recorder& recorder,
                                                            const lines::GpuLines& lines,
                                                            const GpuLineTable& table) const;

  Settings settings_;
  std::shared_ptr<runtime::Context> gpu_;
  GpuLineTable table_;           // As the steps that have run left it.
  GpuLineTable recorded_table_;  // As all recorded steps will leave it.
};

}  // namespace lockstep::dedup
