#include "apps/find/query/posix_regex.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "apps/find/query/character_set.h"
#include "runtime/errors.h"

namespace lockstep::finding {
namespace {

// Each literal costs a pass over the names.
constexpr std::size_t kMaxChoice = 16;
constexpr int kMaxNesting = 200;
constexpr unsigned kMaxRepeat = 1000;  // RE2's limit.
constexpr unsigned kUnbounded = std::numeric_limits<unsigned>::max();

[[noreturn]] void refuse(const std::string& why) { throw Error(ErrorKind::InvalidArgument, why); }

std::size_t shortest(const Choice& choice) {
  std::size_t size = std::numeric_limits<std::size_t>::max();
  for (const Literal& literal : choice) size = std::min(size, literal.text.size());
  return size;
}

std::vector<Choice> needs_of(const RegexPart& part) {
  if (!part.exactly) return part.needs;
  return shortest(*part.exactly) == 0 ? std::vector<Choice>() : std::vector<Choice>{*part.exactly};
}

std::optional<Choice> each_followed_by(const Choice& fronts, const Choice& backs) {
  if (fronts.size() * backs.size() > kMaxChoice) return std::nullopt;
  Choice joined;
  for (const Literal& front : fronts) {
    for (const Literal& back : backs) {
      if ((front.at_end && !back.text.empty()) || (back.at_start && !front.text.empty())) continue;
      joined.push_back(
          {front.text + back.text, front.at_start || back.at_start, front.at_end || back.at_end});
    }
  }
  return joined;
}

RegexPart in_sequence(const std::vector<RegexPart>& parts) {
  RegexPart whole;
  const RegexPart nothing = {.re2 = "", .exactly = Choice(1)};
  RegexPart run = nothing;  // The latest exact parts, joined.
  bool is_exact = true;
  const auto add_needs = [&](const RegexPart& part) {
    for (Choice& choice : needs_of(part)) whole.needs.push_back(std::move(choice));
  };
  for (const RegexPart& part : parts) {
    whole.re2 += part.re2;
    whole.stays_in_a_name &= part.stays_in_a_name;
    if (auto longer = part.exactly ? each_followed_by(*run.exactly, *part.exactly) : std::nullopt) {
      run.exactly = std::move(longer);
      continue;
    }
    is_exact = false;
    add_needs(std::exchange(run, part.exactly ? part : nothing));
    if (!part.exactly) add_needs(part);
  }
  if (is_exact) {
    whole.exactly = std::move(run.exactly);
  } else {
    add_needs(run);
  }
  return whole;
}

RegexPart any_of(const std::vector<RegexPart>& branches) {
  if (branches.size() == 1) return branches.front();
  RegexPart whole;
  Choice exact;
  Choice needed;
  bool all_exact = true;
  bool all_need = true;
  for (const RegexPart& branch : branches) {
    whole.re2 += (&branch == &branches.front() ? "(?:" : "|") + branch.re2;
    whole.stays_in_a_name &= branch.stays_in_a_name;
    all_exact &= branch.exactly.has_value();
    if (all_exact) exact.insert(exact.end(), branch.exactly->begin(), branch.exactly->end());
    const std::vector<Choice> needs = needs_of(branch);
    all_need &= !needs.empty();
    if (!all_need) continue;
    const Choice& best = *std::ranges::max_element(needs, {}, shortest);
    needed.insert(needed.end(), best.begin(), best.end());
  }
  whole.re2 += ')';
  if (all_exact && exact.size() <= kMaxChoice) {
    whole.exactly = std::move(exact);
  } else if (all_need && needed.size() <= kMaxChoice) {
    whole.needs = {std::move(needed)};
  }
  return whole;
}

struct Repeat {
  unsigned least;
  unsigned most;
};

RegexPart repeated(const RegexPart& part, Repeat repeat) {
  const std::string most = repeat.most == kUnbounded ? "" : std::to_string(repeat.most);
  RegexPart whole{.re2 = fmt::format("(?:{}){{{},{}}}", part.re2, repeat.least, most),
                  .stays_in_a_name = part.stays_in_a_name};
  if (repeat.least != 0) whole.needs = needs_of(part);
  if (repeat.least == 0 && repeat.most == 1 && part.exactly && part.exactly->size() < kMaxChoice) {
    whole.exactly = part.exactly;
    whole.exactly->emplace_back();
  }
  return whole;
}

class Parser {
 public:
  Parser(std::string_view pattern, bool extended, Folding folding)
      : rest_(pattern), extended_(extended), folding_(folding) {}

  RegexPart alternatives() {
    std::vector<RegexPart> branches = {branch()};
    while (take_operator('|')) branches.push_back(branch());
    return any_of(branches);
  }

 private:
  // A basic regex spells most operators with a backslash.
  std::string spelling(char symbol) const {
    return extended_ ? std::string{symbol} : std::string{'\\', symbol};
  }
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool take_operator(char symbol) { return take(spelling(symbol)); }
  bool ends_branch(std::string_view text) const {
    return text.empty() || text.starts_with(spelling('|')) ||
           (depth_ > 0 && text.starts_with(spelling(')')));
  }

