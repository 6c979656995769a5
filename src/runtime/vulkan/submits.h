// Cuts a long batch into several submits, since a watchdog resets a GPU whose submit runs for more
// than a few seconds, and the desktop may not draw until one ends.
#pragma once

#include <span>

#include "runtime/backend.h"

namespace lockstep::runtime::vulkan {

// The host cannot time a command beforehand, so it counts workgroups. At a slow integrated GPU's
// assumed 5 microseconds for each, this many take a third of Windows's 2-second limit.
inline constexpr u64 kMaxGroupsPerSubmit = u64{1} << 17;
// What any command counts as at least, for its barrier and its latency.
inline constexpr u64 kMinGroupsPerCommand = 32;
// A copy or a clear counts as one workgroup for this many bytes.
inline constexpr u64 kTransferBytesPerGroup = 4096;

// Removes the next submit's commands from the front, and returns them. A command is never divided,
// so one that is over the limit by itself shares its submit only with timestamps.
std::span<const Command> take_submit(std::span<const Command>& commands);

}  // namespace lockstep::runtime::vulkan
