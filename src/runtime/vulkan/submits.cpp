#include "runtime/vulkan/submits.h"

#include <algorithm>
#include <utility>

namespace lockstep::runtime::vulkan {
namespace {

u64 cost_in_groups(const Command& command) {
  if (std::holds_alternative<TimestampCommand>(command)) return 0;
  const Overloaded groups{
      [](const LaunchCommand& launch) { return u64{launch.max_groups} * launch.group_weight; },
      [](const CopyCommand& copy) -> u64 { return copy.from.size / kTransferBytesPerGroup; },
      [](const ClearCommand& clear) -> u64 { return clear.region.size / kTransferBytesPerGroup; },
      [](const auto&) -> u64 { return 0; }};
  return std::max(std::visit(groups, command), kMinGroupsPerCommand);
}

}  // namespace

std::span<const Command> take_submit(std::span<const Command>& commands) {
  std::size_t taken = 0;
  for (u64 groups = 0; taken < commands.size(); ++taken) {
    const u64 cost = cost_in_groups(commands[taken]);
    if (groups != 0 && cost != 0 && groups + cost > kMaxGroupsPerSubmit) break;
    groups += cost;
  }
  return std::exchange(commands, commands.subspan(taken)).first(taken);
}

}  // namespace lockstep::runtime::vulkan
