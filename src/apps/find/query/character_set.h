// A bracket expression, such as [!a-z[:digit:]], as globs and POSIX regexes share it.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/find/query/unicode.h"

namespace lockstep::finding {

struct NamedClass;

class CharacterSet {
 public:
  enum class Dialect { Glob, Regex };

  static CharacterSet everything();

  // Consumes `text`, which follows a '[', through its ']'. Without one, it consumes nothing.
  // Under folding, the set is for folded text.
  static std::optional<CharacterSet> parse(std::string_view& text, Dialect dialect,
                                           Folding folding);

  bool contains(char32_t code) const { return code < ascii_.size() ? ascii_[code] : decide(code); }

  std::string in_re2_syntax() const;

 private:
  bool decide(char32_t code) const;
  void add_range(char32_t first, char32_t last);

  bool negated_ = false;
  Folding folding_ = Folding::None;
  std::vector<std::pair<char32_t, char32_t>> ranges_;
  std::vector<const NamedClass*> classes_;
  std::bitset<128> ascii_;
};

}  // namespace lockstep::finding
