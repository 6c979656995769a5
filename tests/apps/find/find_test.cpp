#include <rapidcheck.h>

#include <set>

#include "algorithms/lines/helpers.h"
#include "apps/find/query_filter.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using namespace std::string_literals;

Strings search(TextInput list, const PathQuery& query, ListFormat format = ListFormat::Lines) {
  Strings matches;
  PathSearch(test_device(), query).search_list(std::move(list), format, collect_into(matches));
  return matches;
}

Strings search(const std::string& list, const PathQuery& query,
               ListFormat format = ListFormat::Lines) {
  return search(TextInput::memory(list), query, format);
}

TEST(Find, NeedsEverySubstringAndPrintsAPathOnce) {
  const std::string list = "/b/lib/lib\n/a/lib\n/b/bin\n/b/lib/lib\n/lib/b/\n";
  EXPECT_EQ(search(list, {{"lib"}}), (Strings{"/b/lib/lib", "/a/lib", "/lib/b/"}));
  EXPECT_EQ(search(list, {{"/b/", "lib", "lib"}}), (Strings{"/b/lib/lib", "/lib/b/"}));
  EXPECT_EQ(search(list, {{"lib\n/a"}}), Strings{});
  EXPECT_EQ(search(list, {{""}}).size(), 4u);
}

TEST(Find, IgnoresTheCaseOfLettersOnly) {
  const std::string list = "/README\n/ReadMe\n/[a]\n/{A}\n/\xC1\n/\xE1\n/@\n/`\n";
  EXPECT_EQ(search(list, {{"rEADme"}, true}), (Strings{"/README", "/ReadMe"}));
  EXPECT_EQ(search(list, {{"[A"}, true}), Strings{"/[a]"});
  EXPECT_EQ(search(list, {{"\xE1"}, true}), Strings{"/\xE1"});
  EXPECT_EQ(search(list, {{"`"}, true}), Strings{"/`"});
}

TEST(Find, MatchesOnlyTheNameWhenAsked) {
  const std::string list = "/lib/a\n/lib/lib\nlib\n/x/lib/\n/\n/lib//\n";
  EXPECT_EQ(search(list, {.substrings = {"lib"}, .basename = true}),
            (Strings{"/lib/lib", "lib", "/x/lib/"}));
  EXPECT_EQ(search(list, {.substrings = {"b/"}, .basename = true}), Strings{});
}

TEST(Find, ReadsListsAsPeopleSaveThem) {
  const Strings expected = {"/a/x", "/b/x"};
  for (const std::string list :
       {"/a/x\n/b/x", "/a/x\r\n/b/x\r\n/a/x\n", "\xEF\xBB\xBF/a/x\r\n/b/x\r", "/a/x\r/b/x\r",
        "\n\r\n/a/x\n\n\r\n/b/x\n\n"}) {
    EXPECT_EQ(search(list, {{"x"}}), expected) << list;
    EXPECT_EQ(search(trickled(list, 1), {}), expected) << list;
  }
  EXPECT_EQ(search("/a/x\r\n", {{"x\r"}}), Strings{});
  EXPECT_EQ(search("\xFF\xFE\n/b\n", {}), (Strings{"\xFF\xFE", "/b"}));
  EXPECT_EQ(search("a\nb\0\0c\r\0"s, {}, ListFormat::NulSeparated), (Strings{"a\nb", "c\r"}));
}

