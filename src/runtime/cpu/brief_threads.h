#pragma once

#include <cstddef>
#include <functional>

namespace lockstep::runtime {

// A pipeline of a few milliseconds, in a process that may have no other work for oneTBB, which
// takes a millisecond to start. Its threads last for this call, and they sleep when they wait, so
// the reader of a pipe gets their core. If some cannot start, the rest do their share.
//
// Items come from `start` until it gives null, pass through `work` in parallel, and reach `finish`
// in order, one at a time. At most `in_flight` are under way at once.
void run_on_brief_threads(unsigned threads, std::size_t in_flight,
                          const std::function<void*()>& start,
                          const std::function<void(void* item)>& work,
                          const std::function<void(void* item)>& finish);

}  // namespace lockstep::runtime
