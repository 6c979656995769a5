#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::finding {

// Bytes to look for, already folded.
struct Literal {
  std::string text;
  bool at_start = false;
  bool at_end = false;

  // Where it first occurs at or after `from`, or npos.
  std::size_t find_in(std::string_view subject, std::size_t from = 0) const {
    if (!at_start && !at_end) return subject.find(text, from);
    if (text.size() > subject.size()) return std::string_view::npos;
    const std::size_t start = at_end ? subject.size() - text.size() : 0;
    const bool fits = start >= from && (!at_start || start == 0);
    return fits && subject.substr(start, text.size()) == text ? start : std::string_view::npos;
  }

  bool occurs_in(std::string_view subject) const {
    return find_in(subject) != std::string_view::npos;
  }

  bool occurs_in_everything() const { return text.empty() && !(at_start && at_end); }
};

// It holds if any one of them occurs.
using Choice = std::vector<Literal>;

}  // namespace lockstep::finding
