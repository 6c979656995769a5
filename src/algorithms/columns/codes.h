// Turns keys of any type, and several of them, into one unsigned integer a row: its code. Codes
// are equal where the keys are, and in their order. Each column is a digit in a mixed radix, and
// one whose range is too wide is first replaced by its ranks.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "algorithms/columns/rows.h"
#include "algorithms/columns/steps.h"

namespace lockstep::columns {

// One key column. In a join it has two parts, the right side's rows and then the left's, which
// are coded as if they were one column.
using Parts = std::vector<Column>;

enum class KeyUse {
  Ordering,
  Grouping,  // The codes are in order too, but will be ranked unless they are small.
  Matching,  // They need no order, and need only tell part 1's keys from part 0's.
};

struct Term {
  Parts parts;
  std::vector<kernels::TermRule> rules;  // For each part.
  u64 highest;
};

class KnownCodes;

// A description, from which the CPU computes a block of codes at a time.
struct Codes {
  std::vector<Term> terms;
  u64 highest = 0;
  std::shared_ptr<const KnownCodes> known = {};  // If present, the codes are their ranks in it.

  bool is_wrong_guess() const;
  std::size_t part_count() const { return terms[0].parts.size(); }
  std::size_t rows(std::size_t part) const { return terms[0].parts[part].size(); }
  std::size_t rows() const { return rows(0) + (part_count() > 1 ? rows(1) : 0); }
  ColumnType type() const { return highest <= kNoRow ? ColumnType::UInt32 : ColumnType::UInt64; }
};

struct Key {
  Parts parts;
  bool descending = false;
};

// UInt32 columns of values below `count`. A null string is null or kNoRow there.
struct Ranks {
  Parts parts;
  std::size_t count;
};

struct KeyRange {
  u64 lowest = ~u64{0};
  u64 highest = 0;

  bool is_empty() const { return lowest > highest; }
};

Codes encode(Workspace& workspace, const std::vector<Key>& keys, KeyUse use);
// Codes that are small enough to index a table.
Codes encode_slots(Workspace& workspace, const std::vector<Key>& keys, KeyUse use);
// Likewise from a sample alone, on the CPU. Only reading them all tells if the guess is wrong.
std::optional<Codes> guess_slots(Workspace& workspace, const std::vector<Key>& keys);
// A flat column in scratch, with the rows of all parts.
Column write_codes(Workspace& workspace, const Codes& codes);

// Of `key_of_word`, over the rows that are not null. Once the range is wider than `enough`, it may
// give up and return all of it.
KeyRange key_range(Workspace& workspace, const Column& numbers, u64 enough = ~u64{0});

// Throws unless the two can be compared.
void check_comparable(const char* name, const Column& a, const Column& b);
// What to add to a column's keys so that they compare with those of the other.
u64 key_bias(const Column& column, const Column& other);

}  // namespace lockstep::columns
