#include "apps/find/gitignore.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "apps/find/roots.h"
#include "lockstep/error.h"

namespace lockstep::finding {
namespace {

constexpr const char* kRepositoryRules = ".git/info/exclude";

void append_parts(std::string_view path, std::vector<std::string_view>& parts) {
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    parts.push_back(part);
    path.remove_prefix(std::min(path.size(), part.size() + 1));
  }
}

std::string_view without_trailing_blanks(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') continue;
    if (line[i] == '\\') ++i;
    end = i + 1;
  }
  return line.substr(0, end);
}

}  // namespace

// On a mismatch only the latest `**` need take another part, so this is never exponential.
bool IgnoreRules::Rule::matches(const Parts& path) const {
  std::size_t next = 0;
  std::size_t after_stars = 0;
  std::size_t resume_at = 0;
  for (std::size_t at = 0; at < path.size();) {
    const bool has_part = next < parts.size();
    const std::optional<Glob>* part = has_part ? &parts[next] : nullptr;
    if (has_part && !*part) {
      after_stars = ++next;
      resume_at = at;
    } else if (has_part && (*part)->matches(path[at])) {
      ++next;
      ++at;
    } else if (after_stars != 0) {
      next = after_stars;
      at = ++resume_at;
    } else {
      return false;
    }
  }
  return next == parts.size();
}

std::optional<IgnoreRules::Rule> IgnoreRules::parse_rule(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  line = without_trailing_blanks(line);
  if (line.starts_with('#')) return std::nullopt;
  Rule rule{.parts = {}, .is_negated = line.starts_with('!'), .only_folders = line.ends_with('/')};
  if (rule.is_negated) line.remove_prefix(1);
  if (rule.only_folders) line.remove_suffix(1);
  if (line.find('/') == std::string_view::npos) rule.parts.emplace_back();
  if (line.starts_with('/')) line.remove_prefix(1);
  if (line.empty()) return std::nullopt;

  Parts texts;
  append_parts(line, texts);
  // A final `**` takes at least one part.
  if (texts.back() == "**") texts.emplace_back("*");
  try {
    for (const std::string_view text : texts) {
      rule.parts.push_back(text == "**" ? std::nullopt : std::optional(Glob(text, Folding::None)));
    }
  } catch (const Error&) {
    return std::nullopt;  // Git lets a malformed pattern match nothing.
  }
  return rule;
}

IgnoreRules::Pointer IgnoreRules::with_file(Pointer outer, const std::string& file, std::size_t cut,
                                            const std::string& prefix) {
  // Like Git, this follows no link; nor can a pipe of that name hold up the crawl.
  if (kind_on_disk(file) != PathKind::File) return outer;
  const auto added = std::make_shared<IgnoreRules>();
  std::ifstream text(file);
  bool is_first = true;
  for (std::string line; std::getline(text, line); is_first = false) {
    if (is_first && line.starts_with(kUtf8Mark)) line.erase(0, kUtf8Mark.size());
    if (std::optional<Rule> rule = parse_rule(line)) added->rules_.push_back(std::move(*rule));
  }
  added->outer_ = std::move(outer);
  added->cut_ = cut;
  added->prefix_ = prefix;
  return added;
}

IgnoreRules::Pointer IgnoreRules::above(const std::string& root) {
  std::error_code unreachable;
  const std::filesystem::path start = std::filesystem::canonical(root, unreachable);
  std::vector<std::filesystem::path> ancestors;
  for (std::filesystem::path at = start; kind_on_disk(at / ".git") == PathKind::Unknown;) {
    if (!at.has_relative_path()) return nullptr;
    ancestors.push_back(at = at.parent_path());
  }
  const std::size_t cut = join_path(root, "").size();
  Pointer rules;
  for (auto folder = ancestors.rbegin(); folder != ancestors.rend(); ++folder) {
    const std::string prefix = start.lexically_relative(*folder);
    if (folder == ancestors.rbegin())
      rules = with_file(rules, *folder / kRepositoryRules, cut, prefix);
    rules = with_file(rules, *folder / ".gitignore", cut, prefix);
  }
  return rules;
}

IgnoreRules::Pointer IgnoreRules::apply(Pointer inherited, const std::string& folder,
                                        FolderListing& listing) {
  const auto name_of = [&](FolderEntry entry) { return listing.name_of(entry); };
  const auto holds = [&](std::string_view name) {
    return std::ranges::binary_search(listing.entries, name, {}, name_of);
  };
  std::string path = join_path(folder, "");
  const std::size_t cut = path.size();
  // A repository within another does not obey the outer one's rules.
  Pointer rules =
      holds(".git") ? with_file(nullptr, path + kRepositoryRules, cut) : std::move(inherited);
  if (holds(".gitignore")) rules = with_file(rules, path + ".gitignore", cut);
  std::erase_if(listing.entries, [&](FolderEntry entry) {
    if (name_of(entry) == ".git") return true;
    path.replace(cut, std::string::npos, name_of(entry));
    return rules && rules->ignores(path, entry.kind == PathKind::Folder);
  });
  return rules;
}

// The last rule that matches decides, and a deeper file's rules come later.
bool IgnoreRules::ignores(std::string_view path, bool is_folder) const {
  Parts parts;
  for (const IgnoreRules* file = this; file != nullptr; file = file->outer_.get()) {
    parts.clear();
    append_parts(file->prefix_, parts);
    append_parts(path.substr(file->cut_), parts);
    for (auto rule = file->rules_.rbegin(); rule != file->rules_.rend(); ++rule) {
      // Most rules fail on the name, so that is tried first.
      const std::optional<Glob>& last = rule->parts.back();
      if ((is_folder || !rule->only_folders) && last && last->matches(parts.back()) &&
          rule->matches(parts)) {
        return !rule->is_negated;
      }
    }
  }
  return false;
}

}  // namespace lockstep::finding
