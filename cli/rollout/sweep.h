// The numbers that --set and --sweep give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/rollout.h"

namespace lockstep::cli {

Overrides parse_settings(const std::vector<std::string>& settings);

struct SweepAxis {
  std::string path;
  std::vector<std::int64_t> values;
};

// Every combination of the axes' values, with the last axis changing fastest. With no axes it has
// one point.
class SweepGrid {
 public:
  explicit SweepGrid(const std::vector<std::string>& sweeps);

  const std::vector<SweepAxis>& axes() const { return axes_; }
  std::size_t size() const { return size_; }
  std::vector<std::int64_t> values_at(std::size_t point) const;

 private:
  std::vector<SweepAxis> axes_;
  std::size_t size_ = 1;
};

}  // namespace lockstep::cli
