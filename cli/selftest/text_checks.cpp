// Distinct lines, and path search in lists, folders and indexes.
#include <algorithm>

#include "lockstep/dedup.h"
#include "lockstep/index.h"
#include "selftest/check.h"
#include "selftest/inputs.h"
#include "selftest/temporary_folder.h"

namespace lockstep::cli::selftest {
namespace {

constexpr std::size_t kPaths = 20'011;

// Short ones repeat often. A few are longer than a workgroup.
std::string path_list(std::size_t count, std::uint64_t seed) {
  constexpr std::string_view kFolders[] = {"/usr",  "/lib",  "/Share",  "/src",       "/a",
                                           "/.git", "/Café", "/straße", "/two words", "/日本語"};
  constexpr std::string_view kNames[] = {"/main.c",   "/README", "/libz.so.1", "/Main.CPP",
                                         "/résumé.h", "/lib",    "/\xff.bin"};
  Random random(seed);
  std::string list;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t depth = random.below(500) == 0 ? 70 : random.below(7);
    for (std::size_t level = 0; level < depth; ++level) {
      list += kFolders[random.below(std::size(kFolders))];
    }
    list += kNames[random.below(std::size(kNames))];
    list += '\n';
  }
  return list;
}

std::vector<std::pair<std::string, PathQuery>> queries() {
  return {{"substrings", {.substrings = {"lib/", "main"}}},
          {"one byte of the name", {.substrings = {"z"}, .basename = true}},
          {"any case", {.substrings = {"SHARE/MAIN"}, .ignore_case = true}},
          {"any case in Unicode", {.substrings = {"STRASSE/CAFÉ"}, .ignore_case = true}},
          {"any accents", {.patterns = {"cafe/resume"}, .ignore_accents = true}},
          {"glob", {.patterns = {"/usr*/[lm]?[a-i]*"}}},
          {"basic regex", {.patterns = {"\\(/a\\)\\{2\\}/"}, .syntax = PatternSyntax::BasicRegex}},
          {"extended regex",
           {.patterns = {"^/(src|lib)/.*\\.[ch]$"}, .syntax = PatternSyntax::ExtendedRegex}},
          {"filters", {.substrings = {"src"}, .excluded = {".git"}, .extensions = {"c", "h"}}},
          {"no match", {.substrings = {"absent"}}}};
}

LineSink append_to(std::string& text) {
  return [&text](const Lines& lines) {
    text += lines.text;
    return true;
  };
}

void distinct_lines(const Device& device, Answer& answer) {
  LineDedup dedup(device, {.count = true});
  for (const std::size_t lines : {std::size_t{0}, std::size_t{1}, std::size_t{65}, kPaths}) {
    const std::string text = path_list(lines, lines) + "\n\nno line end";
    std::string firsts;
    dedup.add(TextInput::memory(text), append_to(firsts));
    answer.add("first occurrences in " + std::to_string(lines) + " lines", firsts);
  }
  std::vector<std::uint64_t> counts;
  dedup.for_each_count([&](std::string_view, std::uint64_t count) { counts.push_back(count); });
  answer.add("counts", counts);
}

void list_searches(const Device& device, Answer& answer) {
  const std::string list = path_list(kPaths, 1);
  for (const auto& [name, query] : queries()) {
    std::string matches;
    PathSearch(device, query)
        .search_list(TextInput::memory(list), ListFormat::Lines, append_to(matches));
    answer.add(name, matches);
  }
}

void index_searches(const Device& device, Answer& answer) {
  const std::string list = path_list(kPaths, 2);
  const PathIndex index(device, TextInput::memory(list), ListFormat::Lines);
  answer.add_number("size", index.size());
  for (const auto& [name, query] : queries()) {
    std::string matches;
    index.search(query, append_to(matches));
    answer.add(name, matches);
    answer.add_number(name + ", counted", index.count(query));
    std::string best;
    index.rank(query, 33, append_to(best));
    answer.add(name + ", ranked", best);
  }
}

void fuzzy_searches(const Device& device, Answer& answer) {
  const std::string list = path_list(kPaths, 4);
  const PathIndex index(device, TextInput::memory(list), ListFormat::Lines);
  for (const std::string terms : {"lbmn", "src M", "caé"}) {
    std::string best;
    const auto count =
        index.rank({.patterns = {terms}, .syntax = PatternSyntax::Fuzzy}, 33, append_to(best));
    answer.add_number(terms + ", counted", count.value_or(0));
    answer.add(terms, best);
  }
}

void folder_searches(const Device& device, Answer& answer) {
  with_temporary_folder([&](const std::string& folder) {
    const std::vector<std::string> roots = {folder + "/tree"};
    const std::string file = folder + "/paths.index";
    for (const char* name : {"/b/one.txt", "/b/c.txt/two.txt", "/a.txt", "/b/three.bin"}) {
      write_file(roots[0] + name, "");
    }
    const PathQuery query{.substrings = {".txt"}, .basename = true, .type = PathType::File};
    std::string matches;
    PathSearch(device, query).search_folders(roots, append_to(matches), [](std::string_view) {});
    answer.add("crawled", without_folder(std::exchange(matches, {}), folder));

    answer.add_number("paths indexed", build_index(device, file, {.roots = roots}).paths);
    write_file(roots[0] + "/b/later.txt", "");
    answer.add_number("paths refreshed", refresh_index(device, file).paths);
    PathSearch(device, query).search_index(PathIndex(device, file), append_to(matches));
    answer.add("indexed", without_folder(matches, folder));
  });
}

void add_lines(Answer& answer, const std::string& name, const LineBuffers& lines) {
  std::vector<std::uint32_t> ends = lines.ends.read();
  ends.resize(std::min<std::size_t>(lines.count.read()[0], ends.size()));
  std::vector<char> text = lines.text.read();
  text.resize(ends.empty() ? 0 : std::min<std::size_t>(ends.back(), text.size()));
  answer.add("ends of " + name, ends);
  answer.add(name, text);
}

void batched_lines(const Device& device, Answer& answer) {
  constexpr std::size_t kLines = 4097;
  const std::string list = path_list(kLines, 3);
  const Buffer<char> text(device, list);
  LineBuffers firsts(device, list.size(), kLines);
  LineBuffers matches(device, list.size(), kLines);
  LineDedup dedup(device);
  PathSearch search(device, {.substrings = {"MAIN.c"}, .ignore_case = true});

  Batch batch(device);
  dedup.add(batch, text, firsts);
  search.search_list(batch, text, ListFormat::Lines, matches);
  batch.run();
  add_lines(answer, "first occurrences", firsts);
  add_lines(answer, "matches", matches);
}

}  // namespace

std::vector<Check> text_checks() {
  return {{"uniq", distinct_lines, 0x39611ea079387b28},
          {"find: lists", list_searches, 0x017267be446c32a4},
          {"find: index", index_searches, 0xf9866b76844ec0f3},
          {"find: fuzzy", fuzzy_searches, 0xf99290bf4e93048b},
          {"find: folders and files", folder_searches, 0xb57a06acb10f562e},
          {"lines in one batch", batched_lines, 0xdc02daa238b45cab}};
}

}  // namespace lockstep::cli::selftest
