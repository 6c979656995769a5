// The part of a `GpuPlan` that is for the lines of a list.
#include <algorithm>

#include "apps/find/gpu/query_plan.h"
#include "apps/find/kernels/line_args.h"
#include "apps/find/query/ascii.h"
#include "generated/find_kernels.h"

namespace lockstep::finding {

using runtime::Region;

bool GpuPlan::needs_ascii_lines() const { return has_sets_ || folds_by_unicode(folding_); }

bool GpuPlan::decides_every_line() const {
  return is_exact_ && !needs_ascii_lines() && std::ranges::all_of(steps_, &Step::is_for_tiles);
}

bool GpuPlan::decides_line(std::string_view line) const {
  return is_exact_ && line.size() <= kernels::kLongestJudgedPath &&
         (!needs_ascii_lines() || is_ascii(line));
}

void GpuPlan::record(runtime::Recorder& recorder, const lines::GpuLines& lines) const {
  recorder.stage("search");
  const auto word_for_each_line = [&] { return recorder.scratch(lines.count.bound * sizeof(u32)); };
  const GpuPaths paths{.text = kernels::ConstBytePtr(lines.text.pieces.address),
                       .count = lines.count,
                       .grid = lines.line_grid,
                       .names = {word_for_each_line(), word_for_each_line()},
                       .tails = {lines.starts, lines.sizes},
                       .verdicts = word_for_each_line()};
  recorder.launch(kernels::start_line_verdicts, lines.line_grid,
                  {.text = lines.text,
                   .starts = lines.starts,
                   .sizes = lines.sizes,
                   .name_starts = paths.names.starts,
                   .name_sizes = paths.names.sizes,
                   .verdicts = paths.verdicts,
                   .lines = lines.count});
  if (steps_.empty()) return;
  const bool needs_names = std::ranges::any_of(steps_, &Step::name_only);
  if (needs_names || needs_ascii_lines()) {
    recorder.launch(kernels::mark_lines, lines.tile_grid,
                    {.text = lines.text,
                     .tile_first_lines = lines.tile_first_lines,
                     .starts = lines.starts,
                     .sizes = lines.sizes,
                     .name_starts = paths.names.starts,
                     .name_sizes = paths.names.sizes,
                     .verdicts = paths.verdicts,
                     .needs_names = needs_names,
                     .needs_ascii = needs_ascii_lines()});
  }

  const auto end_condition = [&](u32 ending) {
    recorder.launch(
        kernels::end_condition, lines.line_grid,
        {.verdicts = paths.verdicts, .sizes = lines.sizes, .lines = lines.count, .ending = ending});
  };
  const std::vector<Region> tables = upload_tables(recorder);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (!step.is_for_tiles()) {
      record_automaton(recorder, step, tables[i], paths, {});
      continue;
    }
    const GpuStrings& strings = step.name_only ? paths.names : paths.tails;
    recorder.launch(kernels::match_literal, lines.tile_grid,
                    {.text = lines.text,
                     .tile_first_lines = lines.tile_first_lines,
                     .starts = strings.starts,
                     .sizes = strings.sizes,
                     .verdicts = paths.verdicts,
                     .literal = tables[i],
                     .literal_bytes = static_cast<u32>(step.literal.text.size()),
                     .at_start = step.literal.at_start,
                     .at_end = step.literal.at_end,
                     .ignore_case = folding_ != Folding::None});
    if (step.ending != kernels::kGoOn) end_condition(step.ending);
  }
  if (!steps_.back().is_for_tiles()) end_condition(kernels::kGoOn);
}

}  // namespace lockstep::finding
