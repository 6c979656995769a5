// The device that this run of the suite tests, and what all tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "lockstep/lockstep.h"
#include "runtime/access.h"
#include "simulator/simulator.h"

namespace lockstep::testing {

// $LOCKSTEP_TEST_SEED, or a fixed one. It is printed when a test fails.
std::uint64_t test_seed();

// Opens the device named by $LOCKSTEP_TEST_DEVICE: "cpu" (the default), "lavapipe:WAVE_SIZE",
// "simulator:WAVE_SIZE", or "vulkan" or "cuda" for a real GPU.
Device open_test_device(const DeviceOptions& options = {});

// The same device, opened once for the process.
const Device& test_device();

bool on_cpu();
bool on_simulator();
bool on_lavapipe();

Device open_simulator(simulator::Settings settings);

// Forces variants on a GPU, as $LOCKSTEP_VARIANTS does, while it lives.
class ForcedVariants {
 public:
  ForcedVariants(const Device& device, std::vector<runtime::Variant> variants)
      : context_(runtime::Access::chooser(device).resident()),
        scope_(context_->variants(), std::move(variants)) {}

 private:
  std::shared_ptr<runtime::Context> context_;
  runtime::ScopedVariants scope_;
};

// Skips the test; in CI, where nothing may be missing, fails it.
#define SKIP_OR_FAIL_IN_CI(reason)                        \
  do {                                                    \
    if (std::getenv("CI") != nullptr) FAIL() << (reason); \
    GTEST_SKIP() << (reason);                             \
  } while (false)

// Integers with every bit random.
template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t stream = 0) {
  std::mt19937_64 random(test_seed() + count + (stream << 40));
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random());
  return values;
}

// Names the first difference rather than printing both arrays.
template <class Actual, class Expected>
::testing::AssertionResult same_elements(const Actual& actual, const Expected& expected) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end() && wanted == expected.end()) return ::testing::AssertionSuccess();
  auto failure = ::testing::AssertionFailure()
                 << "sizes " << actual.size() << " and " << expected.size() << " differ from index "
                 << got - actual.begin();
  if (got != actual.end() && wanted != expected.end()) {
    failure << ": " << ::testing::PrintToString(*got) << " instead of "
            << ::testing::PrintToString(*wanted);
  }
  return failure;
}

// Whether `call` throws an `Error` of this kind whose message holds `words`.
template <class Call>
::testing::AssertionResult throws(Error::Kind kind, std::string_view words, Call call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(words) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "threw kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "did not throw";
}

}  // namespace lockstep::testing
