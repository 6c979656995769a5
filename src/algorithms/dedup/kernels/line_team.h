// A team is the lanes that cooperate on one line: a single lane, or a whole workgroup when the
// kernel is compiled with LONG_LINES.
#ifndef LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_LINE_TEAM_H
#define LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_LINE_TEAM_H

#include "algorithms/dedup/kernels/dedup_args.h"
#include "algorithms/lines/kernels/text_word.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kNoLine = 0xFFFFFFFFu;

#if LONG_LINES
const u32 kTeamLanes = kGroupSize;
FUNCTION u32 team_lane() { return group_lane(); }
FUNCTION u32 team_sum(u32 value) { return group_sum(value).total; }
#else
const u32 kTeamLanes = 1u;
FUNCTION u32 team_lane() { return 0u; }
FUNCTION u32 team_sum(u32 value) { return value; }
#endif

// Each lane reads four words per iteration, so the longest line takes at most 16,384 iterations.
const u32 kTeamRowBytes = kTeamLanes * kTextWordBytes;
const u32 kTeamRoundBytes = 4u * kTeamRowBytes;

// The index of this team's line, or kNoLine if it is past the end or was filtered out.
FUNCTION u32 team_line(Launch launch, Chunk chunk, U32Ptr long_lines) {
  if (kTeamLanes > 1u) {
    const u32 count = load(long_lines, 0u);
    const u32 listed = load(long_lines, min(1u + launch.group, count));
    return launch.group < count ? listed : kNoLine;
  }
  const u32 line = global_lane(launch);
  return line < count_of(chunk.lines) && load(chunk.sizes, line) != kDroppedLine ? line : kNoLine;
}

FUNCTION bool is_deferred_to_long_pass(u32 size) {
  return kTeamLanes == 1u && size > kLongestShortLine;
}

DIALECT_END

#endif
