// What `lockstep rollout --report` writes.
#pragma once

#include <string>

#include "rollout/reports.h"

namespace lockstep::cli {

// A self-contained page of win rates by faction and by seat: as bars, as lines along one swept
// number, or as heat maps over the last two.
std::string balance_page(const Balance& balance);

}  // namespace lockstep::cli
