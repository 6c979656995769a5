#include <fcntl.h>

#include <fstream>
#include <thread>

#include "apps/find/index/helpers.h"
#include "apps/find/index/watch/editor.h"
#include "apps/find/index/watch/watcher.h"
#include "apps/find/reference.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;
using indexing::Editor;
using indexing::KindsByPath;

std::string contents_of(const std::string& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// An index file with an editor, and the paths that it should hold.
class IndexJournal : public ::testing::Test {
 protected:
  static finding::PathKind kind_for(const std::string& path) {
    return static_cast<finding::PathKind>(1 + path.size() % 3);
  }

  void start(const Strings& paths, u32 block_paths) {
    expected_ = {paths.begin(), paths.end()};
    std::ofstream(file_) << index_bytes(paths, {.block_paths = block_paths, .filter_bits = 9});
    editor_.emplace(file_, runtime::Descriptor(open(file_.c_str(), O_RDWR)));
  }

  void replace_tree(const std::string& top, const Strings& endings) {
    std::erase_if(expected_,
                  [&](auto& path) { return path == top || path.starts_with(top + '/'); });
    KindsByPath paths;
    for (const std::string& ending : endings) {
      paths.emplace(*expected_.insert(top + ending).first, kind_for(top + ending));
    }
    editor_->replace_tree(top, paths);
    editor_->publish();
  }

  Strings expected() const { return {expected_.begin(), expected_.end()}; }

  ScratchFolder scratch_;
  std::string file_ = scratch_.path() + "/index";
  std::optional<Editor> editor_;
  std::set<std::string> expected_;
};

TEST_F(IndexJournal, RandomEditsAgreeWithTheReference) {
  Babble babble;
  start(babble.texts(1500, {"/a", "/b", "/ab", "/B", ".c"}, 7), on_cpu() ? 20 : 200);
  const PathIndex opened_first(test_device(), file_);
  for (int round = 0; round < (on_cpu() ? 24 : 3); ++round) {
    for (const std::size_t most : {0, 0, 3, 3, 20, 900}) {
      Strings endings = babble.texts(babble.below(most + 1), {"/a", "/b", "/Ä", "/new", "/"}, 7);
      if (most != 0) endings.emplace_back();
      replace_tree(babble.text({"/a", "/b", "/ab", "/A", "/z"}, 3), endings);
    }
    const Strings paths = expected();
    const PathQuery query{.substrings = {babble.text({"new", "ä", "b", "a"}, 2)},
                          .ignore_case = round % 2 == 0};
    const indexing::Searcher in_small_slabs = open_bytes(contents_of(file_), 30'000);
    ASSERT_TRUE(same_elements(matches_in(opened_first, {}), paths));
    ASSERT_EQ(opened_first.size(), paths.size());
    ASSERT_TRUE(
        same_elements(matches_in(in_small_slabs, query), reference::sorted_matches(paths, query)));
    ASSERT_TRUE(same_elements(best_in(in_small_slabs, query, 9),
                              reference::ranked_matches(paths, query, 9)));
    ASSERT_EQ(opened_first.count({.type = PathType::File}),
              std::ranges::count(paths, finding::PathKind::File, kind_for));
  }
}

TEST_F(IndexJournal, ACutGivesAnEarlierStateAndDamageAnError) {
  if (!on_cpu()) GTEST_SKIP() << "the host reads the journal";
  start({"/a", "/a/x", "/b", "/c"}, 2);
  std::map<std::size_t, Strings> states = {{fs::file_size(file_), expected()}};
  for (const auto& [top, endings] : {std::pair<std::string, Strings>{"/b", {"", "/1", "/2"}},
                                     {"/a", {}},
                                     {"/b/1", {}},
                                     {"/a", {""}}}) {
    replace_tree(top, endings);
    states[fs::file_size(file_)] = expected();
  }
  const std::string whole = contents_of(file_);
  for (std::size_t at = states.begin()->first; at < whole.size(); ++at) {
    const auto& [start, earlier] = *std::prev(states.upper_bound(at));
    EXPECT_EQ(matches_in(open_bytes(whole.substr(0, at)), {}), earlier) << at;
    EXPECT_EQ(matches_in(open_bytes(whole.substr(0, start) + std::string(at, '\0')), {}), earlier);
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << (at % 8));
    EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "damaged", [&] { open_bytes(damaged); }))
        << at;
  }
}

