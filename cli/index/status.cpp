#include "index/status.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/index.h"

namespace lockstep::cli {
namespace {

std::int64_t age_in_seconds(const IndexStatus& status) {
  const auto age = std::chrono::system_clock::now() - status.updated;
  return std::max<std::int64_t>(std::chrono::floor<std::chrono::seconds>(age).count(), 0);
}

std::string rough_age(std::int64_t seconds) {
  constexpr std::pair<std::int64_t, const char*> kUnits[] = {
      {86'400, "days"}, {3600, "hours"}, {60, "minutes"}};
  for (const auto& [size, name] : kUnits) {
    if (seconds >= 2 * size) return fmt::format("{} {}", seconds / size, name);
  }
  return fmt::format("{} second{}", seconds, seconds == 1 ? "" : "s");
}

std::string status_as_text(const std::string& file, const IndexStatus& status) {
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    text += fmt::format("{:<9} {}\n", fmt::format("{}:", label), quote_for_terminal(value));
  };
  const IndexSources& sources = status.sources;
  add("index", file);
  for (const std::string& root : sources.roots) add("folder", root);
  for (const std::string& list : sources.lists) add("list", list);
  for (const std::string& pattern : sources.excluded) add("exclude", pattern);
  if (sources.one_file_system) add("option", "--one-file-system");
  if (sources.list_format == ListFormat::NulSeparated) add("option", "--read0");
  add("paths", std::to_string(status.paths));
  add("format", std::to_string(status.format));
  add("age", rough_age(age_in_seconds(status)));
  add("watched", status.is_watched ? "yes" : "no");
  return text;
}

std::string status_as_json(const std::string& file, const IndexStatus& status) {
  const IndexSources& sources = status.sources;
  const nlohmann::ordered_json object = {
      {"index", file},
      {"roots", sources.roots},
      {"lists", sources.lists},
      {"exclude", sources.excluded},
      {"one_file_system", sources.one_file_system},
      {"null_separated", sources.list_format == ListFormat::NulSeparated},
      {"paths", status.paths},
      {"format", status.format},
      {"age_seconds", age_in_seconds(status)},
      {"watched", status.is_watched}};
  return object.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace

void print_index_status(const std::vector<std::string>& files, bool as_json) {
  for (const std::string& file : files) {
    const IndexStatus status = index_status(file);
    if (!as_json && &file != &files.front()) write_output("\n");
    write_output(as_json ? status_as_json(file, status) : status_as_text(file, status));
  }
}

}  // namespace lockstep::cli
