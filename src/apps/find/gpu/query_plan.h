// A plan as steps for the kernels. They reject no match, and leave to the host only regexes,
// very long patterns and paths, and what needs Unicode's tables.
#pragma once

#include <array>
#include <vector>

#include "algorithms/lines/gpu/lines.h"
#include "apps/find/kernels/automaton_args.h"
#include "apps/find/query/plan.h"
#include "runtime/recorder.h"

namespace lockstep::finding {

// Some strings of one text on the device.
struct GpuStrings {
  runtime::Region starts;
  runtime::Region sizes;
};

// Paths for the kernels: whole, or each cut into a shared folder and a name.
struct GpuPaths {
  kernels::ConstBytePtr text;
  runtime::DeviceCount count;
  runtime::Grid grid;  // One lane a path.
  GpuStrings names;
  GpuStrings tails;  // What follows the folder, if there are folders; else the whole path.
  runtime::Region verdicts;

  GpuStrings folders = {};
  std::size_t folder_count = 0;
  runtime::Region folder_numbers = {};  // One for each path.
};

class GpuPlan {
 public:
  // For an index, where each step is an automaton, which reads a shared folder once.
  GpuPlan(const Plan& plan, bool ranks) : GpuPlan(plan, ranks, false) {}
  // For a list, where lanes share out the bytes to look for a literal, whatever its length.
  static GpuPlan for_lines(const Plan& plan) { return {plan, false, true}; }

  // Whether a path that the kernels do not reject, and can read, is a match.
  bool is_exact() const { return is_exact_; }
  // Automata step by bytes, so a set of characters works on ASCII only.
  bool has_sets() const { return has_sets_; }

  // Sets `kRejected`, and the tiers or scores, in verdicts that have been started.
  void record(runtime::Recorder& recorder, const GpuPaths& paths) const;

  // Drops blank and rejected lines, and the CR of a CRLF.
  void record(runtime::Recorder& recorder, const lines::GpuLines& lines) const;
  // Whether a line that was kept is then known to match.
  bool decides_every_line() const;
  bool decides_line(std::string_view line) const;

 private:
  struct Step {
    std::array<u64, 256> masks = {};
    u64 loops = 0;
    u64 accepting = 1;
    bool name_only = false;
    u32 hit_bit = kernels::kHit;
    u32 ending = kernels::kGoOn;
    bool is_cut_short = false;
    Literal literal = {};  // Takes the automaton's place, unless it is empty.

    bool is_for_tiles() const { return !literal.text.empty(); }
    void add_star() { loops |= accepting; }
    template <class Accepts>
    void add_position(Accepts accepts, Folding folding);
    void add_bytes(std::string_view bytes, Folding folding);
  };

  GpuPlan(const Plan& plan, bool ranks, bool is_for_lines);

  Step step_for(const FuzzyTerm& term, bool name_only);
  Step step_for(const Literal& literal, bool name_only) const;
  Step step_for(const Glob& glob, bool name_only);
  void add_condition(std::vector<Step> alternatives, bool excludes);
  void add_ranking(const Plan& plan);

  bool needs_ascii_lines() const;
  // Each step's masks or literal, in one upload.
  std::vector<runtime::Region> upload_tables(runtime::Recorder& recorder) const;
  static void record_automaton(runtime::Recorder& recorder, const Step& step, runtime::Region masks,
                               const GpuPaths& paths, runtime::Region folder_states);
  void record_score(runtime::Recorder& recorder, const Pattern& pattern,
                    const GpuPaths& paths) const;

  Folding folding_;
  bool is_for_lines_;
  std::vector<Pattern> scored_;
  std::vector<Step> steps_;
  bool is_exact_ = true;
  bool has_sets_ = false;
};

}  // namespace lockstep::finding
