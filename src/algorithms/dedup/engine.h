// What `LineDedup` and `PathSearch` share: one table of lines, on the CPU or on a GPU.
#pragma once

#include <memory>

#include "algorithms/dedup/settings.h"
#include "algorithms/lines/source.h"
#include "lockstep/batch.h"

namespace lockstep::dedup {

class CpuDedup;
class GpuDedup;

class Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(Device device, const Settings& settings);
  ~Engine();

  // Returns false if the sink stopped it.
  bool add(lines::Source& source, Reading reading, const LineSink& sink);

  // The caller keeps `reading.filter` alive until the batch ends.
  void record(Batch& batch, const Buffer<char>& text, Count bytes, Reading reading,
              LineBuffers& results);

  bool is_on_gpu() const { return gpu_ != nullptr; }

  void for_each_count(const CountVisitor& visit) const;

 private:
  void place_on(const std::shared_ptr<runtime::Context>& context);
  // Throws unless the table is whole and waits on no batch but `recording`.
  void check_usable(const runtime::Recorder* recording = nullptr) const;

  Device device_;
  Settings settings_;
  std::shared_ptr<runtime::Context> context_;
  std::unique_ptr<CpuDedup> cpu_;
  std::unique_ptr<GpuDedup> gpu_;
  const runtime::Recorder* waiting_on_ = nullptr;
  bool cut_short_ = false;
};

}  // namespace lockstep::dedup
