#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lockstep/find.h"

namespace lockstep::reference {

using Strings = std::vector<std::string>;
using CountedLines = std::vector<std::pair<std::string, std::uint64_t>>;

inline Strings split(const std::string& text, char separator) {
  Strings lines(1);
  for (const char byte : text) {
    if (byte == separator) {
      lines.emplace_back();
    } else {
      lines.back() += byte;
    }
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

// In the order of first occurrence.
inline CountedLines count_lines(const Strings& lines) {
  CountedLines counted;
  std::map<std::string, std::size_t> positions;
  for (const std::string& line : lines) {
    if (positions.emplace(line, counted.size()).second) counted.emplace_back(line, 0);
    ++counted[positions[line]].second;
  }
  return counted;
}

inline Strings first_occurrences(const Strings& lines) {
  Strings firsts;
  for (const auto& counted : count_lines(lines)) firsts.push_back(counted.first);
  return firsts;
}

inline bool path_matches(std::string path, const PathQuery& query) {
  const auto folded = [&](std::string text) {
    for (char& byte : text) {
      if (query.ignore_case && byte >= 'A' && byte <= 'Z') byte += 'a' - 'A';
    }
    return text;
  };
  if (query.basename) {
    if (path.back() == '/') path.pop_back();
    path.erase(0, path.rfind('/') + 1);
  }
  return std::ranges::all_of(query.substrings, [&](const std::string& substring) {
    return folded(path).find(folded(substring)) != std::string::npos;
  });
}

inline Strings search_list(const std::string& list, char separator, const PathQuery& query) {
  Strings matches;
  for (std::string path : split(list, separator)) {
    if (separator == '\n' && path.ends_with('\r')) path.pop_back();
    if (!path.empty() && path_matches(path, query)) matches.push_back(path);
  }
  return first_occurrences(matches);
}

}  // namespace lockstep::reference
