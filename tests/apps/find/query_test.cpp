// Every query here runs on a list and on an index, which must agree.
#include "apps/find/index/helpers.h"
#include "apps/find/query/unicode.h"
#include "apps/find/reference.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;

class Paths {
 public:
  explicit Paths(const Strings& paths)
      : list_(joined(paths, '\0')),
        index_(open_bytes(index_bytes(paths, {.block_paths = 100}))),
        fine_index_(open_bytes(index_bytes(paths, {.block_paths = 3}))) {}

  // In byte order.
  Strings matching(const PathQuery& query) const {
    Strings listed;
    PathSearch(test_device(), query)
        .search_list(TextInput::memory(list_), ListFormat::NulSeparated, collect_into(listed));
    std::sort(listed.begin(), listed.end());
    EXPECT_TRUE(same_elements(matches_in(index_, query), listed))
        << ::testing::PrintToString(query.patterns);
    if (on_cpu()) {
      EXPECT_TRUE(same_elements(matches_in(fine_index_, query), listed));
    }
    return listed;
  }

  Strings with(const std::string& pattern, PathQuery query = {}) const {
    query.patterns = {pattern};
    return matching(query);
  }

 private:
  std::string list_;
  indexing::Searcher index_;
  indexing::Searcher fine_index_;  // Its blocks are small enough for the filter to rule most out.
};

const PathQuery kAnyCase = {.ignore_case = true};
const PathQuery kAnyAccent = {.ignore_accents = true};
const PathQuery kBasic = {.syntax = PatternSyntax::BasicRegex};
const PathQuery kExtended = {.syntax = PatternSyntax::ExtendedRegex};

std::size_t rounds() { return on_cpu() ? 300 : 40; }

TEST(Query, AWildcardMakesAGlobOverTheWholePath) {
  const Paths paths({"/a/[x", "/a/b*c", "/a/b.c", "/a/b\\", "/a/d/e.c", "/a/e.h", "/a/ä"});
  EXPECT_EQ(paths.with("/a/*.c"), (Strings{"/a/b.c", "/a/d/e.c"}));
  EXPECT_EQ(paths.with("b*"), Strings{});
  EXPECT_EQ(paths.with("b*", {.basename = true}), (Strings{"/a/b*c", "/a/b.c", "/a/b\\"}));
  EXPECT_EQ(paths.with("/a/?"), Strings{"/a/ä"});
  EXPECT_EQ(paths.with("*.[!a-c]"), Strings{"/a/e.h"});
  EXPECT_EQ(paths.with("/a/[[:alpha:]]"), Strings{"/a/ä"});
  EXPECT_EQ(paths.with("*[]*]?"), Strings{"/a/b*c"});
  EXPECT_EQ(paths.with("b\\*c"), Strings{"/a/b*c"});
  EXPECT_EQ(paths.with("[x"), Strings{"/a/[x"});
  EXPECT_EQ(paths.with("b\\"), Strings{"/a/b\\"});
  EXPECT_EQ(paths.matching({.substrings = {"b*"}}), Strings{"/a/b*c"});
}

