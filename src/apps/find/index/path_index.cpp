#include <fcntl.h>

#include <filesystem>
#include <mutex>

#include "apps/find/index/build/collector.h"
#include "apps/find/index/build/index_writer.h"
#include "apps/find/index/search/searcher.h"
#include "lockstep/index.h"
#include "runtime/errors.h"

namespace lockstep {
namespace {

using indexing::FileIdentity;
using indexing::IndexFile;
using indexing::Searcher;

// A search checks only the parts that it reads, but a file this small costs nothing to check whole.
constexpr u64 kCheckedWholeBytes = u64{1} << 20;

std::unique_ptr<const IndexFile> open_file(const std::string& name, runtime::Descriptor opened,
                                           FileAccess access) {
  auto file = std::make_unique<IndexFile>(name, std::move(opened), access);
  if (file->header().file_bytes() <= kCheckedWholeBytes) file->check_everything();
  file->read_journal();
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

// The file as it was opened, or as its watcher has made it since.
struct PathIndex::State {
  // `path` is absolute, and empty for an index in memory.
  State(const Device& device, std::unique_ptr<const IndexFile> file, std::string path,
        FileAccess access)
      : searcher_(std::make_shared<Searcher>(device, std::move(file))),
        path_(std::move(path)),
        access_(access) {}

  std::shared_ptr<const Searcher> current() {
    const std::lock_guard lock(mutex_);
    if (!path_.empty()) {
      follow_replacement();
      follow_journal();
    }
    return searcher_;
  }

 private:
  void follow_replacement() {
    struct stat status {};
    if (stat(path_.c_str(), &status) != 0) return;
    const std::pair seen(FileIdentity::of(status), status.st_size);
    if (seen.first == searcher_->file().identity() || seen == unwatched_) return;
    std::unique_ptr<const IndexFile> file;
    try {
      file = open_file(searcher_->file().name(), indexing::open_index_file(path_), access_);
    } catch (const Error&) {
      // Whatever took the name, the open file still answers.
    }
    if (file && file->journal().has_records()) {
      searcher_ = std::make_shared<Searcher>(*searcher_, std::move(file));
    } else {
      unwatched_ = seen;
    }
  }

  void follow_journal() {
    const IndexFile& file = searcher_->file();
    file.throw_if_overwritten();
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0 || file.size() == static_cast<u64>(status.st_size)) {
      return;
    }
    runtime::Descriptor copy(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (copy.number() < 0) {
      throw_error(ErrorKind::Io, "{}: {}; close some files", file.name(),
                  runtime::describe_errno(errno));
    }
    searcher_ =
        std::make_shared<Searcher>(*searcher_, open_file(file.name(), std::move(copy), access_));
  }

  std::mutex mutex_;
  std::shared_ptr<const Searcher> searcher_;
  std::string path_;
  FileAccess access_;
  std::pair<FileIdentity, off_t> unwatched_;  // A replacement that need not be opened again.
};

PathIndex::PathIndex(const Device& device, const std::string& file)
    : PathIndex(device, file, FileAccess::Read) {}

PathIndex::PathIndex(const Device& device, const std::string& file, FileAccess access) {
  std::unique_ptr<const IndexFile> opened =
      open_file(file, indexing::open_index_file(file), access);
  std::error_code no_current_folder;
  const std::string path = std::filesystem::absolute(file, no_current_folder);
  state_ = std::make_unique<State>(device, std::move(opened), path.empty() ? file : path, access);
}

PathIndex::PathIndex(const Device& device, TextInput list, ListFormat format)
    : state_(std::make_unique<State>(device, index_in_memory(device, std::move(list), format), "",
                                     FileAccess::Read)) {}

PathIndex::PathIndex(PathIndex&&) noexcept = default;
PathIndex& PathIndex::operator=(PathIndex&&) noexcept = default;
PathIndex::~PathIndex() = default;

std::uint64_t PathIndex::size() const { return state_->current()->size(); }

bool PathIndex::search(const PathQuery& query, const LineSink& matches) const {
  return state_->current()->search(query, matches);
}

std::uint64_t PathIndex::count(const PathQuery& query) const {
  return state_->current()->count(query);
}

std::optional<std::uint64_t> PathIndex::rank(const PathQuery& query, std::uint64_t limit,
                                             const LineSink& best,
                                             const std::stop_token& stop) const {
  return state_->current()->rank(query, limit, best, stop);
}

}  // namespace lockstep
