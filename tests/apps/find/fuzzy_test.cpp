#include "apps/find/index/helpers.h"
#include "apps/find/reference.h"

namespace lockstep::testing {
namespace {

using Characters = std::vector<int>;

Characters characters_of(std::string_view text) {
  Characters codes;
  while (!text.empty()) {
    text.remove_prefix(utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &codes.emplace_back()));
  }
  return codes;
}

// The score of docs/queries.md, by trying every way to match. It is negative if there is none.
class Alignments {
 public:
  Alignments(const std::string& term, const std::string& path)
      : term_(characters_of(term)), path_(characters_of(path)) {
    name_end_ = path_.size() - (path.ends_with('/') ? 1 : 0);
    name_start_ = name_end_ - characters_of(reference::last_part(path)).size();
    ignores_case_ = std::ranges::all_of(term_, [](int c) { return utf8proc_tolower(c) == c; });
  }

  int best(std::size_t matched = 0, std::size_t from = 0) const {
    if (matched == term_.size()) return 0;
    int most = -1000;
    for (std::size_t at = from; at + term_.size() - matched <= path_.size(); ++at) {
      if ((ignores_case_ ? utf8proc_tolower(path_[at]) : path_[at]) != term_[matched]) continue;
      most = std::max(most, points(at, matched != 0 && at == from) + best(matched + 1, at + 1));
    }
    return most;
  }

 private:
  int points(std::size_t at, bool is_run) const {
    const auto is_word = [](int c) { return c > 127 || std::isalnum(c) != 0; };
    const int before = at == 0 ? '/' : path_[at - 1];
    const int own = path_[at];
    const bool is_hump = before >= 'a' && before <= 'z' && own >= 'A' && own <= 'Z';
    const bool starts_word = is_hump || (!is_word(before) && is_word(own));
    const int in_name = at >= name_start_ && at < name_end_ ? 1 : 0;
    return in_name + (is_run ? 7 : before == '/' ? 6 : starts_word ? 4 : 0);
  }

  Characters term_;
  Characters path_;
  std::size_t name_start_;
  std::size_t name_end_;
  bool ignores_case_;
};

// Each pattern is one term.
Strings reference_ranking(const Strings& paths, const PathQuery& query) {
  std::set<std::tuple<int, std::size_t, std::string>> ranked;
  for (const std::string& path : paths) {
    const std::string text = reference::folded(path, query);
    int total = 0;
    for (const std::string& term : query.patterns) {
      total += Alignments(reference::folded(term, query),
                          query.basename ? reference::last_part(text) : text)
                   .best();
    }
    if (total >= 0) ranked.emplace(-total, path.size(), path);
  }
  Strings best;
  for (const auto& one : ranked) best.push_back(std::get<2>(one));
  return best;
}

PathQuery fuzzy(const Strings& patterns) {
  return {.patterns = patterns, .syntax = PatternSyntax::Fuzzy};
}

Strings ranked(const Strings& paths, const std::string& pattern) {
  return best_in(open_bytes(index_bytes(paths, {})), fuzzy({pattern}), paths.size());
}

TEST(Fuzzy, FavoursRunsWordStartsAndTheName) {
  const Strings best_first = {"/long/way/down/main.c", "/main/x", "/domain.c", "/my_app_is_new",
                              "/xmxaxixn"};
  EXPECT_EQ(ranked(best_first, "main"), best_first);
  const Strings by_parts = {"/a/long/way/src/main.c", "/s/r/c/main", "/src_matrix_info"};
  EXPECT_EQ(ranked(by_parts, "srcmain"), by_parts);
  EXPECT_EQ(ranked({"/fooxbar", "/a/fooBar"}, "fb"), (Strings{"/a/fooBar", "/fooxbar"}));
}

TEST(Fuzzy, EachTermHasSmartCaseAndBlanksSeparateThem) {
  const Strings paths = {"/a b", "/Ä/B", "/b/ä", "/İ\u212A", "/ß"};
  EXPECT_EQ(ranked(paths, "  ä B "), Strings{"/Ä/B"});
  EXPECT_EQ(ranked(paths, "b ä"), (Strings{"/b/ä", "/Ä/B"}));
  EXPECT_EQ(ranked(paths, "Ä"), Strings{"/Ä/B"});
  EXPECT_EQ(ranked(paths, "a\\ b"), Strings{"/a b"});
  EXPECT_EQ(ranked(paths, "ik"), Strings{"/İ\u212A"});
  EXPECT_EQ(ranked(paths, "ss"), Strings{});
  EXPECT_EQ(ranked(paths, " ").size(), paths.size());
}

TEST(Fuzzy, TermsAndPathsMayBeLong) {
  for (const std::size_t size : {16, 17, 63, 64, 200}) {
    const std::string run(size, 'x');
    const Strings best_first = {"/" + run, "/" + std::string(5000, '-') + "/" + run,
                                "/x-" + run.substr(1)};
    Strings paths = best_first;
    paths.push_back("/" + run.substr(1));
    EXPECT_TRUE(ranked(paths, run) == best_first) << size;
  }
  EXPECT_TRUE(throws(Error::Kind::Capacity, "limit of 4096",
                     [] { ranked({"/a"}, std::string(kMaxFuzzyBytes, 'a') + " b"); }));
}

TEST(Fuzzy, RandomTermsMatchAndRankAsTheReferenceDoes) {
  Babble babble;
  const Strings plain = {"a", "b", "i", "A", "B", "ab", "/", "/", ".", "_", "1"};
  Strings letters = plain;
  letters.insert(letters.end(), {"ä", "Ä", "İ", std::string(30, '-')});
  Strings paths = babble.texts(500, letters, 9);
  for (const std::string& path : babble.texts(on_cpu() ? 2500 : 500, plain, 9)) {
    paths.push_back("/" + path);
  }
  const std::string list = joined(paths);
  const indexing::Searcher index = open_bytes(index_bytes(paths, {.block_paths = 40}));
  letters.pop_back();
  for (int round = 0; round < (on_cpu() ? 100 : 16); ++round) {
    PathQuery query = fuzzy(babble.texts(1 + babble.below(3) / 2, letters, 3));
    query.ignore_case = babble.below(5) == 0;
    query.basename = babble.below(5) == 0;
    SCOPED_TRACE(::testing::PrintToString(query.patterns));
    Strings expected = reference_ranking(paths, query);
    Strings listed;
    PathSearch(test_device(), query)
        .search_list(TextInput::memory(list), ListFormat::Lines, collect_into(listed));
    ASSERT_EQ(std::set(listed.begin(), listed.end()), std::set(expected.begin(), expected.end()));
    const std::size_t limit = round % 2 == 0 ? 5 : paths.size();
    expected.resize(std::min(limit, expected.size()));
    ASSERT_TRUE(same_elements(best_in(index, query, limit), expected));
  }
}

TEST(Fuzzy, MatchedBytesAreThoseThatGiveTheScore) {
  const std::string text = "/mxaxixn/dömain/Mail.n\n";
  const std::uint32_t end = text.size();
  const std::vector<bool> matched = matched_bytes(fuzzy({"main ö"}), {text, {&end, 1}});
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) shown += matched[i] ? text[i] : '-';
  EXPECT_EQ(shown, "----------ö-----Mai--n-");
}

}  // namespace
}  // namespace lockstep::testing
