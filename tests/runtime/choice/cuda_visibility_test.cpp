#include "runtime/choice/cuda_visibility.h"

#include <gmock/gmock.h>

#include "runtime/access.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

// A machine whose two NVIDIA cards are reached only through Vulkan, as in a build without CUDA.
// Vulkan lists them in the opposite order to CUDA's.
class CudaVisibleDevices : public ::testing::Test {
 protected:
  std::vector<runtime::Driver> drivers() const {
    std::vector<runtime::Candidate> cards;
    for (const int byte : {0xBB, 0xAA}) {
      runtime::GpuUuid uuid;
      uuid.fill(byte);
      runtime::Candidate card = simulator::make_candidate({});
      card.info.name = "vulkan:" + std::to_string(cards.size());
      card.is_hidden = [uuid, this] { return runtime::is_hidden_from_cuda(uuid, library_); };
      cards.push_back(card);
    }
    return {{"vulkan", [cards] { return cards; }}};
  }

  std::string opened(const char* name, const char* variable) const {
    if (variable != nullptr) setenv(kVariable, variable, 1);
    const DeviceOptions options{.on_warning = [](std::string_view text) { ADD_FAILURE() << text; }};
    return runtime::DeviceChooser(name, options, drivers()).resident()->info().name;
  }

  void SetUp() override { unsetenv(kVariable); }
  void TearDown() override { unsetenv(kVariable); }

  static constexpr const char* kVariable = "CUDA_VISIBLE_DEVICES";
  const char* library_ = LOCKSTEP_TWO_CARD_DRIVER;
};

TEST_F(CudaVisibleDevices, AutoTakesOnlyACardThatCudaLists) {
  EXPECT_EQ(opened("auto", nullptr), "vulkan:0");
  for (const char* none : {"", "-1", "2", "-1,0", "GPU-cccccccc", "NoDevFiles"}) {
    EXPECT_EQ(opened("auto", none), "cpu") << none;
  }
  for (const char* first :
       {"0", "0,-1,1", "GPU-aaaa", "GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"}) {
    EXPECT_EQ(opened("auto", first), "vulkan:1") << first;
  }
  for (const char* second : {"1", "0,1", "GPU-bbbb", "GPU-aaaa,GPU-bbbb"}) {
    EXPECT_EQ(opened("auto", second), "vulkan:0") << second;
  }
}

TEST_F(CudaVisibleDevices, HidesEveryCardWhenNoDriverCanSayWhichItMeans) {
  library_ = "libabsent.so";
  EXPECT_EQ(opened("auto", nullptr), "vulkan:0");
  EXPECT_EQ(opened("auto", "0"), "cpu");
}

TEST_F(CudaVisibleDevices, AHiddenCardOpensByNameAndIsListedAsHidden) {
  EXPECT_EQ(opened("vulkan", ""), "vulkan:0");
  EXPECT_EQ(opened("vulkan:0", "0"), "vulkan:0");
  const std::vector<DeviceInfo> devices = runtime::list_devices(drivers());
  EXPECT_THAT(devices.at(1).description, ::testing::HasSubstr("hidden from 'auto'"));
  EXPECT_EQ(devices.at(1).problem, "");
  EXPECT_EQ(devices.at(2).description, "the kernel simulator");
}

}  // namespace
}  // namespace lockstep::testing
