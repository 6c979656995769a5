// The vector loops that look for literals in a block of text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "algorithms/lines/cpu/split.h"

namespace lockstep::finding {

// Substrings that a line must all hold. Case means ASCII case here.
struct Prefilter {
  // None is empty, and all are folded if case is ignored. The first should be the rarest.
  std::vector<std::string> substrings;
  bool ignore_case;
  bool basename;
};

// Appends the lines that pass, without the CR of a CRLF. Blank lines never do.
void choose_paths(const Prefilter& prefilter, std::string_view text, char separator,
                  std::vector<lines::LineSpan>& paths);

// `substring` is not empty.
bool holds_substring(std::string_view text, std::string_view substring);

}  // namespace lockstep::finding
