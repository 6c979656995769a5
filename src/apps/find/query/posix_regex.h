// Reads POSIX regular expressions, which RE2 does not, and learns which literals they need.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/query/literal.h"
#include "apps/find/query/unicode.h"

namespace lockstep::finding {

struct RegexPart {
  std::string re2;
  // Everything that it matches, if that is only a few strings.
  std::optional<Choice> exactly = {};
  // Otherwise, what every match holds.
  std::vector<Choice> needs = {};
  // It matches no slash and ignores what precedes it, so a folder and a name can be tried apart.
  bool stays_in_a_name = true;
};

// Takes GNU's extensions, except for back-references. Under folding, the result is for folded text.
RegexPart translate_regex(std::string_view pattern, bool extended, Folding folding);

}  // namespace lockstep::finding
