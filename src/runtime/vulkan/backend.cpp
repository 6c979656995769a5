#include "runtime/vulkan/backend.h"

#include <algorithm>

#include "runtime/choice/cuda_visibility.h"
#include "runtime/errors.h"
#include "runtime/vulkan/encoder.h"
#include "runtime/vulkan/memory.h"
#include "runtime/vulkan/submits.h"

namespace lockstep::runtime {
namespace vulkan {
namespace {

// A batch with more stages than this runs untimed.
constexpr uint32_t kMaxTimestamps = 1024;

class VulkanBackend final : public Backend {
 public:
  explicit VulkanBackend(const Adapter& adapter)
      : device_(adapter),
        api_(device_.api),
        encoder_(device_),
        command_pool_(device_, api_.vkDestroyCommandPool),
        queries_(device_, api_.vkDestroyQueryPool) {
    auto pool = typed<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool.queueFamilyIndex = adapter.queue_family;
    command_pool_.create(api_.vkCreateCommandPool, pool, "create a command pool");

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

  std::vector<double> execute(std::span<const Command> commands) override {
    auto timestamps = static_cast<uint32_t>(std::ranges::count_if(
        commands, [](const Command& c) { return std::holds_alternative<TimestampCommand>(c); }));
    if (device_.adapter.timestamp_bits == 0 || timestamps > kMaxTimestamps) timestamps = 0;

    submit_and_wait(encode_submits(commands, timestamps));
    return read_timestamps(timestamps);
  }

  std::size_t submits_for(std::span<const Command> commands) const override {
    return split_into_submits(commands).size();
  }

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
  VkCommandBuffer allocate_command_buffer() const {
    auto one = typed<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    one.commandPool = command_pool_;
    one.commandBufferCount = 1;
    VkCommandBuffer buffer = VK_NULL_HANDLE;
    check(api_.vkAllocateCommandBuffers(device_.handle, &one, &buffer), "create a command buffer");
    return buffer;
  }

  // A command buffer for each submit. All are recorded before any runs, so a failure here leaves
  // the batch untouched.
  std::span<const VkCommandBuffer> encode_submits(std::span<const Command> commands,
                                                  uint32_t timestamps) {
    const auto parts = split_into_submits(commands);
    while (command_buffers_.size() < parts.size())
      command_buffers_.push_back(allocate_command_buffer());
    check(api_.vkResetCommandPool(device_.handle, command_pool_, 0), "reset a command pool");

    auto begin = typed<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    begin.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    VkQueryPool queries = timestamps != 0 ? VkQueryPool{queries_} : VK_NULL_HANDLE;
    uint32_t next_query = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      VkCommandBuffer target = command_buffers_[i];
      check(api_.vkBeginCommandBuffer(target, &begin), "record commands");
      if (i == 0 && timestamps != 0) api_.vkCmdResetQueryPool(target, queries, 0, timestamps);
      if (i == 0 && device_.is_adopted()) encoder_.encode_full_barrier(target);
      next_query = encoder_.encode(target, parts[i], queries, next_query);
      if (i + 1 == parts.size() && device_.is_adopted()) encoder_.encode_full_barrier(target);
      check(api_.vkEndCommandBuffer(target), "record commands");
    }
    return std::span(command_buffers_).first(parts.size());
  }

  // One call for each buffer, since a driver may merge all that one call submits into one job.
  void submit_and_wait(std::span<const VkCommandBuffer> buffers) const {
    auto submit = typed<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submit.commandBufferCount = 1;
    VkResult submitted = VK_SUCCESS;
    for (std::size_t i = 0; i < buffers.size() && submitted == VK_SUCCESS; ++i) {
      submit.pCommandBuffers = &buffers[i];
      submitted = api_.vkQueueSubmit(device_.queue, 1, &submit, VK_NULL_HANDLE);
    }
    // After a failure too: the earlier submits still use memory that the caller will free.
    const VkResult finished = api_.vkQueueWaitIdle(device_.queue);
    check(submitted, "submit work");
    check(finished, "finish work");
  }

  std::vector<double> read_timestamps(uint32_t count) const {
    if (count == 0) return {};
    std::vector<uint64_t> ticks(count);
    check(api_.vkGetQueryPoolResults(device_.handle, queries_, 0, count, count * sizeof(uint64_t),
                                     ticks.data(), sizeof(uint64_t),
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read timestamps");
    const uint64_t valid_bits = ~uint64_t{0} >> (64 - device_.adapter.timestamp_bits);
    std::vector<double> seconds(count);
    std::ranges::transform(ticks, seconds.begin(), [&](uint64_t tick) {
      return static_cast<double>((tick - ticks[0]) & valid_bits) * device_.adapter.seconds_per_tick;
    });
    return seconds;
  }

  LogicalDevice device_;
  const Instance& api_;
  Encoder encoder_;
  Owned<VkCommandPool> command_pool_;
  Owned<VkQueryPool> queries_;
  std::vector<VkCommandBuffer> command_buffers_;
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
