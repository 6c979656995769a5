#include "runtime/vulkan/backend.h"

#include <algorithm>
#include <deque>
#include <list>

#include "runtime/choice/cuda_visibility.h"
#include "runtime/counters.h"
#include "runtime/errors.h"
#include "runtime/vulkan/encoder.h"
#include "runtime/vulkan/memory.h"
#include "runtime/vulkan/recording.h"
#include "runtime/vulkan/submits.h"

namespace lockstep::runtime {
namespace vulkan {
namespace {

// A batch with more stages than this runs untimed.
constexpr uint32_t kMaxTimestamps = 1024;
// Enough for a loop that writes a buffer, runs a batch or two, and reads the result.
constexpr std::size_t kKeptRecordings = 4;

struct KeptRecording {
  KeptRecording(const LogicalDevice& device, const Encoder& encoder) : recording(device, encoder) {}

  Recording recording;
  std::vector<u64> signature;  // Empty while the recording is incomplete.
};

class Fence {
 public:
  explicit Fence(const LogicalDevice& device)
      : device_(device), fence_(device, device.api.vkDestroyFence) {
    fence_.create(device.api.vkCreateFence,
                  typed<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO), "create a fence");
  }

  // For the next submit to signal.
  VkFence reset() const {
    VkFence handle = fence_;
    check(device_.api.vkResetFences(device_.handle, 1, &handle), "reset a fence");
    return handle;
  }

  // Waking a thread takes longer than a short batch, so it polls first. A software driver needs
  // that core itself.
  void wait() const {
    VkFence handle = fence_;
    const double polls_until = seconds_now() + (device_.adapter.info.software ? 0 : kPollSeconds);
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT) {
      const uint64_t timeout = seconds_now() < polls_until ? 0 : UINT64_MAX;
      result = device_.api.vkWaitForFences(device_.handle, 1, &handle, VK_TRUE, timeout);
    }
    check(result, "finish work");
  }

 private:
  static constexpr double kPollSeconds = 1e-3;

  const LogicalDevice& device_;
  Owned<VkFence> fence_;
};

struct CopySlot {
  CopySlot(const LogicalDevice& device, const Encoder& encoder)
      : recording(device, encoder), fence(device) {}

  Recording recording;
  Fence fence;
};

class VulkanBackend final : public Backend {
 public:
  explicit VulkanBackend(const Adapter& adapter)
      : device_(adapter),
        api_(device_.api),
        encoder_(device_),
        finished_(device_),
        queries_(device_, api_.vkDestroyQueryPool) {
    auto queries = typed<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    queries.queryType = VK_QUERY_TYPE_TIMESTAMP;
    queries.queryCount = kMaxTimestamps;
    queries_.create(api_.vkCreateQueryPool, queries, "create a query pool");
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) override {
    return std::make_unique<VulkanMemory>(device_, bytes, placement);
  }

  std::unique_ptr<Memory> wrap(void* /*memory*/, std::size_t /*bytes*/) override {
    throw_error(ErrorKind::InvalidArgument,
                "Vulkan memory has no pointer to wrap; use wrap_vulkan, or copy it into a Buffer");
  }

  std::unique_ptr<Memory> wrap_vulkan(VulkanBuffer buffer, std::size_t bytes) override {
    if (!device_.is_adopted()) return Backend::wrap_vulkan(buffer, bytes);
    return std::make_unique<BorrowedMemory>(device_, buffer, bytes);
  }

  void compile(const KernelCode& kernel) override { encoder_.compile(kernel); }

  bool execute(std::span<const Command> commands, std::span<double> seconds) override {
    const bool is_timed = device_.adapter.timestamp_bits != 0 && seconds.size() <= kMaxTimestamps;
    if (!is_timed) seconds = {};
    submit_and_wait(recording_of(commands, static_cast<uint32_t>(seconds.size())).buffers());
    if (!seconds.empty()) read_timestamps(seconds);
    return is_timed;
  }

  std::size_t submits_for(std::span<const Command> commands) const override {
    std::size_t submits = 0;
    for (; !commands.empty(); ++submits) take_submit(commands);
    return submits;
  }

  void start_copy(std::size_t slot, const CopyCommand& copy) override {
    while (copy_slots_.size() <= slot) copy_slots_.emplace_back(device_, encoder_);
    const Command command = copy;
    copy_slots_[slot].recording.encode({&command, 1});
    VkFence fence = copy_slots_[slot].fence.reset();
    check(submit(copy_slots_[slot].recording.buffers().front(), fence), "submit work");
  }

  void finish_copy(std::size_t slot) override { copy_slots_[slot].fence.wait(); }

  // A portability driver runs on Metal, whose barriers order memory only within a workgroup.
  bool has_device_barrier() const override { return !device_.adapter.is_portability_subset; }

