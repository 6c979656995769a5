#include <algorithm>
#include <limits>
#include <memory>
#include <mutex>
#include <sstream>

#include "common/command.h"
#include "common/output.h"
#include "common/quoting.h"
#include "common/text_input.h"
#include "find/file_filters.h"
#include "find/picker.h"
#include "find/sources.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

struct FindOptions {
  PathQuery query;
  std::vector<std::string> words;
  std::vector<std::string> roots;
  std::vector<std::string> lists;
  std::vector<std::string> indexes;
  std::vector<std::string> extensions;
  std::vector<std::string> sizes;
  // Lists, so that an empty value differs from none.
  std::vector<std::string> changed_after;
  std::vector<std::string> changed_before;
  std::vector<std::string> contains;
  std::string type;
  CrawlOptions crawl;
  std::optional<std::uint64_t> limit;
  bool basic_regex = false;
  bool extended_regex = false;
  bool fixed_strings = false;
  bool fuzzy = false;
  bool read_nul = false;
  bool print_nul = false;
  bool unquoted = false;
  bool existing = false;
  bool count = false;
  bool rank = false;
  bool interactive = false;
};

bool has_file_filters(const FindOptions& options) {
  return !options.sizes.empty() || !options.changed_after.empty() ||
         !options.changed_before.empty() || !options.contains.empty();
}

void check_options(const FindOptions& options) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(Error::Kind::InvalidArgument, message);
  };
  const bool steers_crawl = options.crawl.max_depth || options.crawl.gitignore;
  require(!options.words.empty() || has_file_filters(options) || steers_crawl ||
              options.interactive || !options.extensions.empty() || !options.type.empty(),
          "no pattern was given; give '' to match every path");
  require(options.limit != 0u, "--limit is 0; give 1 or more");
  require(options.type.empty() || options.type == "f" || options.type == "d",
          "--type takes f for files or d for folders");
  require(!options.fixed_strings || !(options.basic_regex || options.extended_regex),
          "--fixed-strings contradicts --regexp and --regex; give one");
  require(
      !options.fuzzy || !(options.fixed_strings || options.basic_regex || options.extended_regex),
      "--fuzzy contradicts --fixed-strings, --regexp and --regex; give one");
  require(
      !steers_crawl || (!options.roots.empty() && options.lists.empty() && options.indexes.empty()),
      "--max-depth and --gitignore are for crawls; give --root DIR, and no list or index");
  require(options.changed_after.size() < 2 && options.changed_before.size() < 2 &&
              options.contains.size() < 2,
          "--changed-within, --changed-before and --contains may each be given once");
  require(!options.interactive || !(options.count || options.limit),
          "--interactive prints what is chosen; leave out --count and --limit");
}

PathQuery text_query(const FindOptions& options, const std::vector<std::string>& words,
                     bool is_fuzzy) {
  PathQuery query = options.query;
  (options.fixed_strings && !is_fuzzy ? query.substrings : query.patterns) = words;
  if (options.basic_regex) query.syntax = PatternSyntax::BasicRegex;
  if (options.extended_regex) query.syntax = PatternSyntax::ExtendedRegex;
  if (is_fuzzy) query.syntax = PatternSyntax::Fuzzy;
  for (const std::string& list : options.extensions) {
    std::istringstream rest(list + ",");
    for (std::string one; std::getline(rest, one, ',');) query.extensions.push_back(one);
  }
  query.terminator = options.print_nul ? '\0' : '\n';
  return query;
}

// Paths that have passed these need not be checked again when they are ranked.
PathQuery with_file_checks(PathQuery query, const FindOptions& options) {
  if (!options.type.empty()) query.type = options.type == "f" ? PathType::File : PathType::Folder;
  query.existing = options.existing;
  for (const std::string& size : options.sizes) add_size_filter(size, query);
  for (const std::string& time : options.changed_after) {
    query.changed_after = parse_file_time("--changed-within", time);
  }
  for (const std::string& time : options.changed_before) {
    query.changed_before = parse_file_time("--changed-before", time);
  }
  for (const std::string& text : options.contains) query.contains = text;
  query.on_unreadable = report_warning;
  return query;
}

void print_paths(const Lines& paths, std::size_t count, const FindOptions& options) {
  if (count == 0) return;
  if (options.unquoted || !output_is_terminal()) {
    return write_output(paths.text.substr(0, paths.ends[count - 1]));
  }
  std::string quoted;
  for (std::size_t i = 0; i < count; ++i)
    quoted += quote_for_terminal(paths[i]) + paths.text.back();
  write_output(quoted);
}

std::uint64_t search(const FindSources& sources, const FindOptions& options) {
  const PathQuery by_text = text_query(options, options.words, options.fuzzy);
  const PathQuery query = with_file_checks(by_text, options);
  const PathIndex* index = sources.only_index();
  if (index != nullptr && options.count && !options.limit) return index->count(query);

  const std::uint64_t limit = options.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::uint64_t found = 0;
  LineProgress progress("matches");
  const LineSink print = [&](const Lines& paths) {
    const std::size_t wanted = std::min<std::uint64_t>(paths.size(), limit - found);
    if (!options.count) print_paths(paths, wanted, options);
    progress.add(paths);
    found += wanted;
    return found < limit;
  };
  if (!(options.rank || options.fuzzy) || options.count) {
    sources.search(query, print, report_warning);
  } else if (index != nullptr) {
    index->rank(query, limit, print);
  } else {
    sources.index_of_matches(query).rank(by_text, limit, print);
  }
  return found;
}

// Kept until the screen is restored.
struct HeldWarnings {
  std::mutex mutex;
  std::vector<std::string> messages;
};

