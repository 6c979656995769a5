#include "apps/find/query/fuzzy.h"

#include <utf8proc.h>

#include <algorithm>

#include "apps/find/kernels/fuzzy_score.h"
#include "apps/find/query/ascii.h"
#include "apps/find/query/plan.h"

namespace lockstep::finding {
namespace {

// Letter for letter, as fzf has it, so `ß` is not `ss`.
char32_t lowered(char32_t code) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(code)));
}

constexpr auto kIgnoreHits = [](auto&&...) {};

}  // namespace

std::vector<std::string> split_fuzzy_terms(std::string_view pattern) {
  std::vector<std::string> terms(1);
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    if (pattern.front() == ' ') {
      terms.emplace_back();
      continue;
    }
    if (pattern.starts_with("\\ ")) pattern.remove_prefix(1);
    terms.back() += pattern.front();
  }
  std::erase(terms, "");
  return terms;
}

FuzzyTerm::FuzzyTerm(std::string_view text) : earlier_place_(1) {
  const bool is_plain = is_ascii(text);
  for (std::string_view rest = text; !rest.empty();) {
    const Character next = first_character(rest);
    earlier_place_.push_back(static_cast<u32>(codes_.rfind(next.code) + 1));
    codes_ += next.code;
    ignores_case_ &= lowered(next.code) == next.code;
    rest.remove_prefix(next.size);
  }
  for (char32_t code = 0; code < last_ascii_place_.size(); ++code) {
    last_ascii_place_[code] =
        static_cast<u32>(codes_.rfind(ignores_case_ ? lowered(code) : code) + 1);
  }
  // The dotted capital I and the Kelvin sign are the only other characters that lower to ASCII.
  needs_unicode_ = !is_plain || (ignores_case_ && text.find_first_of("ik") != std::string::npos);
  // No byte with bit 5 set equals zero.
  bytes_ = is_plain ? BytesInOrder{std::string(text), {}} : BytesInOrder{{'\0'}, {'\x20'}};
  for (const char byte : is_plain ? text : "") {
    bytes_.case_bits += ignores_case_ && kernels::is_small_letter(byte) ? '\x20' : '\0';
  }
}

u32 FuzzyTerm::last_place_of(char32_t code) const {
  if (code < last_ascii_place_.size()) return last_ascii_place_[code];
  return static_cast<u32>(codes_.rfind(ignores_case_ ? lowered(code) : code) + 1);
}

bool FuzzyTerm::matches(std::string_view text) const {
  if (holds_in_order(bytes_, text)) return true;
  if (!needs_unicode_ || is_ascii(text)) return false;
  std::size_t found = 0;
  while (!text.empty() && found < codes_.size()) {
    const Character next = first_character(text);
    if ((ignores_case_ ? lowered(next.code) : next.code) == codes_[found]) ++found;
    text.remove_prefix(next.size);
  }
  return found == codes_.size();
}

u32 FuzzyTerm::score_bound() const {
  using namespace kernels;
  // Up to an inner slash, the term lies in the folder.
  const std::size_t in_folder =
      std::u32string_view(codes_).substr(0, codes_.size() - 1).rfind('/') + 1;
  return static_cast<u32>(kPartStartPoints + (codes_.size() - 1) * kRunPoints +
                          (codes_.size() - in_folder) * kNamePoints);
}

FuzzyScorer::FuzzyScorer(const FuzzyTerm& term) : term_(&term) { reset(); }

void FuzzyScorer::reset() {
  prefixes_.assign(term_->codes_.size() + 1, {});
  prefixes_.front().best = 1;
  characters_read_ = 0;
  before_ = '/';
}

// `on_hit(character, place, score, the score that it builds on)`
template <class OnHit>
void FuzzyScorer::read(std::string_view text, bool is_name, const OnHit& on_hit) {
  const u32 name_points = is_name ? kernels::kNamePoints : 0;
  for (Character next{}; !text.empty(); text.remove_prefix(next.size), before_ = next.code) {
    next = first_character(text);
    const u32 at = ++characters_read_;
    // From the last place down, so that one character fills only one.
    for (u32 place = term_->last_place_of(next.code); place != 0;
         place = term_->earlier_place_[place]) {
      const Prefix& shorter = prefixes_[place - 1];
      if (shorter.best == 0) continue;
      const u32 apart = shorter.best + kernels::start_points(before_, next.code);
      const u32 in_run = shorter.latest_at + 1 == at ? shorter.latest + kernels::kRunPoints : 0;
      const bool is_run = place > 1 && in_run > apart;
      const u32 score = (is_run ? in_run : apart) + name_points;
      prefixes_[place] = {std::max(prefixes_[place].best, score), score, at};
      on_hit(text.substr(0, next.size), place, score, is_run ? shorter.latest : shorter.best);
    }
  }
}

template <class OnHit>
void FuzzyScorer::read_path(std::string_view path, const OnHit& on_hit) {
  const std::string_view name = name_of(path);
  const auto folder_size = static_cast<std::size_t>(name.data() - path.data());
  read(path.substr(0, folder_size), false, on_hit);
  read(name, true, on_hit);
  read(path.substr(folder_size + name.size()), false, on_hit);
}

void FuzzyScorer::read(std::string_view text, bool is_name) { read(text, is_name, kIgnoreHits); }

void FuzzyScorer::read_path(std::string_view path) { read_path(path, kIgnoreHits); }

std::vector<std::string_view> FuzzyScorer::best_characters(const FuzzyTerm& term,
                                                           std::string_view path) {
  struct Hit {
    std::string_view character;
    u32 place;
    u32 score;
    u32 builds_on;
  };
  std::vector<Hit> hits;
  FuzzyScorer scorer(term);
  scorer.read_path(path, [&](auto... fields) { hits.push_back({fields...}); });

  std::vector<std::string_view> characters;
  auto place = static_cast<u32>(term.codes_.size());
  u32 score = scorer.prefixes_.back().best;
  for (auto hit = hits.rbegin(); hit != hits.rend(); ++hit) {
    // A character's hits were noted from the last place down, so these are of earlier characters.
    if (hit->place != place || hit->score != score) continue;
    characters.push_back(hit->character);
    score = hit->builds_on;
    --place;
  }
  return characters;
}

}  // namespace lockstep::finding
