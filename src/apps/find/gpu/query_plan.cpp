#include "apps/find/gpu/query_plan.h"

#include <algorithm>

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

GpuPlan::Step GpuPlan::step_for(const Literal& literal, bool name_only) const {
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

GpuPlan::GpuPlan(const Plan& plan, bool ranks) : folding_(plan.folding) {
  for (const Pattern& pattern : plan.patterns) {
    if (pattern.glob) {
      add_condition({step_for(*pattern.glob, pattern.name_only)}, pattern.excludes);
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
  if (!ranks) return;
  for (const std::string& word : plan.rank_words) {
    for (const Tier tier : {Tier::WholeName, Tier::NamePrefix, Tier::InsideName}) {
      Step& step = steps_.emplace_back(step_for(tier_literal(word, tier), true));
      step.hit_bit = 1u << (kernels::kTierShift + static_cast<u32>(tier));
      if (step.is_cut_short) is_exact_ = false;
    }
  }
}

void GpuPlan::record(runtime::Recorder& recorder, const GpuPaths& paths) const {
  if (steps_.empty()) return;
  std::vector<u64> all_masks;
  for (const Step& step : steps_) {
    all_masks.insert(all_masks.end(), step.masks.begin(), step.masks.end());
  }
  const Region masks = recorder.upload(std::as_bytes(std::span(all_masks)));
  const Region folder_states =
      paths.folder_count != 0 ? recorder.scratch(paths.folder_count * sizeof(u64)) : Region{};

  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const kernels::Automaton automaton{.masks = masks.slice(i * sizeof(step.masks), 0),
                                       .loops = step.loops,
                                       .accepting = step.accepting};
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
}

}  // namespace lockstep::finding
