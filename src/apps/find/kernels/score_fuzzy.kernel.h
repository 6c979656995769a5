// Adds one fuzzy term's score to the verdict of each match in an index, as `FuzzyScorer` finds it.
#include "algorithms/lines/kernels/text_word.h"
#include "apps/find/kernels/fuzzy_score.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ScoreFuzzyArgs args) {
  const u32 path = global_lane(launch);
  if (path >= count_of(args.paths)) return;
  const u32 verdict = load(args.verdicts, path);
  if ((verdict & (kRejected | kLeftToHost)) != 0u) return;

  // For each prefix of the term, one more than its best score, or zero if it has not matched:
  // anywhere so far, and ending at the latest byte.
  u32 best[kLongestScoredTerm + 1u];
  u32 latest[kLongestScoredTerm + 1u];
  UNROLL
  for (u32 i = 0u; i <= kLongestScoredTerm; ++i) {
    best[i] = i == 0u ? 1u : 0u;
    latest[i] = 0u;
  }

  const u32 folder = load(args.folder_numbers, path);
  const u32 folder_size = args.name_only != 0u ? 0u : load(args.folder_sizes, folder);
  const u32 name_size = load(args.name_sizes, path);
  const u64 folder_address = args.text.address + u64(load(args.folder_starts, folder));
  const u64 name_address = args.text.address + u64(load(args.name_starts, path));
  u32 before = kSlash;
  u64 word = 0ul;
  for (u32 at = 0u; at < folder_size + name_size; ++at, word >>= 8) {
    const bool is_in_name = at >= folder_size;
    const u32 offset = is_in_name ? at - folder_size : at;
    if (offset % kTextWordBytes == 0u) {
      word = text_word(is_in_name ? name_address : folder_address,
                       is_in_name ? name_size : folder_size, offset);
      if (args.is_folded != 0u) word = fold_case(word);
    }
    const u32 byte = u32(word) & 0xFFu;
    const u32 compared = args.ignore_case != 0u && is_capital(byte) ? byte | 0x20u : byte;
    const u32 name_points = is_in_name ? kNamePoints : 0u;
    const u32 apart = start_points(before, byte) + name_points;
    const u32 in_run = kRunPoints + name_points;
    before = byte;
    UNROLL
    for (u32 i = kLongestScoredTerm; i != 0u; --i) {
      const u64 term = i <= 8u ? args.term_front : args.term_back;
      const bool is_hit = (u32(term >> (8u * ((i - 1u) % 8u))) & 0xFFu) == compared;
      const u32 run = latest[i - 1u] != 0u ? latest[i - 1u] + in_run : 0u;
      latest[i] = is_hit && best[i - 1u] != 0u ? max(best[i - 1u] + apart, run) : 0u;
      best[i] = max(best[i], latest[i]);
    }
  }

  u32 score = 0u;
  UNROLL
  for (u32 i = 1u; i <= kLongestScoredTerm; ++i)
    score = i == args.term_bytes ? best[i] - 1u : score;
  store(args.verdicts, path, (verdict | kScored) + (score << kScoreShift));
}

DIALECT_END