TEST(Query, CaseFoldsFullyAndNormalisationIsIgnored) {
  const std::string decomposed = "/Besta\u0308tigung";
  const Paths paths({decomposed, "/Straße/x", "/café", "/İzmir", "/ΟΔΟΣ", "/\u212Aelvin", "/ﬁle",
                     "/\u1112\u1161\u11AB", "/q\u0307\u0323", "/\xC4RGER"});
  EXPECT_EQ(paths.with("STRASSE/X", kAnyCase), Strings{"/Straße/x"});
  EXPECT_EQ(paths.with("ẞ", kAnyCase), Strings{"/Straße/x"});
  EXPECT_EQ(paths.with("bestätigung", kAnyCase), Strings{decomposed});
  EXPECT_EQ(paths.with("/BEST?TIGUNG", kAnyCase), Strings{decomposed});
  EXPECT_EQ(paths.with("*[Ä]*", kAnyCase), Strings{decomposed});
  EXPECT_EQ(paths.with("CAFE\u0301", kAnyCase), Strings{"/café"});
  EXPECT_EQ(paths.with("οδος", kAnyCase), Strings{"/ΟΔΟΣ"});
  EXPECT_EQ(paths.with("kelvin", kAnyCase), Strings{"/\u212Aelvin"});
  EXPECT_EQ(paths.with("FILE", kAnyCase), Strings{"/ﬁle"});
  EXPECT_EQ(paths.with("한", kAnyCase), Strings{"/\u1112\u1161\u11AB"});
  EXPECT_EQ(paths.with("Q\u0323\u0307", kAnyCase), Strings{"/q\u0307\u0323"});
  EXPECT_EQ(paths.with("\xC4rger", kAnyCase), Strings{"/\xC4RGER"});
  for (const char* near_miss : {"cafe", "besta", "izmir"}) {
    EXPECT_EQ(paths.with(near_miss, kAnyCase), Strings{}) << near_miss;
  }
  EXPECT_EQ(paths.with("bestätigung"), Strings{});
}

TEST(Query, AccentsCanBeIgnoredButNotTheVowelsOfOtherScripts) {
  const Paths paths({"/İzmir", "/Ärger", "/A\u0308rger", "/Łódź", "/がき", "/कुल"});
  EXPECT_EQ(paths.with("izmir", kAnyAccent), Strings{"/İzmir"});
  EXPECT_EQ(paths.with("arger", kAnyAccent), (Strings{"/A\u0308rger", "/Ärger"}));
  EXPECT_EQ(paths.with("lôdz", kAnyAccent), Strings{"/Łódź"});
  EXPECT_EQ(paths.with("かき", kAnyAccent), Strings{});
  EXPECT_EQ(paths.with("कल", kAnyAccent), Strings{});
}

TEST(Query, LongTextFoldsAsTheReferenceDoes) {
  const Strings pieces = {"Ж", "é",    "e", "\u0301", "\u0323",
                          "ΐ", "日本", "𐐀", "ﬃ",      std::string(20, 'Q')};
  for (const std::string& text : Babble().texts(40, pieces, 300)) {
    EXPECT_EQ(finding::fold(text, finding::Folding::Case), reference::folded(text, kAnyCase));
    EXPECT_EQ(finding::fold(text, finding::Folding::CaseAndAccents),
              reference::folded(text, kAnyAccent));
  }
}

TEST(Query, RegexesArePosix) {
  const Paths paths({"/a+b", "/aab", "/lib/libz.so.1", "/x\ny", "/x\xFFy", "/xßy", "/y\\"});
  EXPECT_EQ(paths.with("a+b", kBasic), Strings{"/a+b"});
  EXPECT_EQ(paths.with("a+b", kExtended), Strings{"/aab"});
  EXPECT_EQ(paths.with("^/\\(a\\)\\{2\\}", kBasic), Strings{"/aab"});
  EXPECT_EQ(paths.with("lib[a-z]+\\.so\\.[[:digit:]]+$", kExtended), Strings{"/lib/libz.so.1"});
  EXPECT_EQ(paths.with("x.y", kExtended), (Strings{"/x\ny", "/xßy", "/x\xFFy"}));
  EXPECT_EQ(paths.with("x\\wy", kExtended), Strings{"/xßy"});
  EXPECT_EQ(paths.with("[\\]$", kExtended), Strings{"/y\\"});
  EXPECT_EQ(paths.with("\\<so\\>", kExtended), Strings{"/lib/libz.so.1"});
  EXPECT_EQ(paths.with("a^b", kExtended), Strings{});
  PathQuery any_case = kExtended;
  any_case.ignore_case = true;
  EXPECT_EQ(paths.with("XS{2}[X-Z]", any_case), Strings{"/xßy"});
  EXPECT_EQ(paths.with("^/Xß?Y", any_case), Strings{"/xßy"});
}

