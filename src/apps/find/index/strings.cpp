#include "apps/find/index/strings.h"

#include "algorithms/lines/cpu_split.h"
#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

// How many later strings have a say in whether a string becomes the model for endings.
constexpr std::size_t kLookAhead = 3;

std::size_t common_ending(std::string_view a, std::string_view b) {
  const std::size_t most = std::min({a.size(), b.size(), std::size_t{kMaxEnding}});
  std::size_t size = 0;
  while (size < most && a[a.size() - 1 - size] == b[b.size() - 1 - size]) ++size;
  return size;
}

}  // namespace

void append_packed(std::span<const std::string_view> strings, std::string& packed) {
  const std::size_t codes = packed.size();
  packed.resize(codes + strings.size() * sizeof(std::uint16_t));
  std::string long_sizes;
  std::string_view head;   // The string before, without its ending.
  std::string_view model;  // The latest literal that no ending followed.
  for (std::size_t i = 0; i < strings.size(); ++i) {
    const std::string_view string = strings[i];
    const std::size_t prefix = common_prefix(string, head.substr(0, kMaxPrefix));
    const std::string_view rest = string.substr(prefix);
    std::size_t ending = common_ending(rest, model);
    if (ending != 0 && ending < std::min<std::size_t>(rest.size(), kMaxEnding)) {
      std::size_t with_model = ending;
      std::size_t with_this = 0;
      for (const std::string_view later :
           strings.subspan(i + 1).first(std::min(kLookAhead, strings.size() - i - 1))) {
        const std::string_view fresh = later.substr(common_prefix(later, string));
        with_model += common_ending(fresh, model);
        with_this += common_ending(fresh, rest);
      }
      if (with_this > with_model) ending = 0;
    }

    const std::string_view literal = rest.substr(0, rest.size() - ending);
    const auto code = static_cast<std::uint16_t>(
        prefix | std::min<std::size_t>(literal.size(), kLongLiteral) << kLiteralShift |
        ending << kEndingShift);
    std::memcpy(&packed[codes + i * sizeof(code)], &code, sizeof(code));
    if (literal.size() >= kLongLiteral) long_sizes += bytes_of(static_cast<u32>(literal.size()));
    packed += literal;
    head = string.substr(0, string.size() - ending);
    if (ending == 0) model = literal;
  }
  packed.insert(codes + strings.size() * sizeof(std::uint16_t), long_sizes);
}

void fold_strings(const Strings& strings, finding::Folding folding, bool is_ascii,
                  Strings& folded) {
  const std::string_view text(strings.text.data(), strings.end());
  folded.count = strings.count;
  folded.starts = strings.starts;
  if (is_ascii) {
    if (folded.text.size() < strings.text.size()) folded.text.resize(strings.text.size());
    return finding::lower_ascii(text, folded.text.data());
  }

  folded.text.clear();
  finding::append_folded(text, folding, folded.text);
  std::vector<lines::LineSpan> spans;
  spans.reserve(strings.count + 1);
  lines::split_lines(folded.text, '\0', spans);
  // The first is the NUL before them all. A malformed block may have more, but never fewer.
  for (u32 i = 0; i <= strings.count; ++i) folded.starts[i] = spans[i].start + spans[i].size + 1;
  folded.text.append(kSlackBytes, '\0');
}

}  // namespace lockstep::indexing
