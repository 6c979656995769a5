// Runs checks on devices, and writes their part of the report.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "selftest/check.h"

namespace lockstep::cli::selftest {

struct Subject {
  std::string title;
  Device device;
};

std::vector<Check> all_checks();

// The first subject is the CPU, with which the others are compared. Each cell of the table is
// written when it is ready, so that a driver's crash shows where it came. Returns a line for each
// failure.
std::vector<std::string> run_checks(std::span<const Check> checks,
                                    std::span<const Subject> subjects,
                                    const std::function<void(std::string_view)>& write);

}  // namespace lockstep::cli::selftest
