#include "renderer.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

namespace example {
namespace {

void check(VkResult result, const char* action) {
  if (result == VK_SUCCESS) return;
  throw std::runtime_error(std::string("Vulkan cannot ") + action + " (VkResult " +
                           std::to_string(result) + ")");
}

template <class Struct>
Struct typed(VkStructureType type) {
  Struct value{};
  value.sType = type;
  return value;
}

template <class Element, class Function, class... Arguments>
std::vector<Element> list(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Element> elements(count);
  function(arguments..., &count, elements.data());
  return elements;
}

bool contains(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions,
                             [&](const auto& one) { return one.extensionName == name; });
}

}  // namespace

Renderer::Renderer(VkPhysicalDeviceType preferred) {
  create_instance();
  choose_physical_device(preferred);
  create_device();
  auto pool = typed<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = queue_family;
  check(vkCreateCommandPool(device, &pool, nullptr, &command_pool_), "create a command pool");
}

Renderer::~Renderer() {
  vkDestroyCommandPool(device, command_pool_, nullptr);
  for (const GpuBuffer& buffer : buffers_) {
    vkDestroyBuffer(device, buffer.handle, nullptr);
    vkFreeMemory(device, buffer.memory, nullptr);
  }
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}

void Renderer::create_instance() {
  auto application = typed<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto create = typed<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  create.pApplicationInfo = &application;
  const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  if (contains(list<VkExtensionProperties>(vkEnumerateInstanceExtensionProperties, nullptr),
               portability)) {
    create.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    create.enabledExtensionCount = 1;
    create.ppEnabledExtensionNames = &portability;
  }
  check(vkCreateInstance(&create, nullptr, &instance), "start");
}

void Renderer::choose_physical_device(VkPhysicalDeviceType preferred) {
  const auto all = list<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance);
  if (all.empty()) throw std::runtime_error("Vulkan found no device");
  const auto found = std::ranges::find(all, preferred, [](VkPhysicalDevice candidate) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(candidate, &properties);
    return properties.deviceType;
  });
  physical_device = found != all.end() ? *found : all.front();

  const auto families =
      list<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical_device);
  while ((families.at(queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++queue_family;
}

void Renderer::create_device() {
  auto size_control = typed<VkPhysicalDeviceSubgroupSizeControlFeaturesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT);
  size_control.subgroupSizeControl = VK_TRUE;
  size_control.computeFullSubgroups = VK_TRUE;
  auto vulkan12 = typed<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  vulkan12.bufferDeviceAddress = VK_TRUE;
  vulkan12.scalarBlockLayout = VK_TRUE;
  vulkan12.storageBuffer8BitAccess = VK_TRUE;
  auto features = typed<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  features.features.shaderInt64 = VK_TRUE;
  features.pNext = &vulkan12;

  const auto available =
      list<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, physical_device, nullptr);
  std::vector<const char*> extensions = {VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
                                         "VK_KHR_portability_subset"};
  has_subgroup_size_control = contains(available, extensions[0]);
  if (has_subgroup_size_control) vulkan12.pNext = &size_control;
  std::erase_if(extensions, [&](const char* name) { return !contains(available, name); });

  const float priority = 1;
  auto queues = typed<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueFamilyIndex = queue_family;
  queues.queueCount = 1;
  queues.pQueuePriorities = &priority;
  auto create = typed<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  create.pNext = &features;
  create.queueCreateInfoCount = 1;
  create.pQueueCreateInfos = &queues;
  create.enabledExtensionCount = static_cast<std::uint32_t>(extensions.size());
  create.ppEnabledExtensionNames = extensions.data();
  check(vkCreateDevice(physical_device, &create, nullptr, &device), "open the device");
  vkGetDeviceQueue(device, queue_family, 0, &queue);
}

GpuBuffer Renderer::create_buffer(std::size_t bytes, VkMemoryPropertyFlags properties) {
  GpuBuffer& buffer = buffers_.emplace_back();
  auto create = typed<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  create.size = bytes;
  create.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  check(vkCreateBuffer(device, &create, nullptr, &buffer.handle), "create a buffer");

  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_device, &memory);
  std::uint32_t type = 0;
  while (((needs.memoryTypeBits >> type) & 1) == 0 ||
         (memory.memoryTypes[type].propertyFlags & properties) != properties) {
    if (++type == memory.memoryTypeCount) throw std::runtime_error("Vulkan has no such memory");
  }

  auto flags = typed<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  auto allocate = typed<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  allocate.pNext = &flags;
  allocate.allocationSize = needs.size;
  allocate.memoryTypeIndex = type;
  check(vkAllocateMemory(device, &allocate, nullptr, &buffer.memory), "allocate a buffer");
  check(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0), "bind a buffer");
  return buffer;
}

GpuBuffer Renderer::device_buffer(std::size_t bytes) {
  return create_buffer(bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

GpuBuffer Renderer::staging_buffer(std::size_t bytes) {
  GpuBuffer buffer = create_buffer(
      bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped), "map a buffer");
  return buffer;
}

VkCommandBuffer Renderer::record(const std::function<void(VkCommandBuffer)>& commands) {
  auto one = typed<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  one.commandPool = command_pool_;
  one.commandBufferCount = 1;
  VkCommandBuffer target = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &one, &target), "create a command buffer");
  const auto begin = typed<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  check(vkBeginCommandBuffer(target, &begin), "record commands");
  commands(target);

  auto to_host = typed<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  to_host.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
  to_host.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
  vkCmdPipelineBarrier(target, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &to_host, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(target), "record commands");
  return target;
}

void Renderer::submit_and_wait(VkCommandBuffer commands) const {
  auto submit = typed<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  submit.commandBufferCount = 1;
  submit.pCommandBuffers = &commands;
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), "submit work");
  check(vkQueueWaitIdle(queue), "finish work");
}

}  // namespace example
