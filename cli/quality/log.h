// Scores as the vmaf tool logs them.
#pragma once

#include "common/binary_file.h"
#include "lockstep/ladder.h"

namespace lockstep::cli {

enum class LogLayout { Xml, Json, Csv };

struct LogStyle {
  LogLayout layout;
  bool full_precision;
  double seconds;  // That the scoring took.
};

// Several encodes' logs are wrapped in a list.
void write_log(const Ladder& ladder, const ReportOptions& shown, const LogStyle& style,
               OutputFile& file);

}  // namespace lockstep::cli
