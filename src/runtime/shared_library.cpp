#include "runtime/shared_library.h"

#include <dlfcn.h>

#include "runtime/errors.h"

namespace lockstep::runtime {

SharedLibrary::SharedLibrary(std::initializer_list<const char*> names, const char* advice) {
  for (const char* name : names) {
    handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw_error(ErrorKind::Device, "{} cannot be loaded; {}", *names.begin(), advice);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw_error(ErrorKind::Device, "the driver lacks {}; update it", name);
  return address;
}

}  // namespace lockstep::runtime
