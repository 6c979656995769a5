#include "apps/find/query/character_set.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "runtime/errors.h"

namespace lockstep::finding {

struct NamedClass {
  std::string_view name;
  std::string_view ranges;                     // Pairs of ASCII characters.
  std::array<std::string_view, 6> categories;  // Unicode's general categories, or their initials.
};

namespace {

constexpr NamedClass kNamedClasses[] = {
    {"alpha", "", {"L"}},      {"alnum", "", {"L", "Nd"}},
    {"blank", "\t\t", {"Zs"}}, {"cntrl", "", {"Cc"}},
    {"digit", "09", {}},       {"graph", "", {"L", "M", "N", "P", "S"}},
    {"lower", "", {"Ll"}},     {"print", "", {"L", "M", "N", "P", "S", "Zs"}},
    {"punct", "", {"P", "S"}}, {"space", "\t\r", {"Z"}},
    {"upper", "", {"Lu"}},     {"xdigit", "09afAF", {}},
};

const NamedClass& class_named(std::string_view name, Folding folding) {
  if (folding != Folding::None && (name == "upper" || name == "lower")) name = "alpha";
  for (const NamedClass& named : kNamedClasses) {
    if (named.name == name) return named;
  }
  throw_error(ErrorKind::InvalidArgument,
              "there is no character class [:{}:]; use one such as [:alpha:] or [:digit:]", name);
}

// Consumes "[:text:]" for the mark ':', and likewise for others.
std::optional<std::string_view> take_enclosed(std::string_view& rest, char mark) {
  if (!rest.starts_with(std::string{'[', mark})) return std::nullopt;
  const std::size_t end = rest.find(std::string{mark, ']'}, 3);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view text = rest.substr(2, end - 2);
  rest.remove_prefix(end + 2);
  return text;
}

char32_t take_member(std::string_view& rest, CharacterSet::Dialect dialect) {
  for (const char mark : {'.', '='}) {
    if (const auto text = take_enclosed(rest, mark)) return first_character(*text).code;
  }
  if (dialect == CharacterSet::Dialect::Glob && rest.size() > 1 && rest.front() == '\\') {
    rest.remove_prefix(1);
  }
  const Character member = first_character(rest);
  rest.remove_prefix(member.size);
  return member.code;
}

}  // namespace

CharacterSet CharacterSet::everything() {
  CharacterSet set;
  set.negated_ = true;
  set.ascii_.set();
  return set;
}

std::optional<CharacterSet> CharacterSet::parse(std::string_view& text, Dialect dialect,
                                                Folding folding) {
  std::string_view rest = text;
  CharacterSet set;
  set.folding_ = folding;
  set.negated_ = rest.starts_with('^') || (dialect == Dialect::Glob && rest.starts_with('!'));
  if (set.negated_) rest.remove_prefix(1);
  do {
    if (rest.empty()) return std::nullopt;
    if (const auto name = take_enclosed(rest, ':')) {
      const NamedClass* named = set.classes_.emplace_back(&class_named(*name, folding));
      for (std::size_t i = 0; i < named->ranges.size(); i += 2) {
        set.add_range(named->ranges[i], named->ranges[i + 1]);
      }
      continue;
    }
    const char32_t first = take_member(rest, dialect);
    const bool is_range = rest.size() > 1 && rest[0] == '-' && rest[1] != ']';
    if (is_range) rest.remove_prefix(1);
    const char32_t last = is_range ? take_member(rest, dialect) : first;
    if (last < first && dialect == Dialect::Regex) {
      throw Error(ErrorKind::InvalidArgument, "a range in brackets runs backwards; swap its ends");
    }
    set.add_range(first, last);
  } while (!rest.starts_with(']'));

  text = rest.substr(1);
  for (char32_t code = 0; code < set.ascii_.size(); ++code) set.ascii_[code] = set.decide(code);
  return set;
}

void CharacterSet::add_range(char32_t first, char32_t last) {
  ranges_.emplace_back(first, last);
  if (folding_ == Folding::None || first != last) return;
  std::string member;
  append_character(first, member);
  member = fold(member, folding_);
  if (member.empty() || first_character(member).size != member.size()) return;
  ranges_.emplace_back(first_character(member).code, first_character(member).code);
}

bool CharacterSet::decide(char32_t code) const {
  const auto point = static_cast<utf8proc_int32_t>(code);
  const char32_t capital = folding_ == Folding::None ? code : utf8proc_toupper(point);
  for (const auto& [first, last] : ranges_) {
    if ((code >= first && code <= last) || (capital >= first && capital <= last)) return !negated_;
  }
  for (const NamedClass* named : classes_) {
    const std::string_view category = utf8proc_category_string(point);
    for (const std::string_view wanted : named->categories) {
      if (!wanted.empty() && category.starts_with(wanted)) return !negated_;
    }
  }
  return negated_;
}

std::string CharacterSet::in_re2_syntax() const {
  std::string text = folding_ == Folding::None ? "(?:[" : "(?i:[";
  if (negated_) text += '^';
  for (const auto& [first, last] : ranges_) {
    text += fmt::format("\\x{{{:X}}}-\\x{{{:X}}}", std::uint32_t{first}, std::uint32_t{last});
  }
  for (const NamedClass* named : classes_) {
    for (const std::string_view category : named->categories) {
      if (!category.empty()) text += fmt::format("\\p{{{}}}", category);
    }
  }
  return text + "])";
}

}  // namespace lockstep::finding