TEST(Find, ExplainsAListThatItCannotRead) {
  for (const std::string& list : {"\xFF\xFE/\0a\0b\0\n\0"s, "\xFE\xFF\0/\0a\0b\0\n"s}) {
    for (const ListFormat format : {ListFormat::Lines, ListFormat::NulSeparated}) {
      EXPECT_TRUE(throws(Kind::InvalidArgument, "the pipe: the list is in UTF-16",
                         [&] { search(trickled(list, 1), {}, format); }));
    }
  }
  EXPECT_TRUE(throws(Kind::InvalidArgument, "is in UTF-16", [] { search("/\0a\0\n\0"s, {}); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "--read0", [] { search("/usr\0/etc\0"s, {}); }));
}

TEST(Find, FindsAMatchThatStraddlesATileOrChunkOnce) {
  // Lines of 61 bytes put the word at every offset from a vector, a piece and a tile.
  Strings paths;
  for (int i = 0; i < 4200; ++i) {
    paths.push_back(std::to_string(10'000 + i) + std::string(20, '-') +
                    (i % 5 == 0 ? "/needle-in-a-haystacc" : "/needle-in-a-haystack") +
                    std::string(14, '-'));
  }
  const std::string list = joined(paths);
  for (const PathQuery& query :
       {PathQuery{{"needle-in-a-haystack"}}, PathQuery{{"IN-A-HAYSTACK", "needle"}, true, true}}) {
    const finding::QueryFilter filter(query);
    const Strings matches = run_engine(test_device(), {.chunk_bytes = 50'000},
                                       TextInput::memory(list), {'\n', &filter});
    EXPECT_EQ(matches.size(), 3360u);
    EXPECT_TRUE(same_elements(matches, reference::search_list(list, '\n', query)));
  }
}

TEST(Find, FindsEveryMatchInABlockThatIsReadInSeveralStreams) {
  Strings paths = random_paths(50'000, 200'000);
  for (std::size_t i = 0; i < paths.size(); i += 37) paths[i] += "/Needle" + std::to_string(i);
  const std::string list = joined(paths) + "/last/Needle";
  ASSERT_GT(list.size(), std::size_t{1} << 20);
  for (const PathQuery& query :
       {PathQuery{{"Needle"}}, PathQuery{{"/nEEDLE1"}, true}, PathQuery{{"u"}}}) {
    std::vector<lines::LineSpan> spans;
    finding::QueryFilter(query).choose(list, '\n', spans);
    std::set<std::string> chosen;
    for (const lines::LineSpan span : spans) chosen.insert(list.substr(span.start, span.size));
    const Strings expected = reference::search_list(list, '\n', query);
    EXPECT_TRUE(chosen == std::set(expected.begin(), expected.end())) << query.substrings[0];
  }
}

TEST(Find, TakesSubstringsUpToTheLimit) {
  const std::string longest = std::string(kMaxSubstringBytes - 1, 'a') + "b";
  const std::string path = "/" + std::string(40, 'a') + longest;
  EXPECT_TRUE(search(path + "\n" + longest.substr(1), {{longest}}) == Strings{path});
  EXPECT_TRUE(throws(Kind::Capacity, "limit of 8192", [&] { search(path, {{longest + "c"}}); }));
}

TEST(Find, CapsNothingAndSubmitsOncePerChunk) {
  const std::string list = joined(random_paths(70'000, 200'000));
  const finding::QueryFilter filter(PathQuery{{"usr"}});
  const Stats before = test_device().stats();
  const Strings matches = run_engine(test_device(), {.chunk_bytes = list.size() / 3 + 100},
                                     TextInput::memory(list), {'\n', &filter});
  const Stats after = test_device().stats();
  EXPECT_TRUE(same_elements(matches, reference::search_list(list, '\n', {})));
  if (on_cpu()) return;
  EXPECT_EQ(after.submits - before.submits, 3u);
  EXPECT_EQ(after.bytes_downloaded - before.bytes_downloaded,
            joined(matches).size() + 4 * matches.size());
}

TEST(Find, DedupsAcrossListsOfEitherFormatAndBatches) {
  PathSearch paths(test_device(), {{"a"}});
  Strings matches;
  paths.search_list(TextInput::memory("/a\r\n/b\r\n"), ListFormat::Lines, collect_into(matches));
  paths.search_list(TextInput::memory("/a\n/c\0/a\0"s), ListFormat::NulSeparated,
                    collect_into(matches));
  EXPECT_EQ(matches, (Strings{"/a", "/a\n/c"}));

  const Buffer<char> list(test_device(), std::string_view("/a\n/ba\r\n/c\n\n/ba"));
  LineBuffers found(test_device(), list.size(), 5);
  Batch batch(test_device());
  paths.search_list(batch, list, ListFormat::Lines, found);
  batch.run();
  EXPECT_EQ(read_lines(found), Strings{"/ba"});
}

TEST(Find, ABatchMatchesSubstringsAndLinesOfAnyLengthByAsciiCase) {
  const std::string word = std::string(kMaxSubstringBytes - 3, 'a') + "éb";
  const std::string padding(20'000, '-');
  const Strings paths = {"/" + word + "/" + padding, "/" + padding + "/A" + word.substr(1) + "/",
                         "/" + word.substr(1), "/" + word.substr(0, word.size() - 3) + "Éb"};
  const auto in_batch = [&](const PathQuery& query) {
    const Buffer<char> list(test_device(), joined(paths));
    LineBuffers found(test_device(), list.size(), paths.size());
    Batch batch(test_device());
    PathSearch(test_device(), query).search_list(batch, list, ListFormat::Lines, found);
    batch.run();
    return read_lines(found);
  };
  EXPECT_TRUE(in_batch({{word}}) == Strings{paths[0]});
  EXPECT_TRUE(in_batch({{word, "-/"}, true}) == Strings{paths[1]});
  EXPECT_TRUE(in_batch({{word}, true, true}) == Strings{paths[1]});
  EXPECT_TRUE(in_batch({{"É"}, true}) == Strings{paths[3]});
}

TEST(Find, MatchesTheReferenceOnArbitraryListsAndQueries) {
  EXPECT_TRUE(rc::check([] {
    const auto letters = rc::gen::element('a', 'a', 'A', 'b', '/', '\r', '\n');
    const auto list = "\n" + *rc::gen::scale(8, rc::gen::container<std::string>(letters));
    const auto substring = rc::gen::resize(3, rc::gen::container<std::string>(letters));
    const PathQuery query{*rc::gen::resize(2, rc::gen::container<Strings>(substring)),
                          *rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>()};
    RC_ASSERT(search(list, query) == reference::search_list(list, '\n', query));
  }));
}

}  // namespace
}  // namespace lockstep::testing
