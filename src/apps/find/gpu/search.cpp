#include "apps/find/kernels/find_args.h"
#include "apps/find/path_filter.h"
#include "generated/find_kernels.h"

namespace lockstep::finding {
namespace {

using runtime::Recorder;
using runtime::Region;

// All substrings in one upload, each from the start of a word. Returns where each one lies.
std::vector<Region> upload_substrings(Recorder& recorder, const Matcher& matcher) {
  std::string packed;
  std::vector<std::size_t> offsets;
  for (const std::string& substring : matcher.substrings) {
    offsets.push_back(packed.size());
    packed += substring;
    packed.resize(runtime::round_up(packed.size(), sizeof(u64)));
  }
  const Region all = recorder.upload(std::as_bytes(std::span(packed)));
  std::vector<Region> regions;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    regions.push_back(all.slice(offsets[i], matcher.substrings[i].size()));
  }
  return regions;
}

}  // namespace

void record_path_search(Recorder& recorder, const Matcher& matcher, const lines::GpuLines& lines) {
  recorder.stage("search");
  const Region search_starts = recorder.scratch(lines.count.bound * sizeof(u32));
  recorder.launch(kernels::trim_paths, lines.line_grid,
                  {.text = lines.text,
                   .starts = lines.starts,
                   .sizes = lines.sizes,
                   .search_starts = search_starts,
                   .lines = lines.count});
  if (matcher.substrings.empty()) return;
  if (matcher.basename) {
    recorder.launch(kernels::mark_names, lines.tile_grid,
                    {.text = lines.text,
                     .tile_first_lines = lines.tile_first_lines,
                     .starts = lines.starts,
                     .sizes = lines.sizes,
                     .search_starts = search_starts});
  }

  const Region matched = recorder.zeroed_scratch(lines.count.bound * sizeof(u32));
  const std::vector<Region> substrings = upload_substrings(recorder, matcher);
  const auto count = static_cast<u32>(substrings.size());
  for (u32 index = 0; index < count && !matcher.matches_nothing; ++index) {
    recorder.launch(kernels::match_substring, lines.tile_grid,
                    {.text = lines.text,
                     .tile_first_lines = lines.tile_first_lines,
                     .starts = lines.starts,
                     .sizes = lines.sizes,
                     .search_starts = search_starts,
                     .matched = matched,
                     .substring = substrings[index],
                     .substring_bytes = static_cast<u32>(substrings[index].size),
                     .substring_index = index,
                     .ignore_case = matcher.ignore_case});
  }
  recorder.launch(
      kernels::drop_unmatched, lines.line_grid,
      {.matched = matched, .sizes = lines.sizes, .lines = lines.count, .substrings = count});
}

}  // namespace lockstep::finding
