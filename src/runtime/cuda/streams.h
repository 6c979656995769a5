// Orders work between CUDA streams.
#pragma once

#include <optional>
#include <utility>

#include "lockstep/interop.h"
#include "runtime/cuda/primary_context.h"

namespace lockstep::runtime::cuda {

class StreamEvent final : public detail::CudaEvent {
 public:
  explicit StreamEvent(const PrimaryContext& context) : context_(context), api_(*context.api) {
    const Current current(context_);
    api_.check(api_.cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING), "create an event");
  }
  StreamEvent(const StreamEvent&) = delete;
  StreamEvent& operator=(const StreamEvent&) = delete;
  ~StreamEvent() override {
    const Current current(context_);
    api_.cuEventDestroy(event_);
  }

  void record(std::optional<void*> stream) const {
    const Current current(context_);
    api_.check(stream ? api_.cuEventRecord(event_, static_cast<CUstream>(*stream)) : record_all(),
               "record an event");
  }

  bool has_passed() const override {
    const Current current(context_);
    const CUresult result = api_.cuEventQuery(event_);
    if (result != CUDA_ERROR_NOT_READY) api_.check(result, "finish work");
    return result == CUDA_SUCCESS;
  }

  void wait() const override {
    const Current current(context_);
    api_.check(api_.cuEventSynchronize(event_), "finish work");
  }

  void hold(void* stream) const override {
    const Current current(context_);
    api_.check(api_.cuStreamWaitEvent(static_cast<CUstream>(stream), event_, 0), "order streams");
  }

 private:
#if CUDA_VERSION >= 13000
  CUresult record_all() const { return api_.cuCtxRecordEvent(context_.handle, event_); }
#else
  // An event that was never recorded has passed.
  CUresult record_all() const { return api_.cuCtxSynchronize(); }
#endif

  const PrimaryContext& context_;
  const Api& api_;
  CUevent event_ = nullptr;
};

// A second stream, so that a copy engine works while the first stream's kernels run.
class SideStream {
 public:
  explicit SideStream(const PrimaryContext& context)
      : context_(context), api_(*context.api), forked_(context), copied_(context) {
    api_.check(api_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() {
    const Current current(context_);
    api_.cuStreamDestroy(stream_);
  }

  CUstream handle() const { return stream_; }

  // What is queued here next waits for all that `main` has so far.
  CUstream fork_from(CUstream main) {
    forked_.record(main);
    forked_.hold(stream_);
    is_forked_ = true;
    return stream_;
  }

  void join(CUstream main) {
    if (!std::exchange(is_forked_, false)) return;
    copied_.record(stream_);
    copied_.hold(main);
  }

 private:
  const PrimaryContext& context_;
  const Api& api_;
  StreamEvent forked_;
  StreamEvent copied_;
  CUstream stream_ = nullptr;
  bool is_forked_ = false;
};

}  // namespace lockstep::runtime::cuda