  RegexPart branch() {
    std::vector<RegexPart> parts;
    std::string letters;  // Folded together, since a mark may join the letter before it.
    const auto end_letters = [&] {
      if (!letters.empty()) parts.push_back(literal(std::exchange(letters, {})));
    };
    while (!ends_branch(rest_)) {
      const bool is_first = parts.empty() && letters.empty();
      if (auto edge = take_anchor(is_first)) {
        end_letters();
        parts.push_back(std::move(*edge));
        continue;
      }
      if (extended_ && take_repeat()) refuse("a repeat follows nothing; escape it with \\");
      std::optional<RegexPart> part = take_atom();
      const std::string_view letter = part ? std::string_view() : take_letter();
      while (const auto repeat = take_repeat()) {
        part = repeated(part ? *part : literal(letter), *repeat);
      }
      if (!part) {
        letters += letter;
        continue;
      }
      end_letters();
      parts.push_back(std::move(*part));
    }
    end_letters();
    return in_sequence(parts);
  }

  std::optional<RegexPart> take_anchor(bool is_first) {
    if (((extended_ || is_first) && take("^")) || take("\\`")) {
      return RegexPart{.re2 = "^", .exactly = Choice{{"", true, false}}, .stays_in_a_name = false};
    }
    const bool dollar_counts = extended_ || ends_branch(rest_.substr(1));
    if ((dollar_counts && take("$")) || take("\\'")) {
      return RegexPart{.re2 = "$", .exactly = Choice{{"", false, true}}};
    }
    if (take("\\b") || take("\\<") || take("\\>")) {
      return RegexPart{.re2 = "\\b", .stays_in_a_name = false};
    }
    if (take("\\B")) return RegexPart{.re2 = "\\B", .stays_in_a_name = false};
    return std::nullopt;
  }

  // Anything but a letter.
  std::optional<RegexPart> take_atom() {
    if (take(".")) return RegexPart{.re2 = "(?s:.)", .stays_in_a_name = false};
    if (take("[")) return bracket(rest_);
    if (take_operator('(')) return group();
    static constexpr std::pair<std::string_view, std::string_view> kShorthands[] = {
        {"\\w", "[:alnum:]_]"}, {"\\W", "^[:alnum:]_]"}, {"\\s", "[:space:]]"},
        {"\\S", "^[:space:]]"}, {"\\d", "0-9]"},         {"\\D", "^0-9]"}};
    for (auto [shorthand, members] : kShorthands) {
      if (take(shorthand)) return bracket(members);
    }
    return std::nullopt;
  }

  std::string_view take_letter() {
    if (take("\\")) {
      if (rest_.empty()) refuse("it ends with a backslash; double that");
      if (rest_.front() >= '1' && rest_.front() <= '9') {
        refuse("back-references are not supported; pipe the results of a wider one into grep");
      }
      if (!extended_ && rest_.front() == ')') refuse("a \\) has no \\(; add one");
    }
    const std::string_view letter = rest_.substr(0, first_character(rest_).size);
    rest_.remove_prefix(letter.size());
    return letter;
  }

  RegexPart literal(std::string_view letters) const {
    const std::string folded = fold(letters, folding_);
    RegexPart part{.re2 = "",
                   .exactly = Choice{{folded}},
                   .stays_in_a_name = folded.find('/') == std::string::npos};
    for (std::string_view rest = folded; !rest.empty();) {
      const Character next = first_character(rest);
      part.re2 += fmt::format("\\x{{{:X}}}", std::uint32_t{next.code});
      rest.remove_prefix(next.size);
    }
    return part;
  }

  RegexPart bracket(std::string_view& members) const {
    const auto set = CharacterSet::parse(members, CharacterSet::Dialect::Regex, folding_);
    if (!set) refuse("a [ is not closed; add ] or escape it");
    return {.re2 = set->in_re2_syntax(), .stays_in_a_name = !set->contains('/')};
  }

  RegexPart group() {
    if (++depth_ > kMaxNesting)
      refuse(fmt::format("groups nest past {}; simplify it", kMaxNesting));
    if (extended_) take("?:");
    RegexPart inner = alternatives();
    if (!take_operator(')')) refuse("a group is not closed; add its ) or escape the (");
    --depth_;
    return inner;
  }

  std::optional<unsigned> take_number() {
    unsigned number = 0;
    const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (parsed.ptr == rest_.data()) return std::nullopt;
    if (parsed.ec != std::errc() || number > kMaxRepeat) {
      refuse(fmt::format("a repeat is past the limit of {}; lower it", kMaxRepeat));
    }
    rest_.remove_prefix(parsed.ptr - rest_.data());
    return number;
  }

  std::optional<Repeat> take_repeat() {
    if (take("*")) return Repeat{0, kUnbounded};
    if (take_operator('+')) return Repeat{1, kUnbounded};
    if (take_operator('?')) return Repeat{0, 1};
    if (!take_operator('{')) return std::nullopt;
    const std::optional<unsigned> least = take_number();
    const std::optional<unsigned> most = take(",") ? take_number().value_or(kUnbounded) : least;
    if (!most || *most < least.value_or(0) || !take_operator('}')) {
      refuse("a repeat is malformed; write it as {2}, {2,} or {2,5}");
    }
    return Repeat{least.value_or(0), *most};
  }

  std::string_view rest_;
  bool extended_;
  Folding folding_;
  int depth_ = 0;
};

}  // namespace

RegexPart translate_regex(std::string_view pattern, bool extended, Folding folding) {
  const std::string composed = folding == Folding::None ? std::string(pattern) : compose(pattern);
  return Parser(composed, extended, folding).alternatives();
}

}  // namespace lockstep::finding
