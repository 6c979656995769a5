#include "algorithms/columns/gpu/keys.h"

#include "algorithms/columns/gpu/aggregation.h"
#include "algorithms/columns/runs.h"

namespace lockstep::columns {
namespace {

// Where each string's words start, and after the last, their number.
struct WordLayout {
  Array starts;
  u32 words;
};

// `counts` has room for one more than the rows.
WordLayout lay_out_words(Workspace& gpu, const Array& counts, std::size_t rows) {
  gpu.prefix_sums(counts, rows + 1, sizeof(u64), false);
  const auto words = gpu.read<u64>(counts, rows);
  runtime::check_count_limit(words);
  return {counts, static_cast<u32>(words)};
}

Array from_row(const Array& words, std::size_t row) {
  return words.slice(row * sizeof(u64), words.region.size - row * sizeof(u64));
}

}  // namespace

KeyRange gpu_key_range(Workspace& gpu, const Column& numbers) {
  const auto [lowest, highest] = gpu_word_range(gpu, numbers);
  KeyRange range{lowest, highest};
  if (range.is_empty() || !is_float(numbers.type())) return range;
  // Ordered words tell -0 from +0, which puts each negative float one lower than its key.
  for (u64* end : {&range.lowest, &range.highest}) *end += *end < kernels::kTopBit ? 1 : 0;
  return range;
}

void gpu_write_codes(Workspace& gpu, const Codes& codes, std::size_t part, const Column& to) {
  for (const Term& term : codes.terms) {
    gpu.launch(kernels::append_term, {.keys = flat_arguments(term.parts[part]),
                                      .rule = term.rules[part],
                                      .codes = flat_arguments(to),
                                      .radix = &term == codes.terms.data() ? 0 : term.highest + 1,
                                      .count = static_cast<u32>(to.size())});
  }
}

Ranks gpu_rank_strings(Workspace& gpu, const Parts& parts) {
  std::vector<std::size_t> firsts = {0};
  for (const Column& part : parts) firsts.push_back(firsts.back() + part.size());
  const auto rows = static_cast<u32>(firsts.back());
  const std::size_t layout_bytes = (firsts.back() + 1) * sizeof(u64);

  const Array counts = gpu.scratch(layout_bytes);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    gpu.launch(kernels::count_string_words, {.strings = flat_arguments(parts[i]),
                                             .word_counts = from_row(counts, firsts[i]),
                                             .count = static_cast<u32>(parts[i].size())});
  }
  WordLayout layout = lay_out_words(gpu, counts, rows);
  const Array words = gpu.scratch(std::size_t{layout.words} * sizeof(u64));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    gpu.launch(kernels::load_string_words, {.strings = flat_arguments(parts[i]),
                                            .text = data_of(parts[i]).text,
                                            .starts = from_row(layout.starts, firsts[i]),
                                            .words = words,
                                            .count = layout.words,
                                            .rows = static_cast<u32>(parts[i].size())});
  }

  Ranks ranks = rank_in_place(gpu, gpu.column(ColumnType::UInt64, layout.words, words));
  while (layout.words > rows) {
    const Array halves = gpu.scratch(layout_bytes);
    gpu.launch(kernels::halve_word_counts,
               {.starts = layout.starts, .word_counts = halves, .count = rows});
    const WordLayout paired = lay_out_words(gpu, halves, rows);
    gpu.launch(kernels::pair_ranks, {.ranks = data_of(ranks.parts[0]).values,
                                     .rank_starts = layout.starts,
                                     .starts = paired.starts,
                                     .words = words,
                                     .count = paired.words,
                                     .rows = rows});
    layout = paired;
    ranks = rank_in_place(gpu, gpu.column(ColumnType::UInt64, layout.words, words));
  }

  const Column all = ranks.parts[0];
  ranks.parts.clear();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Array own = data_of(slice(all, firsts[i], parts[i].size())).values;
    ranks.parts.push_back(
        gpu.column(ColumnType::UInt32, parts[i].size(), own, data_of(parts[i]).validity));
  }
  return ranks;
}

}  // namespace lockstep::columns