TEST(Query, ABadPatternIsExplained) {
  const std::pair<std::string, const char*> cases[] = {
      {"(a", "not closed"},           {"[a", "not closed"},
      {"*a", "follows nothing"},      {"a{2", "malformed"},
      {"a{3,2}", "malformed"},        {"a{1001}", "limit of 1000"},
      {"(a)\\1", "back-references"},  {"a\\", "ends with a backslash"},
      {"[z-a]", "backwards"},         {"[[:word:]]", "no character class"},
      {"(a{999}){999}", "too large"}, {std::string(5000, '('), "nest"}};
  for (const auto& one : cases) {
    PathQuery query = kExtended;
    query.patterns = {one.first};
    EXPECT_TRUE(
        throws(Kind::InvalidArgument, one.second, [&] { PathSearch(test_device(), query); }));
  }
  EXPECT_TRUE(throws(Kind::Capacity, "8192", [] {
    PathSearch(test_device(), {.excluded = {std::string(kMaxSubstringBytes + 1, 'x')}});
  }));
}

TEST(Query, AnExclusionTakesWholePartsAndAllBelowThem) {
  const Paths paths({"/p/.git", "/p/.git/x", "/p/.gitignore", "/p/a.o", "/proc/1", "/q/p/b"});
  EXPECT_EQ(paths.matching({.excluded = {".git/", "*.o", "/proc"}}),
            (Strings{"/p/.gitignore", "/q/p/b"}));
  EXPECT_EQ(paths.matching({.excluded = {"/p"}}), (Strings{"/proc/1", "/q/p/b"}));
  EXPECT_EQ(paths.matching({.excluded = {"*"}}), Strings{});
  EXPECT_EQ(paths.matching({.extensions = {".o", "git"}}), (Strings{"/p/.git", "/p/a.o"}));
}

TEST(Query, LongPathsAndPatternsAreMatchedWhole) {
  const std::string run(5000, 'x');
  const Paths paths({"/" + run + "/a", "/a/" + run, "/" + run.substr(0, 62) + "/b",
                     "/" + run.substr(0, 70) + "Y"});
  for (const std::size_t size : {61, 62, 63, 64, 70, 71, 5000}) {
    const std::string part = run.substr(0, size);
    const std::size_t holding = size <= 62 ? 4 : size <= 70 ? 3 : 2;
    EXPECT_EQ(paths.with(part, kAnyCase).size(), holding) << size;
    EXPECT_EQ(paths.matching({.excluded = {"*" + part + "*"}}).size(), 4 - holding) << size;
    EXPECT_EQ(paths.with("*" + part + "?").size(), size <= 70 ? 2u : size == 71 ? 1u : 0u) << size;
  }
  EXPECT_EQ(paths.with("*x/a"), Strings{"/" + run + "/a"});
}

TEST(Query, ABatchRefusesWhatNeedsTheHost) {
  const Buffer<char> list(test_device(), std::string_view("/a\n"));
  LineBuffers matches(test_device(), 3, 1);
  Batch batch(test_device());
  PathSearch search(test_device(), {.patterns = {"*"}});
  EXPECT_TRUE(throws(Kind::InvalidArgument, "substrings only",
                     [&] { search.search_list(batch, list, ListFormat::Lines, matches); }));
}

