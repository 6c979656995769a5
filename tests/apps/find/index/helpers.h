#pragma once

#include <filesystem>

#include "algorithms/lines/helpers.h"
#include "apps/find/index/build/index_writer.h"
#include "apps/find/index/format/recipe.h"
#include "apps/find/index/search/searcher.h"

namespace lockstep::testing {

// The bytes of an index file, in a layout that the public API does not offer.
inline std::string index_bytes(const Strings& paths, const indexing::Layout& layout,
                               const indexing::Recipe& recipe = {},
                               const Device& device = Device::open("cpu")) {
  indexing::PathSorter sorter(device, layout.sort_chunk_bytes);
  for (const std::string& path : paths) {
    sorter.add({path, static_cast<finding::PathKind>(1 + path.size() % 3)});
  }
  std::string bytes;
  const indexing::Header header = write_index(device, sorter, recipe.to_bytes(), layout,
                                              [&](std::string_view more) { bytes += more; });
  return bytes.replace(0, sizeof(header), indexing::bytes_of(header));
}

inline indexing::Searcher open_bytes(const std::string& bytes, std::size_t slab_bytes = 0) {
  auto file = std::make_unique<indexing::IndexFile>("the index", bytes);
  file->read_journal();
  return {test_device(), std::move(file), slab_bytes};
}

class ScratchFolder {
 public:
  ScratchFolder() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = ::testing::TempDir() + "lockstep-XXXXXX";
};

template <class Index>
Strings matches_in(const Index& index, const PathQuery& query) {
  Strings matches;
  EXPECT_TRUE(index.search(query, collect_into(matches, query.terminator)));
  return matches;
}

template <class Index>
Strings best_in(const Index& index, const PathQuery& query, std::uint64_t limit) {
  Strings best;
  index.rank(query, limit, collect_into(best, query.terminator), {});
  return best;
}

// Strings from few pieces, so that they share and repeat much.
class Babble {
 public:
  explicit Babble(std::uint64_t stream = 0) : random_(test_seed() + stream) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string text(const Strings& pieces, std::size_t most) {
    std::string made;
    for (std::size_t left = 1 + below(most); left != 0; --left)
      made += pieces[below(pieces.size())];
    return made;
  }

  Strings texts(std::size_t count, const Strings& pieces, std::size_t most) {
    Strings made(count);
    for (std::string& one : made) one = text(pieces, most);
    return made;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace lockstep::testing
