// Rules out most blocks without reading them. Each two, three or four bytes of a path hash to a
// row, and a row says which blocks hold any of its grams. Those that end in a name have rows of
// their own, so a search also learns which half of a block it can skip.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "apps/find/index/format/index_file.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// A bit for each row.
using FilterColumn = std::vector<u64>;

// Gathers one block's column at a time.
class GramSet {
 public:
  explicit GramSet(u32 filter_bits);

  // `before` is empty, or the path added last; what the two share is skipped.
  void add(std::string_view path, std::string_view before, bool is_ascii);

  FilterColumn take_column();

 private:
  void add_one_form(std::string_view path, std::string_view before);
  void add_grams(std::string_view path, std::size_t begin, std::size_t end, u32 place);

  u32 filter_bits_;
  std::string folded_[2];  // The latest path that was not ASCII, in each folding.
  std::vector<u8> rows_;   // Bytes, so that setting one need not read it.
};

// Turns the blocks' columns into the filter's rows.
class FilterWriter {
 public:
  explicit FilterWriter(u32 filter_bits) : words_((std::size_t{1} << filter_bits) / 64) {}

  void add(const FilterColumn& column);
  void for_each_page(u32 rows_per_page,
                     const std::function<void(std::string_view page)>& visit) const;

 private:
  // For each 64 rows, a word of every block: making those rows then reads memory in order.
  std::vector<std::deque<u64>> words_;
};

// Where in a block a literal may occur.
struct Places {
  bool within_a_folder = true;
  bool ending_in_a_name = true;
};

// What the filter says of one plan, which must outlive it.
class BlockFilter {
 public:
  BlockFilter(const IndexFile& file, const finding::Plan& plan);

  // The blocks that may hold a match, in order.
  const std::vector<u32>& candidates() const { return candidates_; }
  // For one of the plan's own literals.
  Places places(const finding::Literal& literal, u32 block) const;
  // For each candidate, a tier that none of its names beats, unless that name has no folder. It
  // serves one thread at a time.
  std::vector<finding::Tier> best_tiers(const std::vector<std::string>& rank_words) const;

 private:
  using BlockSet = std::vector<u8>;  // A bit for each stored block.
  struct Found {
    BlockSet within_a_folder;
    BlockSet ending_in_a_name;
  };

  BlockSet blocks_with(std::string_view text, std::size_t name_start) const;
  void keep_with_gram(u32 gram, u32 place, BlockSet& blocks) const;
  void list_candidates(const BlockSet& possible, const finding::Plan& plan);
  const Found& look_up(const finding::Literal& literal, bool name_only);

  const IndexFile& file_;
  mutable ReadBuffer row_bytes_;
  BlockSet beyond_the_filter_;
  std::map<const finding::Literal*, Found> found_;
  std::vector<u32> candidates_;
};

}  // namespace lockstep::indexing
