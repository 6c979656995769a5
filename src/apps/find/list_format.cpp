#include "apps/find/list_format.h"

#include <algorithm>

#include "apps/find/query/unicode.h"
#include "runtime/errors.h"

namespace lockstep::finding {
namespace {

constexpr std::size_t kLongestFirstLine = std::size_t{64} << 10;
constexpr std::size_t kWideSampleBytes = 64;

bool has_wide_mark(std::string_view head) {
  using namespace std::string_view_literals;
  return head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") ||
         head.starts_with("\0\0\xFE\xFF"sv);
}

// ASCII in UTF-16 is half zeros. A list of real names, even NUL-separated, has far fewer.
bool looks_wide(std::string_view sample) {
  return sample.size() >= 4 &&
         3 * static_cast<std::size_t>(std::ranges::count(sample, '\0')) >= sample.size();
}

[[noreturn]] void throw_wide(const lines::Source& list) {
  throw_error(ErrorKind::InvalidArgument,
              "{}: the list is in UTF-16 or UTF-32; save it as UTF-8, for example with iconv",
              list.name());
}

}  // namespace

char open_path_list(lines::Source& list, ListFormat format) {
  const char separator = format == ListFormat::Lines ? '\n' : '\0';
  // Names are bytes and may start like a mark, so a mark alone proves nothing.
  if (has_wide_mark(list.peek(4, separator))) {
    const bool is_wide = format == ListFormat::Lines
                             ? list.peek(4096, std::nullopt).find('\0') != std::string_view::npos
                             : looks_wide(list.peek(kWideSampleBytes, std::nullopt).substr(2));
    if (is_wide) throw_wide(list);
  }
  if (list.peek(kUtf8Mark.size(), separator) == kUtf8Mark) list.skip(kUtf8Mark.size());
  if (format == ListFormat::NulSeparated) return separator;

  // Only the first line is judged, so that the verdict does not depend on how a pipe was filled.
  const std::string_view head = list.peek(kLongestFirstLine, separator);
  const std::string_view first_line = head.substr(0, head.find(separator));
  if (first_line.find('\0') != std::string_view::npos) {
    if (first_line.size() < head.size() && looks_wide(first_line)) throw_wide(list);
    throw_error(ErrorKind::InvalidArgument,
                "{}: the list holds NUL bytes, so it is binary, UTF-16 or NUL-separated; for the "
                "last, use --read0",
                list.name());
  }
  const bool has_only_cr =
      first_line.size() == head.size() && first_line.find('\r') != std::string_view::npos;
  return has_only_cr ? '\r' : separator;
}

}  // namespace lockstep::finding
