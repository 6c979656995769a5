#include "apps/find/query/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstring>
#include <vector>

#include "apps/find/query/ascii.h"

namespace lockstep::finding {
namespace {

using Code = utf8proc_int32_t;
using Codes = std::vector<Code>;

constexpr auto kDecompose = UTF8PROC_DECOMPOSE;
constexpr auto kFoldCase = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
constexpr auto kCompose = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);

int combining_class(Code code) { return utf8proc_get_property(code)->combining_class; }

bool joins_the_one_before(char32_t code) {
  if (code < 0x300) return false;
  const bool is_hangul_vowel_or_final = code >= 0x1160 && code <= 0x11FF;
  const utf8proc_category_t category = utf8proc_category(static_cast<Code>(code));
  return is_hangul_vowel_or_final || category == UTF8PROC_CATEGORY_MN ||
         category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ME;
}

// Overlays, Hebrew and Arabic points, and marks placed around a letter. The other classes are the
// vowels and voicing marks of Asian scripts, without which a word is another word.
bool is_accent(Code code) {
  const int placement = combining_class(code);
  return placement == 1 || (placement >= 10 && placement <= 36) || placement >= 200;
}

// Letters that people read as accented, though Unicode gives them no decomposition.
Code without_stroke(Code code) {
  constexpr std::u32string_view kStroked = U"øđħıłŧ";
  constexpr std::string_view kPlain = "odhilt";
  const std::size_t found = kStroked.find(static_cast<char32_t>(code));
  return found == std::u32string_view::npos ? code : kPlain[found];
}

void append_expanded(Code code, utf8proc_option_t options, Codes& codes) {
  std::array<Code, 32> parts{};
  int unused_boundary_class = 0;
  const auto count =
      utf8proc_decompose_char(code, parts.data(), parts.size(), options, &unused_boundary_class);
  codes.insert(codes.end(), parts.begin(), parts.begin() + count);
}

// utf8proc's own ordering takes quadratic time on a long run of marks.
void order_marks(Codes& codes) {
  const auto is_starter = [](Code code) { return combining_class(code) == 0; };
  for (auto run = codes.begin(); run != codes.end();) {
    run = std::find_if_not(run, codes.end(), is_starter);
    const auto end = std::find_if(run, codes.end(), is_starter);
    if (end - run > 1) {
      std::stable_sort(run, end,
                       [](Code a, Code b) { return combining_class(a) < combining_class(b); });
    }
    run = end;
  }
}

// With `Folding::None`, it only composes.
void append_normalised(std::string_view cluster, Folding folding, std::string& result) {
  if (const Character first = first_character(cluster); first.code >= 0x80 && first.size == 1) {
    result += cluster.front();
    cluster.remove_prefix(1);
  }
  thread_local Codes decomposed;
  thread_local Codes codes;
  decomposed.clear();
  while (!cluster.empty()) {
    const Character next = first_character(cluster);
    append_expanded(static_cast<Code>(next.code), kDecompose, decomposed);
    cluster.remove_prefix(next.size);
  }
  order_marks(decomposed);

  codes.clear();
  for (const Code code : decomposed) {
    append_expanded(code, folding == Folding::None ? kDecompose : kFoldCase, codes);
  }
  if (folding == Folding::CaseAndAccents) {
    std::erase_if(codes, is_accent);
    for (Code& code : codes) code = without_stroke(code);
  }
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), kCompose));
  for (const Code code : codes) append_character(static_cast<char32_t>(code), result);
}

// What a character folds to when no mark follows it.
struct Alone {
  char bytes[6];
  std::uint8_t size;
  enum : std::uint8_t { NotYetKnown, Known, NeedsItsCluster } state;
};

constexpr char32_t kRemembered = 0x10000;
std::atomic<std::uint64_t> remembered[2][kRemembered];

[[gnu::noinline]] Alone remember(char32_t code, Folding folding, std::atomic<std::uint64_t>& slot) {
  std::string character;
  std::string folded;
  append_character(code, character);
  append_normalised(character, folding, folded);
  Alone alone{};
  alone.size = static_cast<std::uint8_t>(folded.copy(alone.bytes, sizeof(alone.bytes)));
  alone.state = joins_the_one_before(code) || alone.size != folded.size() ? Alone::NeedsItsCluster
                                                                          : Alone::Known;
  slot.store(std::bit_cast<std::uint64_t>(alone), std::memory_order_relaxed);
  return alone;
}

