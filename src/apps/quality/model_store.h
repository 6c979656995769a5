// Where models are looked for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::quality {

std::optional<std::string> find_version(std::string_view version);
// Says how to get it.
[[noreturn]] void throw_missing_version(std::string_view version);

}  // namespace lockstep::quality
