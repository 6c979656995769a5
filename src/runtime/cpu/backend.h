#pragma once

#include <memory>

#include "runtime/backend.h"
#include "runtime/cpu/thread_pool.h"

namespace lockstep::runtime {

DeviceInfo cpu_info();

std::unique_ptr<Backend> open_cpu_backend(std::shared_ptr<ThreadPool> threads);

}  // namespace lockstep::runtime
