#include "apps/find/query/glob.h"

#include <algorithm>

namespace lockstep::finding {
namespace {

// These three consume what they match.
bool take_front(const Glob::Segment& segment, std::string_view& text) {
  for (const Glob::Piece& piece : segment) {
    if (text.empty()) return false;
    if (piece.set) {
      const Character next = first_character(text);
      if (!piece.set->contains(next.code)) return false;
      text.remove_prefix(next.size);
    } else {
      if (!text.starts_with(piece.bytes)) return false;
      text.remove_prefix(piece.bytes.size());
    }
  }
  return true;
}

bool take_back(const Glob::Segment& segment, std::string_view& text) {
  for (auto piece = segment.rbegin(); piece != segment.rend(); ++piece) {
    if (text.empty()) return false;
    if (piece->set) {
      const Character next = last_character(text);
      if (!piece->set->contains(next.code)) return false;
      text.remove_suffix(next.size);
    } else {
      if (!text.ends_with(piece->bytes)) return false;
      text.remove_suffix(piece->bytes.size());
    }
  }
  return true;
}

// The earliest place leaves the most room for the later segments, so no other need be tried.
bool take_earliest(const Glob::Segment& segment, std::string_view& text) {
  const Glob::Piece& lead = segment.front();
  while (!text.empty()) {
    if (!lead.set) text.remove_prefix(std::min(text.find(lead.bytes), text.size()));
    if (std::string_view rest = text; take_front(segment, rest)) {
      text = rest;
      return true;
    }
    if (!text.empty()) text.remove_prefix(lead.set ? first_character(text).size : 1);
  }
  return false;
}

}  // namespace

Glob::Glob(std::string_view pattern, Folding folding) {
  const std::string composed = folding == Folding::None ? std::string(pattern) : compose(pattern);
  std::string bytes;
  const auto end_bytes = [&] {
    bytes = fold(bytes, folding);
    if (!bytes.empty()) segments_.back().push_back({std::exchange(bytes, {}), std::nullopt});
  };
  for (std::string_view rest = composed; !rest.empty();) {
    const char next = rest.front();
    rest.remove_prefix(1);
    std::optional<CharacterSet> set;
    if (next == '?') set = CharacterSet::everything();
    if (next == '[') set = CharacterSet::parse(rest, CharacterSet::Dialect::Glob, folding);
    if (set) {
      end_bytes();
      segments_.back().push_back({{}, std::move(set)});
    } else if (next == '*') {
      end_bytes();
      if (segments_.size() == 1 || !segments_.back().empty()) segments_.emplace_back();
    } else if (next == '\\' && !rest.empty()) {
      bytes += rest.front();
      rest.remove_prefix(1);
    } else {
      bytes += next;
    }
  }
  end_bytes();
}

bool Glob::has_wildcard() const {
  const Segment& first = segments_.front();
  return segments_.size() > 1 || first.size() > 1 || (!first.empty() && first.front().set);
}

bool Glob::matches(std::string_view text) const {
  if (!take_front(segments_.front(), text)) return false;
  if (segments_.size() == 1) return text.empty();
  if (!take_back(segments_.back(), text)) return false;
  return std::all_of(segments_.begin() + 1, segments_.end() - 1,
                     [&](const Segment& segment) { return take_earliest(segment, text); });
}

std::vector<Literal> Glob::literals() const {
  std::vector<Literal> found;
  for (const Segment& segment : segments_) {
    for (const Piece& piece : segment) {
      if (piece.set) continue;
      found.push_back({.text = piece.bytes,
                       .at_start = &segment == &segments_.front() && &piece == &segment.front(),
                       .at_end = &segment == &segments_.back() && &piece == &segment.back()});
    }
  }
  return found;
}

std::optional<Literal> Glob::as_literal() const {
  std::size_t pieces = 0;
  for (const Segment& segment : segments_) pieces += segment.size();
  if (pieces == 0) return Literal{"", segments_.size() == 1, segments_.size() == 1};
  const std::vector<Literal> found = literals();
  if (pieces == 1 && found.size() == 1) return found.front();
  return std::nullopt;
}

}  // namespace lockstep::finding
