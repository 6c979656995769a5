#include "runtime/vulkan/api.h"

#include <algorithm>
#include <string_view>

#include "runtime/errors.h"
#include "runtime/shared_library.h"

namespace lockstep::runtime::vulkan {
namespace {

SharedLibrary system_loader() {
  // macOS looks neither where the Vulkan SDK installs nor where Homebrew does. MoltenVK can also
  // serve without a loader.
  return {{"libvulkan.so.1", "libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
           "/opt/homebrew/lib/libvulkan.1.dylib", "libMoltenVK.dylib"},
          "install the Vulkan loader (libvulkan1) and your GPU's driver"};
}

}  // namespace

void check(VkResult result, const char* action) {
  switch (result) {
    case VK_SUCCESS:
      return;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      throw_error(ErrorKind::OutOfMemory, "Vulkan has no memory left to {}", action);
    case VK_ERROR_DEVICE_LOST:
      throw_error(ErrorKind::Device, "Vulkan lost the device and cannot {}", action);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      throw_error(ErrorKind::Device, "no Vulkan driver was found; install the one for your GPU");
    default:
      throw_error(ErrorKind::Device, "Vulkan cannot {} (VkResult {})", action,
                  static_cast<int>(result));
  }
}

bool has_extension(const std::vector<VkExtensionProperties>& extensions, const char* name) {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName) == name;
  });
}

Instance::Instance() {
  const SharedLibrary loader = system_loader();
  PFN_vkGetInstanceProcAddr find_function = nullptr;
  PFN_vkCreateInstance create_instance = nullptr;
  PFN_vkEnumerateInstanceExtensionProperties list_extensions = nullptr;
  loader.find("vkGetInstanceProcAddr", find_function);
  loader.find("vkCreateInstance", create_instance);
  loader.find("vkEnumerateInstanceExtensionProperties", list_extensions);

  auto application = typed<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Lockstep";
  application.apiVersion = VK_API_VERSION_1_2;
  auto create = typed<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  create.pApplicationInfo = &application;

  // The loader hides MoltenVK from programs that do not ask for it.
  const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  const auto extensions = enumerate<VkExtensionProperties>(
      [&](uint32_t* count, auto list) { list_extensions(nullptr, count, list); });
  if (has_extension(extensions, portability)) {
    create.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    create.enabledExtensionCount = 1;
    create.ppEnabledExtensionNames = &portability;
  }
  check(create_instance(&create, nullptr, &handle), "start");

  if (!load_functions(find_function)) {
    vkDestroyInstance(handle, nullptr);
    throw_error(ErrorKind::Device, "the Vulkan loader is older than 1.2; update it");
  }
}

Instance::Instance(VkInstance callers, PFN_vkGetInstanceProcAddr find_function)
    : handle(callers), owned_(false) {
  if (find_function == nullptr) system_loader().find("vkGetInstanceProcAddr", find_function);
  if (!load_functions(find_function)) {
    throw_error(ErrorKind::Device, "the instance is older than Vulkan 1.2; raise its apiVersion");
  }
}

Instance::~Instance() {
  if (owned_) vkDestroyInstance(handle, nullptr);
}

bool Instance::load_functions(PFN_vkGetInstanceProcAddr find_function) {
  bool complete = true;
#define LOCKSTEP_LOAD(name)                                                \
  this->name = reinterpret_cast<PFN_##name>(find_function(handle, #name)); \
  complete = complete && this->name != nullptr;
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_LOAD)
#undef LOCKSTEP_LOAD
  return complete;
}

}  // namespace lockstep::runtime::vulkan
