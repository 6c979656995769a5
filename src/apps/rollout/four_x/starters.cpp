#include "lockstep/rollout.h"

namespace lockstep::four_x {

std::map<std::string_view, std::string_view> starter_files() {
  return {
#include "generated/starter_files.inc"
  };
}

}  // namespace lockstep::four_x