TEST_F(IndexJournal, NonsenseWithRightSealsNeverCrashes) {
  Babble babble;
  const std::string stored =
      index_bytes({"/a", "/b/c", "/d"}, {.block_paths = 2, .filter_bits = 7});
  const u64 salt = indexing::read_as<indexing::Header>(stored.data()).salt;
  const int rounds = on_cpu() ? 500 : 10;
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    indexing::JournalRecord record;
    for (std::size_t left = babble.below(4); left != 0; --left) {
      record.add(babble.text({"/", "a", "z", ""}, 3), finding::PathKind::File,
                 static_cast<u32>(babble.below(9) / 4));
      if (babble.below(2) == 0)
        record.drop_stored(static_cast<u32>(babble.below(3) * babble.below(1100)));
      if (babble.below(4) == 0) record.drop_added(babble.below(3));
    }
    try {
      best_in(open_bytes(stored + record.to_bytes(stored.size(), salt)), {.patterns = {"a"}}, 5);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), Error::Kind::InvalidArgument) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

TEST_F(IndexJournal, AGpuKeepsTheSlabsThatAnEditLeavesAlone) {
  if (on_cpu()) GTEST_SKIP() << "only a GPU has slabs";
  start(random_paths(4000, 4000), 256);
  const auto uploaded_by_search = [](const indexing::Searcher& index) {
    const u64 before = test_device().stats().bytes_uploaded;
    EXPECT_EQ(index.count({.patterns = {"/"}}), index.size());
    return test_device().stats().bytes_uploaded - before;
  };
  const indexing::Searcher first = open_bytes(contents_of(file_), 5'000);
  const u64 cold = uploaded_by_search(first);
  const u64 warm = uploaded_by_search(first);
  replace_tree("/new", {""});
  auto edited = std::make_unique<indexing::IndexFile>(file_);
  edited->read_journal();
  EXPECT_LT(uploaded_by_search({first, std::move(edited)}) - warm, (cold - warm) / 3);
}

// A watcher of a folder, on a thread.
class IndexWatcher : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_cpu()) GTEST_SKIP() << "watching is the host's work";
    fs::create_directories(root_ + "/a/b");
    build_index(test_device(), file_, {.roots = {root_}});
  }

  void start(const indexing::WatchLimits& limits) {
    thread_ = std::jthread([this, limits](const std::stop_token& stop) {
      const auto keep = [this](std::string_view warning) { warnings_.emplace_back(warning); };
      indexing::watch(test_device(), file_, stop, {.on_warning = keep}, limits);
    });
    ASSERT_TRUE(eventually([&] { return index_status(file_).is_watched; }));
  }

  static bool eventually(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return holds();
  }

  bool catches_up(const PathIndex& index) const {
    Strings paths = {root_};
    for (const auto& entry : fs::recursive_directory_iterator(root_)) paths.push_back(entry.path());
    std::ranges::sort(paths);
    return eventually([&] { return matches_in(index, {}) == paths; });
  }

  ScratchFolder scratch_;
  std::string root_ = scratch_.path();
  std::string file_ = root_ + "/index";
  Strings warnings_;
  std::jthread thread_;
};

TEST_F(IndexWatcher, FoldsALongJournalInAndLosesNothingMeanwhile) {
  const PathIndex index(test_device(), file_);
  start({.journal_bytes = 1});
  const u64 first_paths = indexing::IndexFile(file_).header().paths;
  u64 seen = 0;
  for (int i = 0; i < 300; ++i) {
    fs::create_directories(root_ + "/a/" + std::to_string(i) + "/x");
    const u64 now = index.count({.patterns = {"*/x"}});
    ASSERT_GE(now, std::exchange(seen, now));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  EXPECT_TRUE(catches_up(index));
  EXPECT_TRUE(eventually([&] { return indexing::IndexFile(file_).header().paths > first_paths; }));
  thread_ = {};
  EXPECT_EQ(warnings_, Strings{});
  EXPECT_FALSE(index_status(file_).is_watched);
}

TEST_F(IndexWatcher, RescansWhenWatchesRunOutButWritesOnlyChanges) {
  const PathIndex index(test_device(), file_);
  start({.most_watches = 4, .rescan_period = std::chrono::milliseconds(10)});
  fs::create_directories(root_ + "/c/d/e");
  EXPECT_TRUE(catches_up(index));
  fs::rename(root_ + "/a/b", root_ + "/c/d/e/f");
  EXPECT_TRUE(catches_up(index));
  EXPECT_TRUE(eventually([&] {
    const indexing::IndexFile before(file_);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return indexing::IndexFile(file_).identity() == before.identity();
  }));
  thread_ = {};
  ASSERT_EQ(warnings_.size(), 1u);
  EXPECT_NE(warnings_[0].find("too few inotify watches"), std::string::npos);
}

}  // namespace
}  // namespace lockstep::testing
