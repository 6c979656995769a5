#include "runtime/cuda/backend.h"

#include <string>
#include <unordered_map>

#include "runtime/cuda/streams.h"
#include "runtime/errors.h"

namespace lockstep::runtime {
namespace cuda {
namespace {

constexpr int kOldestComputeCapability = 75;
constexpr u32 kGroupsPerMultiprocessor = 8;

class CudaMemory final : public Memory {
 public:
  CudaMemory(const PrimaryContext& context, std::size_t bytes, Placement placement)
      : Memory(bytes), context_(context) {
    const Api& api = *context.api;
    const Current current(context);
    CUdeviceptr pointer = 0;
    void* mapped = nullptr;
    if (placement == Placement::Device) {
      api.check(api.cuMemAlloc(&pointer, bytes), "allocate a buffer");
    } else {
      api.check(api.cuMemHostAlloc(&mapped, bytes, CU_MEMHOSTALLOC_DEVICEMAP), "pin host memory");
      const CUresult result = api.cuMemHostGetDevicePointer(&pointer, mapped, 0);
      if (result != CUDA_SUCCESS) api.cuMemFreeHost(mapped);
      api.check(result, "map host memory");
    }
    locate(pointer, mapped);
  }

  ~CudaMemory() override {
    const Current current(context_);
    if (host() != nullptr) {
      context_.api->cuMemFreeHost(host());
    } else {
      context_.api->cuMemFree(address());
    }
  }

 private:
  const PrimaryContext& context_;
};

class BorrowedMemory final : public Memory {
 public:
  BorrowedMemory(u64 pointer, std::size_t bytes) : Memory(bytes) { locate(pointer, nullptr); }
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::shared_ptr<const Api> api, CUdevice device, u32 multiprocessors)
      : context_(std::move(api), device), api_(*context_.api), multiprocessors_(multiprocessors) {
    const Current current(context_);
    // A blocking stream, so that work on wrapped memory waits for the caller's default stream.
    api_.check(api_.cuStreamCreate(&stream_, CU_STREAM_DEFAULT), "create a stream");
  }

  ~CudaBackend() override {
    const Current current(context_);
    for (CUevent event : events_) api_.cuEventDestroy(event);
    for (CUmodule module : modules_) api_.cuModuleUnload(module);
    api_.cuStreamDestroy(stream_);
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) override {
    return std::make_unique<CudaMemory>(context_, bytes, placement);
  }

  std::unique_ptr<Memory> wrap(void* memory, std::size_t bytes) override {
    const auto pointer = reinterpret_cast<u64>(memory);
    if (pointer % kMemoryGranule != 0) {
      throw_error(ErrorKind::InvalidArgument, "a wrapped CUDA pointer must be aligned to {} bytes",
                  kMemoryGranule);
    }
    return std::make_unique<BorrowedMemory>(pointer, bytes);
  }

  void compile(const KernelCode& kernel) override {
    if (functions_.contains(&kernel)) return;
    const Current current(context_);
    const std::string action = fmt::format("load the kernel {}", kernel.name);
    CUmodule module = nullptr;
    api_.check(api_.cuModuleLoadData(&module, kernel.cuda_image), action.c_str());
    modules_.push_back(module);
    CUfunction function = nullptr;
    const std::string entry = fmt::format("{}_entry", kernel.name);
    api_.check(api_.cuModuleGetFunction(&function, module, entry.c_str()), action.c_str());
    functions_.emplace(&kernel, function);
  }

  bool execute(std::span<const Command> commands, std::span<double> seconds) override {
    const Current current(context_);
    std::size_t timestamps = 0;
    try {
      for (const Command& command : commands) enqueue(command, stream_for(command), timestamps);
      if (side_) side_->join(stream_);
    } catch (const Error&) {
      // Queued work still uses memory that the caller frees.
      api_.cuStreamSynchronize(stream_);
      if (side_) api_.cuStreamSynchronize(side_->handle());
      throw;
    }
    api_.check(api_.cuStreamSynchronize(stream_), "finish work");

    if (timestamps != 0) seconds[0] = 0;
    for (std::size_t i = 1; i < timestamps; ++i) {
      float milliseconds = 0;
      api_.check(api_.cuEventElapsedTime(&milliseconds, events_[0], events_[i]), "time a stage");
      seconds[i] = static_cast<double>(milliseconds) * 1e-3;
    }
    return true;
  }

  void start_copy(std::size_t slot, const CopyCommand& copy) override {
    const Current current(context_);
    std::optional<StreamEvent>& copied = copy_events_.at(slot);
    StreamEvent& event = copied ? *copied : copied.emplace(context_);
    std::size_t timestamps = 0;
    enqueue(copy, stream_, timestamps);
    try {
      event.record(stream_);
    } catch (const Error&) {
      api_.cuStreamSynchronize(stream_);
      throw;
    }
  }

  void finish_copy(std::size_t slot) override {
    if (const auto& copied = copy_events_.at(slot)) copied->wait();
  }

  u32 cap_for_idle_grids() const override { return kGroupsPerMultiprocessor * multiprocessors_; }

