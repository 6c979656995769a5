#include "apps/rollout/four_x/json.h"

#include <fcntl.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "runtime/cpu/descriptor.h"
#include "runtime/errors.h"

namespace lockstep::four_x {

struct Json::Value {
  enum Kind { kOther, kNumber, kText, kList, kObject };

  Kind kind = kOther;
  double number = 0;
  std::string text = {};
  Names keys = {};
  std::vector<Value> items = {};
};

struct Json::Document {
  std::string source;
  OverrideLog* overrides;
  Value root;
};

namespace {

using Value = Json::Value;

constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxDepth = 32;
constexpr std::size_t kLongestShownName = 80;

// Receives nlohmann-json's events. Its own tree would let a repeated key pass in silence.
class TreeBuilder {
 public:
  explicit TreeBuilder(Json::Value& root) : root_(root) {}

  bool null() { return add({}); }
  bool boolean(bool /*value*/) { return add({}); }
  bool binary(const nlohmann::json::binary_t& /*value*/) { return add({}); }
  bool number_integer(i64 value) { return add({Value::kNumber, static_cast<double>(value)}); }
  bool number_unsigned(u64 value) { return add({Value::kNumber, static_cast<double>(value)}); }
  bool number_float(double value, const std::string& /*text*/) {
    return add({Value::kNumber, value});
  }
  bool string(const std::string& text) { return add({Value::kText, 0, text}); }
  bool start_array(std::size_t /*size*/) { return add({Value::kList}); }
  bool start_object(std::size_t /*size*/) { return add({Value::kObject}); }
  bool end_array() { return end_object(); }
  bool end_object() {
    open_.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    open_.back().value->keys.push_back(name);
    if (!open_.back().keys.insert(name).second) problem = path() + ": this key appears twice";
    return problem.empty();
  }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const std::exception& error) {
    // Past the library's own tag, and short of the text that it would quote.
    const std::string_view message = error.what();
    const std::size_t start = message.find("] ") + 2;
    problem = message.substr(start, message.find("; last read") - start);
    return false;
  }

  std::string problem;

 private:
  struct Open {
    Value* value;
    std::set<std::string> keys = {};
  };

  bool add(Value value) {
    Value& added = open_.empty() ? root_ : open_.back().value->items.emplace_back();
    added = std::move(value);
    if (added.kind >= Value::kList) open_.push_back({&added});
    if (open_.size() > kMaxDepth) problem = fmt::format("it nests more than {} deep", kMaxDepth);
    return problem.empty();
  }

  std::string path() const {
    std::string path;
    for (const Open& open : open_) {
      path += open.value->kind == Value::kList
                  ? fmt::format("[{}]", open.value->items.size() - 1)
                  : (path.empty() ? "" : ".") + open.value->keys.back();
    }
    return path;
  }

  Value& root_;
  std::vector<Open> open_;
};

// `bytes` start with a byte-order mark. A lone surrogate becomes a byte that is not UTF-8, which
// the parser skips in a comment and reports, with its line, anywhere else.
std::string from_utf16(std::string bytes, const std::string& source) {
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw_error(ErrorKind::Io, "{}: this system cannot read UTF-16; save it as UTF-8", source);
  }
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> closer(converter,
                                                                                 iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  while (iconv(converter, &from, &unread, &to, &room) != 0 && unread >= 2) {
    from += 2;
    unread -= 2;
    *to++ = '\xFF';
    --room;
  }
  text.resize(text.size() - room);
  return text;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool differs = (letter | ' ') != (b[j - 1] | ' ');
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + differs}));
    }
  }
  return row.back();
}

// Writes `substitute` in place of `replaced`.
void write(const Value& value, const Value* replaced, const Value& substitute, std::string& text) {
  if (&value == replaced) return write(substitute, nullptr, substitute, text);
  if (value.kind == Value::kOther) text += "null";
  if (value.kind == Value::kNumber) text += fmt::format("{}", value.number);
  if (value.kind == Value::kText) text += json_text(value.text);
  if (value.kind < Value::kList) return;
  const bool is_object = value.kind == Value::kObject;
  text += is_object ? '{' : '[';
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    if (i != 0) text += ',';
    if (is_object) text += json_text(value.keys[i]) + ':';
    write(value.items[i], replaced, substitute, text);
  }
  text += is_object ? '}' : ']';
}

}  // namespace

std::string describe_unknown(std::string_view kind, std::string_view name, const Names& names) {
  name = name.substr(0, kLongestShownName);
  if (names.empty()) return fmt::format("unknown {} '{}'; there are none", kind, name);
  const auto nearest = std::ranges::min_element(
      names, {}, [name](const std::string& valid) { return edit_distance(name, valid); });
  return fmt::format("unknown {} '{}'; did you mean '{}'?", kind, name, *nearest);
}

std::string json_text(std::string_view text) {
  std::string quoted;
  for (const char letter : nlohmann::json(text).dump()) {
    // JSON allows these two, but one could end a script element and the other is a control.
    quoted += letter == '<' ? "\\u003c" : letter == '\x7F' ? "\\u007f" : std::string(1, letter);
  }
  return quoted;
}

std::optional<i64> OverrideLog::value_for(std::string_view path) {
  if (overrides_.empty()) return std::nullopt;
  constexpr std::string_view kInlineRules = "rules.";
  if (path.starts_with(kInlineRules)) path.remove_prefix(kInlineRules.size());
  const auto entry = overrides_.find(paths_.emplace_back(path));
  return entry != overrides_.end() ? std::optional(entry->second) : std::nullopt;
}

