// Scores as short tables for a terminal.
#pragma once

#include <string>

#include "lockstep/ladder.h"

namespace lockstep::cli {

// One encode's pooled scores, or for several, a row of means for each and the sets' BD-rates.
std::string quality_summary(const Ladder& ladder, const ReportOptions& options);

// Nothing if the sets' curves allow none.
std::optional<double> bd_rate_of(const Ladder& ladder, const EncodeSet& anchor,
                                 const EncodeSet& test, const std::string& key,
                                 const WarningHandler& on_failure);

}  // namespace lockstep::cli
