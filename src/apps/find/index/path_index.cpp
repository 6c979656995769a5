#include "apps/find/index/build/collector.h"
#include "apps/find/index/build/index_writer.h"
#include "apps/find/index/search/searcher.h"
#include "lockstep/index.h"

namespace lockstep {
namespace {

using indexing::IndexFile;

// A search checks only the parts that it reads, but a file this small costs nothing to check whole.
constexpr u64 kCheckedWholeBytes = u64{1} << 20;

std::unique_ptr<const IndexFile> open_file(const std::string& path) {
  auto file = std::make_unique<IndexFile>(path);
  if (file->header().file_bytes() <= kCheckedWholeBytes) file->check_everything();
  return file;
}

std::unique_ptr<const IndexFile> index_in_memory(const Device& device, TextInput list,
                                                 ListFormat format) {
  const indexing::Layout layout;
  const IndexListeners nobody;
  indexing::PathSorter paths(device, layout.sort_chunk_bytes);
  indexing::Collector(device, {}, nobody, paths).add_list(std::move(list), format);
  std::string contents;
  const indexing::Header header = write_index(device, paths, indexing::Recipe().to_bytes(), layout,
                                              [&](std::string_view bytes) { contents += bytes; });
  contents.replace(0, sizeof(header), indexing::bytes_of(header));
  return std::make_unique<IndexFile>("the index in memory", std::move(contents));
}

}  // namespace

struct PathIndex::State : indexing::Searcher {
  using Searcher::Searcher;
};

PathIndex::PathIndex(const Device& device, const std::string& file)
    : state_(std::make_unique<State>(device, open_file(file))) {}

PathIndex::PathIndex(const Device& device, TextInput list, ListFormat format)
    : state_(std::make_unique<State>(device, index_in_memory(device, std::move(list), format))) {}

PathIndex::PathIndex(PathIndex&&) noexcept = default;
PathIndex& PathIndex::operator=(PathIndex&&) noexcept = default;
PathIndex::~PathIndex() = default;

std::uint64_t PathIndex::size() const { return state_->size(); }

bool PathIndex::search(const PathQuery& query, const LineSink& matches) const {
  return state_->search(query, matches);
}

std::uint64_t PathIndex::count(const PathQuery& query) const { return state_->count(query); }

std::optional<std::uint64_t> PathIndex::rank(const PathQuery& query, std::uint64_t limit,
                                             const LineSink& best,
                                             const std::stop_token& stop) const {
  return state_->rank(query, limit, best, stop);
}

}  // namespace lockstep
