#include "apps/find/index/format/journal.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "apps/find/index/format/checksum.h"

namespace lockstep::indexing {
namespace {

// An edit starts with a number, whose low bits are one of these or else the kind of an added path.
constexpr u32 kEditBits = 3;
constexpr u64 kDropStored = 4;
constexpr u64 kDropAdded = 5;

// The size has a seal of its own, so that damage to it cannot pass for an unfinished record.
constexpr std::size_t kRecordHeadBytes = sizeof(u64) + Header::kSealBytes;
constexpr std::size_t kAddedPerBlock = 256;

}  // namespace

void JournalRecord::add(std::string_view path, finding::PathKind kind, u32 stored_block) {
  append_number(u64{stored_block} << kEditBits | static_cast<u64>(kind), edits_);
  append_number(path.size(), edits_);
  edits_ += path;
}

void JournalRecord::drop_stored(PathNumber path) {
  append_number(u64{path} << kEditBits | kDropStored, edits_);
}

void JournalRecord::drop_added(u64 serial) {
  append_number(serial << kEditBits | kDropAdded, edits_);
}

std::string JournalRecord::to_bytes(u64 offset, u64 salt) const {
  std::string bytes;
  const u64 size = edits_.size();
  for (const std::string_view field : {bytes_of(size), std::string_view(edits_)}) {
    const u64 seal = seal_of(field, offset + bytes.size(), salt);
    bytes.append(field).append(bytes_of(seal));
  }
  return bytes;
}

bool Journal::load(std::string bytes, const Header& header) {
  bytes_ = std::move(bytes);
  std::string_view rest = bytes_;
  const auto is_sealed = [&](std::size_t at, std::size_t size) {
    const u64 offset = header.file_bytes() + (bytes_.size() - rest.size()) + at;
    return seal_of(rest.substr(at, size), offset, header.salt) == read_as<u64>(&rest[at + size]);
  };
  // A kill can leave part of a last record, and a power cut can leave zeros in its place.
  const auto ends_in_zeros = [&](std::size_t seal_at) {
    return rest.find_first_not_of('\0', seal_at) == std::string_view::npos;
  };
  while (rest.size() >= kRecordHeadBytes + Header::kSealBytes) {
    if (!is_sealed(0, sizeof(u64))) {
      if (ends_in_zeros(sizeof(u64))) break;
      return false;
    }
    const auto size = read_as<u64>(rest.data());
    if (size > rest.size() - kRecordHeadBytes - Header::kSealBytes) break;
    if (!is_sealed(kRecordHeadBytes, size)) {
      if (ends_in_zeros(kRecordHeadBytes + size)) break;
      return false;
    }
    if (!apply(rest.substr(kRecordHeadBytes, size), header.blocks)) return false;
    has_records_ = true;
    is_blank_ &= size == 0;
    rest.remove_prefix(kRecordHeadBytes + size + Header::kSealBytes);
  }
  is_blank_ &= rest.empty();
  split_into_blocks();
  return header.blocks + extra_blocks_ <= kMaxBlocks && dropped_.size() <= header.paths;
}

bool Journal::apply(std::string_view edits, u32 stored_blocks) {
  while (!edits.empty()) {
    u64 number = 0;
    if (!take_number(edits, number)) return false;
    const u64 edit = number % (1u << kEditBits);
    number >>= kEditBits;
    if (edit == kDropStored && number / kMaxBlockPaths < stored_blocks) {
      dropped_.push_back(static_cast<PathNumber>(number));
    } else if (edit == kDropAdded && number < added_.size()) {
      added_[number].text = {};
    } else if (u64 size = 0; edit < kDropStored && number < stored_blocks &&
                             take_number(edits, size) && size <= edits.size()) {
      const std::string_view path = edits.substr(0, size);
      if (path.empty() || path.find('\0') != std::string_view::npos) return false;
      added_.push_back({path, static_cast<u32>(number), static_cast<finding::PathKind>(edit)});
      edits.remove_prefix(size);
    } else {
      return false;
    }
  }
  return true;
}

void Journal::split_into_blocks() {
  std::erase_if(added_, [](const AddedPath& path) { return path.text.empty(); });
  // Each record is in order already, which suits a merge sort.
  std::ranges::stable_sort(added_, [](const AddedPath& a, const AddedPath& b) {
    return std::tie(a.stored_block, a.text) < std::tie(b.stored_block, b.text);
  });
  std::ranges::stable_sort(dropped_);

  std::span<const AddedPath> added = added_;
  std::span<const PathNumber> dropped = dropped_;
  const auto take_while = [](auto& items, auto belongs) {
    const auto taken = items.first(std::ranges::find_if_not(items, belongs) - items.begin());
    items = items.subspan(taken.size());
    return taken;
  };
  while (!added.empty() || !dropped.empty()) {
    const u32 stored = std::min(added.empty() ? kMaxBlocks : added.front().stored_block,
                                dropped.empty() ? kMaxBlocks : dropped.front() / kMaxBlockPaths);
    BlockSource source{
        stored, {}, take_while(dropped, [&](u32 path) { return path / kMaxBlockPaths == stored; })};
    auto own = take_while(added, [&](const AddedPath& one) { return one.stored_block == stored; });
    for (;; ++extra_blocks_) {
      source.added = own.first(std::min(own.size(), kAddedPerBlock));
      own = own.subspan(source.added.size());
      source.from = std::exchange(source.to, own.empty() ? std::string_view() : own.front().text);
      edited_.push_back({stored + extra_blocks_, source});
      if (own.empty()) break;
    }
  }
}

BlockSource Journal::source_of(u32 block) const {
  const auto after = std::ranges::upper_bound(edited_, block, {}, &Edited::block);
  if (after == edited_.begin()) return {block};
  const Edited& latest = after[-1];
  if (latest.block == block) return latest.source;
  return {latest.source.stored_block + (block - latest.block)};
}

}  // namespace lockstep::indexing
