#include "runtime/vulkan/adapter.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "kernel/dialect.h"
#include "runtime/errors.h"

namespace lockstep::runtime::vulkan {
namespace {

constexpr uint32_t kNvidiaVendorId = 0x10DE;
constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";
constexpr VkSubgroupFeatureFlags kWaveOperations =
    VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
    VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;

// The feature structs, chained, for both asking and enabling.
struct Features {
  explicit Features(bool with_size_control) {
    core.pNext = &vulkan12;
    if (with_size_control) vulkan12.pNext = &size_control;
  }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  std::vector<std::pair<const char*, VkBool32*>> required() {
    return {{"shaderInt64", &core.features.shaderInt64},
            {"bufferDeviceAddress", &vulkan12.bufferDeviceAddress},
            {"scalarBlockLayout", &vulkan12.scalarBlockLayout},
            {"storageBuffer8BitAccess", &vulkan12.storageBuffer8BitAccess}};
  }

  VkPhysicalDeviceFeatures2 core =
      typed<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  VkPhysicalDeviceVulkan12Features vulkan12 = typed<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control =
      typed<VkPhysicalDeviceSubgroupSizeControlFeaturesEXT>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT);
};

// Each step below fills part of the adapter, and returns what makes it unusable, if anything.

std::string inspect_driver(Adapter& adapter) {
  auto driver =
      typed<VkPhysicalDeviceDriverProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  auto all = typed<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  auto identity =
      typed<VkPhysicalDeviceIDProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  all.pNext = &driver;
  driver.pNext = &identity;
  adapter.instance->vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  adapter.info.description += fmt::format(", driver {} {}", driver.driverName, driver.driverInfo);
  if (all.properties.vendorID == kNvidiaVendorId)
    adapter.nvidia_uuid = std::to_array(identity.deviceUUID);
  return {};
}

std::string inspect_features(Adapter& adapter) {
  const Instance& api = *adapter.instance;
  const auto extensions = enumerate<VkExtensionProperties>([&](uint32_t* count, auto list) {
    api.vkEnumerateDeviceExtensionProperties(adapter.handle, nullptr, count, list);
  });
  adapter.is_portability_subset = has_extension(extensions, kPortabilitySubset);

  Features features(has_extension(extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME));
  api.vkGetPhysicalDeviceFeatures2(adapter.handle, &features.core);
  adapter.has_size_control =
      features.size_control.subgroupSizeControl && features.size_control.computeFullSubgroups;
  for (const auto& [name, supported] : features.required()) {
    if (*supported == VK_FALSE) return std::string("it lacks the Vulkan feature ") + name;
  }
  return {};
}

std::string inspect_limits(Adapter& adapter) {
  auto size_control = typed<VkPhysicalDeviceSubgroupSizeControlPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT);
  auto vulkan11 = typed<VkPhysicalDeviceVulkan11Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  auto all = typed<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  all.pNext = &vulkan11;
  if (adapter.has_size_control) vulkan11.pNext = &size_control;
  adapter.instance->vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  const VkPhysicalDeviceLimits& limits = all.properties.limits;

  const uint32_t wave_size = vulkan11.subgroupSize;
  adapter.info.wave_size = wave_size;
  adapter.max_allocation_bytes = vulkan11.maxMemoryAllocationSize;
  adapter.seconds_per_tick = static_cast<double>(limits.timestampPeriod) * 1e-9;
  adapter.can_pin_wave_size =
      (size_control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
      uint64_t{wave_size} * size_control.maxComputeWorkgroupSubgroups >= kernels::kGroupSize;

  if ((vulkan11.subgroupSupportedOperations & kWaveOperations) != kWaveOperations) {
    return "it lacks subgroup arithmetic, ballots or shuffles";
  }
  if (wave_size < kernels::kMinWaveSize || wave_size > 64) {
    return "its wave size is not between 4 and 64";
  }
  if (std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) <
          kernels::kGroupSize ||
      limits.maxComputeSharedMemorySize < 32 * 1024) {
    return "it lacks workgroups of 256 lanes with 32 KiB of shared memory";
  }
  return {};
}

std::vector<VkQueueFamilyProperties> queue_families(const Adapter& adapter) {
  return enumerate<VkQueueFamilyProperties>([&](uint32_t* count, auto list) {
    adapter.instance->vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, list);
  });
}