std::optional<std::pair<std::string, std::string>> OverrideLog::first_unused() const {
  for (const auto& entry : overrides_) {
    if (std::ranges::count(paths_, entry.first) != 0) continue;
    return std::pair(entry.first, describe_unknown("number", entry.first, paths_));
  }
  return std::nullopt;
}

Json Json::parse(std::string_view text, std::string source, OverrideLog* overrides) {
  if (text.size() > kMaxFileBytes) {
    throw_error(ErrorKind::Capacity, "{}: it is larger than the limit of {} MiB", source,
                kMaxFileBytes >> 20);
  }
  std::string converted;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = converted = from_utf16(std::string(text), source);
  }
  const auto document = std::make_shared<Document>(Document{std::move(source), overrides, {}});
  TreeBuilder builder(document->root);
  if (!nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, true,
                                 true)) {
    throw_error(ErrorKind::InvalidArgument, "{}: {}", document->source, builder.problem);
  }
  return {document, &document->root, ""};
}

std::string Json::written_with(std::string_view key, const Json& value) const {
  std::string text;
  write(*value_, (*this)[key].value_, *value.value_, text);
  return text;
}

Json Json::load(const std::filesystem::path& file, OverrideLog* overrides) {
  const std::string name = file == "-" ? "standard input" : file.string();
  const runtime::Descriptor input(file == "-" ? dup(STDIN_FILENO)
                                              : open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 1 << 16> piece;
  while (text.size() <= kMaxFileBytes) {
    const ssize_t bytes =
        input.number() < 0 ? -1 : read(input.number(), piece.data(), piece.size());
    if (bytes == 0) break;
    if (bytes > 0) {
      text.append(piece.data(), bytes);
    } else if (errno != EINTR) {
      throw_error(ErrorKind::Io, "cannot read {}: {}", name, runtime::describe_errno(errno));
    }
  }
  return parse(text, name, overrides);
}

void Json::fail(std::string_view problem) const {
  throw_error(ErrorKind::InvalidArgument, "{}: {}{}{}", document_->source, path_,
              path_.empty() ? "" : ": ", problem);
}

const Value& Json::expect(int kind, const char* wanted) const {
  if (value_ == nullptr) fail(fmt::format("this is missing; it must be {}", wanted));
  if (value_->kind != kind) fail(fmt::format("this must be {}", wanted));
  return *value_;
}

bool Json::is_text() const { return is_present() && value_->kind == Value::kText; }
bool Json::is_list() const { return is_present() && value_->kind == Value::kList; }

Json Json::operator[](std::string_view key) const {
  const Value& object = expect(Value::kObject, "an object");
  const auto place =
      static_cast<std::size_t>(std::ranges::find(object.keys, key) - object.keys.begin());
  return {document_, place < object.items.size() ? &object.items[place] : nullptr,
          fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key.substr(0, kLongestShownName))};
}

void Json::expect_keys(const Names& keys) const {
  for (const std::string& key : expect(Value::kObject, "an object").keys) {
    // Editors keep a schema there.
    if (std::ranges::count(keys, key) != 0 || key == "$schema") continue;
    (*this)[key].fail(describe_unknown("key", key, keys));
  }
}

Names Json::keys(std::size_t most) const {
  Names keys = expect(Value::kObject, "an object").keys;
  std::ranges::sort(keys);
  if (keys.size() > most)
    fail(fmt::format("{} entries are more than the limit of {}", keys.size(), most));
  for (const std::string& key : keys) {
    if (key.empty() || key.size() > kLongestShownName) {
      (*this)[key].fail(fmt::format("a name must have from 1 to {} bytes", kLongestShownName));
    }
  }
  return keys;
}

std::vector<Json> Json::items(std::size_t most) const {
  if (!is_present()) return {};
  const std::vector<Value>& values = expect(Value::kList, "a list").items;
  if (values.size() > most) {
    fail(fmt::format("{} entries are more than the limit of {}", values.size(), most));
  }
  std::vector<Json> items;
  items.reserve(values.size());
  for (const Value& value : values) {
    items.push_back({document_, &value, fmt::format("{}[{}]", path_, items.size())});
  }
  return items;
}

const std::string& Json::text() const { return expect(Value::kText, "text in quotes").text; }

u32 Json::number(u32 least, u32 most, std::optional<u32> if_absent) const {
  OverrideLog* const overrides = document_->overrides;
  const std::optional<i64> given =
      overrides != nullptr ? overrides->value_for(path_) : std::nullopt;
  if (!given && !is_present() && if_absent) return *if_absent;
  const auto range = [&] { return fmt::format("a whole number from {} to {}", least, most); };
  const double value =
      given ? static_cast<double>(*given) : expect(Value::kNumber, range().c_str()).number;
  if (value < least || value > most || value != std::floor(value)) {
    fail(fmt::format("{} is not {}", value, range()));
  }
  return static_cast<u32>(value);
}

u32 Json::index_in(const Names& names, std::string_view kind) const {
  const auto name = std::ranges::find(names, text());
  if (name == names.end()) fail(describe_unknown(kind, text(), names));
  return static_cast<u32>(name - names.begin());
}

}  // namespace lockstep::four_x
