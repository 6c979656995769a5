#include <algorithm>
#include <limits>
#include <memory>

#include "command.h"
#include "lockstep/error.h"
#include "lockstep/find.h"
#include "output.h"
#include "quoting.h"
#include "text_input.h"

namespace lockstep::cli {
namespace {

struct FindOptions {
  PathQuery query;
  std::vector<std::string> roots;
  std::vector<std::string> lists;
  std::optional<std::uint64_t> limit;
  bool read_nul = false;
  bool print_nul = false;
  bool count = false;
};

void check_options(const FindOptions& options) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(Error::Kind::InvalidArgument, message);
  };
  require(!options.query.substrings.empty(), "no pattern was given; give '' to match every path");
  require(!options.roots.empty() || !options.lists.empty(),
          "there is nothing to search; add --root DIR or --from-list FILE");
  require(options.limit != 0u, "--limit is 0; give 1 or more");
}

void print_paths(const Lines& paths, std::size_t count, char terminator) {
  if (count == 0) return;
  if (!output_is_terminal()) return write_output(paths.text.substr(0, paths.ends[count - 1]));
  std::string quoted;
  for (std::size_t i = 0; i < count; ++i) quoted += quote_for_terminal(paths[i]) + terminator;
  write_output(quoted);
}

std::uint64_t search(const Device& device, const FindOptions& options) {
  PathQuery query = options.query;
  query.terminator = options.print_nul ? '\0' : '\n';
  const std::uint64_t limit = options.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::uint64_t found = 0;
  LineProgress progress("matches");
  const LineSink print = [&](const Lines& paths) {
    const std::size_t wanted = std::min<std::uint64_t>(paths.size(), limit - found);
    if (!options.count) print_paths(paths, wanted, query.terminator);
    progress.add(paths);
    found += wanted;
    return found < limit;
  };

  PathSearch paths(device, query);
  if (!options.roots.empty()) paths.search_folders(options.roots, print, report_warning);
  const ListFormat format = options.read_nul ? ListFormat::NulSeparated : ListFormat::Lines;
  for (const std::string& list : options.lists) {
    if (found < limit) paths.search_list(open_text(list, FileAccess::Map), format, print);
  }
  return found;
}

}  // namespace

Command find_command() {
  const auto options = std::make_shared<FindOptions>();
  return {
      .name = "find",
      .help = "Print each path that holds every PATTERN, once",
      .options = {{"PATTERN", "", "Substrings that must all match", &options->query.substrings},
                  {"--root", "DIR", "Search this folder and all below it; may be repeated",
                   &options->roots},
                  {"--from-list", "FILE",
                   "Search a list of paths, or - for standard input; may be repeated",
                   &options->lists},
                  {"--read0", "", "Lists are separated by NUL, not by lines", &options->read_nul},
                  {"-i,--ignore-case", "", "Ignore the case of ASCII letters",
                   &options->query.ignore_case},
                  {"-b,--basename", "", "Match only the last part of each path",
                   &options->query.basename},
                  {"-c,--count", "", "Print the number of matches instead", &options->count},
                  {"-l,--limit", "N", "Stop after N matches", &options->limit},
                  {"-0,--null", "", "End each path with NUL, not a newline", &options->print_nul}},
      .run = [options](const Device& device) {
        check_options(*options);
        const std::uint64_t found = search(device, *options);
        if (options->count) write_output(std::to_string(found) + "\n");
        return found != 0 ? Exit::Success : Exit::NoMatch;
      }};
}

}  // namespace lockstep::cli
