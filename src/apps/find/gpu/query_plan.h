// A plan as automata for the kernels. They reject no match, and leave to the host only regexes,
// very long patterns and paths, and what needs Unicode's tables.
#pragma once

#include <array>
#include <vector>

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
  GpuPlan(const Plan& plan, bool ranks);

  // Whether a path that the kernels do not reject, and can read, is a match.
  bool is_exact() const { return is_exact_; }
  // Automata step by bytes, so a set of characters works on ASCII only.
  bool has_sets() const { return has_sets_; }

  // Sets `kRejected` and the tiers in verdicts that have been started.
  void record(runtime::Recorder& recorder, const GpuPaths& paths) const;

 private:
  struct Step {
    std::array<u64, 256> masks = {};
    u64 loops = 0;
    u64 accepting = 1;
    bool name_only = false;
    u32 hit_bit = kernels::kHit;
    u32 ending = kernels::kGoOn;
    bool is_cut_short = false;

    void add_star() { loops |= accepting; }
    template <class Accepts>
    void add_position(Accepts accepts, Folding folding);
    void add_bytes(std::string_view bytes, Folding folding);
  };

  Step step_for(const Literal& literal, bool name_only) const;
  Step step_for(const Glob& glob, bool name_only);
  void add_condition(std::vector<Step> alternatives, bool excludes);

  Folding folding_;
  std::vector<Step> steps_;
  bool is_exact_ = true;
  bool has_sets_ = false;
};

}  // namespace lockstep::finding
