#include "find/file_filters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ctime>
#include <span>

#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

struct Unit {
  std::string_view names;  // Each between blanks.
  std::uint64_t size;
};

constexpr Unit kSizeUnits[] = {{"  b ", 1},
                               {" k kb ", 1'000},
                               {" m mb ", 1'000'000},
                               {" g gb ", 1'000'000'000},
                               {" t tb ", 1'000'000'000'000},
                               {" ki kib ", 1ull << 10},
                               {" mi mib ", 1ull << 20},
                               {" gi gib ", 1ull << 30},
                               {" ti tib ", 1ull << 40}};
constexpr Unit kTimeUnits[] = {
    {" s sec secs second seconds ", 1}, {" m min mins minute minutes ", 60},
    {" h hour hours ", 3'600},          {" d day days ", 86'400},
    {" w week weeks ", 604'800},        {" month months ", 2'629'800},
    {" y year years ", 31'557'600}};
// Some 35,000 years, which `FileTime` holds with room to spare.
constexpr std::uint64_t kMostSeconds = 1ull << 40;

// Consumes a whole number and its unit.
std::optional<std::uint64_t> take_amount(std::string_view& text, std::span<const Unit> units) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  std::string name = " ";
  for (; !text.empty() && (text[0] < '0' || text[0] > '9'); text.remove_prefix(1)) {
    if (text[0] != ' ')
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  }
  name += ' ';
  for (const Unit& unit : units) {
    if (unit.names.find(name) == std::string_view::npos) continue;
    if (count <= UINT64_MAX / unit.size) return count * unit.size;
  }
  return std::nullopt;
}

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
  std::uint64_t total = 0;
  do {
    const std::optional<std::uint64_t> part = take_amount(text, kTimeUnits);
    if (!part || *part > kMostSeconds - total) return std::nullopt;
    total += *part;
  } while (!text.empty());
  return std::chrono::seconds(total);
}

std::optional<std::chrono::seconds> parse_date(const std::string& text) {
  if (text.starts_with('@')) return parse_duration(text.substr(1) + "s");
  for (const char* format :
       {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"}) {
    std::tm fields{};
    const char* rest = strptime(text.c_str(), format, &fields);
    if (rest == nullptr || *rest != '\0') continue;
    const int day = fields.tm_mday;
    fields.tm_isdst = -1;
    const std::chrono::seconds since_epoch(std::mktime(&fields));
    // Otherwise it has turned 30 February into March.
    if (fields.tm_mday == day) return since_epoch;
  }
  return std::nullopt;
}

}  // namespace

void add_size_filter(const std::string& text, PathQuery& query) {
  std::string_view rest = text;
  if (text.starts_with('+') || text.starts_with('-')) rest.remove_prefix(1);
  const std::optional<std::uint64_t> size = take_amount(rest, kSizeUnits);
  if (!size || !rest.empty()) {
    throw Error(Error::Kind::InvalidArgument,
                fmt::format("--size: '{}' is not a size; give a whole number and a unit, such as "
                            "+10M for at least, -4Ki for at most, or 512b",
                            text));
  }
  if (!text.starts_with('-')) query.min_size = std::max(query.min_size.value_or(*size), *size);
  if (!text.starts_with('+')) query.max_size = std::min(query.max_size.value_or(*size), *size);
}

FileTime parse_file_time(const char* option, const std::string& text) {
  if (const auto ago = parse_duration(text)) {
    return std::chrono::floor<FileTime::duration>(std::chrono::system_clock::now()) - *ago;
  }
  if (const auto since_epoch = parse_date(text)) return FileTime(*since_epoch);
  throw Error(Error::Kind::InvalidArgument,
              fmt::format("{}: '{}' is not a time; give one such as 2d, 1h30min, 2025-06-01 or "
                          "'2025-06-01 14:30'",
                          option, text));
}

}  // namespace lockstep::cli
