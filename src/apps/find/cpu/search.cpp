// Scans a block for the first substring without regard to lines, and looks for a line's bounds and
// the other substrings only around a hit.
#include "apps/find/cpu/search.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "apps/find/query/ascii.h"
#include "runtime/cpu/simd_dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/find/cpu/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "algorithms/lines/cpu/mask_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::finding::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lines::LineSpan;
using lines::HWY_NAMESPACE::ByteTag;
using lines::HWY_NAMESPACE::load_bytes;
using lines::HWY_NAMESPACE::mask_bits;
using lines::HWY_NAMESPACE::repeat_byte;

constexpr std::size_t kNotFound = std::string_view::npos;

// The hardware does not prefetch across pages, and a mapped list comes straight from memory.
constexpr std::size_t kPrefetchBytes = 2048;

// A smaller block was read into the cache, not mapped.
constexpr std::size_t kLargeBlockBytes = std::size_t{1} << 20;
constexpr std::size_t kStreams = 4;
constexpr std::size_t kCellBytes = 128;
constexpr char kMarked = 1;

template <bool kIgnoreCase>
HWY_INLINE bool equals_at(const char* text, std::string_view substring) {
  if constexpr (!kIgnoreCase) return std::memcmp(text, substring.data(), substring.size()) == 0;
  return std::equal(substring.begin(), substring.end(), text,
                    [](char wanted, char byte) { return lower_ascii(byte) == wanted; });
}

// Setting bit 5 merges the two cases of a letter; what else it merges, `equals_at` sorts out.
template <bool kIgnoreCase>
HWY_INLINE hn::Mask<ByteTag> may_equal(const char* text, hn::Vec<ByteTag> wanted) {
  if constexpr (!kIgnoreCase) return hn::Eq(load_bytes(text), wanted);
  const auto case_bit = repeat_byte(0x20);
  return hn::Eq(hn::Or(load_bytes(text), case_bit), hn::Or(wanted, case_bit));
}

// Three bytes far apart rule out nearly every position, even in paths, which repeat themselves.
template <bool kIgnoreCase>
HWY_INLINE hn::Mask<ByteTag> may_start_at(const char* text, std::string_view substring) {
  const std::size_t middle = substring.size() / 2;
  const std::size_t last = substring.size() - 1;
  return hn::And(hn::And(may_equal<kIgnoreCase>(text, repeat_byte(substring[0])),
                         may_equal<kIgnoreCase>(text + middle, repeat_byte(substring[middle]))),
                 may_equal<kIgnoreCase>(text + last, repeat_byte(substring[last])));
}

// The first match within [from, to). Vectors may read past `to`, as far as the text goes.
template <bool kIgnoreCase>
HWY_INLINE std::size_t find_substring(std::string_view text, std::size_t from, std::size_t to,
                                      std::string_view substring) {
  if (to - from < substring.size()) return kNotFound;
  const std::size_t last_start = to - substring.size();
  const std::size_t lanes = hn::Lanes(ByteTag());

  const std::size_t last = substring.size() - 1;
  std::size_t at = from;
  for (; at <= last_start && at + last + lanes <= text.size(); at += lanes) {
    const char* here = text.data() + at;
    __builtin_prefetch(here + kPrefetchBytes);
    const auto possible = may_start_at<kIgnoreCase>(here, substring);
    if (HWY_LIKELY(hn::AllFalse(ByteTag(), possible))) continue;
    for (std::uint64_t starts = mask_bits(possible); starts != 0; starts &= starts - 1) {
      const std::size_t start = at + std::countr_zero(starts);
      if (start > last_start) return kNotFound;
      if (equals_at<kIgnoreCase>(text.data() + start, substring)) return start;
    }
  }
  for (; at <= last_start; ++at) {
    if (equals_at<kIgnoreCase>(text.data() + at, substring)) return at;
  }
  return kNotFound;
}

// Marks the cells of a large block in which the substring may start. It reads several parts of the
// block at once, since memory serves that about a sixth faster than one stream.
template <bool kIgnoreCase>
HWY_INLINE std::string mark_cells(std::string_view text, std::string_view substring) {
  std::string marks(text.size() / kCellBytes + 1, kMarked);
  const std::size_t cells = (text.size() - substring.size()) / (kStreams * kCellBytes);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    for (std::size_t own = cell; own < kStreams * cells; own += cells) {
      const char* start = text.data() + own * kCellBytes;
      auto possible = may_start_at<kIgnoreCase>(start, substring);
      HWY_UNROLL(8)
      for (std::size_t at = hn::Lanes(ByteTag()); at < kCellBytes; at += hn::Lanes(ByteTag())) {
        possible = hn::Or(possible, may_start_at<kIgnoreCase>(start + at, substring));
      }
      __builtin_prefetch(start + kPrefetchBytes / 2);
      __builtin_prefetch(start + kPrefetchBytes / 2 + kCellBytes / 2);
      marks[own] = hn::AllFalse(ByteTag(), possible) ? '\0' : kMarked;
    }
  }
  return marks;
}

