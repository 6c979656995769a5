#include "runtime/vulkan/submits.h"

#include <algorithm>

namespace lockstep::runtime::vulkan {
namespace {

u64 cost_in_groups(const Command& command) {
  if (std::holds_alternative<TimestampCommand>(command)) return 0;
  const Overloaded groups{
      [](const LaunchCommand& launch) -> u64 { return launch.max_groups; },
      [](const CopyCommand& copy) -> u64 { return copy.from.size / kTransferBytesPerGroup; },
      [](const ClearCommand& clear) -> u64 { return clear.region.size / kTransferBytesPerGroup; },
      [](const auto&) -> u64 { return 0; }};
  return std::max(std::visit(groups, command), kMinGroupsPerCommand);
}

}  // namespace

std::vector<std::span<const Command>> split_into_submits(std::span<const Command> commands) {
  std::vector<std::span<const Command>> submits;
  std::size_t first = 0;
  u64 groups = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const u64 cost = cost_in_groups(commands[i]);
    if (groups != 0 && cost != 0 && groups + cost > kMaxGroupsPerSubmit) {
      submits.push_back(commands.subspan(first, i - first));
      first = i;
      groups = 0;
    }
    groups += cost;
  }
  submits.push_back(commands.subspan(first));
  return submits;
}

}  // namespace lockstep::runtime::vulkan
