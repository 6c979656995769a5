#pragma once

#include <memory>

#include "runtime/context.h"

namespace lockstep::runtime {

// Runs a short kernel whose results the host knows, and throws if the GPU gives others.
void check_known_answer(const std::shared_ptr<Context>& gpu);

}  // namespace lockstep::runtime
