// A fuzz target for the Y4M reader. y4m_test.cpp drives it; docs/quality.md shows libFuzzer.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "apps/quality/input/clip.h"
#include "lockstep/error.h"

// Any bytes give frames that the input really holds, or one line of error. Returns zero.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lockstep;
  const auto require = [](bool holds) { holds ? void() : std::abort(); };
  runtime::Descriptor file(memfd_create("fuzz", 0));
  require(pwrite(file.number(), data, size, 0) == static_cast<ssize_t>(size));
  try {
    const auto clip = quality::open_y4m({std::move(file), "fuzz"});
    const std::size_t frame_bytes = clip->info.format.frame_bytes();
    std::vector<std::uint8_t> start(std::min(frame_bytes, size));
    for (std::size_t frames = 1; clip->read(start); ++frames) {
      require(frames * frame_bytes < size && frames <= clip->info.expected_frames);
      require(memmem(data, size, start.data(), start.size()) != nullptr);
    }
  } catch (const Error& error) {
    require(std::strncmp(error.what(), "fuzz: ", 6) == 0);
    require(std::strchr(error.what(), '\n') == nullptr);
  }
  return 0;
}
