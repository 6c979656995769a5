// Misuses Vulkan on purpose. CTest passes it only if the validation layer complains, which shows
// that the layer's silence in the other tests means something.
#include "runtime/access.h"
#include "support/test_device.h"

namespace lockstep::testing {

TEST(ValidationLayer, SeesAnOverlappingCopy) {
  runtime::Recorder recorder(runtime::Access::chooser(test_device()).resident());
  const runtime::Region region = recorder.zeroed_scratch(64);
  recorder.copy(region.slice(0, 32), region.slice(16, 32));
  EXPECT_NO_THROW(recorder.run());
}

}  // namespace lockstep::testing
