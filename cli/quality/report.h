#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lockstep/quality.h"

namespace lockstep::cli {

// One HTML page that needs no other file and runs no script. The first of `headline` ranks the
// frames; the metrics that are not in it are folded away.
std::string report_page(const ClipComparison& clips,
                        const std::vector<const MetricScores*>& headline,
                        std::string_view reference_name, std::string_view distorted_name);

}  // namespace lockstep::cli
