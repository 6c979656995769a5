#include "apps/find/index/format/strings.h"

#include "algorithms/lines/cpu/split.h"
#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

// How many later strings have a say in whether a string becomes the model for endings.
constexpr std::size_t kLookAhead = 3;

// A string's last 16 bytes, as two words, so that endings compare without a loop.
struct Tail {
  explicit Tail(std::string_view string) {
    char padded[16] = {};
    const char* bytes = string.size() >= 16 ? &string[string.size() - 16] : padded;
    if (string.size() < 16) string.copy(padded + 16 - string.size(), string.size());
    earlier = read_as<u64>(bytes);
    last = read_as<u64>(bytes + sizeof(u64));
  }

  u64 earlier;
  u64 last;
};

// The end of a string, of which only `size` bytes are on offer.
struct Rest {
  const Tail* tail;
  std::size_t size;
};

// At most `kMaxEnding`.
std::size_t common_ending(Rest a, Rest b) {
  const u64 last = a.tail->last ^ b.tail->last;
  const u64 earlier = (a.tail->earlier ^ b.tail->earlier) | 1;
  const std::size_t bits = last != 0 ? std::countl_zero(last) : 64 + std::countl_zero(earlier);
  return std::min({bits / 8, a.size, b.size});
}

}  // namespace

void Strings::clear() {
  if (text.size() < 1 + kSlackBytes) text.resize(1 + kSlackBytes);
  starts.assign(1, 1);
  count = 0;
}

void Strings::push_back(std::string_view string) {
  const std::size_t new_end = end() + string.size() + 1;
  if (text.size() < new_end + kSlackBytes) text.resize(new_end + new_end / 2 + kSlackBytes);
  string.copy(&text[end()], string.size());
  text[new_end - 1] = '\0';
  starts.push_back(static_cast<u32>(new_end));
  ++count;
}

void append_packed(std::span<const std::string_view> strings, std::string& packed) {
  const std::size_t codes = packed.size();
  packed.resize(codes + strings.size() * sizeof(std::uint16_t));
  std::string long_sizes;
  std::string_view head;  // The string before, without its ending.
  const std::vector<Tail> tails(strings.begin(), strings.end());
  Rest model{tails.data(), 0};  // The latest literal that no ending followed.
  for (std::size_t i = 0; i < strings.size(); ++i) {
    const std::string_view string = strings[i];
    const std::size_t prefix = common_prefix(string, head.substr(0, kMaxPrefix));
    const std::string_view rest = string.substr(prefix);
    const Rest own{&tails[i], rest.size()};
    std::size_t ending = common_ending(own, model);
    // Only a string that ends more like the next one than the model does can be a better model.
    if (ending != 0 && i + 1 < strings.size() &&
        common_ending({&tails[i + 1], kMaxEnding}, own) > ending) {
      std::size_t with_model = ending;
      std::size_t with_this = 0;
      for (std::size_t later = i + 1; later < std::min(i + 1 + kLookAhead, strings.size());
           ++later) {
        const Rest fresh{&tails[later],
                         strings[later].size() - common_prefix(strings[later], string)};
        with_model += common_ending(fresh, model);
        with_this += common_ending(fresh, own);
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
    if (ending == 0) model = own;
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
