// What keeps an index current: changes to its sources, its watcher, and its status.
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "lockstep/index.h"
#include "module.h"
#include "warnings.h"

namespace lockstep::python {
namespace {

std::vector<std::string> from_names(const std::vector<nb::bytes>& names) {
  std::vector<std::string> texts(names.size());
  std::ranges::transform(names, texts.begin(), from_bytes);
  return texts;
}

nb::list to_names(const std::vector<std::string>& texts) {
  nb::list names;
  for (const std::string& text : texts) names.append(to_bytes(text));
  return names;
}

void change_sources(const Device& device, const nb::bytes& name,
                    const std::vector<nb::bytes>& added, const std::vector<nb::bytes>& removed,
                    const std::vector<nb::bytes>& excluded, const Warnings& warnings,
                    const Stop& stop) {
  const std::string file = from_bytes(name);
  const IndexChange change{from_names(added), from_names(removed), from_names(excluded)};
  const IndexListeners listeners{warnings.handler(),
                                 [&stop](std::uint64_t) { stop.throw_if_requested(); }};
  without_gil([&] { change_index(device, file, change, listeners); });
}

// `on_watching` is called on this thread.
void watch_file(const Device& device, const nb::bytes& name, const nb::callable& on_watching,
                const Warnings& warnings, const Stop& stop) {
  const std::string file = from_bytes(name);
  const IndexListeners listeners{.on_warning = warnings.handler(),
                                 .on_watching = [&](std::uint64_t) {
                                   const nb::gil_scoped_acquire gil;
                                   on_watching();
                                 }};
  without_gil([&] { watch_index(device, file, stop.token(), listeners); });
}

nb::tuple status_of_file(const nb::bytes& name) {
  const std::string file = from_bytes(name);
  const IndexStatus status = without_gil([&] { return index_status(file); });
  const IndexSources& sources = status.sources;
  const std::chrono::duration<double> updated = status.updated.time_since_epoch();
  return nb::make_tuple(to_names(sources.roots), to_names(sources.lists),
                        to_names(sources.excluded), status.paths, updated.count(),
                        status.is_watched);
}

}  // namespace

void bind_index_upkeep(nb::module_& module) {
  module.def("change_index", change_sources);
  module.def("watch_index", watch_file);
  module.def("index_status", status_of_file);
}

}  // namespace lockstep::python
