#include "lockstep/find.h"

#include "algorithms/dedup/engine.h"
#include "apps/find/crawl.h"
#include "apps/find/list_format.h"
#include "apps/find/query_filter.h"
#include "lockstep/index.h"
#include "runtime/access.h"

namespace lockstep {
namespace {

// The CPU searches a chunk while it is still in the cache; a GPU wants few submits.
constexpr std::size_t kCpuCrawlChunkBytes = std::size_t{120} << 10;
constexpr std::size_t kGpuCrawlChunkBytes = std::size_t{16} << 20;
constexpr std::size_t kIndexChunkBytes = std::size_t{4} << 20;

bool has_only_substrings(const PathQuery& query) {
  return query.patterns.empty() && !query.ignore_accents && query.excluded.empty() &&
         query.extensions.empty() && query.type == PathType::Any && !query.existing &&
         !finding::FileConditions(query).are_set();
}

}  // namespace

struct PathSearch::State {
  State(const Device& on, const PathQuery& wanted)
      : device(on),
        query(wanted),
        filter(wanted),
        engine(std::make_shared<dedup::Engine>(on,
                                               dedup::Settings{.terminator = wanted.terminator})) {}

  bool search(lines::Source& paths, char separator, const LineSink& matches) const {
    return engine->add(paths, {separator, &filter}, [&](const Lines& kept) {
      if (!engine->is_on_gpu()) return matches(kept);
      bool goes_on = false;
      runtime::Access::chooser(device).threads().run(
          [&] { goes_on = filter.finishing(kept, matches); });
      return goes_on;
    });
  }

  Device device;
  PathQuery query;
  finding::QueryFilter filter;
  std::shared_ptr<dedup::Engine> engine;
};

PathSearch::PathSearch(const Device& device, const PathQuery& query)
    : state_(std::make_unique<State>(device, query)) {}

PathSearch::PathSearch(PathSearch&&) noexcept = default;
PathSearch& PathSearch::operator=(PathSearch&&) noexcept = default;
PathSearch::~PathSearch() = default;

bool PathSearch::search_list(TextInput list, ListFormat format, const LineSink& matches) {
  lines::Source& source = lines::Source::of(list);
  const char separator = finding::open_path_list(source, format);
  return state_->search(source, separator, matches);
}

bool PathSearch::search_folders(std::span<const std::string> roots, const LineSink& matches,
                                const WarningHandler& on_warning) {
  return search_folders(roots, {}, matches, on_warning);
}

bool PathSearch::search_folders(std::span<const std::string> roots, const CrawlOptions& options,
                                const LineSink& matches, const WarningHandler& on_warning) {
  runtime::DeviceChooser& chooser = runtime::Access::chooser(state_->device);
  const bool on_cpu = chooser.is_auto() || chooser.resident()->is_cpu();
  const auto search = [&](std::string_view paths) {
    lines::Source source(paths);
    return state_->search(source, '\0', matches);
  };
  const runtime::StageTimer timer(chooser.counters(), "crawl");
  bool finished = false;
  chooser.threads().run([&] {
    finished = finding::crawl(
        roots,
        {.chunk_bytes = on_cpu ? kCpuCrawlChunkBytes : kGpuCrawlChunkBytes, .options = options},
        search, on_warning);
  });
  return finished;
}

bool PathSearch::search_index(const PathIndex& index, const LineSink& matches) {
  PathQuery query = state_->query;
  query.terminator = '\0';
  std::string found;
  const auto pass_on = [&] {
    lines::Source source(found);
    const bool goes_on = state_->engine->add(source, {'\0'}, matches);
    found.clear();
    return goes_on;
  };
  return index.search(query, [&](const Lines& paths) {
    found += paths.text;
    return found.size() < kIndexChunkBytes || pass_on();
  }) && pass_on();
}

void PathSearch::search_list(Batch& batch, const Buffer<char>& list, ListFormat format,
                             LineBuffers& matches, Count bytes) {
  if (!has_only_substrings(state_->query)) {
    throw_error(ErrorKind::InvalidArgument,
                "a batch searches for substrings only; give other queries a TextInput");
  }
  using finding::Folding;
  const auto filter = std::make_shared<finding::QueryFilter>(
      state_->query, state_->query.ignore_case ? Folding::AsciiCase : Folding::None);
  runtime::Access::recorder(batch).keep_alive(filter);
  const char separator = format == ListFormat::Lines ? '\n' : '\0';
  state_->engine->record(batch, list, bytes, {separator, filter.get()}, matches);
}

}  // namespace lockstep
