#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lockstep/device.h"
#include "selftest/answer.h"

namespace lockstep::cli::selftest {

struct Check {
  std::string_view name;
  void (*compute)(const Device& device, Answer& answer);
  // Of the answer that every device and build must give. It changes only with the check's inputs,
  // or when a wrong result is corrected; a failing report shows the new one.
  std::uint64_t known_digest;
  bool has_variants = false;  // Then a GPU runs it with each of them.
};

std::vector<Check> array_checks();
std::vector<Check> table_checks();
std::vector<Check> column_checks();
std::vector<Check> text_checks();
std::vector<Check> quality_checks();
std::vector<Check> rollout_checks();

}  // namespace lockstep::cli::selftest
