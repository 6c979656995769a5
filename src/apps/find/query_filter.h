// The query language, for paths that come as lines of text.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "algorithms/lines/line_filter.h"
#include "apps/find/cpu/search.h"
#include "apps/find/gpu/query_plan.h"

namespace lockstep::finding {

// Keeps the paths that match, without the CR of a CRLF, and drops blank lines.
class QueryFilter final : public lines::LineFilter {
 public:
  explicit QueryFilter(const PathQuery& query) : QueryFilter(query, folding_of(query)) {}
  QueryFilter(const PathQuery& query, Folding folding);

  void choose(std::string_view text, char separator,
              std::vector<lines::LineSpan>& paths) const override;

  // The kernels may keep more than matches, so their results must pass through `finishing`. That
  // changes nothing for substrings, unless they are folded by Unicode's tables.
  void record(runtime::Recorder& recorder, const lines::GpuLines& lines) const override;
  bool finishing(const Lines& kept, const LineSink& matches) const;

 private:
  const GpuPlan& gpu_plan() const;
  // For text in which folding changes only ASCII capitals.
  void choose_by_bytes(std::string_view text, std::size_t start, std::size_t end, char separator,
                       std::vector<lines::LineSpan>& paths) const;

  Plan plan_;
  // Every match passes at least one of these.
  std::vector<Prefilter> prefilters_;
  // Then the one prefilter decides.
  bool is_substrings_ = true;
  mutable std::once_flag gpu_plan_made_;
  mutable std::optional<GpuPlan> gpu_plan_;
};

}  // namespace lockstep::finding
