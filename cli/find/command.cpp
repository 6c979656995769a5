#include <algorithm>
#include <limits>
#include <memory>
#include <sstream>

#include "common/command.h"
#include "common/output.h"
#include "common/quoting.h"
#include "common/text_input.h"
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
  std::string type;
  std::optional<std::uint64_t> limit;
  bool basic_regex = false;
  bool extended_regex = false;
  bool fixed_strings = false;
  bool read_nul = false;
  bool print_nul = false;
  bool unquoted = false;
  bool count = false;
  bool rank = false;
  bool interactive = false;
};

void check_options(const FindOptions& options) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(Error::Kind::InvalidArgument, message);
  };
  require(!options.words.empty() || options.interactive || !options.extensions.empty() ||
              !options.type.empty(),
          "no pattern was given; give '' to match every path");
  require(options.limit != 0u, "--limit is 0; give 1 or more");
  require(options.type.empty() || options.type == "f" || options.type == "d",
          "--type takes f for files or d for folders");
  require(!options.fixed_strings || !(options.basic_regex || options.extended_regex),
          "--fixed-strings contradicts --regexp and --regex; give one");
  require(!options.interactive || !(options.count || options.limit),
          "--interactive prints one choice; leave out --count and --limit");
}

PathQuery query_for(const FindOptions& options, const std::vector<std::string>& words) {
  PathQuery query = options.query;
  (options.fixed_strings ? query.substrings : query.patterns) = words;
  if (options.basic_regex) query.syntax = PatternSyntax::BasicRegex;
  if (options.extended_regex) query.syntax = PatternSyntax::ExtendedRegex;
  if (!options.type.empty()) query.type = options.type == "f" ? PathType::File : PathType::Folder;
  for (const std::string& list : options.extensions) {
    std::istringstream rest(list + ",");
    for (std::string one; std::getline(rest, one, ',');) query.extensions.push_back(one);
  }
  query.terminator = options.print_nul ? '\0' : '\n';
  return query;
}

// For searching again among paths that have passed these checks.
PathQuery without_file_checks(PathQuery query) {
  query.type = PathType::Any;
  query.existing = false;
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
  const PathQuery query = query_for(options, options.words);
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
  if (!options.rank || options.count) {
    sources.search(query, print);
  } else if (index != nullptr) {
    index->rank(query, limit, print);
  } else {
    sources.index_of_matches(query).rank(without_file_checks(query), limit, print);
  }
  return found;
}

std::uint64_t choose(const FindSources& sources, const FindOptions& options) {
  std::optional<PathIndex> gathered;
  const PathIndex* index = sources.only_index();
  if (index == nullptr) index = &gathered.emplace(sources.index_of_matches(query_for(options, {})));
  std::optional<std::string> choice =
      pick_path(*index, options.words, [&](const std::vector<std::string>& words) {
        const PathQuery query = query_for(options, words);
        return gathered ? without_file_checks(query) : query;
      });
  if (!choice) return 0;
  *choice += options.print_nul ? '\0' : '\n';
  const auto end = static_cast<std::uint32_t>(choice->size());
  print_paths({*choice, {&end, 1}}, 1, options);
  return 1;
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
      {"-A,--all", "", "Ignored: all patterns must always match", [] {}},
      {"--exclude", "GLOB", "Leave out this name or glob, and all below it; may be repeated",
       &query.excluded},
      {"--ext", "EXT", "Only names with one of these extensions, such as c,h; may be repeated",
       &options.extensions},
      {"--type", "f|d", "Only files, or only folders", &options.type, {"f", "d"}},
      {"-e,--existing", "", "Only paths that exist now", &query.existing},
      {"--rank", "", "Print the best matches first", &options.rank},
      {"--interactive", "", "Search as you type, and print the path chosen", &options.interactive},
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
            const FindSources sources(
                device, options->roots, options->lists,
                options->read_nul ? ListFormat::NulSeparated : ListFormat::Lines, options->indexes);
            const std::uint64_t found =
                options->interactive ? choose(sources, *options) : search(sources, *options);
            if (options->count) write_output(std::to_string(found) + "\n");
            return found != 0 ? Exit::Success : Exit::NoMatch;
          },
      .examples = {"lockstep find -i --root ~/src '*.cmake'", "lockstep find --rank -l 10 report"}};
}

}  // namespace lockstep::cli