  void record(CallersQueue queue, std::span<const Command> commands) override {
    if (queue.kind != CallersQueue::Kind::CudaStream) return Backend::record(queue, commands);
    const Current current(context_);
    std::size_t timestamps = 0;
    for (const Command& command : commands) {
      enqueue(command, static_cast<CUstream>(queue.handle), timestamps);
    }
  }

  std::unique_ptr<detail::CudaEvent> record_cuda_event(std::optional<void*> stream) override {
    auto recorded = std::make_unique<StreamEvent>(context_);
    recorded->record(stream);
    return recorded;
  }

 private:
  CUstream stream_for(const Command& command) {
    if (side_ && !may_run_beside_copy(command)) side_->join(stream_);
    const auto* copy = std::get_if<CopyCommand>(&command);
    if (copy == nullptr || !copy->is_beside_launches) return stream_;
    return (side_ ? *side_ : side_.emplace(context_)).fork_from(stream_);
  }

  // A stream runs its work in order, so no barriers are needed.
  void enqueue(const Command& command, CUstream stream, std::size_t& timestamps) {
    const Overloaded enqueue_one{
        [&](const CopyCommand& copy) {
          return api_.cuMemcpyAsync(copy.to.address(), copy.from.address(), copy.from.size, stream);
        },
        [&](const ClearCommand& clear) {
          return api_.cuMemsetD32Async(clear.region.address(), 0, clear.region.size / sizeof(u32),
                                       stream);
        },
        [&](const LaunchCommand& launch) {
          void* parameters[] = {const_cast<kernels::LaunchHeader*>(&launch.header),
                                const_cast<std::byte*>(launch.args.data())};
          return api_.cuLaunchKernel(functions_.at(launch.kernel), launch.max_groups, 1, 1,
                                     kernels::kGroupSize, 1, 1, 0, stream, parameters, nullptr);
        },
        [&](const HostCommand&) { return CUDA_ERROR_NOT_SUPPORTED; },
        [&](const TimestampCommand&) { return api_.cuEventRecord(event(timestamps++), stream); }};
    api_.check(std::visit(enqueue_one, command), "submit work");
  }

  CUevent event(std::size_t index) {
    if (index == events_.size()) {
      CUevent created = nullptr;
      api_.check(api_.cuEventCreate(&created, CU_EVENT_DEFAULT), "create an event");
      events_.push_back(created);
    }
    return events_[index];
  }

  PrimaryContext context_;
  const Api& api_;
  u32 multiprocessors_;
  CUstream stream_ = nullptr;
  std::optional<SideStream> side_;
  std::vector<CUevent> events_;
  std::array<std::optional<StreamEvent>, kCopySlots> copy_events_;
  std::vector<CUmodule> modules_;
  std::unordered_map<const KernelCode*, CUfunction> functions_;
};

Candidate inspect_device(const std::shared_ptr<const Api>& api, int ordinal) {
  const char* action = "inspect a device";
  CUdevice device = 0;
  api->check(api->cuDeviceGet(&device, ordinal), action);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    api->check(api->cuDeviceGetAttribute(&value, which, device), action);
    return value;
  };
  char model[256] = {};
  api->check(api->cuDeviceGetName(model, sizeof(model), device), action);
  std::size_t memory_bytes = 0;
  api->check(api->cuDeviceTotalMem(&memory_bytes, device), action);
  int driver = 0;
  api->check(api->cuDriverGetVersion(&driver), action);

  Candidate candidate;
  candidate.info = {.name = fmt::format("cuda:{}", ordinal),
                    .description = fmt::format("{}, driver for CUDA {}.{}", model, driver / 1000,
                                               driver % 1000 / 10),
                    .problem = {},
                    .wave_size = 32,
                    .memory_bytes = memory_bytes};
  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (capability < kOldestComputeCapability) {
    candidate.info.problem = "its compute capability is below 7.5; try it through Vulkan";
  } else if (attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 0) {
    candidate.info.problem = "it lacks unified addressing; try it through Vulkan";
  } else {
    const auto multiprocessors =
        static_cast<u32>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    candidate.open = [=] { return std::make_unique<CudaBackend>(api, device, multiprocessors); };
  }
  return candidate;
}

}  // namespace

std::vector<Candidate> list_devices(const std::shared_ptr<const Api>& api) {
  api->check(api->cuInit(0), "start");
  int count = 0;
  api->check(api->cuDeviceGetCount(&count), "count devices");
  if (count == 0) throw_error(ErrorKind::Device, "the NVIDIA driver found no device");
  std::vector<Candidate> candidates;
  candidates.reserve(static_cast<std::size_t>(count));
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    candidates.push_back(inspect_device(api, ordinal));
  }
  return candidates;
}

}  // namespace cuda

std::vector<Candidate> list_cuda_devices() {
  const SharedLibrary driver({"libcuda.so.1"}, "CUDA needs an NVIDIA GPU and its driver");
  return cuda::list_devices(std::make_shared<const cuda::Api>(driver));
}

}  // namespace lockstep::runtime