TEST(Query, RandomSubstringsAndGlobsAgreeWithTheReference) {
  Babble babble;
  const Strings letters = {"a", "b", "A", "ab", "/", "/", ".", "ß", "ss", "Ä", "a\u0308", "\u0301"};
  Strings all = babble.texts(300, letters, 7);
  for (const std::string& plain : babble.texts(300, {"a", "b", "B", "/", "."}, 9)) {
    all.push_back("/" + plain);
  }
  const Paths paths(all);
  const Strings words(letters.begin(), letters.end() - 1);
  Strings wild = words;
  wild.insert(wild.end(), {"*", "*", "*", "*", "?", "[ab]", "[!a/]"});
  for (std::size_t round = 0; round < rounds(); ++round) {
    const PathQuery query{
        .substrings = babble.texts(babble.below(3) / 2, words, 2),
        .ignore_case = babble.below(2) == 0,
        .basename = babble.below(3) == 0,
        .patterns = babble.texts(babble.below(5) / 4 + 1, wild, 4),
        .ignore_accents = babble.below(4) == 0,
        .excluded = babble.texts(babble.below(3) / 2, {"a", "b", "/a", "*", "?"}, 3),
        .extensions = babble.texts(babble.below(6) / 5 * 2, {"a", "B"}, 1)};
    ASSERT_TRUE(same_elements(paths.matching(query), reference::sorted_matches(all, query)))
        << "round " << round << ::testing::PrintToString(query.patterns);
  }
}

std::string random_regex(Babble& babble, int depth) {
  std::string regex = depth == 0 && babble.below(4) == 0 ? "^" : "";
  for (std::size_t left = 1 + babble.below(3); left != 0; --left) {
    regex += depth < 2 && babble.below(5) == 0
                 ? "(" + random_regex(babble, depth + 1) + ")"
                 : babble.text({"a", "b", "ab", "/", "\\.", ".", "[ab]", "[^a]", "[^a/]"}, 1);
    regex += babble.text({"", "", "", "", "?", "*", "+", "{2}", "{1,2}"}, 1);
  }
  if (depth == 0 && babble.below(3) == 0) regex += "$";
  return babble.below(4) == 0 ? regex + "|" + random_regex(babble, depth) : regex;
}

TEST(Query, RandomRegexesAgreeWithTheCLibrary) {
  Babble babble;
  const Strings all = babble.texts(120, {"a", "b", "ab", "B", "/", "."}, 8);
  const Paths paths(all);
  for (std::size_t round = 0; round < rounds() / 2; ++round) {
    PathQuery query{.ignore_case = babble.below(3) == 0, .basename = babble.below(3) == 0};
    query.syntax = round % 2 == 0 ? PatternSyntax::ExtendedRegex : PatternSyntax::BasicRegex;
    query.patterns = {""};
    for (const char letter : random_regex(babble, 0)) {
      const bool is_escaped = round % 2 != 0 && std::string_view("(){}|?+").find(letter) < 7;
      query.patterns[0] += is_escaped ? std::string{'\\', letter} : std::string{letter};
    }
    ASSERT_TRUE(same_elements(paths.matching(query), reference::sorted_matches(all, query)))
        << query.patterns[0];
  }
}

TEST(Query, MatchedBytesFollowTheOriginalText) {
  const auto shown = [](const std::string& path, const PathQuery& query) {
    const std::string text = "x\n" + path + "\n";
    const std::uint32_t ends[] = {2, static_cast<std::uint32_t>(text.size())};
    const std::vector<bool> matched = matched_bytes(query, {text, ends});
    std::string marked;
    for (std::size_t i = 2; i < text.size(); ++i) {
      if (matched[i] != matched[i - 1]) marked += matched[i] ? '<' : '>';
      marked += text[i];
    }
    return marked.substr(0, marked.size() - 1);
  };
  EXPECT_EQ(shown("/ab/cab", {.patterns = {"ab"}}), "/<ab>/c<ab>");
  EXPECT_EQ(shown("/ab/cab", {.basename = true, .patterns = {"ab"}}), "/ab/c<ab>");
  EXPECT_EQ(shown("/a.c/b.c", {.patterns = {"/a*.c"}}), "</a>.c/b<.c>");
  EXPECT_EQ(shown("/A\u0308ß/x", {.patterns = {"ass"}, .ignore_accents = true}), "/<A\u0308ß>/x");
  EXPECT_EQ(shown("/a123b", {.patterns = {"[0-9]+"}, .syntax = PatternSyntax::ExtendedRegex}),
            "/a<123>b");
}

}  // namespace
}  // namespace lockstep::testing
