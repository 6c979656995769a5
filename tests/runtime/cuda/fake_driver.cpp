#include "runtime/cuda/fake_driver.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <functional>
#include <map>
#include <set>

#include "runtime/cuda/fake_streams.h"
#include "simulator/global_memory.h"
#include "simulator/simulator.h"

namespace lockstep::testing {
namespace {

using runtime::Placement;

constexpr u32 kFatbinMagic = 0xBA55ED50;

FakeCudaState state;
std::map<u64, std::unique_ptr<simulator::SimulatedMemory>> allocations;
std::set<std::string> function_names;
FakeStreams streams;
std::map<CUevent, FakeStreams::Marks> events;
std::uintptr_t last_handle = 0x1000;

CUresult enter(const char* call) {
  EXPECT_GT(state.context_depth, 0) << call << " needs a current context";
  return state.failing_call == call ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

template <class Handle>
CUresult create(const char* call, Handle* handle) {
  if (const CUresult result = enter(call)) return result;
  *handle = reinterpret_cast<Handle>(last_handle += 16);
  ++state.live_objects;
  return CUDA_SUCCESS;
}

CUresult destroy() {
  --state.live_objects;
  return enter("destroy");
}

CUresult enqueue(const char* call, CUstream stream, std::function<void()> work) {
  if (const CUresult result = enter(call)) return result;
  state.busy_stream = stream;
  streams.enqueue(stream, std::move(work));
  state.queued_work = streams.pending(streams.end_of_all());
  return CUDA_SUCCESS;
}

CUresult wait_until(const char* call, const FakeStreams::Marks& marks) {
  streams.run_until(marks);
  state.queued_work = streams.pending(streams.end_of_all());
  return enter(call);
}

template <class Pointer>
CUresult allocate(const char* call, Pointer* pointer, std::size_t bytes, Placement placement) {
  if (enter(call) != CUDA_SUCCESS) return CUDA_ERROR_OUT_OF_MEMORY;
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  auto memory = std::make_unique<simulator::SimulatedMemory>(bytes, placement);
  const u64 address = memory->address();
  allocations[address] = std::move(memory);
  std::memcpy(pointer, &address, sizeof(address));
  ++state.live_objects;
  return CUDA_SUCCESS;
}

CUresult release(u64 address, bool on_host) {
  EXPECT_EQ(allocations.at(address)->host() != nullptr, on_host);
  allocations.erase(address);  // Queued work that still uses it will fault.
  return destroy();
}

template <class T>
CUresult answer(T* out, std::type_identity_t<T> value) {
  *out = value;
  return CUDA_SUCCESS;
}

void fill_device_calls(runtime::cuda::Api& api) {
  api.cuInit = [](unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; };
  api.cuGetErrorString = [](CUresult, const char** text) { return answer(text, "fake failure"); };
  api.cuDeviceGetCount = [](int* count) { return answer(count, state.device_count); };
  api.cuDriverGetVersion = [](int* version) { return answer(version, 13020); };
  api.cuDeviceGet = [](CUdevice* device, int ordinal) { return answer(device, ordinal); };
  api.cuDeviceGetName = [](char* name, int size, CUdevice) {
    std::snprintf(name, size, "Fake GPU");
    return CUDA_SUCCESS;
  };
  api.cuDeviceGetAttribute = [](int* value, CUdevice_attribute which, CUdevice) {
    const bool major = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    return answer(value, major ? state.compute_major : 1);
  };
  api.cuDeviceTotalMem = [](std::size_t* bytes, CUdevice) { return answer(bytes, 1 << 30); };
  api.cuDevicePrimaryCtxRetain = [](CUcontext* context, CUdevice) {
    ++state.live_objects;
    return answer(context, reinterpret_cast<CUcontext>(&state));
  };
  api.cuDevicePrimaryCtxRelease = [](CUdevice) {
    return answer(&state.live_objects, state.live_objects - 1);
  };
  api.cuCtxPushCurrent = [](CUcontext) {
    return answer(&state.context_depth, state.context_depth + 1);
  };
  api.cuCtxPopCurrent = [](CUcontext*) {
    return answer(&state.context_depth, state.context_depth - 1);
  };
}

void fill_memory_calls(runtime::cuda::Api& api) {
  api.cuMemAlloc = [](CUdeviceptr* pointer, std::size_t bytes) {
    return allocate("cuMemAlloc", pointer, bytes, Placement::Device);
  };
  api.cuMemHostAlloc = [](void** pointer, std::size_t bytes, unsigned flags) {
    EXPECT_TRUE(flags & CU_MEMHOSTALLOC_DEVICEMAP);
    state.largest_pinned_bytes = std::max(state.largest_pinned_bytes, bytes);
    return allocate("cuMemHostAlloc", pointer, bytes, Placement::Host);
  };
  api.cuMemHostGetDevicePointer = [](CUdeviceptr* pointer, void* host, unsigned) {
    *pointer = reinterpret_cast<CUdeviceptr>(host);
    return enter("cuMemHostGetDevicePointer");
  };
  api.cuMemFree = [](CUdeviceptr pointer) { return release(pointer, false); };
  api.cuMemFreeHost = [](void* host) { return release(reinterpret_cast<u64>(host), true); };
  api.cuMemcpyAsync = [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    simulator::check_range(to, bytes);
    simulator::check_range(from, bytes);
    return enqueue("cuMemcpyAsync", stream, [=] {
      simulator::check_range(to, bytes);
      simulator::check_range(from, bytes);
      std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
    });
  };
  api.cuMemsetD32Async = [](CUdeviceptr to, unsigned value, std::size_t words, CUstream stream) {
    simulator::check_range(to, 4 * words);
    return enqueue("cuMemsetD32Async", stream, [=] {
      simulator::check_range(to, 4 * words);
      std::fill_n(reinterpret_cast<u32*>(to), words, value);
    });
  };
}

CUresult launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/,
                CUstream stream, void** parameters, void** extra) {
  if (grid_x == 0 || grid_y * grid_z * block_y * block_z != 1 || block_x != kernels::kGroupSize ||
      extra != nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto header = *static_cast<kernels::LaunchHeader*>(parameters[0]);
  alignas(8) std::array<std::byte, runtime::kMaxArgsBytes> args;
  std::memcpy(args.data(), parameters[1], args.size());
  const std::string& entry = *reinterpret_cast<const std::string*>(function);
  const std::string kernel = entry.substr(0, entry.rfind("_entry"));
  return enqueue("cuLaunchKernel", stream,
                 [=] { simulator::run_dispatch(kernel, grid_x, header, args.data(), 32, 1); });
}

void fill_execution_calls(runtime::cuda::Api& api) {
  api.cuModuleLoadData = [](CUmodule* module, const void* image) {
    if (std::memcmp(image, &kFatbinMagic, 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
    return create("cuModuleLoadData", module);
  };
  api.cuModuleGetFunction = [](CUfunction* function, CUmodule, const char* name) {
    const std::string& known = *function_names.emplace(name).first;
    *function = reinterpret_cast<CUfunction>(const_cast<std::string*>(&known));
    return enter("cuModuleGetFunction");
  };
  api.cuModuleUnload = [](CUmodule) { return destroy(); };
  api.cuLaunchKernel = launch;
}

void fill_stream_calls(runtime::cuda::Api& api) {
  api.cuStreamCreate = [](CUstream* stream, unsigned flags) {
    const CUresult result = create("cuStreamCreate", stream);
    if (result == CUDA_SUCCESS && flags == CU_STREAM_DEFAULT) streams.set_blocking(*stream);
    return result;
  };
  api.cuStreamDestroy = [](CUstream) { return destroy(); };
  api.cuStreamSynchronize = [](CUstream stream) {
    return wait_until("cuStreamSynchronize", streams.end_of(stream));
  };
  api.cuStreamWaitEvent = [](CUstream stream, CUevent event, unsigned) {
    streams.enqueue(
        stream, [] {}, events[event]);
    return enter("cuStreamWaitEvent");
  };
  api.cuEventCreate = [](CUevent* event, unsigned) { return create("cuEventCreate", event); };
  api.cuEventDestroy = [](CUevent event) {
    events.erase(event);
    return destroy();
  };
  api.cuEventRecord = [](CUevent event, CUstream stream) {
    const CUresult result = enqueue("cuEventRecord", stream, [] {});
    events[event] = streams.end_of(stream);
    return result;
  };
#if CUDA_VERSION >= 13000
  api.cuCtxRecordEvent = [](CUcontext, CUevent event) {
    events[event] = streams.end_of_all();
    return enter("cuCtxRecordEvent");
  };
#else
  api.cuCtxSynchronize = [] { return wait_until("cuCtxSynchronize", streams.end_of_all()); };
#endif
  api.cuEventQuery = [](CUevent event) {
    return streams.pending(events[event]) == 0 ? enter("cuEventQuery") : CUDA_ERROR_NOT_READY;
  };
  api.cuEventSynchronize = [](CUevent event) {
    return wait_until("cuEventSynchronize", events[event]);
  };
  api.cuEventElapsedTime = [](float* milliseconds, CUevent, CUevent end) {
    *milliseconds = 1;
    return streams.pending(events[end]) == 0 ? enter("cuEventElapsedTime") : CUDA_ERROR_NOT_READY;
  };
}

}  // namespace

FakeCudaState& fake_cuda_state() { return state; }

std::shared_ptr<const runtime::cuda::Api> fake_cuda_api() {
  auto api = std::make_shared<runtime::cuda::Api>();
  fill_device_calls(*api);
  fill_memory_calls(*api);
  fill_execution_calls(*api);
  fill_stream_calls(*api);
  return api;
}

}  // namespace lockstep::testing
