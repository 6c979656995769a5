#include "apps/find/gpu/query_plan.h"

#include <algorithm>

#include "apps/find/kernels/fuzzy_score.h"
#include "apps/find/query/ascii.h"
#include "generated/find_kernels.h"

namespace lockstep::finding {

using runtime::Region;

// A pattern that outgrows the state's 64 bits ends with a star there, and so matches more.
template <class Accepts>
void GpuPlan::Step::add_position(Accepts accepts, Folding folding) {
  if (accepting >> 63 != 0) {
    is_cut_short = true;
    return add_star();
  }
  accepting <<= 1;
  for (std::size_t value = 0; value < masks.size(); ++value) {
    const auto byte = static_cast<char>(value);
    if (accepts(folding == Folding::None ? byte : lower_ascii(byte))) masks[value] |= accepting;
  }
}

void GpuPlan::Step::add_bytes(std::string_view bytes, Folding folding) {
  for (const char wanted : bytes) add_position([=](char byte) { return byte == wanted; }, folding);
}

GpuPlan::Step GpuPlan::step_for(const FuzzyTerm& term, bool name_only) {
  has_sets_ |= term.needs_unicode();
  const BytesInOrder& wanted = term.bytes();
  Step step{.name_only = name_only};
  step.add_star();
  for (std::size_t i = 0; i < wanted.bytes.size(); ++i) {
    step.add_position([&](char byte) { return (byte | wanted.case_bits[i]) == wanted.bytes[i]; },
                      folding_);
    step.add_star();
  }
  return step;
}

GpuPlan::Step GpuPlan::step_for(const Literal& literal, bool name_only) const {
  // Only folding or a regex makes a longer one, whose check could outlast a lane's bound.
  if (is_for_lines_ && !literal.text.empty() && literal.text.size() <= kMaxSubstringBytes) {
    return {.name_only = name_only, .literal = literal};
  }
  Step step{.name_only = name_only};
  if (!literal.at_start) step.add_star();
  step.add_bytes(literal.text, folding_);
  if (!literal.at_end) step.add_star();
  return step;
}

GpuPlan::Step GpuPlan::step_for(const Glob& glob, bool name_only) {
  Step step{.name_only = name_only};
  for (const Glob::Segment& segment : glob.segments()) {
    if (&segment != &glob.segments().front()) step.add_star();
    for (const Glob::Piece& piece : segment) {
      step.add_bytes(piece.bytes, folding_);
      if (!piece.set) continue;
      has_sets_ = true;
      step.add_position([&](char byte) { return piece.set->contains(static_cast<u8>(byte)); },
                        folding_);
    }
  }
  return step;
}

void GpuPlan::add_condition(std::vector<Step> alternatives, bool excludes) {
  // An automaton without masks matches nothing, as a choice among no literals must.
  if (alternatives.empty()) alternatives.push_back({.accepting = 2});
  if (std::ranges::any_of(alternatives, &Step::is_cut_short)) {
    is_exact_ = false;
    if (excludes) return;
  }
  alternatives.back().ending = excludes ? kernels::kRejectHits : kernels::kRejectMisses;
  steps_.insert(steps_.end(), alternatives.begin(), alternatives.end());
}

GpuPlan::GpuPlan(const Plan& plan, bool ranks, bool is_for_lines)
    : folding_(plan.folding), is_for_lines_(is_for_lines) {
  for (const Pattern& pattern : plan.patterns) {
    if (pattern.glob) {
      add_condition({step_for(*pattern.glob, pattern.name_only)}, pattern.excludes);
      continue;
    }
    if (pattern.fuzzy) {
      add_condition({step_for(*pattern.fuzzy, pattern.name_only)}, false);
      continue;
    }
    if (pattern.regex) is_exact_ = false;
    // An exclusion is a glob or one literal. Only the empty literal leaves it without needs.
    for (const Choice& choice :
         pattern.needs.empty() ? std::vector<Choice>{Choice(1)} : pattern.needs) {
      std::vector<Step> alternatives;
      for (const Literal& one : choice) alternatives.push_back(step_for(one, pattern.name_only));
      add_condition(std::move(alternatives), pattern.excludes);
    }
  }
  if (ranks) add_ranking(plan);
}

void GpuPlan::add_ranking(const Plan& plan) {
  for (const Pattern& pattern : plan.patterns) {
    if (!pattern.fuzzy) continue;
    has_sets_ = true;  // A score counts characters, and the kernel bytes.
    is_exact_ &= pattern.fuzzy->bytes().bytes.size() <= kernels::kLongestScoredTerm;
    scored_.push_back(pattern);
  }
  for (const std::string& word : plan.rank_words) {
    for (const Tier tier : {Tier::WholeName, Tier::NamePrefix, Tier::InsideName}) {
      Step& step = steps_.emplace_back(step_for(tier_literal(word, tier), true));
      step.hit_bit = 1u << (kernels::kTierShift + static_cast<u32>(tier));
      if (step.is_cut_short) is_exact_ = false;
    }
  }
}

std::vector<Region> GpuPlan::upload_tables(runtime::Recorder& recorder) const {
  std::string bytes;
  std::vector<std::size_t> starts;
  for (const Step& step : steps_) {
    starts.push_back(bytes.size());
    bytes += step.is_for_tiles()
                 ? step.literal.text
                 : std::string_view(reinterpret_cast<const char*>(&step.masks), sizeof(step.masks));
    bytes.resize(runtime::round_up(bytes.size(), sizeof(u64)));
  }
  const Region all = recorder.upload(std::as_bytes(std::span(bytes)));
  std::vector<Region> tables;
  tables.reserve(starts.size());
  for (const std::size_t start : starts) tables.push_back(all.slice(start, 0));
  return tables;
}

void GpuPlan::record_automaton(runtime::Recorder& recorder, const Step& step, Region masks,
                               const GpuPaths& paths, Region folder_states) {
  const kernels::Automaton automaton{
      .masks = masks, .loops = step.loops, .accepting = step.accepting};
  const bool reads_folders = paths.folder_count != 0 && !step.name_only;
  if (reads_folders) {
    recorder.launch(kernels::read_folders,
                    runtime::Grid::covering(paths.folder_count, kernels::kGroupSize),
                    {.automaton = automaton,
                     .text = paths.text,
                     .starts = paths.folders.starts,
                     .sizes = paths.folders.sizes,
                     .states = folder_states,
                     .count = static_cast<u32>(paths.folder_count)});
  }
  const GpuStrings& strings = step.name_only ? paths.names : paths.tails;
  recorder.launch(kernels::judge_paths, paths.grid,
                  {.automaton = automaton,
                   .text = paths.text,
                   .starts = strings.starts,
                   .sizes = strings.sizes,
                   .folder_numbers = paths.folder_numbers,
                   .folder_states = reads_folders ? folder_states : Region{},
                   .verdicts = paths.verdicts,
                   .paths = paths.count,
                   .hit_bit = step.hit_bit,
                   .ending = step.ending});
}

void GpuPlan::record_score(runtime::Recorder& recorder, const Pattern& pattern,
                           const GpuPaths& paths) const {
  std::array<u64, 2> term = {};
  const std::size_t bytes =
      pattern.fuzzy->bytes().bytes.copy(reinterpret_cast<char*>(term.data()), sizeof(term));
  recorder.launch(kernels::score_fuzzy, paths.grid,
                  {.text = paths.text,
                   .folder_starts = paths.folders.starts,
                   .folder_sizes = paths.folders.sizes,
                   .folder_numbers = paths.folder_numbers,
                   .name_starts = paths.names.starts,
                   .name_sizes = paths.names.sizes,
                   .verdicts = paths.verdicts,
                   .paths = paths.count,
                   .term_front = term[0],
                   .term_back = term[1],
                   .term_bytes = static_cast<u32>(bytes),
                   .ignore_case = pattern.fuzzy->ignores_case(),
                   .is_folded = folding_ != Folding::None,
                   .name_only = pattern.name_only});
}

void GpuPlan::record(runtime::Recorder& recorder, const GpuPaths& paths) const {
  if (steps_.empty()) return;
  const std::vector<Region> tables = upload_tables(recorder);
  const Region folder_states = recorder.scratch(paths.folder_count * sizeof(u64));
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    record_automaton(recorder, steps_[i], tables[i], paths, folder_states);
  }
  if (!is_exact_) return;
  for (const Pattern& pattern : scored_) record_score(recorder, pattern, paths);
}

}  // namespace lockstep::finding
