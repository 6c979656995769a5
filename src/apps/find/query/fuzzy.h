// A fuzzy term: characters that a path must hold in order, and how well it holds them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/cpu/in_order.h"

namespace lockstep::finding {

// Blanks separate the terms, unless a backslash precedes them.
std::vector<std::string> split_fuzzy_terms(std::string_view pattern);

class FuzzyTerm {
 public:
  // Case is ignored unless `text` has a capital. It is not empty.
  explicit FuzzyTerm(std::string_view text);

  bool matches(std::string_view text) const;

  bool ignores_case() const { return ignores_case_; }
  // For ASCII text, these say it all. They are never found if the term is not ASCII.
  const BytesInOrder& bytes() const { return bytes_; }
  // Whether other text may match without holding `bytes`.
  bool needs_unicode() const { return needs_unicode_; }

  std::uint32_t score_bound() const;

 private:
  friend class FuzzyScorer;

  // The last place of a character in the term, counting from 1, or 0.
  std::uint32_t last_place_of(char32_t code) const;

  std::u32string codes_;
  bool ignores_case_ = true;
  bool needs_unicode_ = false;
  BytesInOrder bytes_;
  std::array<std::uint32_t, 128> last_ascii_place_ = {};
  std::vector<std::uint32_t> earlier_place_;  // For each place, that of the same character.
};

// Finds the best score over all ways to match a term, in one pass over a path. A copy made after
// the folder serves each name in it.
class FuzzyScorer {
 public:
  explicit FuzzyScorer(const FuzzyTerm& term);

  void reset();
  void read(std::string_view text, bool is_name);
  void read_path(std::string_view path);
  // Of a path that matches.
  std::uint32_t score() const { return prefixes_.back().best - 1; }

  // The characters that give a matching path its score.
  static std::vector<std::string_view> best_characters(const FuzzyTerm& term,
                                                       std::string_view path);

 private:
  // How a prefix of the term has matched. Scores are one too high, so that zero means no match.
  struct Prefix {
    std::uint32_t best = 0;
    std::uint32_t latest = 0;
    std::uint32_t latest_at = 0;
  };

  template <class OnHit>
  void read(std::string_view text, bool is_name, const OnHit& on_hit);
  template <class OnHit>
  void read_path(std::string_view path, const OnHit& on_hit);

  const FuzzyTerm* term_;
  std::vector<Prefix> prefixes_;
  std::uint32_t characters_read_ = 0;
  char32_t before_ = '/';
};

}  // namespace lockstep::finding
