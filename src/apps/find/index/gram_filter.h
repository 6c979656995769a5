// Rules out most blocks without reading them. Each three bytes of a path hash to a row, and a row
// says which blocks hold any of its trigrams.
#pragma once

#include <span>
#include <vector>

#include "apps/find/index/index_file.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// One block's column of the filter.
class GramSet {
 public:
  explicit GramSet(u32 filter_bits);

  // Adds a path whose first `known` bytes have been added as the start of another.
  void add(std::string_view path, std::size_t known, bool is_ascii);

  // The rows of one page.
  u64 page(std::size_t number) const { return pages_[number]; }

 private:
  void add_one_form(std::string_view path, std::size_t known);

  u32 filter_bits_;
  std::vector<u64> pages_;
};

// The rows of one page, one after the other.
std::string filter_page(std::span<const GramSet> blocks, std::size_t number);

// The blocks that may hold a match, in order.
std::vector<u32> candidate_blocks(const IndexFile& file, const finding::Plan& plan);

}  // namespace lockstep::indexing