// Lower is better. Work on the graphics family holds up the desktop, which matters more than
// timestamps: without those, only the stages' times are missing.
std::tuple<bool, bool, bool> queue_preference(const VkQueueFamilyProperties& family) {
  return {(family.queueFlags & VK_QUEUE_COMPUTE_BIT) == 0,
          (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0, family.timestampValidBits == 0};
}

std::string inspect_queues(Adapter& adapter) {
  const auto families = queue_families(adapter);
  const auto best = std::ranges::min_element(families, {}, queue_preference);
  if (best == families.end() || (best->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    return "it has no compute queue";
  }
  adapter.queue_family = static_cast<uint32_t>(best - families.begin());
  adapter.timestamp_bits = best->timestampValidBits;
  return {};
}

}  // namespace

Adapter inspect_adapter(std::shared_ptr<const Instance> instance, VkPhysicalDevice handle) {
  Adapter adapter;
  adapter.instance = std::move(instance);
  adapter.handle = handle;

  VkPhysicalDeviceProperties properties;
  adapter.instance->vkGetPhysicalDeviceProperties(handle, &properties);
  adapter.type = properties.deviceType;
  adapter.info.description = properties.deviceName;
  adapter.info.software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;

  adapter.instance->vkGetPhysicalDeviceMemoryProperties(handle, &adapter.memory);
  for (uint32_t index = 0; index < adapter.memory.memoryHeapCount; ++index) {
    const VkMemoryHeap& heap = adapter.memory.memoryHeaps[index];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    adapter.info.memory_bytes = std::max<uint64_t>(adapter.info.memory_bytes, heap.size);
  }

  if (properties.apiVersion < VK_API_VERSION_1_2) {
    adapter.info.problem = "its driver is older than Vulkan 1.2";
  }
  for (const auto inspect : {inspect_driver, inspect_features, inspect_limits, inspect_queues}) {
    if (adapter.info.problem.empty()) adapter.info.problem = inspect(adapter);
  }
  return adapter;
}

Adapter inspect_callers_adapter(const VulkanHandles& handles) {
  if (!handles.instance || !handles.physical_device || !handles.device || !handles.queue) {
    throw_error(ErrorKind::InvalidArgument,
                "the instance, the physical device, the device and the queue must all be given");
  }
  Adapter adapter = inspect_adapter(
      std::make_shared<const Instance>(
          static_cast<VkInstance>(handles.instance),
          reinterpret_cast<PFN_vkGetInstanceProcAddr>(handles.get_instance_proc_addr)),
      static_cast<VkPhysicalDevice>(handles.physical_device));

  const auto families = queue_families(adapter);
  const uint32_t family = handles.queue_family;
  if (family >= families.size() || (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    throw_error(ErrorKind::InvalidArgument, "queue family {} does not support compute", family);
  }
  adapter.queue_family = family;
  adapter.timestamp_bits = families[family].timestampValidBits;
  if (!handles.subgroup_size_control) adapter.has_size_control = adapter.can_pin_wave_size = false;
  adapter.callers_device = static_cast<VkDevice>(handles.device);
  adapter.callers_queue = static_cast<VkQueue>(handles.queue);
  return adapter;
}

LogicalDevice::LogicalDevice(Adapter physical)
    : adapter(std::move(physical)),
      api(*adapter.instance),
      handle(adapter.callers_device),
      queue(adapter.callers_queue) {
  if (is_adopted()) return;
  Features features(adapter.has_size_control);
  for (const auto& feature : features.required()) *feature.second = VK_TRUE;
  features.size_control.subgroupSizeControl = VK_TRUE;
  features.size_control.computeFullSubgroups = VK_TRUE;

  std::vector<const char*> extensions;
  if (adapter.has_size_control) extensions.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  if (adapter.is_portability_subset) extensions.push_back(kPortabilitySubset);

  const float priority = 1;
  auto queues = typed<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueFamilyIndex = adapter.queue_family;
  queues.queueCount = 1;
  queues.pQueuePriorities = &priority;

  auto create = typed<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  create.pNext = &features.core;
  create.queueCreateInfoCount = 1;
  create.pQueueCreateInfos = &queues;
  create.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  create.ppEnabledExtensionNames = extensions.data();
  check(api.vkCreateDevice(adapter.handle, &create, nullptr, &handle), "open the device");
  api.vkGetDeviceQueue(handle, adapter.queue_family, 0, &queue);
}

}  // namespace lockstep::runtime::vulkan
