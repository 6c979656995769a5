#pragma once

#include <string>
#include <vector>

#include "algorithms/lines/line_filter.h"
#include "lockstep/find.h"

namespace lockstep::finding {

// A query's substrings, in the form that both implementations take. Case means ASCII case here.
struct Matcher {
  explicit Matcher(const PathQuery& query);

  // None is empty, the longest comes first, and all are folded if case is ignored.
  std::vector<std::string> substrings;
  bool ignore_case;
  bool basename;
  // A name holds no slash, so a substring with one matches no name.
  bool matches_nothing = false;
};

void choose_paths(const Matcher& matcher, std::string_view text, char separator,
                  std::vector<lines::LineSpan>& paths);

void record_path_search(runtime::Recorder& recorder, const Matcher& matcher,
                        const lines::GpuLines& lines);

// Keeps the paths that hold the substrings, without the CR of a CRLF, and drops blank lines.
class PathFilter final : public lines::LineFilter {
 public:
  explicit PathFilter(const PathQuery& query) : matcher_(query) {}

  void choose(std::string_view text, char separator,
              std::vector<lines::LineSpan>& paths) const override {
    choose_paths(matcher_, text, separator, paths);
  }

  void record(runtime::Recorder& recorder, const lines::GpuLines& lines) const override {
    record_path_search(recorder, matcher_, lines);
  }

 private:
  Matcher matcher_;
};

}  // namespace lockstep::finding
