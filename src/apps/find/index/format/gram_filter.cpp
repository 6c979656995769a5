#include "apps/find/index/format/gram_filter.h"

#include <algorithm>

#include "apps/find/query/ascii.h"

namespace lockstep::indexing {
namespace {

using finding::Folding;
using finding::Tier;

// More of a long literal would rule out little more.
constexpr std::size_t kMostBytesOfLiteral = 24;
// From this size on, a literal's longer grams leave its pairs little to rule out.
constexpr std::size_t kLiteralWithoutPairs = 5;

// `gram` holds the latest four bytes, the oldest lowest.
u32 shifted_in(u32 gram, char byte) {
  static constexpr auto kLowered = [] {
    std::array<u32, 256> table{};
    for (u32 i = 0; i < table.size(); ++i) {
      table[i] = u32{static_cast<u8>(finding::lower_ascii(static_cast<char>(i)))} << 24;
    }
    return table;
  }();
  return gram >> 8 | kLowered[static_cast<u8>(byte)];
}

// The latest two or three bytes, after NULs.
u32 pair_in(u32 gram) { return gram & 0xFFFF0000; }
u32 triple_in(u32 gram) { return gram & 0xFFFFFF00; }

// Where a gram's last byte lies.
constexpr u32 kInFolder = 0;
constexpr u32 kInName = 1;

u32 row_of(u32 gram, u32 place, u32 filter_bits) {
  return static_cast<u32>((u64{place} << 32 | gram) * 0x9E3779B97F4A7C15 >> (64 - filter_bits));
}

// Format 1 has no grams of four bytes.
u32 format_1_row_of(u32 gram, u32 place, u32 filter_bits) {
  return (gram >> 8 | place << 24) * 0x9E3779B1u >> (32 - filter_bits);
}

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
    rows[row_of(gram, place, filter_bits)] = 1;
    rows[row_of(triple_in(gram), place, filter_bits)] = 1;
    rows[row_of(pair_in(gram), place, filter_bits)] = 1;
  };
  for (std::size_t i = begin - std::min<std::size_t>(begin, 3); i < begin; ++i) {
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

void FilterWriter::for_each_page(u32 rows_per_page,
                                 const std::function<void(std::string_view page)>& visit) const {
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
    for (std::size_t row = 0; row < 64; row += rows_per_page) {
      visit(std::string_view(rows).substr(row * row_bytes, rows_per_page * row_bytes));
    }
  }
}

void BlockFilter::keep_with_gram(u32 gram, u32 place, BlockSet& blocks) const {
  const Header& header = file_.header();
  const u32 row = (header.version == 1 ? format_1_row_of : row_of)(gram, place, header.filter_bits);
  const std::string_view bits = file_.filter_row(row, row_bytes_);
  u8* const kept = blocks.data();
  for (std::size_t i = 0; i < bits.size(); ++i) kept[i] &= static_cast<u8>(bits[i]);
}

BlockFilter::BlockSet BlockFilter::blocks_with(std::string_view text,
                                               std::size_t name_start) const {
  BlockSet blocks(beyond_the_filter_.size(), 0xFF);
  const std::size_t first = text.size() - std::min(text.size(), kMostBytesOfLiteral);
  u32 gram = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    gram = shifted_in(gram, text[i]);
    const u32 place = i < name_start ? kInFolder : kInName;
    const std::size_t size = i + 1 - first;
    if (size >= 2 && text.size() < kLiteralWithoutPairs) {
      keep_with_gram(pair_in(gram), place, blocks);
    }
    if (size >= 3) keep_with_gram(triple_in(gram), place, blocks);
    if (size >= 4 && file_.header().version != 1) keep_with_gram(gram, place, blocks);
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
    ReadBuffer directory;
    for (u32 block = 0; block < header.blocks; ++block) {
      if ((file.stored_block(block, directory).flags & kHasNonAscii) == 0) continue;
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
  list_candidates(possible, plan);
}

// The filter knows nothing of the journal's paths, so they are tried one by one.
void BlockFilter::list_candidates(const BlockSet& possible, const finding::Plan& plan) {
  u32 stored = 0;
  u32 extra_blocks = 0;
  const auto add_unedited = [&](u32 end) {
    for (; stored < end; ++stored) {
      if (possible[stored / 8] == 0) {
        stored |= 7;
      } else if (has(possible, stored)) {
        candidates_.push_back(stored + extra_blocks);
      }
    }
  };
  for (const auto& [block, source] : file_.journal().edited()) {
    add_unedited(source.stored_block);
    if (has(possible, source.stored_block) ||
        std::ranges::any_of(source.added, [&](AddedPath one) { return plan.matches(one.text); })) {
      candidates_.push_back(block);
    }
    stored = source.stored_block + 1;
    extra_blocks = block - source.stored_block;
  }
  add_unedited(file_.header().blocks);
}

Places BlockFilter::places(const finding::Literal& literal, u32 block) const {
  const BlockSource source = file_.journal().source_of(block);
  if (!source.added.empty()) return {};
  const Found& found = found_.at(&literal);
  return {has(found.within_a_folder, source.stored_block),
          has(found.ending_in_a_name, source.stored_block)};
}

std::vector<Tier> BlockFilter::best_tiers(const std::vector<std::string>& rank_words) const {
  std::vector<Tier> stored(file_.header().blocks, Tier::Elsewhere);
  const auto allow = [&](Tier tier, const BlockSet& blocks) {
    for (u32 block = 0; block < stored.size(); ++block) {
      if (has(blocks, block)) stored[block] = std::min(stored[block], tier);
    }
  };
  for (const std::string& word : rank_words) {
    allow(Tier::InsideName, blocks_with(word, 0));
    allow(Tier::NamePrefix, blocks_with('/' + word, 1));
    allow(Tier::WholeName, blocks_with('/' + word + '\0', 1));
  }
  std::vector<Tier> tiers(file_.blocks(), Tier::WholeName);
  for (const u32 block : candidates_) {
    const BlockSource source = file_.journal().source_of(block);
    if (source.added.empty()) tiers[block] = stored[source.stored_block];
  }
  return tiers;
}

}  // namespace lockstep::indexing
