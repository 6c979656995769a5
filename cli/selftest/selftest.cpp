#include "selftest/selftest.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "lockstep/tune.h"

namespace lockstep::cli::selftest {
namespace {

constexpr std::size_t kNameWidth = 28;

struct Attempt {
  std::optional<Answer> answer;  // Nothing after an error.
  std::string failure;           // Empty if it passed.
};

Attempt attempt(const Check& check, const Device& device, const std::optional<Answer>& on_cpu) {
  const std::uint64_t dispatches = device.stats().dispatches;
  Answer answer;
  try {
    check.compute(device, answer);
  } catch (const std::exception& error) {
    return {std::nullopt, error.what()};
  }

  const bool is_known = answer.digest() == check.known_digest;
  // A device with the known answer is not blamed for differing from a CPU without it.
  const bool is_comparable = on_cpu && (!is_known || on_cpu->digest() == check.known_digest);
  std::string failure = is_comparable ? answer.first_difference(*on_cpu).value_or("") : "";
  if (failure.empty() && !is_known) {
    failure = fmt::format("its digest is {:#018x}, but the known one is {:#018x}", answer.digest(),
                          check.known_digest);
  }
  if (failure.empty() && device.name() != "cpu" && device.stats().dispatches == dispatches) {
    failure = "no kernel ran on the device";
  }
  return {std::move(answer), failure};
}

Attempt attempt_every_variant(const Check& check, const Device& device,
                              const std::optional<Answer>& on_cpu) {
  if (!check.has_variants || device.name() == "cpu") return attempt(check, device, on_cpu);
  Attempt result;
  for (const std::vector<VariantName>& variants : detail::variant_sets()) {
    detail::with_variants(device, variants, [&] { result = attempt(check, device, on_cpu); });
    if (result.failure.empty()) continue;
    const char* separator = ", with LOCKSTEP_VARIANTS=";
    for (const VariantName& variant : variants) {
      result.failure += std::exchange(separator, ",") + variant.operation + "=" + variant.name;
    }
    break;
  }
  return result;
}

// Padded to the width of the subject's title, unless it ends the line.
std::string cell(std::string_view text, const Subject& subject, std::span<const Subject> all) {
  if (&subject == &all.back()) return fmt::format("{}\n", text);
  return fmt::format("{:<{}}", text, std::max<std::size_t>(subject.title.size(), 6) + 2);
}

}  // namespace

std::vector<Check> all_checks() {
  std::vector<Check> checks;
  for (const auto group :
       {array_checks, table_checks, column_checks, text_checks, quality_checks, rollout_checks}) {
    for (const Check& check : group()) checks.push_back(check);
  }
  return checks;
}

std::vector<std::string> run_checks(std::span<const Check> checks,
                                    std::span<const Subject> subjects,
                                    const std::function<void(std::string_view)>& write) {
  write(fmt::format("{:<{}}", "Check", kNameWidth));
  for (const Subject& subject : subjects) write(cell(subject.title, subject, subjects));

  std::vector<std::string> failures;
  for (const Check& check : checks) {
    write(fmt::format("{:<{}}", check.name, kNameWidth));
    std::optional<Answer> on_cpu;
    for (const Subject& subject : subjects) {
      Attempt result = attempt_every_variant(check, subject.device, on_cpu);
      if (&subject == &subjects.front()) on_cpu = std::move(result.answer);
      write(cell(result.failure.empty() ? "ok" : "FAILED", subject, subjects));
      if (result.failure.empty()) continue;
      failures.push_back(fmt::format("{}, {}: {}", subject.title, check.name, result.failure));
    }
  }
  return failures;
}

}  // namespace lockstep::cli::selftest
