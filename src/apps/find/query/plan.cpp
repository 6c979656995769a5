#include "apps/find/query/plan.h"

#include <algorithm>

#include "apps/find/query/posix_regex.h"
#include "runtime/cpu/parallel.h"
#include "runtime/errors.h"

namespace lockstep::finding {
namespace {

// More would cost more passes than they save checks.
constexpr std::size_t kMaxPrefilters = 3;

// Files differ much in what reading them costs.
constexpr std::size_t kPathsATask = 8;

void check_size(const std::string& pattern) {
  if (pattern.size() <= kMaxSubstringBytes) return;
  throw_error(ErrorKind::Capacity, "a pattern of {} bytes is past the limit of {}; shorten it",
              pattern.size(), kMaxSubstringBytes);
}

// Longer literals are likely rarer.
std::size_t strength(const Choice& choice) {
  std::size_t shortest = kMaxSubstringBytes;
  for (const Literal& literal : choice) shortest = std::min(shortest, literal.text.size());
  return shortest;
}

Pattern from_choice(const Choice& choice) {
  const bool always_holds =
      std::ranges::any_of(choice, [](const Literal& one) { return one.occurs_in_everything(); });
  return always_holds ? Pattern() : Pattern{.needs = {choice}};
}

Pattern with_prefilters(Pattern pattern) {
  std::ranges::stable_sort(pattern.needs, std::greater(), strength);
  if (pattern.needs.size() > kMaxPrefilters) pattern.needs.resize(kMaxPrefilters);
  return pattern;
}

Pattern from_glob(Glob glob) {
  if (const std::optional<Literal> literal = glob.as_literal()) return from_choice({*literal});
  Pattern pattern;
  for (const Literal& literal : glob.literals()) pattern.needs.push_back({literal});
  pattern.glob = std::make_shared<Glob>(std::move(glob));
  return with_prefilters(std::move(pattern));
}

Pattern from_text(const std::string& text, PatternSyntax syntax, Folding folding) {
  if (syntax == PatternSyntax::SubstringOrGlob) {
    Glob glob(text, folding);
    if (glob.has_wildcard()) return from_glob(std::move(glob));
    return from_choice({{glob.as_literal()->text}});
  }
  RegexPart regex = translate_regex(text, syntax == PatternSyntax::ExtendedRegex, folding);
  if (regex.exactly) return from_choice(*regex.exactly);
  return with_prefilters({.needs = std::move(regex.needs),
                          .regex = std::make_shared<Regex>(regex.re2),
                          .stays_in_a_name = regex.stays_in_a_name});
}

void add_fuzzy_terms(const std::vector<std::string>& texts, Folding folding,
                     std::vector<Pattern>& patterns) {
  std::size_t bytes = 0;
  for (const std::string& text : texts) {
    for (const std::string& term : split_fuzzy_terms(text)) {
      const std::string folded = fold(term, folding);
      if ((bytes += folded.size()) > kMaxFuzzyBytes) {
        throw_error(ErrorKind::Capacity, "the fuzzy terms pass the limit of {} bytes; shorten them",
                    kMaxFuzzyBytes);
      }
      if (!folded.empty()) patterns.push_back({.fuzzy = std::make_shared<FuzzyTerm>(folded)});
    }
  }
}

// As for tar: the glob matches a run of whole parts of the path.
void add_exclusion(std::string text, Folding folding, std::vector<Pattern>& patterns) {
  while (text.size() > 1 && text.ends_with('/')) text.pop_back();
  if (text.empty()) {
    throw Error(ErrorKind::InvalidArgument, "an exclusion is empty; give a name or a glob");
  }
  std::vector<std::string> globs = {text, text == "/" ? "/*" : text + "/*"};
  if (!text.starts_with('/') && !text.starts_with('*')) {
    globs.insert(globs.end(), {"*/" + text, "*/" + text + "/*"});
  }
  for (const std::string& glob : globs) {
    patterns.emplace_back(from_glob(Glob(glob, folding))).excludes = true;
  }
}

Pattern from_extensions(const std::vector<std::string>& extensions, Folding folding) {
  Choice endings;
  for (const std::string& extension : extensions) {
    check_size(extension);
    const std::string ending = extension.starts_with('.') ? extension : "." + extension;
    if (ending.size() == 1) {
      throw Error(ErrorKind::InvalidArgument, "an extension is empty; give one such as png");
    }
    endings.push_back({.text = fold(ending, folding), .at_end = true});
  }
  return {.needs = {endings}, .name_only = true};
}

bool holds(const Pattern& pattern, std::string_view path) {
  const std::string_view text = pattern.name_only ? name_of(path) : path;
  for (const Choice& choice : pattern.needs) {
    if (std::ranges::none_of(choice, [&](const Literal& one) { return one.occurs_in(text); })) {
      return false;
    }
  }
  return pattern.confirms(text);
}

// The result lasts until this thread's next call.
std::string_view folded_briefly(std::string_view text, Folding folding) {
  if (folding == Folding::None) return text;
  thread_local std::string folded;
  folded.clear();
  append_folded(text, folding, folded);
  return folded;
}

}  // namespace

Plan::Plan(const PathQuery& query, Folding chosen_folding)
    : folding(chosen_folding),
      type(query.type),
      file_conditions(query),
      must_exist(query.existing || file_conditions.are_set()) {
  check_size(query.contains.value_or(""));
  for (const std::string& substring : query.substrings) {
    check_size(substring);
    patterns.push_back(from_choice({{fold(substring, folding)}}));
  }
  if (query.syntax == PatternSyntax::Fuzzy) {
    add_fuzzy_terms(query.patterns, folding, patterns);
  } else {
    for (const std::string& text : query.patterns) {
      check_size(text);
      try {
        patterns.push_back(from_text(text, query.syntax, folding));
      } catch (const Error& error) {
        throw_error(error.kind(), "the pattern '{}': {}", text, error.what());
      }
    }
  }
  for (Pattern& pattern : patterns) {
    pattern.name_only = query.basename;
    if (pattern.needs.empty()) continue;
    for (const Literal& literal : pattern.needs.front()) {
      const std::string_view word = name_of(literal.text);
      if (!word.empty()) rank_words.emplace_back(word);
    }
  }
  if (!query.extensions.empty()) patterns.push_back(from_extensions(query.extensions, folding));
  std::erase_if(patterns, [](const Pattern& p) { return p.is_only_literals() && p.needs.empty(); });
  for (const std::string& text : query.excluded) {
    check_size(text);
    add_exclusion(text, folding, patterns);
  }
  std::ranges::stable_sort(patterns, {}, [](const Pattern& pattern) {
    const std::size_t rarity = pattern.needs.empty() ? 0 : strength(pattern.needs.front());
    return std::tuple(!pattern.is_only_literals(), pattern.excludes, ~rarity);
  });
}

bool Plan::matches(std::string_view path) const {
  const std::string_view text = folded_briefly(path, folding);
  return std::ranges::all_of(
      patterns, [&](const Pattern& pattern) { return holds(pattern, text) != pattern.excludes; });
}

bool Plan::admits(std::string_view path, PathKind kind) const {
  std::string name;
  std::optional<struct stat> status;
  if (must_exist || (type != PathType::Any && kind == PathKind::Unknown)) {
    status = status_of(name = path, false);
    if (must_exist && !status) return false;
    if (kind == PathKind::Unknown && status) kind = kind_of(status->st_mode);
  }
  if (kind == PathKind::Unknown) kind = path.ends_with('/') ? PathKind::Folder : PathKind::File;
  if (type != PathType::Any &&
      kind != (type == PathType::File ? PathKind::File : PathKind::Folder)) {
    return false;
  }
  return !status || file_conditions.hold_for(name, *status);
}

std::vector<char> Plan::admits_each(std::span<const std::string_view> paths,
                                    std::span<const PathKind> kinds) const {
  std::vector<char> verdicts(paths.size());
  runtime::parallel_for_ranges(paths.size(), kPathsATask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      verdicts[i] = admits(paths[i], kinds.empty() ? PathKind::Unknown : kinds[i]) ? 1 : 0;
    }
  });
  return verdicts;
}

bool Plan::is_fuzzy() const {
  return std::ranges::any_of(patterns, [](const Pattern& one) { return one.fuzzy != nullptr; });
}

std::uint32_t Plan::score_of(std::string_view path) const {
  const std::string_view text = folded_briefly(path, folding);
  std::uint32_t score = 0;
  for (const Pattern& pattern : patterns) {
    if (!pattern.fuzzy) continue;
    FuzzyScorer scorer(*pattern.fuzzy);
    scorer.read_path(pattern.name_only ? name_of(text) : text);
    score += scorer.score();
  }
  return score;
}

Tier Plan::tier_of(std::string_view path) const {
  const std::string_view name = name_of(folded_briefly(path, folding));
  Tier best = Tier::Elsewhere;
  for (const std::string& word : rank_words) {
    const std::size_t at = name.find(word);
    if (at == std::string_view::npos) continue;
    best = std::min(best, at != 0                      ? Tier::InsideName
                          : word.size() == name.size() ? Tier::WholeName
                                                       : Tier::NamePrefix);
  }
  return best;
}

}  // namespace lockstep::finding
