// Parallel loops on the calling arena's threads. They are not templates, since each instance of
// oneTBB's loop takes half a second to compile.
#pragma once

#include <cstddef>
#include <functional>

namespace lockstep::runtime {

// Calls `body(i)` for each i below `count`, each as a task of its own.
void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body);

// Calls `body(begin, end)` on ranges that cover [0, count). Only one longer than `grain` is split.
void parallel_for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace lockstep::runtime
