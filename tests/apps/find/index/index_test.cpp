#include <fstream>
#include <thread>

#include "apps/find/index/format/checksum.h"
#include "apps/find/index/format/gram_filter.h"
#include "apps/find/index/helpers.h"
#include "apps/find/reference.h"

namespace lockstep::testing {
namespace {

using indexing::BlockEntry;
using indexing::Header;
using indexing::read_as;

// With sizes on both sides of every limit of the packed form.
Strings varied_paths(std::size_t count) {
  return Babble(count).texts(count,
                             {"/", "/", "usr/", "lib", "li", "a", "B", ".so", ".html", "\xFF", "\n",
                              std::string(15, 'y'), std::string(31, 'x'), "\x01"},
                             12);
}

TEST(Index, HoldsEachPathOnceInByteOrderWhateverItsLayout) {
  const Strings paths = varied_paths(on_cpu() ? 4000 : 700);
  const Strings expected = reference::sorted_matches(paths, {});
  const PathQuery query{.substrings = {"b/", "xy"}};
  for (const indexing::Layout layout :
       {indexing::Layout(), {1024, 7, 20'000}, {on_cpu() ? 1u : 65u, 10, 3000}}) {
    const indexing::Searcher index = open_bytes(index_bytes(paths, layout), 30'000);
    EXPECT_TRUE(same_elements(matches_in(index, {.terminator = '\0'}), expected));
    EXPECT_TRUE(same_elements(matches_in(index, query), reference::sorted_matches(paths, query)));
    EXPECT_EQ(index.count({}), expected.size());
    EXPECT_EQ(index.size(), expected.size());
  }
}

TEST(Index, ItsBytesDependOnNeitherOrderNorThreadsNorDevice) {
  const Strings paths = Babble().texts(1500, {"/usr/share/", "a", "b/", "\xFF"}, 6);
  const std::string expected = index_bytes(reference::sorted_matches(paths, {}), {});
  EXPECT_TRUE(index_bytes(paths, {}, {}, test_device()) == expected);
  for (const unsigned threads : {1, 5}) {
    const Device device = Device::open("cpu", {.threads = threads});
    EXPECT_TRUE(index_bytes(paths, {.sort_chunk_bytes = 900}, {}, device) == expected);
  }
}

TEST(Index, MayBeEmpty) {
  const PathIndex index(test_device(), TextInput::memory("\n"), ListFormat::Lines);
  EXPECT_EQ(index.size(), 0u);
  EXPECT_EQ(matches_in(index, {.patterns = {"abc"}}), Strings{});
  EXPECT_EQ(index.rank({}, 5, [](const Lines&) { return true; }), 0u);
}

TEST(Index, RanksByTheNameAndThenByTheShorterPath) {
  const Strings best_first = {"/b/main",    "/a/main/",   "/aaaaa/main", "/main.c",
                              "/a/mainly1", "/a/mainly2", "/domain",     "/main/x"};
  const PathIndex index(test_device(), TextInput::memory(joined(best_first) + "/other\n"),
                        ListFormat::Lines);
  EXPECT_EQ(best_in(index, {.patterns = {"main"}}, 100), best_first);
  EXPECT_EQ(best_in(index, {.patterns = {"*main*"}}, 100), best_first);
  EXPECT_EQ(best_in(index, {.patterns = {"main.?.?"}, .syntax = PatternSyntax::ExtendedRegex}, 1),
            Strings{"/b/main"});
  EXPECT_EQ(index.rank({.patterns = {"main"}}, 0, [](const Lines&) { return true; }), 8u);
}

TEST(Index, RandomRankingsAgreeWithTheReference) {
  Babble babble;
  const Strings paths = babble.texts(on_cpu() ? 9000 : 1500, {"a", "b", "A", "ä", "/", "/"}, 12);
  const indexing::Searcher index = open_bytes(index_bytes(paths, {on_cpu() ? 20u : 250u}), 20'000);
  for (const std::size_t limit : {1, 2, 7, 50, 600, 100'000}) {
    const PathQuery query{.substrings = babble.texts(1 + limit % 2, {"a", "b", "ä"}, 2),
                          .ignore_case = limit > 5};
    EXPECT_TRUE(
        same_elements(best_in(index, query, limit), reference::ranked_matches(paths, query, limit)))
        << limit;
  }
}

// By then a bound is known, and blocks that cannot beat it are skipped.
TEST(Index, RankingFindsTheBestPathAfterThousandsOfMatches) {
  Strings crowd;
  for (int i = 0; i < 3000; ++i) crowd.push_back("/a/zeta" + std::to_string(i));
  for (const char* best : {"zeta", "zeta1", "/b/zeta1", "/long/folder/zeta", "/long/folder/ZÉTA",
                           "/long/folder/zeta/"}) {
    Strings paths = crowd;
    for (int i = 0; i < 100; ++i) paths.push_back("/az/a/long/way/to/zeta" + std::to_string(i));
    paths.emplace_back(best);
    const PathQuery query{.substrings = {"zeta"}, .ignore_case = true, .ignore_accents = true};
    const Strings expected = reference::ranked_matches(paths, query, 12);
    ASSERT_NE(std::ranges::find(expected, best), expected.end()) << best;
    const indexing::Searcher index = open_bytes(index_bytes(paths, {.block_paths = 16}), 20'000);
    EXPECT_EQ(best_in(index, query, 12), expected) << best;
  }
}

TEST(Index, ASearchCanBeStopped) {
  const indexing::Searcher index =
      open_bytes(index_bytes(varied_paths(600), {.block_paths = 2}), 50'000);
  int calls = 0;
  const LineSink refuse = [&](const Lines&) { return ++calls == 0; };
  EXPECT_FALSE(index.search({}, refuse));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(index.rank({}, 10, refuse, stop.get_token()), std::nullopt);
  EXPECT_EQ(calls, 1);
}

TEST(Index, AGpuSearchesWithOneSubmitAndKeepsThePaths) {
  const std::string list = joined(random_paths(1000, 1000));
  const PathIndex index(test_device(), TextInput::memory(list), ListFormat::Lines);
  const std::uint64_t expected = index.count({.patterns = {"*x/1?"}});
  const Stats before = test_device().stats();
  EXPECT_EQ(index.count({.ignore_case = true, .patterns = {"*X/1?"}}), expected);
  const Stats after = test_device().stats();
  EXPECT_EQ(after.submits - before.submits, on_cpu() ? 0u : 1u);
  EXPECT_EQ(after.dispatches - before.dispatches, on_cpu() ? 0u : 4u);
  EXPECT_LT(after.bytes_uploaded - before.bytes_uploaded, list.size() / 10);
}

TEST(Index, SeveralThreadsMayShareOne) {
  const Strings paths = varied_paths(300);
  const indexing::Searcher index = open_bytes(index_bytes(paths, {}));
  const PathQuery query{.substrings = {"lib"}};
  const std::jthread other([&] { EXPECT_EQ(matches_in(index, {}).size(), index.size()); });
  EXPECT_EQ(matches_in(index, query), reference::sorted_matches(paths, query));
}

TEST(Index, ARefreshDoesNotUndoAWriterThatOvertookIt) {
  const ScratchFolder scratch;
  const std::string& folder = scratch.path();
  const std::string file = folder + "/index";
  const auto list_of = [&](const std::string& name, const std::string& path) {
    std::ofstream(folder + name) << path;
    return IndexSources{.lists = {folder + name}};
  };
  build_index(test_device(), file, list_of("/first", "/old"));
  const PathIndex opened_before(test_device(), file);
  list_of("/first", "/changed");

  bool has_overtaken = false;
  const auto overtake = [&](std::uint64_t) {
    if (std::exchange(has_overtaken, true)) return;
    build_index(test_device(), file, list_of("/second", "/new\n/newer"));
  };
  EXPECT_EQ(refresh_index(test_device(), file, {.on_progress = overtake}).paths, 2u);
  EXPECT_EQ(matches_in(PathIndex(test_device(), file), {}), (Strings{"/new", "/newer"}));
  EXPECT_EQ(matches_in(opened_before, {}), Strings{"/old"});
}

TEST(Index, OverwritingAnOpenOneGivesAnError) {
  const ScratchFolder scratch;
  const std::string file = scratch.path() + "/index";
  const std::string first = index_bytes(varied_paths(400), {.block_paths = 4});
  for (const std::string& second : {std::string(), first.substr(0, first.size() / 2),
                                    index_bytes({"/a"}, {}), index_bytes(varied_paths(900), {})}) {
    const auto is_refused = [](const auto& use) {
      return throws(Error::Kind::Io, "overwritten", use);
    };
    std::ofstream(file) << first;
    const PathIndex index(test_device(), file);
    const indexing::IndexFile opened(file);
    std::ofstream(file) << second;
    EXPECT_TRUE(is_refused([&] { index.count({.patterns = {"lib"}}); }));
    // As in the middle of a search.
    EXPECT_TRUE(is_refused([&] { opened.check_everything(); }));
  }
}

template <class T>
void put(std::string& bytes, std::size_t offset, const T& value) {
  if (offset <= bytes.size() - sizeof(T)) std::memcpy(&bytes[offset], &value, sizeof(T));
}

// Makes the checksums right again wherever they can be found, so that damage reaches the decoders.
void reseal(std::string& bytes, const Header& original) {
  const auto part = [&](u64 offset, u64 size) {
    return std::string_view(bytes).substr(std::min<u64>(offset, bytes.size()), size);
  };
  const auto seal = [&](u64 offset, u64 size) {
    put(bytes, offset + size, indexing::seal_of(part(offset, size), offset, original.salt));
  };
  for (u32 block = 0; block < original.blocks; ++block) {
    auto entry = read_as<BlockEntry>(&bytes[original.entry_offset(block)]);
    entry.folder_part.checksum =
        indexing::checksum_of(part(entry.folder_offset, entry.folder_part.bytes));
    entry.name_part.checksum =
        indexing::checksum_of(part(entry.name_offset, entry.name_part.bytes));
    put(bytes, original.entry_offset(block), entry);
    seal(original.entry_offset(block), sizeof(entry));
  }
  seal(original.recipe_offset(), original.recipe_bytes);
  put(bytes, offsetof(Header, checksum),
      indexing::checksum_of(part(0, offsetof(Header, checksum))));
}

TEST(Index, TheFilterRulesOutBlocksUnlessUnicodeHasChanged) {
  std::string bytes = index_bytes({"/a/Straße", "/b/strasse", "/c/street"}, {.block_paths = 1});
  const auto candidates = [&](const char* word) {
    const finding::Plan plan({.substrings = {word}, .ignore_case = true});
    return indexing::BlockFilter(indexing::IndexFile("", bytes), plan).candidates();
  };
  EXPECT_EQ(candidates("ASSE"), (std::vector<u32>{0, 1}));
  EXPECT_EQ(candidates("ee"), (std::vector<u32>{2}));
  put(bytes, offsetof(Header, unicode_version), u32{1});
  reseal(bytes, read_as<Header>(bytes.data()));
  EXPECT_EQ(candidates("ee"), (std::vector<u32>{0, 2}));
}

class IndexFuzz : public ::testing::Test {
 protected:
  static Strings answers(const std::string& bytes) {
    const indexing::Searcher index = open_bytes(bytes);
    const indexing::Recipe recipe = indexing::Recipe::read(indexing::IndexFile("the index", bytes));
    return {joined(matches_in(index, {})),
            joined(matches_in(index, {.patterns = {"*B/*l?*"}, .ignore_accents = true})),
            joined(matches_in(index, {.patterns = {"lib"}, .type = PathType::File})),
            joined(best_in(index, {.patterns = {"a"}}, 3)), recipe.to_bytes()};
  }

  const std::string whole_ =
      index_bytes(varied_paths(40), {.block_paths = 16, .filter_bits = 7},
                  {{.roots = {"/usr"}}, {{"/usr", {1, 2, 3, 4}, indexing::Reading::Complete}}});
};

TEST_F(IndexFuzz, DamageGivesAnErrorOrTheRightAnswer) {
  const Strings expected = answers(whole_);
  const std::size_t step = on_cpu() ? 1 : 211;
  for (std::size_t at = 0; at < whole_.size(); at += step) {
    EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "truncated",
                       [&] { open_bytes(whole_.substr(0, at)); }));
    std::string bytes = whole_;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << (at % 8));
    EXPECT_THROW(indexing::IndexFile("", bytes).check_everything(), Error) << at;
    try {
      EXPECT_EQ(answers(bytes), expected) << at;
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("the index: ")) << error.what();
    }
  }
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "damaged",
                     [&] { open_bytes(whole_ + std::string(30, 'x')); }));
}

// $LOCKSTEP_FUZZ_ROUNDS makes a longer run.
TEST_F(IndexFuzz, DamageWithRightChecksumsNeverCrashes) {
  const char* wanted = std::getenv("LOCKSTEP_FUZZ_ROUNDS");
  const int rounds = wanted != nullptr ? std::atoi(wanted) : on_cpu() ? 3000 : 30;
  const auto header = read_as<Header>(whole_.data());
  Babble babble;
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = whole_;
    for (std::size_t left = 1 + babble.below(3); left != 0; --left) {
      const std::size_t at = babble.below(bytes.size() - 2);
      const std::size_t choices[] = {
          0, 0xFF, 0x3F, babble.below(256), bytes[at] + 1u, bytes[at] - 1u};
      bytes[at] = static_cast<char>(choices[babble.below(std::size(choices))]);
      // Two codes that trade places keep every sum right.
      if (round % 3 == 0) std::swap(bytes[at], bytes[at + 2]);
    }
    reseal(bytes, header);
    try {
      answers(bytes);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), Error::Kind::InvalidArgument) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

}  // namespace
}  // namespace lockstep::testing
