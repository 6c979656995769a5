// The query language, one path at a time, with the C library's regexes.
#pragma once

#include <regex.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "lockstep/find.h"

namespace lockstep::reference {

inline std::string mapped(const std::string& text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &result, static_cast<utf8proc_option_t>(options));
  std::string copy(reinterpret_cast<char*>(result), size);
  std::free(result);
  return copy;
}

// For valid UTF-8 in scripts whose marks are all accents.
inline std::string folded(const std::string& text, const PathQuery& query) {
  if (!query.ignore_case && !query.ignore_accents) return text;
  const std::string cased = mapped(mapped(text, UTF8PROC_DECOMPOSE), UTF8PROC_CASEFOLD);
  return mapped(cased, UTF8PROC_COMPOSE | (query.ignore_accents ? UTF8PROC_STRIPMARK : 0));
}

inline std::string_view first_character_of(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return text.substr(0, size);
}

// Its brackets hold single characters, without ranges or classes.
inline bool glob_matches(std::string_view glob, std::string_view text) {
  if (glob.empty()) return text.empty();
  if (glob[0] == '*' && glob_matches(glob.substr(1), text)) return true;
  if (text.empty()) return false;
  const std::string_view next = first_character_of(text);
  const std::string_view rest = text.substr(next.size());
  if (glob[0] == '*') return glob_matches(glob, rest);
  if (glob[0] == '?') return glob_matches(glob.substr(1), rest);
  if (glob[0] == '[') {
    const std::size_t end = glob.find(']');
    const bool is_member = glob.substr(0, end).find(next, 1) != std::string_view::npos;
    return is_member != (glob[1] == '!') && glob_matches(glob.substr(end + 1), rest);
  }
  return glob.starts_with(next) && glob_matches(glob.substr(next.size()), rest);
}

inline bool pattern_matches(const std::string& pattern, const std::string& text,
                            PatternSyntax syntax) {
  if (syntax == PatternSyntax::SubstringOrGlob) {
    const bool is_glob = pattern.find_first_of("*?[") != std::string::npos;
    return is_glob ? glob_matches(pattern, text) : text.find(pattern) != std::string::npos;
  }
  regex_t regex;
  const int flags = REG_NOSUB | (syntax == PatternSyntax::ExtendedRegex ? REG_EXTENDED : 0);
  if (regcomp(&regex, pattern.c_str(), flags) != 0) std::abort();
  const bool matches = regexec(&regex, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&regex);
  return matches;
}

inline std::string last_part(std::string path) {
  if (path.ends_with('/')) path.pop_back();
  return path.substr(path.rfind('/') + 1);
}

// Whether the glob matches some run of the path's whole parts.
inline bool is_excluded(const std::string& path, const std::string& glob) {
  for (std::size_t begin = 0; begin <= (glob[0] == '/' ? 0 : path.size()); ++begin) {
    for (std::size_t end = begin; end <= path.size(); ++end) {
      if ((begin == 0 || path[begin - 1] == '/') && (end == path.size() || path[end] == '/') &&
          glob_matches(glob, std::string_view(path).substr(begin, end - begin))) {
        return true;
      }
    }
  }
  return false;
}

inline bool query_matches(const PathQuery& query, const std::string& raw_path) {
  const std::string path = folded(raw_path, query);
  const std::string text = query.basename ? last_part(path) : path;
  bool matches = query.extensions.empty();
  for (const std::string& extension : query.extensions) {
    matches = matches || last_part(path).ends_with("." + folded(extension, query));
  }
  for (const std::string& substring : query.substrings) {
    matches = matches && text.find(folded(substring, query)) != std::string::npos;
  }
  for (const std::string& pattern : query.patterns) {
    matches = matches && pattern_matches(folded(pattern, query), text, query.syntax);
  }
  for (const std::string& glob : query.excluded) {
    matches = matches && !is_excluded(path, folded(glob, query));
  }
  return matches;
}

// Each once, in byte order.
inline std::vector<std::string> sorted_matches(const std::vector<std::string>& paths,
                                               const PathQuery& query) {
  std::vector<std::string> matches;
  for (const std::string& path : std::set(paths.begin(), paths.end())) {
    if (query_matches(query, path)) matches.push_back(path);
  }
  return matches;
}

// For a query of substrings without slashes.
inline std::vector<std::string> ranked_matches(const std::vector<std::string>& paths,
                                               const PathQuery& query, std::size_t limit) {
  std::vector<std::tuple<int, std::size_t, std::string>> ranked;
  for (const std::string& path : sorted_matches(paths, query)) {
    const std::string name = last_part(folded(path, query));
    int best = 3;
    for (const std::string& substring : query.substrings) {
      const std::string word = folded(substring, query);
      if (word.empty() || name.find(word) == std::string::npos) continue;
      best = std::min(best, name == word ? 0 : name.starts_with(word) ? 1 : 2);
    }
    ranked.emplace_back(best, path.size(), path);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> best;
  for (std::size_t i = 0; i < std::min(limit, ranked.size()); ++i) {
    best.push_back(std::get<2>(ranked[i]));
  }
  return best;
}

}  // namespace lockstep::reference