// The first match from `from` on. Without marks, all the text is searched.
template <bool kIgnoreCase>
HWY_INLINE std::size_t find_in_cells(std::string_view text, std::size_t from,
                                     std::string_view substring, std::string_view marks) {
  if (marks.empty()) return find_substring<kIgnoreCase>(text, from, text.size(), substring);
  for (std::size_t cell = from / kCellBytes; cell < marks.size(); ++cell) {
    if (marks[cell] != kMarked && (cell = marks.find(kMarked, cell)) == kNotFound) break;
    const std::size_t to = std::min(text.size(), (cell + 1) * kCellBytes + substring.size() - 1);
    const std::size_t hit =
        find_substring<kIgnoreCase>(text, std::max(from, cell * kCellBytes), to, substring);
    if (hit != kNotFound) return hit;
  }
  return kNotFound;
}

// One past the last `byte` within [from, to), or `from` if there is none.
HWY_INLINE std::size_t after_last(std::string_view text, std::size_t from, std::size_t to,
                                  char byte) {
  const std::size_t lanes = hn::Lanes(ByteTag());
  for (; to > from && to >= lanes; to -= lanes) {
    const std::uint64_t hits = mask_bits(hn::Eq(load_bytes(&text[to - lanes]), repeat_byte(byte)));
    if (hits != 0) return std::max<std::size_t>(from, to - lanes + std::bit_width(hits));
  }
  while (to > from && text[to - 1] != byte) --to;
  return std::max(from, to);
}

HWY_INLINE std::size_t end_without_cr(std::string_view text, std::size_t start, std::size_t end,
                                      char separator) {
  return separator == '\n' && end > start && text[end - 1] == '\r' ? end - 1 : end;
}

template <bool kIgnoreCase>
void choose_matching(const Prefilter& prefilter, std::string_view text, char separator,
                     std::vector<LineSpan>& paths) {
  const std::string_view lead = prefilter.substrings.front();
  const bool is_large = text.size() >= kLargeBlockBytes + lead.size();
  const std::string marks = is_large ? mark_cells<kIgnoreCase>(text, lead) : "";
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t hit = find_in_cells<kIgnoreCase>(text, from, lead, marks);
    if (hit == kNotFound) return;
    const std::size_t start = after_last(text, from, hit, separator);
    const std::size_t line_end = std::min(text.find(separator, hit), text.size());
    from = line_end + 1;

    const std::size_t end = end_without_cr(text, start, line_end, separator);
    if (end == start) continue;
    const std::size_t to = prefilter.basename && text[end - 1] == '/' ? end - 1 : end;
    const std::size_t searched = prefilter.basename ? after_last(text, start, to, '/') : start;
    const bool hit_counts = hit >= searched && hit + lead.size() <= to;
    bool matches = true;
    for (std::size_t i = hit_counts ? 1 : 0; matches && i < prefilter.substrings.size(); ++i) {
      matches =
          find_substring<kIgnoreCase>(text, searched, to, prefilter.substrings[i]) != kNotFound;
    }
    if (matches)
      paths.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start)});
  }
}

void choose(const Prefilter& prefilter, std::string_view text, char separator,
            std::vector<LineSpan>& paths) {
  if (!prefilter.substrings.empty()) {
    return prefilter.ignore_case ? choose_matching<true>(prefilter, text, separator, paths)
                                 : choose_matching<false>(prefilter, text, separator, paths);
  }
  const std::size_t first = paths.size();
  lines::split_lines(text, separator, paths);
  const std::span<LineSpan> added = std::span(paths).subspan(first);
  for (LineSpan& path : added) {
    const std::size_t end = end_without_cr(text, path.start, path.start + path.size, separator);
    path.size = static_cast<std::uint32_t>(end - path.start);
  }
  const auto is_blank = [](LineSpan path) { return path.size == 0; };
  paths.resize(first + (std::remove_if(added.begin(), added.end(), is_blank) - added.begin()));
}

bool holds(std::string_view text, std::string_view substring) {
  return find_substring<false>(text, 0, text.size(), substring) != kNotFound;
}

}  // namespace lockstep::finding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::finding {

SIMD_EXPORT(choose);
SIMD_EXPORT(holds);

bool holds_substring(std::string_view text, std::string_view substring) {
  return SIMD_DISPATCH(holds)(text, substring);
}

void choose_paths(const Prefilter& prefilter, std::string_view text, char separator,
                  std::vector<lines::LineSpan>& paths) {
  SIMD_DISPATCH(choose)(prefilter, text, separator, paths);
}

}  // namespace lockstep::finding
#endif
