#include <algorithm>

#include "apps/find/query/plan.h"

namespace lockstep {
namespace {

using finding::Pattern;

// `marks` has one for each byte of `folded`.
void mark_matches(const Pattern& pattern, std::string_view folded, std::vector<bool>& marks) {
  const std::string_view text = pattern.name_only ? finding::name_of(folded) : folded;
  const auto mark = [&](std::string_view part) {
    std::fill_n(marks.begin() + (part.data() - folded.data()), part.size(), true);
  };
  if (pattern.regex) return mark(pattern.regex->first_match(text));
  if (pattern.fuzzy) {
    std::ranges::for_each(finding::FuzzyScorer::best_characters(*pattern.fuzzy, text), mark);
  }
  for (const finding::Choice& choice :
       pattern.glob ? std::vector<finding::Choice>{pattern.glob->literals()} : pattern.needs) {
    for (const finding::Literal& literal : choice) {
      for (std::size_t at = 0; (at = literal.find_in(text, at)) != std::string_view::npos; ++at) {
        mark(text.substr(at, literal.text.size()));
      }
    }
  }
}

}  // namespace

std::vector<bool> matched_bytes(const PathQuery& query, const Lines& paths) {
  const finding::Plan plan(query);
  std::vector<bool> matched(paths.text.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    // Folding changes sizes, so each cluster notes where it went.
    struct Cluster {
      std::string_view bytes;
      std::size_t folded_start;
      std::size_t folded_end;
    };
    std::vector<Cluster> clusters;
    std::string folded;
    for (std::string_view rest = paths[i]; !rest.empty();) {
      const std::string_view bytes = rest.substr(0, finding::first_cluster_size(rest));
      const std::size_t start = folded.size();
      finding::append_folded(bytes, plan.folding, folded);
      clusters.push_back({bytes, start, folded.size()});
      rest.remove_prefix(bytes.size());
    }

    std::vector<bool> marks(folded.size());
    for (const Pattern& pattern : plan.patterns) {
      if (!pattern.excludes) mark_matches(pattern, folded, marks);
    }
    for (const Cluster& cluster : clusters) {
      bool is_marked = false;
      for (std::size_t at = cluster.folded_start; at < cluster.folded_end; ++at) {
        is_marked = is_marked || marks[at];
      }
      std::fill_n(matched.begin() + (cluster.bytes.data() - paths.text.data()),
                  cluster.bytes.size(), is_marked);
    }
  }
  return matched;
}

}  // namespace lockstep
