#include "apps/find/index/format/block.h"

#include "apps/find/query/ascii.h"

namespace lockstep::indexing {

using finding::Folding;

void EditedBlock::clear() {
  folders.clear();
  names.clear();
  run_ends.clear();
  kinds.clear();
}

void EditedBlock::add(std::string_view folder, std::string_view name, finding::PathKind kind) {
  if (folders.count == 0 || folders[folders.count - 1] != folder) {
    folders.push_back(folder);
    run_ends.push_back(0);
  }
  if (names.count % 4 == 0) kinds += '\0';
  kinds.back() = static_cast<char>(kinds.back() | static_cast<int>(kind) << (names.count % 4 * 2));
  names.push_back(name);
  run_ends.back() = names.count;
}

void Block::open(u32 number) {
  const BlockSource source = file_.journal().source_of(number);
  open_stored(source.stored_block);
  number_ = number;
  if (source.is_edited()) apply_edits(source);
}

void Block::apply_edits(const BlockSource& source) {
  Bits kept = Bits::first(size());
  for (const PathNumber path : source.dropped) kept.remove(path % kMaxBlockPaths);
  if (size() + source.added.size() > kMaxBlockPaths) file_.throw_damaged();

  edited_.clear();
  u32 flags = entry_.flags | kHasKinds;
  u64 bytes = 0;
  const auto add = [&](std::string_view path, std::size_t cut, finding::PathKind path_kind) {
    if ((bytes += path.size() + 1) > kMaxBlockBytes) file_.throw_damaged();
    edited_.add(path.substr(0, cut), path.substr(cut), path_kind);
  };
  auto next = source.added.begin();
  const auto add_next = [&] {
    add(next->text, folder_size(next->text), next->kind);
    if (!finding::is_ascii(next->text)) flags |= kHasNonAscii;
    if (next->text.ends_with('/')) flags |= kHasFinalSlash;
    ++next;
  };
  for_each(kept, [&](u32 path, u32 run) {
    const std::string_view text = whole_path(path, run);
    if (text < source.from || (!source.to.empty() && text >= source.to)) return;
    while (next != source.added.end() && next->text < text) add_next();
    add(text, folders()[run].size(), kind(path));
  });
  while (next != source.added.end()) add_next();

  std::swap(folders_.strings, edited_.folders);
  std::swap(names_.strings, edited_.names);
  std::swap(run_ends_, edited_.run_ends);
  kinds_ = edited_.kinds;
  folders_.is_ready = names_.is_ready = true;
  entry_.paths = static_cast<std::uint16_t>(names_.strings.count);
  entry_.flags = flags;
}

void Block::open_stored(u32 number) {
  number_ = number;
  entry_ = file_.stored_block(number, directory_bytes_);
  for (Unpacked* part : {&folders_, &names_, &folded_folders_, &folded_names_}) {
    part->is_ready = false;
  }
}

const Strings& Block::folders() {
  if (folders_.is_ready) return folders_.strings;
  std::string_view bytes = file_.part(entry_.folder_offset, entry_.folder_part, folder_bytes_);
  run_ends_.resize(entry_.folders);
  u32 end = 0;
  for (u32 run = 0; run < entry_.folders; ++run) {
    run_ends_[run] = end += read_as<std::uint16_t>(&bytes[run * sizeof(std::uint16_t)]);
  }
  bytes.remove_prefix(entry_.folders * sizeof(std::uint16_t));
  kinds_ = bytes.substr(0, kind_bytes_of(entry_));
  bytes.remove_prefix(kinds_.size());
  if (end != size() ||
      !unpack(bytes, entry_.folders, entry_.folder_part.text_bytes, folders_.strings)) {
    file_.throw_damaged();
  }
  if (u64{entry_.folder_part.text_bytes} * size() + entry_.name_part.text_bytes > kMaxBlockBytes) {
    u64 total = entry_.name_part.text_bytes;
    for (u32 run = 0, start = 0; run < entry_.folders; start = run_ends_[run++]) {
      total += (run_ends_[run] - start) * folders_.strings[run].size();
    }
    if (total > kMaxBlockBytes) file_.throw_damaged();
  }
  folders_.is_ready = true;
  return folders_.strings;
}

const Strings& Block::names() {
  if (names_.is_ready) return names_.strings;
  const std::string_view bytes = file_.part(entry_.name_offset, entry_.name_part, name_bytes_);
  if (!unpack(bytes, size(), entry_.name_part.text_bytes, names_.strings)) {
    file_.throw_damaged();
  }
  names_.is_ready = true;
  return names_.strings;
}

const Strings& Block::folded(const Strings& strings, Unpacked& into) {
  if (folding_ == Folding::None) return strings;
  if (!into.is_ready) fold_strings(strings, folding_, !has(kHasNonAscii), into.strings);
  into.is_ready = true;
  return into.strings;
}

const Strings& Block::folded_folders() { return folded(folders(), folded_folders_); }

const Strings& Block::folded_names() { return folded(names(), folded_names_); }

std::span<const u32> Block::run_ends() {
  folders();
  return run_ends_;
}

finding::PathKind Block::kind(u32 path) {
  if (!has(kHasKinds)) return finding::PathKind::Unknown;
  folders();
  return static_cast<finding::PathKind>(static_cast<u8>(kinds_[path / 4]) >> (path % 4 * 2) & 3);
}

Bits Block::nameless() {
  const bool may_fold_away = folding_ == Folding::CaseAndAccents && has(kHasNonAscii);
  if (!has(kHasFinalSlash) && !may_fold_away) return {};
  return strings_holding(folded_names(), {"", true, true});
}

void Block::append_to(PathText& text, const Bits& paths, char terminator) {
  if (!paths.is_empty()) append_paths(folders(), run_ends(), names(), paths, terminator, text);
}

}  // namespace lockstep::indexing
