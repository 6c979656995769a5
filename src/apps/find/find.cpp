#include "lockstep/find.h"

#include "algorithms/dedup/engine.h"
#include "apps/find/crawl.h"
#include "apps/find/list_format.h"
#include "apps/find/path_filter.h"
#include "runtime/access.h"

namespace lockstep {
namespace {

// The CPU searches a chunk while it is still in the cache; a GPU wants few submits.
constexpr std::size_t kCpuCrawlChunkBytes = std::size_t{120} << 10;
constexpr std::size_t kGpuCrawlChunkBytes = std::size_t{16} << 20;

}  // namespace

struct PathSearch::State {
  Device device;
  std::shared_ptr<const finding::PathFilter> filter;
  std::shared_ptr<dedup::Engine> engine;
};

PathSearch::PathSearch(const Device& device, const PathQuery& query)
    : state_(std::make_unique<State>(
          State{device, std::make_shared<finding::PathFilter>(query),
                std::make_shared<dedup::Engine>(
                    device, dedup::Settings{.terminator = query.terminator})})) {}

PathSearch::PathSearch(PathSearch&&) noexcept = default;
PathSearch& PathSearch::operator=(PathSearch&&) noexcept = default;
PathSearch::~PathSearch() = default;

bool PathSearch::search_list(TextInput list, ListFormat format, const LineSink& matches) {
  lines::Source& source = lines::Source::of(list);
  const char separator = finding::open_path_list(source, format);
  return state_->engine->add(source, {separator, state_->filter.get()}, matches);
}

bool PathSearch::search_folders(std::span<const std::string> roots, const LineSink& matches,
                                const WarningHandler& on_warning) {
  runtime::DeviceChooser& chooser = runtime::Access::chooser(state_->device);
  const bool on_cpu = chooser.is_auto() || chooser.resident()->is_cpu();
  const auto search = [&](std::string_view paths) {
    lines::Source source(paths);
    return state_->engine->add(source, {'\0', state_->filter.get()}, matches);
  };
  const runtime::StageTimer timer(chooser.counters(), "crawl");
  bool finished = false;
  chooser.threads().run([&] {
    finished = finding::crawl(roots, on_cpu ? kCpuCrawlChunkBytes : kGpuCrawlChunkBytes, search,
                              on_warning);
  });
  return finished;
}

void PathSearch::search_list(Batch& batch, const Buffer<char>& list, ListFormat format,
                             LineBuffers& matches, Count bytes) {
  runtime::Access::recorder(batch).keep_alive(state_->filter);
  const char separator = format == ListFormat::Lines ? '\n' : '\0';
  state_->engine->record(batch, list, bytes, {separator, state_->filter.get()}, matches);
}

}  // namespace lockstep
