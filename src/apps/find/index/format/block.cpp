#include "apps/find/index/format/block.h"

namespace lockstep::indexing {

using finding::Folding;

void Block::open(u32 number) {
  number_ = number;
  entry_ = file_.block(number);
  for (Unpacked* part : {&folders_, &names_, &folded_folders_, &folded_names_}) {
    part->is_ready = false;
  }
}

const Strings& Block::folders() {
  if (folders_.is_ready) return folders_.strings;
  std::string_view bytes = file_.folder_part(entry_);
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
  if (!unpack(file_.name_part(entry_), size(), entry_.name_part.text_bytes, names_.strings)) {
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
