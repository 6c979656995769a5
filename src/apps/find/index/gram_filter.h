// Rules out most blocks without reading them. Each two or three bytes of a path hash to a row, and
// a row says which blocks hold any of its grams.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "apps/find/index/index_file.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// A bit for each row.
using FilterColumn = std::vector<u64>;

// Gathers one block's column at a time.
class GramSet {
 public:
  explicit GramSet(u32 filter_bits);

  // Adds a path whose first `known` bytes have been added as the start of another.
  void add(std::string_view path, std::size_t known, bool is_ascii);

  FilterColumn take_column();

 private:
  void add_one_form(std::string_view path, std::size_t known);

  u32 filter_bits_;
  std::vector<u8> rows_;  // Bytes, so that setting one need not read it.
};

// Turns the blocks' columns into the filter's rows.
void for_each_filter_page(std::span<const FilterColumn> blocks, u32 filter_bits,
                          const std::function<void(std::string_view page)>& visit);

// The blocks that may hold a match, in order.
std::vector<u32> candidate_blocks(const IndexFile& file, const finding::Plan& plan);

}  // namespace lockstep::indexing
