// The whole query language, for paths that come as lines of text.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "apps/find/gpu/query_plan.h"
#include "apps/find/path_filter.h"

namespace lockstep::finding {

class QueryFilter final : public lines::LineFilter {
 public:
  explicit QueryFilter(const PathQuery& query);

  void choose(std::string_view text, char separator,
              std::vector<lines::LineSpan>& paths) const override;

  // The kernels may keep more than matches, so their results must pass through `finishing`.
  void record(runtime::Recorder& recorder, const lines::GpuLines& lines) const override;
  bool finishing(const Lines& kept, const LineSink& matches) const;

 private:
  bool is_plain() const { return is_substrings_ && plan_.folding == Folding::None; }
  const GpuPlan& gpu_plan() const;
  bool kernels_need_ascii() const;
  // For text in which folding changes only ASCII capitals.
  void choose_by_bytes(std::string_view text, std::size_t start, std::size_t end, char separator,
                       std::vector<lines::LineSpan>& paths) const;

  Plan plan_;
  // Every match passes at least one of these.
  std::vector<Matcher> prefilters_;
  // Then the one prefilter decides.
  bool is_substrings_ = true;
  mutable std::once_flag gpu_plan_made_;
  mutable std::optional<GpuPlan> gpu_plan_;
};

}  // namespace lockstep::finding
