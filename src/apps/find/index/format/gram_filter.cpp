#include "apps/find/index/format/gram_filter.h"

#include <algorithm>

#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

using finding::Folding;
using finding::Tier;

// More of a long literal's trigrams would rule out little more.
constexpr std::size_t kMaxGramsOfLiteral = 32;

// `gram` holds the latest three bytes, the oldest lowest.
u32 shifted_in(u32 gram, char byte) {
  static constexpr auto kLowered = [] {
    std::array<u32, 256> table{};
    for (u32 i = 0; i < table.size(); ++i) {
      table[i] = u32{static_cast<u8>(finding::lower_ascii(static_cast<char>(i)))} << 16;
    }
    return table;
  }();
  return gram >> 8 | kLowered[static_cast<u8>(byte)];
}

// The latest two bytes, after a NUL.
u32 pair_in(u32 gram) { return gram & ~0xFFu; }

u32 row_of(u32 gram, u32 filter_bits) { return (gram * 0x9E3779B1u) >> (32 - filter_bits); }

// A gram's fourth byte says where its last one lies.
constexpr u32 kInFolder = 0;
constexpr u32 kInName = 1u << 24;

bool has(const std::vector<u8>& set, u32 block) { return (set[block / 8] >> (block % 8) & 1) != 0; }

}  // namespace

GramSet::GramSet(u32 filter_bits)
    : filter_bits_(filter_bits), rows_(std::size_t{1} << filter_bits) {}

// Those that end within [begin, end). A NUL stands for the byte past the path's last.
void GramSet::add_grams(std::string_view path, std::size_t begin, std::size_t end, u32 place) {
  u8* const rows = rows_.data();
  const u32 filter_bits = filter_bits_;
  u32 gram = 0;
  const auto add_byte = [&](char byte) {
    gram = shifted_in(gram, byte);
    rows[row_of(gram | place, filter_bits)] = 1;
    rows[row_of(pair_in(gram) | place, filter_bits)] = 1;
  };
  for (std::size_t i = begin - std::min<std::size_t>(begin, 2); i < begin; ++i) {
    gram = shifted_in(gram, path[i]);
  }
  for (const char byte : path.substr(begin, end - begin)) add_byte(byte);
  if (end > path.size()) add_byte('\0');
}

void GramSet::add_one_form(std::string_view path, std::string_view before) {
  const std::size_t shared = common_prefix(path, before);
  const std::size_t cut = folder_size(path);
  const std::size_t cut_before = folder_size(before);
  const bool is_same_folder = cut == cut_before && shared >= cut;
  if (!is_same_folder) add_grams(path, std::min({shared, cut, cut_before}), cut, kInFolder);
  add_grams(path, is_same_folder ? shared : cut, path.size() + 1, kInName);
  if (!path.ends_with('/')) return;
  path.remove_suffix(1);
  add_grams(path, folder_size(path), path.size() + 1, kInName);
}

FilterColumn GramSet::take_column() {
  FilterColumn column(rows_.size() / 64);
  for (std::size_t row = 0; row < rows_.size(); row += 8) {
    const u64 eight = read_as<u64>(reinterpret_cast<const char*>(&rows_[row]));
    column[row / 64] |= (eight * 0x0102040810204080 >> 56) << (row % 64);
  }
  std::ranges::fill(rows_, 0);
  for (std::string& folded : folded_) folded.clear();
  return column;
}

void GramSet::add(std::string_view path, std::string_view before, bool is_ascii) {
  add_one_form(path, before);
  if (is_ascii) return;
  for (const Folding folding : {Folding::Case, Folding::CaseAndAccents}) {
    std::string& latest = folded_[folding == Folding::Case ? 0 : 1];
    const std::string folded_before = std::exchange(latest, finding::fold(path, folding));
    add_one_form(latest, folded_before);
  }
}

void FilterWriter::add(const FilterColumn& column) {
  for (std::size_t word = 0; word < words_.size(); ++word) words_[word].push_back(column[word]);
}

