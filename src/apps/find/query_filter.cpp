#include "apps/find/query_filter.h"

#include <algorithm>

#include "apps/find/query/ascii.h"

namespace lockstep::finding {

using lines::LineSpan;

QueryFilter::QueryFilter(const PathQuery& query, Folding folding) : plan_(query, folding) {
  // One search serves all the literals, so it looks only at names if they all do.
  const auto looks_at_names = [](const Pattern& one) { return one.excludes || one.name_only; };
  Prefilter prefilter{.substrings = {},
                      .ignore_case = plan_.folding != Folding::None,
                      .basename = std::ranges::all_of(plan_.patterns, looks_at_names)};
  const Choice* first_choice = nullptr;
  for (const Pattern& pattern : plan_.patterns) {
    is_substrings_ &=
        pattern.is_only_literals() && !pattern.excludes && pattern.name_only == prefilter.basename;
    if (pattern.excludes) continue;
    for (const Choice& choice : pattern.needs) {
      // Only a pattern that matches empty text alone has an empty literal.
      const bool is_usable = std::ranges::none_of(choice, &std::string::empty, &Literal::text);
      const bool is_one = is_usable && choice.size() == 1;
      is_substrings_ &= is_one && !choice[0].at_start && !choice[0].at_end;
      if (is_one) prefilter.substrings.push_back(choice[0].text);
      if (is_usable && first_choice == nullptr) first_choice = &choice;
    }
  }
  if (!prefilter.substrings.empty() || first_choice == nullptr) {
    // The longest is likely the rarest, and the first one tried rules out most lines.
    std::ranges::stable_sort(prefilter.substrings, std::greater(), &std::string::size);
    prefilters_.push_back(prefilter);
    return;
  }
  for (const Literal& literal : *first_choice) {
    prefilter.substrings = {literal.text};
    prefilters_.push_back(prefilter);
  }
}

void QueryFilter::choose_by_bytes(std::string_view text, std::size_t start, std::size_t end,
                                  char separator, std::vector<LineSpan>& paths) const {
  const auto first = static_cast<std::ptrdiff_t>(paths.size());
  const std::string_view part = text.substr(start, end - start);
  for (const Prefilter& prefilter : prefilters_) choose_paths(prefilter, part, separator, paths);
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
        folds_by_unicode(plan_.folding) ? from + ascii_prefix_size(text.substr(from)) : text.size();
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
  std::vector<std::string_view> texts;
  texts.reserve(paths.size());
  for (const LineSpan path : paths) texts.push_back(text.substr(path.start, path.size));
  const std::vector<char> is_admitted = plan_.admits_each(texts);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_admitted[i] != 0) paths[kept++] = paths[i];
  }
  paths.resize(kept);
}

const GpuPlan& QueryFilter::gpu_plan() const {
  std::call_once(gpu_plan_made_, [this] { gpu_plan_.emplace(GpuPlan::for_lines(plan_)); });
  return *gpu_plan_;
}

void QueryFilter::record(runtime::Recorder& recorder, const lines::GpuLines& lines) const {
  gpu_plan().record(recorder, lines);
}

bool QueryFilter::finishing(const Lines& kept, const LineSink& matches) const {
  const GpuPlan& kernels = gpu_plan();
  const bool are_decided = kernels.decides_every_line();
  if (are_decided && !plan_.looks_past_the_text()) return matches(kept);
  std::vector<std::string_view> paths;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (are_decided || kernels.decides_line(kept[i]) || plan_.matches(kept[i])) {
      paths.push_back(kept[i]);
    }
  }
  const std::vector<char> is_admitted = plan_.admits_each(paths);
  std::string text;
  std::vector<u32> ends;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_admitted[i] == 0) continue;
    text.append(paths[i].data(), paths[i].size() + 1);
    ends.push_back(static_cast<u32>(text.size()));
  }
  return matches({text, ends, kept.input_bytes});
}

}  // namespace lockstep::finding
