#include "apps/find/query_filter.h"

#include <algorithm>

#include "apps/find/query/ascii.h"
#include "generated/find_kernels.h"

namespace lockstep::finding {

using lines::LineSpan;

QueryFilter::QueryFilter(const PathQuery& query) : plan_(query) {
  PathQuery prefilter{.ignore_case = plan_.folding != Folding::None, .basename = query.basename};
  const Choice* first_choice = nullptr;
  for (const Pattern& pattern : plan_.patterns) {
    is_substrings_ &= pattern.is_only_literals() && !pattern.excludes;
    if (pattern.excludes) continue;
    for (const Choice& choice : pattern.needs) {
      const bool is_one = choice.size() == 1 && choice[0].text.size() <= kMaxSubstringBytes;
      is_substrings_ &= is_one && !choice[0].at_start && !choice[0].at_end;
      if (is_one) prefilter.substrings.push_back(choice[0].text);
      if (first_choice == nullptr) first_choice = &choice;
    }
  }
  if (!prefilter.substrings.empty() || first_choice == nullptr) {
    prefilters_.emplace_back(prefilter);
    return;
  }
  for (const Literal& literal : *first_choice) {
    prefilter.substrings = {literal.text.substr(0, kMaxSubstringBytes)};
    prefilters_.emplace_back(prefilter);
  }
}

void QueryFilter::choose_by_bytes(std::string_view text, std::size_t start, std::size_t end,
                                  char separator, std::vector<LineSpan>& paths) const {
  const auto first = static_cast<std::ptrdiff_t>(paths.size());
  const std::string_view part = text.substr(start, end - start);
  for (const Matcher& prefilter : prefilters_) choose_paths(prefilter, part, separator, paths);
  if (start != 0) {
    std::for_each(paths.begin() + first, paths.end(),
                  [&](LineSpan& path) { path.start += static_cast<u32>(start); });
  }
  if (is_substrings_) return;

  auto last = paths.end();
  if (prefilters_.size() > 1) {
    std::sort(paths.begin() + first, last,
              [](LineSpan a, LineSpan b) { return a.start < b.start; });
    last = std::unique(paths.begin() + first, last,
                       [](LineSpan a, LineSpan b) { return a.start == b.start; });
  }
  last = std::remove_if(paths.begin() + first, last, [&](LineSpan path) {
    return !plan_.matches(text.substr(path.start, path.size));
  });
  paths.erase(last, paths.end());
}

void QueryFilter::choose(std::string_view text, char separator,
                         std::vector<LineSpan>& paths) const {
  // Under folding, each line that is not ASCII interrupts the search by bytes.
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t odd_byte =
        plan_.folding == Folding::None ? text.size() : from + ascii_prefix_size(text.substr(from));
    if (odd_byte == text.size()) {
      choose_by_bytes(text, from, text.size(), separator, paths);
      break;
    }
    // The byte is not read again, since another thread may have made it a separator.
    const std::size_t start = from + (text.substr(from, odd_byte - from).rfind(separator) + 1);
    const std::size_t end = std::min(text.find(separator, odd_byte + 1), text.size());
    if (start > from) choose_by_bytes(text, from, start, separator, paths);
    const std::size_t size = end - start - (separator == '\n' && text[end - 1] == '\r' ? 1 : 0);
    if (plan_.matches(text.substr(start, size))) {
      paths.push_back({static_cast<u32>(start), static_cast<u32>(size)});
    }
    from = end + 1;
  }
  if (!plan_.looks_past_the_text()) return;
  std::erase_if(paths, [&](LineSpan path) {
    return !plan_.admits(text.substr(path.start, path.size), PathKind::Unknown);
  });
}

const GpuPlan& QueryFilter::gpu_plan() const {
  std::call_once(gpu_plan_made_, [this] { gpu_plan_.emplace(plan_, false); });
  return *gpu_plan_;
}

bool QueryFilter::kernels_need_ascii() const {
  return plan_.folding != Folding::None || gpu_plan().has_sets();
}

void QueryFilter::record(runtime::Recorder& recorder, const lines::GpuLines& lines) const {
  if (is_plain()) return record_path_search(recorder, prefilters_.front(), lines);
  record_path_search(recorder, Matcher({}), lines);
  const auto word_for_each_line = [&] { return recorder.scratch(lines.count.bound * sizeof(u32)); };
  const GpuPaths paths{.text = kernels::ConstBytePtr(lines.text.pieces.address),
                       .count = lines.count,
                       .grid = lines.line_grid,
                       .names = {word_for_each_line(), word_for_each_line()},
                       .tails = {lines.starts, lines.sizes},
                       .verdicts = word_for_each_line()};
  recorder.launch(kernels::start_line_verdicts, lines.line_grid,
                  {.text = paths.text,
                   .starts = lines.starts,
                   .sizes = lines.sizes,
                   .name_starts = paths.names.starts,
                   .name_sizes = paths.names.sizes,
                   .verdicts = paths.verdicts,
                   .lines = lines.count,
                   .needs_ascii = kernels_need_ascii()});
  gpu_plan().record(recorder, paths);
  recorder.launch(kernels::drop_rejected, lines.line_grid,
                  {.verdicts = paths.verdicts, .sizes = lines.sizes, .lines = lines.count});
}

bool QueryFilter::finishing(const Lines& kept, const LineSink& matches) const {
  if (is_plain() && !plan_.looks_past_the_text()) return matches(kept);
  std::string text;
  std::vector<u32> ends;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const std::string_view path = kept[i];
    const bool is_decided =
        is_plain() || (gpu_plan().is_exact() && path.size() <= kernels::kLongestJudgedPath &&
                       (!kernels_need_ascii() || is_ascii(path)));
    if ((is_decided || plan_.matches(path)) && plan_.admits(path, PathKind::Unknown)) {
      text.append(path.data(), path.size() + 1);
      ends.push_back(static_cast<u32>(text.size()));
    }
  }
  return matches({text, ends, kept.input_bytes});
}

}  // namespace lockstep::finding
