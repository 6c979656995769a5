#include "apps/find/index/gram_filter.h"

#include <algorithm>

#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

using finding::Folding;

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

// A bit for each block.
using BlockSet = std::vector<u8>;

BlockSet blocks_with(const IndexFile& file, const finding::Literal& literal, BlockSet blocks) {
  std::string text = literal.text;
  if (literal.at_end) text += '\0';
  const std::size_t first = text.size() - std::min(text.size(), kMaxGramsOfLiteral + 2);
  u32 gram = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    gram = shifted_in(gram, text[i]);
    // After two bytes, the gram is their pair.
    if (i == first) continue;
    const std::string_view row = file.filter_row(row_of(gram, file.header().filter_bits));
    for (std::size_t at = 0; at < blocks.size(); ++at) blocks[at] &= static_cast<u8>(row[at]);
  }
  return blocks;
}

}  // namespace

GramSet::GramSet(u32 filter_bits)
    : filter_bits_(filter_bits), rows_(std::size_t{1} << filter_bits) {}

// A NUL stands for the end of the path, and for the end of a name before a final slash.
void GramSet::add_one_form(std::string_view path, std::size_t known) {
  u8* const rows = rows_.data();
  const u32 filter_bits = filter_bits_;
  const auto add_grams = [=](u32 gram) {
    rows[row_of(gram, filter_bits)] = 1;
    rows[row_of(pair_in(gram), filter_bits)] = 1;
  };
  const auto gram_before = [=](std::size_t end) {
    u32 gram = 0;
    for (std::size_t i = end - std::min<std::size_t>(end, 2); i < end; ++i) {
      gram = shifted_in(gram, path[i]);
    }
    return gram;
  };
  u32 gram = gram_before(known);
  for (const char byte : path.substr(known)) add_grams(gram = shifted_in(gram, byte));
  add_grams(shifted_in(gram, '\0'));
  if (path.ends_with('/')) add_grams(shifted_in(gram_before(path.size() - 1), '\0'));
}

FilterColumn GramSet::take_column() {
  FilterColumn column(rows_.size() / 64);
  for (std::size_t row = 0; row < rows_.size(); row += 8) {
    const u64 eight = read_as<u64>(reinterpret_cast<const char*>(&rows_[row]));
    column[row / 64] |= (eight * 0x0102040810204080 >> 56) << (row % 64);
  }
  std::ranges::fill(rows_, 0);
  return column;
}

void GramSet::add(std::string_view path, std::size_t known, bool is_ascii) {
  add_one_form(path, known);
  if (is_ascii) return;
  for (const Folding folding : {Folding::Case, Folding::CaseAndAccents}) {
    add_one_form(finding::fold(path, folding), 0);
  }
}

void for_each_filter_page(std::span<const FilterColumn> blocks, u32 filter_bits,
                          const std::function<void(std::string_view page)>& visit) {
  const std::size_t row_bytes = (blocks.size() + 7) / 8;
  std::string rows(64 * row_bytes, '\0');
  for (std::size_t word = 0; word < (std::size_t{1} << filter_bits) / 64; ++word) {
    for (std::size_t byte = 0; byte < row_bytes; ++byte) {
      std::array<u64, 8> columns = {};
      for (std::size_t block = 8 * byte; block < std::min(8 * byte + 8, blocks.size()); ++block) {
        columns[block % 8] = blocks[block][word];
      }
      // Each byte of `gathered` takes one row's bit from each of the eight blocks.
      for (std::size_t bit = 0; bit < 8; ++bit) {
        u64 gathered = 0;
        for (std::size_t i = 0; i < 8; ++i) gathered |= (columns[i] >> bit & 0x0101010101010101) << i;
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

std::vector<u32> candidate_blocks(const IndexFile& file, const finding::Plan& plan) {
  const Header& header = file.header();
  BlockSet possible((std::size_t{header.blocks} + 7) / 8, 0xFF);
  for (const finding::Pattern& pattern : plan.patterns) {
    if (pattern.excludes) continue;
    for (const finding::Choice& choice : pattern.needs) {
      BlockSet with_any(possible.size());
      for (const finding::Literal& literal : choice) {
        std::ranges::transform(with_any, blocks_with(file, literal, possible), with_any.begin(),
                               std::bit_or());
      }
      possible = std::move(with_any);
    }
  }

  // Another version of Unicode may fold a name otherwise than the filter's writer did.
  const bool distrusts_folding =
      plan.folding != Folding::None && header.unicode_version != finding::unicode_version();
  std::vector<u32> blocks;
  for (u32 block = 0; block < header.blocks; ++block) {
    if ((possible[block / 8] >> (block % 8) & 1) != 0 ||
        (distrusts_folding && (file.block(block).flags & kHasNonAscii) != 0)) {
      blocks.push_back(block);
    }
  }
  return blocks;
}

}  // namespace lockstep::indexing