FindSources open_sources(const Device& device, const FindOptions& options) {
  return {device,
          options.roots,
          options.crawl,
          options.lists,
          options.read_nul ? ListFormat::NulSeparated : ListFormat::Lines,
          options.indexes};
}

std::vector<std::string> pick_among(const Device& device, const FindOptions& options) {
  PathQuery everything = with_file_checks(text_query(options, {}, false), options);
  // Files are read once, not again for each key.
  if (const FindSources sources = open_sources(device, options);
      sources.only_index() != nullptr && !has_file_filters(options)) {
    GrowingIndex whole(*sources.only_index());
    return pick_paths(whole, options.words, options.fuzzy, [&](const auto& words, bool is_fuzzy) {
      return with_file_checks(text_query(options, words, is_fuzzy), options);
    });
  }
  // A crawl holds all of its device's threads until it ends, so it gets its own.
  const auto sources = std::make_shared<const FindSources>(
      open_sources(Device::open("cpu", {.threads = device.threads()}), options));
  everything.terminator = '\0';
  const auto held = std::make_shared<HeldWarnings>();
  GrowingIndex arriving(device, [sources, everything, held](const LineSink& paths) {
    sources->search(everything, paths, [&held](std::string_view message) {
      const std::lock_guard lock(held->mutex);
      held->messages.emplace_back(message);
    });
  });
  std::vector<std::string> chosen = pick_paths(
      arriving, options.words, options.fuzzy,
      [&](const auto& words, bool is_fuzzy) { return text_query(options, words, is_fuzzy); });
  const std::lock_guard lock(held->mutex);
  std::ranges::for_each(held->messages, report_warning);
  return chosen;
}

std::uint64_t print_choices(std::vector<std::string> chosen, const FindOptions& options) {
  for (std::string& path : chosen) {
    path += options.print_nul ? '\0' : '\n';
    const auto end = static_cast<std::uint32_t>(path.size());
    print_paths({path, {&end, 1}}, 1, options);
  }
  return chosen.size();
}

std::vector<Option> describe(FindOptions& options) {
  PathQuery& query = options.query;
  return {
      {"PATTERN", "", "Substrings, or globs over the whole path, that must all match",
       &options.words},
      {"-d,--database", "INDEX", "Search this index, or a list with colons; may be repeated",
       &options.indexes},
      {"--root", "DIR", "Search this folder and all below it; may be repeated", &options.roots},
      {"--from-list", "FILE", "Search a list of paths, or - for standard input; may be repeated",
       &options.lists},
      {"--read0", "", "Lists are separated by NUL, not by lines", &options.read_nul},
      {"-i,--ignore-case", "", "Ignore case, and how accents are encoded", &query.ignore_case},
      {"--ignore-accents", "", "Ignore accents, and case too", &query.ignore_accents},
      {"-b,--basename", "", "Match only the last part of each path",
       [&query] { query.basename = true; }},
      {"-w,--wholename", "", "Match the whole path (the default)",
       [&query] { query.basename = false; }},
      {"-r,--regexp", "", "Patterns are POSIX basic regexes", &options.basic_regex},
      {"--regex", "", "Patterns are POSIX extended regexes", &options.extended_regex},
      {"-F,--fixed-strings", "", "Patterns are substrings, with no wildcards or escapes",
       &options.fixed_strings},
      {"--fuzzy", "", "Patterns are characters in order, as for fzf; the best come first",
       &options.fuzzy},
      {"-A,--all", "", "Ignored: all patterns must always match", [] {}},
      {"--exclude", "GLOB", "Leave out this name or glob, and all below it; may be repeated",
       &query.excluded},
      {"--ext", "EXT", "Only names with one of these extensions, such as c,h; may be repeated",
       &options.extensions},
      {"--type", "f|d", "Only files, or only folders", &options.type, {"f", "d"}},
      {"-e,--existing", "", "Only paths that exist now", &options.existing},
      {"--size", "[+-]SIZE",
       "Only files of at least +10M, at most -4Ki, or just 512b; may be repeated", &options.sizes},
      {"--changed-within,--changed-after", "TIME",
       "Only paths modified since 2d ago, or 2025-06-01", &options.changed_after},
      {"--changed-before", "TIME", "Only paths modified before then", &options.changed_before},
      {"--contains", "TEXT", "Only regular files whose bytes hold this text", &options.contains},
      {"--max-depth", "N", "Go no more than N levels below each root", &options.crawl.max_depth},
      {"--gitignore", "", "Below each root, skip what Git ignores", &options.crawl.gitignore},
      {"--rank", "", "Print the best matches first", &options.rank},
      {"--interactive", "", "Search as you type, and print the paths chosen", &options.interactive},
      {"-c,--count", "", "Print the number of matches instead", &options.count},
      {"-l,-n,--limit", "N", "Stop after N matches", &options.limit},
      {"-0,--null", "", "End each path with NUL, not a newline", &options.print_nul},
      {"-N,--literal", "", "Do not quote names, even on a terminal", &options.unquoted}};
}

}  // namespace

Command find_command() {
  const auto options = std::make_shared<FindOptions>();
  return {
      .name = "find",
      .help = "Print each path that matches every PATTERN, once",
      .options = describe(*options),
      .run =
          [options](const Device& device) {
            check_options(*options);
            const std::uint64_t found = options->interactive
                                            ? print_choices(pick_among(device, *options), *options)
                                            : search(open_sources(device, *options), *options);
            if (options->count) write_output(std::to_string(found) + "\n");
            return found != 0 ? Exit::Success : Exit::NoMatch;
          },
      .examples = {"lockstep find -i --root ~/src '*.cmake'", "lockstep find --rank -l 10 report",
                   "lockstep find --root . --gitignore --ext c,h --contains malloc"}};
}

}  // namespace lockstep::cli
