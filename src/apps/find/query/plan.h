// A query, compiled. `Plan::matches` says what it means; every faster route must agree with it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/folder_reader.h"
#include "apps/find/query/file_conditions.h"
#include "apps/find/query/fuzzy.h"
#include "apps/find/query/glob.h"
#include "apps/find/query/regex.h"
#include "lockstep/find.h"

namespace lockstep::finding {

// The last part of a path, without a final slash.
inline std::string_view name_of(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return path.substr(path.rfind('/') + 1);
}

struct Pattern {
  // Every one holds in a match. Without one of the next three, nothing more is needed.
  std::vector<Choice> needs = {};
  std::shared_ptr<const Glob> glob = {};
  std::shared_ptr<const Regex> regex = {};
  std::shared_ptr<const FuzzyTerm> fuzzy = {};
  bool stays_in_a_name = false;  // As in `RegexPart`.
  bool name_only = false;
  bool excludes = false;

  bool is_only_literals() const { return !glob && !regex && !fuzzy; }
  // For folded text in which `needs` hold.
  bool confirms(std::string_view text, bool is_known_ascii = false) const {
    if (fuzzy) return fuzzy->matches(text);
    return glob ? glob->matches(text) : !regex || regex->occurs_in(text, is_known_ascii);
  }
};

// How well a name matches. Lower is better.
enum class Tier : std::uint32_t { WholeName, NamePrefix, InsideName, Elsewhere };

// What a name must hold to reach a tier above the last.
inline Literal tier_literal(const std::string& word, Tier tier) {
  return {word, tier != Tier::InsideName, tier == Tier::WholeName};
}

inline Folding folding_of(const PathQuery& query) {
  return query.ignore_accents ? Folding::CaseAndAccents
         : query.ignore_case  ? Folding::Case
                              : Folding::None;
}

struct Plan {
  explicit Plan(const PathQuery& query) : Plan(query, folding_of(query)) {}
  Plan(const PathQuery& query, Folding chosen_folding);

  // By the text alone.
  bool matches(std::string_view path) const;

  bool looks_past_the_text() const { return type != PathType::Any || must_exist; }
  // The rest of the query. It asks the file system if it has to.
  bool admits(std::string_view path, PathKind kind) const;
  // Asks for many paths at once, on the calling arena's threads. `kinds` may be empty.
  std::vector<char> admits_each(std::span<const std::string_view> paths,
                                std::span<const PathKind> kinds = {}) const;

  bool is_fuzzy() const;
  // Of a match. A fuzzy query is ranked by its score, and any other by its tier.
  std::uint32_t score_of(std::string_view path) const;
  Tier tier_of(std::string_view path) const;

  Folding folding;
  std::vector<Pattern> patterns;  // The cheap ones first.
  std::vector<std::string> rank_words;
  PathType type;
  FileConditions file_conditions;
  bool must_exist;
};

}  // namespace lockstep::finding
