#include <cstdio>

#include "support/test_device.h"

int main(int argc, char** argv) {
  using namespace lockstep::testing;
  ::testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  const std::string seed = std::to_string(test_seed());
  setenv("RC_PARAMS", ("seed=" + seed + " max_success=40").c_str(), 0);
  setenv("LOCKSTEP_HASH_SEED", seed.c_str(), 0);
  setenv("XDG_CACHE_HOME", "/nonexistent", 1);  // The user's tuning would change what runs.
  test_device();                                // A missing device skips or fails the whole run.

  const int status = RUN_ALL_TESTS();
  if (status != 0) std::printf("To repeat this run, set LOCKSTEP_TEST_SEED=%s\n", seed.c_str());
  return status;
}
