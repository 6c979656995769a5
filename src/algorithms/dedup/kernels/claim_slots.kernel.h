// Inserts each line into the hash table. Equal lines share a slot, which ends up holding the number
// of the first occurrence.
#include "algorithms/dedup/kernels/line_team.h"

DIALECT_BEGIN

struct Line {
  u64 address;
  u32 size;
  u32 hash;
};

// Looks up a table entry or a line of this chunk by its number. Both indices are clamped, because
// they are wave-uniform for long lines and must be in range in the branch not taken too.
FUNCTION Line line_by_number(ClaimSlotsArgs args, u32 entry_count, u32 number) {
  Line line;
  if (number <= entry_count) {
    const u32x4 entry = load(args.entries, max(min(number, entry_count), 1u) - 1u);
    line.address = u64(entry.x) | (u64(entry.y) << 32);
    line.size = entry.z;
    line.hash = entry.w;
  } else {
    const u32 index = max(number - 1u, entry_count) - entry_count;
    line.address = args.chunk.text.address + u64(load(args.chunk.starts, index));
    line.size = load(args.chunk.sizes, index);
    line.hash = load(args.hashes, index);
  }
  return line;
}

FUNCTION u64 difference_at(Line a, Line b, u32 offset) {
  return text_word(a.address, a.size, offset) ^ text_word(b.address, a.size, offset);
}

FUNCTION bool are_equal(Line a, Line b) {
  if (a.hash != b.hash || a.size != b.size) return false;
  u64 difference = 0ul;
  for (u32 at = team_lane() * kTextWordBytes; at < a.size && difference == 0ul;
       at += kTeamRoundBytes) {
    difference = difference_at(a, b, at) | difference_at(a, b, at + kTeamRowBytes) |
                 difference_at(a, b, at + 2u * kTeamRowBytes) |
                 difference_at(a, b, at + 3u * kTeamRowBytes);
  }
  return team_sum(difference != 0ul ? 1u : 0u) == 0u;
}

struct ProbeKey {
  ClaimSlotsArgs args;
  Line line;
  u32 entry_count;
};

FUNCTION bool equals_item(ProbeKey probe, u32 number) {
  return are_equal(probe.line, line_by_number(probe.args, probe.entry_count, number));
}

DIALECT_END

#include "algorithms/dedup/kernels/claim_slot.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ClaimSlotsArgs args) {
  const u32 index = team_line(launch, args.chunk, args.long_lines);
  if (index == kNoLine) return;
  ProbeKey probe;
  probe.args = args;
  probe.entry_count = load(args.table.entry_count, 0u);
  const u32 number = probe.entry_count + 1u + index;
  probe.line = line_by_number(args, probe.entry_count, number);
  if (is_deferred_to_long_pass(probe.line.size)) return;

  const u32 slot =
      claim_slot(args.table.slots, args.table.slot_mask, probe, probe.line.hash, number);
  if (team_lane() == 0u) store(args.line_slots, index, slot);
}

DIALECT_END