// Folds from the start of `text` by table, and stops before any cluster that takes more than that,
// or where ASCII goes on for long enough to be left to vectors. Returns the bytes consumed.
std::size_t append_simple(std::string_view text, Folding folding, std::string& folded) {
  constexpr std::size_t kLongAscii = 32;
  std::atomic<std::uint64_t>* const table = remembered[folding == Folding::Case ? 0 : 1];
  char buffer[512];
  std::size_t taken = 0;
  std::size_t made = 0;
  // The latest character counts only once the next is known not to join it.
  std::size_t sure_taken = 0;
  std::size_t sure_made = 0;
  for (std::size_t ascii_end = kLongAscii; taken < text.size();) {
    const Character next = first_character(text.substr(taken));
    if (next.code >= kRemembered) break;
    auto alone = std::bit_cast<Alone>(table[next.code].load(std::memory_order_relaxed));
    if (alone.state == Alone::NotYetKnown) alone = remember(next.code, folding, table[next.code]);
    if (alone.state != Alone::Known) break;
    sure_taken = taken;
    sure_made = made;
    if (next.size > 1) ascii_end = taken + kLongAscii;
    if (taken > ascii_end || made + sizeof(alone) > sizeof(buffer)) break;
    std::memcpy(buffer + made, &alone, sizeof(alone));
    made += alone.size;
    taken += next.size;
  }
  folded.append(buffer, taken == text.size() ? made : sure_made);
  return taken == text.size() ? taken : sure_taken;
}

}  // namespace

Character first_wide_character(std::string_view text) {
  Code code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &code);
  if (size <= 0) return {kStrayByteBase + static_cast<unsigned char>(text.front()), 1};
  return {static_cast<char32_t>(code), static_cast<std::uint32_t>(size)};
}

Character last_character(std::string_view text) {
  const Character alone = first_character(text.substr(text.size() - 1));
  for (std::size_t size = 2; alone.code >= 0x80 && size <= 4 && size <= text.size(); ++size) {
    const Character longer = first_character(text.substr(text.size() - size));
    if (longer.size == size) return longer;
  }
  return alone;
}

void append_character(char32_t code, std::string& text) {
  utf8proc_uint8_t bytes[4];
  text.append(reinterpret_cast<char*>(bytes), utf8proc_encode_char(static_cast<Code>(code), bytes));
}

std::size_t first_cluster_size(std::string_view text) {
  std::size_t size = first_character(text).size;
  while (size < text.size()) {
    const Character next = first_character(text.substr(size));
    if (!joins_the_one_before(next.code)) break;
    size += next.size;
  }
  return size;
}

void append_folded(std::string_view text, Folding folding, std::string& folded) {
  if (folding == Folding::None) {
    folded += text;
    return;
  }
  if (folding == Folding::AsciiCase) {
    folded.resize(folded.size() + text.size());
    return lower_ascii(text, folded.data() + folded.size() - text.size());
  }
  while (!text.empty()) {
    if (std::size_t plain = (text.front() & 0x80) != 0 ? 0 : ascii_prefix_size(text); plain != 0) {
      // The last one may carry the marks that follow.
      if (plain != text.size()) --plain;
      folded.resize(folded.size() + plain);
      lower_ascii(text.substr(0, plain), folded.data() + folded.size() - plain);
      text.remove_prefix(plain);
      if (text.empty()) break;
    }
    std::size_t size = append_simple(text, folding, folded);
    if (size == 0) {
      size = first_cluster_size(text);
      append_normalised(text.substr(0, size), folding, folded);
    }
    text.remove_prefix(size);
  }
}

std::string fold(std::string_view text, Folding folding) {
  std::string folded;
  append_folded(text, folding, folded);
  return folded;
}

std::string compose(std::string_view text) {
  std::string composed;
  while (!text.empty()) {
    const std::size_t size = first_cluster_size(text);
    append_normalised(text.substr(0, size), Folding::None, composed);
    text.remove_prefix(size);
  }
  return composed;
}

std::uint32_t unicode_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned update = 0;
  std::sscanf(utf8proc_unicode_version(), "%3u.%3u.%3u", &major, &minor, &update);
  return major << 16 | minor << 8 | update;
}

}  // namespace lockstep::finding
