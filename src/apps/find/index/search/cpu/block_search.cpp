#include "apps/find/index/search/cpu/block_search.h"

#include "apps/find/index/search/kernels/index_args.h"
#include "apps/find/kernels/fuzzy_score.h"

namespace lockstep::indexing {
namespace {

using finding::Literal;
using finding::Pattern;
using finding::Tier;

// Below this, trying each name costs less than a pass over them all.
constexpr u32 kFewPaths = 32;

u64 lowest_key(Tier tier, std::size_t size) {
  return rank_key(kernels::tier_and_size(static_cast<u32>(tier), static_cast<u32>(size)), 0, 0);
}

}  // namespace

Bits BlockSearch::paths_in(const Bits& folders) {
  const std::span<const u32> ends = block_.run_ends();
  if (folders.count() == ends.size()) return Bits::first(block_.size());
  Bits paths;
  folders.for_each([&](u32 run) { paths.add_range(run == 0 ? 0 : ends[run - 1], ends[run]); });
  return paths;
}

// A literal lies within the folder, or else its part after the last slash lies in the name.
Bits BlockSearch::holding(const Literal& literal, bool name_only, const Bits& among,
                          Places places) {
  Bits found;
  if (!name_only && !literal.at_end && places.within_a_folder) {
    found = among & paths_in(strings_holding(block_.folded_folders(), literal));
  }
  Bits open = among - found;
  if (!places.ending_in_a_name || open.is_empty()) return found;

  Literal in_name = literal;
  const std::size_t cut = literal.text.rfind('/') + 1;
  if (!name_only && (cut != 0 || literal.at_start)) {
    // With nothing after the slash, the folder has decided, or only a nameless path could match.
    if (cut != 0 && cut == literal.text.size()) return found;
    const Literal in_folder{literal.text.substr(0, cut), literal.at_start, true};
    open &= paths_in(strings_holding(block_.folded_folders(), in_folder));
    in_name = {literal.text.substr(cut), true, literal.at_end};
  }
  if (open.is_empty()) return found;

  const Strings& names = block_.folded_names();
  if (open.count() > kFewPaths) return found |= open & strings_holding(names, in_name);
  open.for_each([&](u32 path) {
    if (in_name.occurs_in(names[path])) found.add(path);
  });
  return found;
}

void BlockSearch::confirm(const Pattern& pattern, Bits& paths) {
  const Strings& names = block_.folded_names();
  const Strings& folders = block_.folded_folders();
  const bool is_ascii = !block_.has(kHasNonAscii);
  u32 latest_run = kMaxBlockPaths;
  bool folder_matches = false;
  block_.for_each(paths, [&](u32 path, u32 run) {
    const bool is_new_run = std::exchange(latest_run, run) != run;
    bool matches = false;
    if (pattern.name_only) {
      matches = pattern.confirms(names[path], is_ascii);
    } else if (pattern.stays_in_a_name) {
      if (is_new_run) folder_matches = pattern.confirms(folders[run], is_ascii);
      matches = folder_matches || pattern.confirms(names[path], is_ascii);
    } else {
      const std::string_view folder = folders[run];
      const std::string_view name = names[path];
      const std::size_t size = folder.size() + name.size();
      if (path_.size() < size) path_.resize(size);
      if (is_new_run) folder.copy(path_.data(), folder.size());
      name.copy(path_.data() + folder.size(), name.size());
      matches = pattern.confirms({path_.data(), size}, is_ascii);
    }
    if (!matches) paths.remove(path);
  });
}

Bits BlockSearch::matching(const Pattern& pattern, Bits among) {
  if (pattern.fuzzy) return fuzzy_matches(block_, pattern, among);
  for (const finding::Choice& choice : pattern.needs) {
    Bits found;
    for (const Literal& literal : choice) {
      found |= holding(literal, pattern.name_only, among - found,
                       filter_.places(literal, block_.number()));
    }
    among = found;
    if (among.is_empty()) return among;
  }
  if (!pattern.is_only_literals()) confirm(pattern, among);
  return among;
}

Bits BlockSearch::matching_one_by_one(Bits among) {
  block_.for_each(among, [&](u32 path, u32 run) {
    if (!plan_.matches(block_.whole_path(path, run))) among.remove(path);
  });
  return among;
}

// One block may have many files to read, so idle threads help.
Bits BlockSearch::admitted_on_disk(Bits paths) {
  PathText text;
  block_.append_to(text, paths, '\0');
  const Lines lines{text.text, text.ends};
  std::vector<std::string_view> names;
  std::vector<finding::PathKind> kinds;
  paths.for_each([&](u32 path) {
    names.push_back(lines[names.size()]);
    kinds.push_back(block_.kind(path));
  });
  const std::vector<char> is_admitted = plan_.admits_each(names, kinds);
  std::size_t next = 0;
  paths.for_each([&](u32 path) {
    if (is_admitted[next++] == 0) paths.remove(path);
  });
  return paths;
}

Bits BlockSearch::admitted(Bits paths) {
  if (!plan_.looks_past_the_text() || paths.is_empty()) return paths;
  if (plan_.must_exist) return admitted_on_disk(paths);
  block_.for_each(paths, [&](u32 path, u32 run) {
    const finding::PathKind kind = block_.kind(path);
    const bool needs_path = kind == finding::PathKind::Unknown;
    if (!plan_.admits(needs_path ? block_.whole_path(path, run) : "", kind)) paths.remove(path);
  });
  return paths;
}

Bits BlockSearch::matches() {
  const Bits nameless = block_.nameless();
  Bits alive = Bits::first(block_.size()) - nameless;
  for (const Pattern& pattern : plan_.patterns) {
    if (alive.is_empty()) break;
    alive = pattern.excludes ? alive - matching(pattern, alive) : matching(pattern, alive);
  }
  return matches(alive, nameless);
}

Bits BlockSearch::matches(const Bits& accepted, const Bits& undecided) {
  return admitted(matching_one_by_one(undecided) |= accepted);
}

// The paths whose folder is short enough for some name to bring them within `worst`.
Bits BlockSearch::contenders(Tier best_tier, u64 worst) {
  const Strings& folders = block_.folders();
  Bits short_enough;
  for (u32 run = 0; run < folders.count; ++run) {
    const std::size_t size = folders[run].size();
    if (lowest_key(size == 0 ? Tier::WholeName : best_tier, size) <= worst) short_enough.add(run);
  }
  return paths_in(short_enough);
}

void BlockSearch::rank_fuzzy(const Bits& matches, u64 worst, std::vector<u64>& keys) {
  const auto add = [&](u32 path, u32 score_and_size) {
    const u64 key = rank_key(score_and_size, block_.number(), path);
    if (key <= worst) keys.push_back(key);
  };
  const Bits nameless = matches & block_.nameless();
  block_.for_each(nameless, [&](u32 path, u32 run) {
    const std::string_view whole = block_.whole_path(path, run);
    add(path, kernels::score_and_size(plan_.score_of(whole), static_cast<u32>(whole.size())));
  });
  for (const auto [path, score_and_size] :
       fuzzy_ranker_.rank(block_, matches - nameless, static_cast<u32>(worst >> 32))) {
    add(path, score_and_size);
  }
}

void BlockSearch::rank(Bits matches, Tier best_tier, u64 worst, std::vector<u64>& keys) {
  if (matches.is_empty()) return;
  if (plan_.is_fuzzy()) return rank_fuzzy(matches, worst, keys);
  const Bits nameless = matches & block_.nameless();
  matches = (matches - nameless) & contenders(best_tier, worst);
  // Most blocks end here, before their names are unpacked.
  if (matches.is_empty() && nameless.is_empty()) return;

  const Strings& folders = block_.folders();
  const Strings& names = block_.names();
  const auto key_of = [&](Tier tier, u32 path, u32 run) {
    const auto size = static_cast<u32>(folders[run].size() + names[path].size());
    return rank_key(kernels::tier_and_size(static_cast<u32>(tier), size), block_.number(), path);
  };
  const auto add = [&](u64 key) {
    if (key <= worst) keys.push_back(key);
  };
  const auto add_all = [&](const Bits& paths, Tier tier) {
    block_.for_each(paths, [&](u32 path, u32 run) { add(key_of(tier, path, run)); });
  };

  block_.for_each(nameless, [&](u32 path, u32 run) {
    add(key_of(plan_.tier_of(block_.whole_path(path, run)), path, run));
  });

  // Each tier is sought within the one below it, and tiers past `worst` are not sought at all.
  const auto is_wanted = [&](Tier tier) { return lowest_key(tier, 0) <= worst; };
  Tier tier = Tier::Elsewhere;
  for (const Tier better : {Tier::InsideName, Tier::NamePrefix, Tier::WholeName}) {
    if (is_wanted(better)) {
      Bits in_better;
      for (const std::string& word : plan_.rank_words) {
        in_better |= holding(tier_literal(word, better), true, matches - in_better);
      }
      if (is_wanted(tier)) add_all(matches - in_better, tier);
      matches = in_better;
    }
    tier = better;
  }
  add_all(matches, tier);
}

}  // namespace lockstep::indexing
