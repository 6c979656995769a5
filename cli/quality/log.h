// Scores as the vmaf tool logs them, and as a short table.
#pragma once

#include <string>
#include <vector>

#include "common/binary_file.h"
#include "lockstep/quality.h"

namespace lockstep::cli {

enum class LogLayout { Xml, Json, Csv };

struct LogStyle {
  LogLayout layout;
  bool full_precision;
  double frames_per_second;
};

void write_log(const ClipComparison& clips, const LogStyle& style, OutputFile& file);

// Whether it is one of the features that VMAF is made from.
bool is_vmaf_feature(const MetricScores& metric);

std::string summary_table(const ClipComparison& clips,
                          const std::vector<const MetricScores*>& metrics);

}  // namespace lockstep::cli
