// Results cross as one string, with a NUL after each path.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "lockstep/index.h"
#include "module.h"
#include "warnings.h"

namespace lockstep::python {
namespace {

using ByteList = std::vector<nb::bytes>;

std::vector<std::string> from_list(const ByteList& list) {
  std::vector<std::string> texts;
  texts.reserve(list.size());
  for (const nb::bytes& bytes : list) texts.push_back(from_bytes(bytes));
  return texts;
}

ListFormat format_of(bool null_separated) {
  return null_separated ? ListFormat::NulSeparated : ListFormat::Lines;
}

class Collector {
 public:
  Collector(std::size_t limit, const Stop& stop) : room_(limit), stop_(stop) {}

  LineSink sink() {
    return [this](const Lines& paths) {
      const std::size_t taken = std::min(room_, paths.size());
      if (taken != 0) text_ += paths.text.substr(0, paths.ends[taken - 1]);
      room_ -= taken;
      return room_ != 0 && !stop_.token().stop_requested();
    };
  }
  nb::bytes text() const { return to_bytes(text_); }

 private:
  std::string text_;
  std::size_t room_;
  const Stop& stop_;
};

std::optional<FileTime> time_of(std::optional<std::int64_t> microseconds) {
  if (!microseconds) return std::nullopt;
  return FileTime(FileTime::duration(*microseconds));
}

PathQuery make_query(const ByteList& patterns, const ByteList& substrings, PatternSyntax syntax,
                     bool ignore_case, bool ignore_accents, bool basename, const ByteList& excluded,
                     const ByteList& extensions, PathType type, bool existing,
                     std::optional<std::uint64_t> min_size, std::optional<std::uint64_t> max_size,
                     std::optional<std::int64_t> changed_after,
                     std::optional<std::int64_t> changed_before,
                     const std::optional<nb::bytes>& contains, const Warnings& warnings) {
  return {.substrings = from_list(substrings),
          .ignore_case = ignore_case,
          .basename = basename,
          .terminator = '\0',
          .patterns = from_list(patterns),
          .syntax = syntax,
          .ignore_accents = ignore_accents,
          .excluded = from_list(excluded),
          .extensions = from_list(extensions),
          .type = type,
          .existing = existing,
          .min_size = min_size,
          .max_size = max_size,
          .changed_after = time_of(changed_after),
          .changed_before = time_of(changed_before),
          .contains = contains ? std::optional(from_bytes(*contains)) : std::nullopt,
          .on_unreadable = warnings.handler()};
}

nb::bytes find_paths(const Device& device, const PathQuery& query, const ByteList& root_list,
                     const ByteList& list_files, bool null_separated, const nb::bytes& given,
                     std::optional<std::uint64_t> max_depth, bool gitignore, std::size_t limit,
                     const Warnings& warnings, const Stop& stop) {
  const std::vector<std::string> roots = from_list(root_list);
  const std::vector<std::string> lists = from_list(list_files);
  const std::string_view paths(given.c_str(), given.size());
  Collector found(limit, stop);
  without_gil([&] {
    PathSearch search(device, query);
    if (!roots.empty() &&
        !search.search_folders(roots, {max_depth, gitignore}, found.sink(), warnings.handler()))
      return;
    for (const std::string& list : lists) {
      if (!search.search_list(TextInput::file(list), format_of(null_separated), found.sink()))
        return;
    }
    search.search_list(TextInput::memory(paths), ListFormat::NulSeparated, found.sink());
  });
  return found.text();
}

IndexListeners listeners(const Warnings& warnings, const Stop& stop) {
  return {warnings.handler(), [&stop](std::uint64_t) { stop.throw_if_requested(); }};
}

void build(const Device& device, const nb::bytes& name, const ByteList& roots,
           const ByteList& lists, bool null_separated, const ByteList& excluded,
           bool one_file_system, const Warnings& warnings, const Stop& stop) {
  const std::string file = from_bytes(name);
  const IndexSources sources{from_list(roots), from_list(lists), format_of(null_separated),
                             from_list(excluded), one_file_system};
  without_gil([&] { build_index(device, file, sources, listeners(warnings, stop)); });
}

PathIndex open_index(const Device& device, const nb::bytes& name) {
  const std::string file = from_bytes(name);
  return without_gil([&] { return PathIndex(device, file); });
}

PathIndex index_paths(const Device& device, const nb::bytes& given) {
  const std::string_view paths(given.c_str(), given.size());
  return without_gil(
      [&] { return PathIndex(device, TextInput::memory(paths), ListFormat::NulSeparated); });
}

nb::bytes search_index(const PathIndex& index, const PathQuery& query, std::size_t limit,
                       bool ranked, const Stop& stop) {
  Collector found(limit, stop);
  without_gil([&] {
    if (ranked) {
      index.rank(query, limit, found.sink(), stop.token());
    } else {
      index.search(query, found.sink());
    }
  });
  return found.text();
}

}  // namespace

void bind_paths(nb::module_& module) {
  nb::enum_<PatternSyntax>(module, "PatternSyntax")
      .value("glob", PatternSyntax::SubstringOrGlob)
      .value("basic_regex", PatternSyntax::BasicRegex)
      .value("regex", PatternSyntax::ExtendedRegex)
      .value("fuzzy", PatternSyntax::Fuzzy);
  nb::enum_<PathType>(module, "PathType")
      .value("any", PathType::Any)
      .value("file", PathType::File)
      .value("folder", PathType::Folder);
  const nb::class_<PathQuery> query(module, "PathQuery");
  nb::class_<PathIndex>(module, "PathIndex")
      .def("size", [](const PathIndex& index) { return without_gil([&] { return index.size(); }); })
      .def("search", search_index)
      .def("count", [](const PathIndex& index, const PathQuery& wanted) {
        return without_gil([&] { return index.count(wanted); });
      });
  module.def("make_query", make_query);
  module.def("find", find_paths);
  module.def("default_index_file", [] { return to_bytes(default_index_file()); });
  module.def("build_index", build);
  module.def("open_index", open_index);
  module.def("index_paths", index_paths);
}

}  // namespace lockstep::python
