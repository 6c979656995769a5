// The lanes that work on one line: a single lane, or with LONG_LINES a whole workgroup.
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

// A team reads four words a lane in each round, which keeps the longest line within 16,384 rounds.
const u32 kTeamRowBytes = kTeamLanes * kTextWordBytes;
const u32 kTeamRoundBytes = 4u * kTeamRowBytes;

// This team's line, unless there is none or a filter dropped it.
FUNCTION u32 team_line(Launch launch, Chunk chunk, U32Ptr long_lines) {
  if (kTeamLanes > 1u) {
    const u32 count = load(long_lines, 0u);
    const u32 listed = load(long_lines, min(1u + launch.group, count));
    return launch.group < count ? listed : kNoLine;
  }
  const u32 line = global_lane(launch);
  return line < count_of(chunk.lines) && load(chunk.sizes, line) != kDroppedLine ? line : kNoLine;
}

FUNCTION bool is_left_for_a_workgroup(u32 size) {
  return kTeamLanes == 1u && size > kLongestShortLine;
}

DIALECT_END

#endif
