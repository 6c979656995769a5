// JSON as people write it, with errors that say where they are and what was likely meant.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/dialect.h"
#include "lockstep/rollout.h"

namespace lockstep::four_x {

using Names = std::vector<std::string>;

// Gives each number that is read the chance to be overridden.
class OverrideLog {
 public:
  explicit OverrideLog(Overrides overrides) : overrides_(std::move(overrides)) {}

  // Unless the path has an override already.
  void add(const std::string& path, i64 value) { overrides_.emplace(path, value); }
  std::optional<i64> value_for(std::string_view path);
  // The first path that was never read, and what is wrong with it.
  std::optional<std::pair<std::string, std::string>> first_unused() const;

 private:
  Overrides overrides_;
  Names paths_;
};

class Json {
 public:
  // `source` names the text in errors. Comments, a byte-order mark and UTF-16 are accepted.
  static Json parse(std::string_view text, std::string source, OverrideLog* overrides = nullptr);
  static Json load(const std::filesystem::path& file, OverrideLog* overrides = nullptr);

  [[noreturn]] void fail(std::string_view problem) const;

  // A member that is missing gives an absent value, which fails when it is read.
  bool is_present() const { return value_ != nullptr; }
  bool is_text() const;
  bool is_list() const;

  Json operator[](std::string_view key) const;
  // Fails if the object has any other.
  void expect_keys(const Names& keys) const;
  // Sorted, since tools reorder keys and that must not change a game.
  Names keys(std::size_t most) const;
  // None if it is absent.
  std::vector<Json> items(std::size_t most) const;

  const std::string& text() const;
  u32 number(u32 least, u32 most, std::optional<u32> if_absent = {}) const;
  // The place of this text in `names`.
  u32 index_in(const Names& names, std::string_view kind) const;

  // This object as text, with `value` in place of the member `key`.
  std::string written_with(std::string_view key, const Json& value) const;

  struct Value;

 private:
  struct Document;
  Json(std::shared_ptr<const Document> document, const Value* value, std::string path)
      : document_(std::move(document)), value_(value), path_(std::move(path)) {}

  const Value& expect(int kind, const char* wanted) const;

  std::shared_ptr<const Document> document_;
  const Value* value_;
  std::string path_;
};

// Such as "unknown unit type 'archr'; did you mean 'archer'?".
std::string describe_unknown(std::string_view kind, std::string_view name, const Names& names);

// In quotes, and safe inside an HTML script element too.
std::string json_text(std::string_view text);

}  // namespace lockstep::four_x
