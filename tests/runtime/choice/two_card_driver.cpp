// A stand-in for libcuda.so.1 with two cards, whose UUIDs are all 0xAA and all 0xBB. It applies
// CUDA_VISIBLE_DEVICES as the CUDA Programming Guide describes, and reads it at each cuInit.
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr int kErrorNoDevice = 100;
std::vector<int> visible_cards;

int card_named(const std::string& name) {
  if (name == "0" || name.starts_with("GPU-a")) return 0;
  return name == "1" || name.starts_with("GPU-b") ? 1 : -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the driver's names.
extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(variable != nullptr ? variable : "0,1");
  visible_cards.clear();
  for (std::string name; std::getline(list, name, ',') && card_named(name) >= 0;) {
    visible_cards.push_back(card_named(name));
  }
  return visible_cards.empty() ? kErrorNoDevice : 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible_cards.size());
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = visible_cards[ordinal];
  return 0;
}

int cuDeviceGetUuid(void* uuid, int device) {
  std::memset(uuid, device == 0 ? 0xAA : 0xBB, 16);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