void FilterWriter::for_each_page(const std::function<void(std::string_view page)>& visit) const {
  const std::size_t row_bytes = (words_.front().size() + 7) / 8;
  std::string rows(64 * row_bytes, '\0');
  for (const std::deque<u64>& blocks : words_) {
    auto next = blocks.begin();
    for (std::size_t byte = 0; byte < row_bytes; ++byte) {
      std::array<u64, 8> columns = {};
      for (std::size_t i = 0; i < 8 && next != blocks.end(); ++i) columns[i] = *next++;
      // Each byte of `gathered` takes one row's bit from each of the eight blocks.
      for (std::size_t bit = 0; bit < 8; ++bit) {
        u64 gathered = 0;
        for (std::size_t i = 0; i < 8; ++i)
          gathered |= (columns[i] >> bit & 0x0101010101010101) << i;
        for (std::size_t i = 0; i < 8; ++i) {
          rows[(8 * i + bit) * row_bytes + byte] = static_cast<char>(gathered >> (8 * i));
        }
      }
    }
    for (std::size_t row = 0; row < 64; row += kRowsPerFilterPage) {
      visit(std::string_view(rows).substr(row * row_bytes, kRowsPerFilterPage * row_bytes));
    }
  }
}

BlockFilter::BlockSet BlockFilter::blocks_with(std::string_view text,
                                               std::size_t name_start) const {
  BlockSet blocks(beyond_the_filter_.size(), 0xFF);
  const std::size_t first = text.size() - std::min(text.size(), kMaxGramsOfLiteral + 1);
  u32 gram = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    gram = shifted_in(gram, text[i]);
    // After two bytes, the gram is their pair.
    if (i == first) continue;
    const u32 place = i < name_start ? kInFolder : kInName;
    const std::string_view row = file_.filter_row(row_of(gram | place, file_.header().filter_bits));
    std::ranges::transform(blocks, row, blocks.begin(), std::bit_and<u8>());
  }
  std::ranges::transform(blocks, beyond_the_filter_, blocks.begin(), std::bit_or<u8>());
  return blocks;
}

const BlockFilter::Found& BlockFilter::look_up(const finding::Literal& literal, bool name_only) {
  const std::string& text = literal.text;
  Found& found = found_[&literal];
  found.within_a_folder =
      name_only || literal.at_end ? beyond_the_filter_ : blocks_with(text, text.size());
  found.ending_in_a_name = blocks_with(literal.at_end ? text + '\0' : text, text.rfind('/') + 1);
  return found;
}

BlockFilter::BlockFilter(const IndexFile& file, const finding::Plan& plan)
    : file_(file), beyond_the_filter_(file.header().filter_row_bytes()) {
  const Header& header = file.header();
  // Another version of Unicode may fold a name otherwise than the filter's writer did.
  if (plan.folding != Folding::None && header.unicode_version != finding::unicode_version()) {
    for (u32 block = 0; block < header.blocks; ++block) {
      if ((file.block(block).flags & kHasNonAscii) == 0) continue;
      beyond_the_filter_[block / 8] |= static_cast<u8>(1u << (block % 8));
    }
  }

  BlockSet possible(beyond_the_filter_.size(), 0xFF);
  for (const finding::Pattern& pattern : plan.patterns) {
    for (const finding::Choice& choice : pattern.needs) {
      BlockSet with_any(possible.size());
      for (const finding::Literal& literal : choice) {
        const Found& found = look_up(literal, pattern.name_only);
        for (const BlockSet* blocks : {&found.within_a_folder, &found.ending_in_a_name}) {
          std::ranges::transform(with_any, *blocks, with_any.begin(), std::bit_or<u8>());
        }
      }
      if (pattern.excludes) continue;
      std::ranges::transform(possible, with_any, possible.begin(), std::bit_and<u8>());
    }
  }
  for (u32 block = 0; block < header.blocks; ++block) {
    if (has(possible, block)) candidates_.push_back(block);
  }
}

Places BlockFilter::places(const finding::Literal& literal, u32 block) const {
  const Found& found = found_.at(&literal);
  return {has(found.within_a_folder, block), has(found.ending_in_a_name, block)};
}

std::vector<Tier> BlockFilter::best_tiers(const std::vector<std::string>& rank_words) const {
  std::vector<Tier> tiers(file_.header().blocks, Tier::Elsewhere);
  const auto allow = [&](Tier tier, const BlockSet& blocks) {
    for (u32 block = 0; block < tiers.size(); ++block) {
      if (has(blocks, block)) tiers[block] = std::min(tiers[block], tier);
    }
  };
  for (const std::string& word : rank_words) {
    allow(Tier::InsideName, blocks_with(word, 0));
    allow(Tier::NamePrefix, blocks_with('/' + word, 1));
    allow(Tier::WholeName, blocks_with('/' + word + '\0', 1));
  }
  return tiers;
}

}  // namespace lockstep::indexing
