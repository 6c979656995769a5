// A pattern as locate reads it: a glob over the whole text if it has a wildcard, else a substring.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "apps/find/query/character_set.h"
#include "apps/find/query/literal.h"

namespace lockstep::finding {

class Glob {
 public:
  // Some bytes, or else one character of a set.
  struct Piece {
    std::string bytes;
    std::optional<CharacterSet> set;
  };
  // What lies between two stars.
  using Segment = std::vector<Piece>;

  Glob(std::string_view pattern, Folding folding);

  bool has_wildcard() const;
  bool matches(std::string_view text) const;

  // All of these occur in every match.
  std::vector<Literal> literals() const;
  // The literal that says the same as the glob, if one does.
  std::optional<Literal> as_literal() const;

  // Only the first and the last can be empty.
  std::span<const Segment> segments() const { return segments_; }

 private:
  std::vector<Segment> segments_ = {{}};
};

}  // namespace lockstep::finding
