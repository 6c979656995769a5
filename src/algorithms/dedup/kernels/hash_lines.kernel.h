// Hashes each line. The short-line pass also queues the long lines for the long-line pass.
#include "algorithms/dedup/kernels/line_team.h"
#include "algorithms/dedup/kernels/word_hash.h"

DIALECT_BEGIN

FUNCTION u32 hash_at(u64 address, u32 size, u32 offset, u64 seed) {
  return offset < size ? hash_word(text_word(address, size, offset), offset, seed) : 0u;
}

FUNCTION void kernel_main(Launch launch, HashLinesArgs args) {
  const u32 line = team_line(launch, args.chunk, args.long_lines);
  if (line == kNoLine) return;
  const u32 size = load(args.chunk.sizes, line);
  if (is_deferred_to_long_pass(size)) {
    store(args.long_lines, 1u + atomic_add(args.long_lines, 0u, 1u), line);
    return;
  }

  const u64 address = args.chunk.text.address + u64(load(args.chunk.starts, line));
  u32 sum = 0u;
  for (u32 at = team_lane() * kTextWordBytes; at < size; at += kTeamRoundBytes) {
    sum += hash_at(address, size, at, args.seed) +
           hash_at(address, size, at + kTeamRowBytes, args.seed) +
           hash_at(address, size, at + 2u * kTeamRowBytes, args.seed) +
           hash_at(address, size, at + 3u * kTeamRowBytes, args.seed);
  }
  const u32 hash = finish_line_hash(team_sum(sum), size, args.seed);
  if (team_lane() == 0u) store(args.hashes, line, (hash & args.bits_kept) | args.bits_set);
}

DIALECT_END