  void record(CallersQueue queue, std::span<const Command> commands) override {
    if (queue.kind != CallersQueue::Kind::VulkanCommandBuffer || !device_.is_adopted()) {
      return Backend::record(queue, commands);
    }
    const auto target = static_cast<VkCommandBuffer>(queue.handle);
    if (target == nullptr) throw_error(ErrorKind::InvalidArgument, "the VkCommandBuffer is null");
    encoder_.encode_full_barrier(target);
    encoder_.encode(target, commands);
    encoder_.encode_full_barrier(target);
  }

 private:
  // A batch that is the same as a recent one is not encoded again. All of it is encoded before any
  // runs, so a failure here leaves it untouched.
  const Recording& recording_of(std::span<const Command> commands, uint32_t timestamps) {
    write_signature(commands, signature_);
    auto kept = std::ranges::find(kept_, signature_, &KeptRecording::signature);
    if (kept == kept_.end()) {
      if (kept_.size() < kKeptRecordings) kept_.emplace_back(device_, encoder_);
      kept = std::prev(kept_.end());
      kept->signature.clear();
      kept->recording.encode(commands, queries_, timestamps);
      kept->signature = signature_;
    }
    kept_.splice(kept_.begin(), kept_, kept);
    return kept->recording;
  }

  VkResult submit(VkCommandBuffer buffer, VkFence fence) const {
    auto info = typed<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &buffer;
    return api_.vkQueueSubmit(device_.queue, 1, &info, fence);
  }

  // One call for each buffer, since a driver may merge all that one call submits into one job.
  void submit_and_wait(std::span<const VkCommandBuffer> buffers) const {
    VkFence fence = finished_.reset();
    for (const VkCommandBuffer& buffer : buffers) {
      const VkResult submitted =
          submit(buffer, &buffer == &buffers.back() ? fence : VK_NULL_HANDLE);
      // The earlier submits still use memory that the caller will free.
      if (submitted != VK_SUCCESS) api_.vkQueueWaitIdle(device_.queue);
      check(submitted, "submit work");
    }
    if (!buffers.empty()) finished_.wait();
  }

  void read_timestamps(std::span<double> seconds) {
    const std::span ticks = std::span(ticks_).first(seconds.size());
    check(api_.vkGetQueryPoolResults(
              device_.handle, queries_, 0, static_cast<uint32_t>(ticks.size()), ticks.size_bytes(),
              ticks.data(), sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read timestamps");
    const uint64_t valid_bits = ~uint64_t{0} >> (64 - device_.adapter.timestamp_bits);
    std::ranges::transform(ticks, seconds.begin(), [&](uint64_t tick) {
      return static_cast<double>((tick - ticks[0]) & valid_bits) * device_.adapter.seconds_per_tick;
    });
  }

  LogicalDevice device_;
  const Instance& api_;
  Encoder encoder_;
  Fence finished_;
  Owned<VkQueryPool> queries_;
  std::array<uint64_t, kMaxTimestamps> ticks_{};
  std::vector<u64> signature_;
  std::list<KeptRecording> kept_;  // The most recently used first.
  std::deque<CopySlot> copy_slots_;
};

// Lower is better.
int rank(const Adapter& adapter) {
  if (adapter.info.software) return 3;
  if (!adapter.info.problem.empty()) return 2;
  return adapter.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 0 : 1;
}

std::vector<Adapter> list_adapters() {
  const auto instance = std::make_shared<const Instance>();
  const auto handles = enumerate<VkPhysicalDevice>([&](uint32_t* count, auto list) {
    if (instance->vkEnumeratePhysicalDevices(instance->handle, count, list) < 0) *count = 0;
  });
  std::vector<Adapter> adapters;
  adapters.reserve(handles.size());
  for (VkPhysicalDevice handle : handles) adapters.push_back(inspect_adapter(instance, handle));
  std::ranges::stable_sort(adapters, {}, rank);
  return adapters;
}

Candidate candidate_for(const Adapter& adapter, std::string name) {
  Candidate candidate{adapter.info, {}};
  candidate.info.name = std::move(name);
  if (adapter.info.problem.empty()) {
    candidate.open = [adapter] { return std::make_unique<VulkanBackend>(adapter); };
  }
  if (adapter.nvidia_uuid) {
    candidate.is_hidden = [uuid = *adapter.nvidia_uuid] { return is_hidden_from_cuda(uuid); };
  }
  return candidate;
}

}  // namespace
}  // namespace vulkan

Candidate adopt_vulkan_device(const VulkanHandles& handles) {
  return vulkan::candidate_for(vulkan::inspect_callers_adapter(handles), "vulkan:adopted");
}

std::vector<Candidate> list_vulkan_devices() {
  std::vector<Candidate> candidates;
  for (const vulkan::Adapter& adapter : vulkan::list_adapters()) {
    candidates.push_back(
        vulkan::candidate_for(adapter, fmt::format("vulkan:{}", candidates.size())));
  }
  if (candidates.empty()) {
    throw_error(ErrorKind::Device, "no Vulkan driver found a device; install the one for your GPU");
  }
  return candidates;
}

}  // namespace lockstep::runtime
