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
  return gram >> 8 | u32{static_cast<u8>(finding::lower_ascii(byte))} << 16;
}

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
    if (i < first + 2) continue;
    const std::string_view row = file.filter_row(row_of(gram, file.header().filter_bits));
    for (std::size_t at = 0; at < blocks.size(); ++at) blocks[at] &= static_cast<u8>(row[at]);
  }
  return blocks;
}

}  // namespace

GramSet::GramSet(u32 filter_bits)
    : filter_bits_(filter_bits), pages_((std::size_t{1} << filter_bits) / kRowsPerFilterPage) {}

void GramSet::add_one_form(std::string_view path, std::size_t known) {
  u64* const pages = pages_.data();
  const u32 filter_bits = filter_bits_;
  const auto add_gram = [=](u32 gram) {
    const u32 row = row_of(gram, filter_bits);
    pages[row / kRowsPerFilterPage] |= u64{1} << (row % kRowsPerFilterPage);
  };
  const std::size_t first = known - std::min<std::size_t>(known, 2);
  u32 gram = 0;
  for (std::size_t i = first; i < path.size(); ++i) {
    gram = shifted_in(gram, path[i]);
    if (i >= first + 2) add_gram(gram);
  }
  // A NUL stands for the end of the path, and for the end of a name before a final slash.
  if (path.size() >= 2) add_gram(shifted_in(gram, '\0'));
  if (path.size() >= 3 && path.ends_with('/')) {
    add_gram(shifted_in(shifted_in(shifted_in(0, path.end()[-3]), path.end()[-2]), '\0'));
  }
}

void GramSet::add(std::string_view path, std::size_t known, bool is_ascii) {
  add_one_form(path, known);
  if (is_ascii) return;
  for (const Folding folding : {Folding::Case, Folding::CaseAndAccents}) {
    add_one_form(finding::fold(path, folding), 0);
  }
}

std::string filter_page(std::span<const GramSet> blocks, std::size_t number) {
  const std::size_t row_bytes = (blocks.size() + 7) / 8;
  std::string page(kRowsPerFilterPage * row_bytes, '\0');
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    for (u64 rows = blocks[block].page(number); rows != 0; rows &= rows - 1) {
      char& byte = page[std::countr_zero(rows) * row_bytes + block / 8];
      byte = static_cast<char>(byte | 1 << (block % 8));
    }
  }
  return page;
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
