// The edits that a watcher has appended to an index, and the blocks that they make of the stored
// ones. Each edit names its block, so reading the journal needs no look at the paths.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/folder_reader.h"
#include "apps/find/index/format/format.h"

namespace lockstep::indexing {

// A stored path: its block times `kMaxBlockPaths`, plus its place there.
using PathNumber = u32;

// Edits that readers see all at once or not at all.
class JournalRecord {
 public:
  void add(std::string_view path, finding::PathKind kind, u32 stored_block);
  void drop_stored(PathNumber path);
  // `serial` counts the journal's earlier `add`s.
  void drop_added(u64 serial);

  bool is_empty() const { return edits_.empty(); }
  // For this place in the file.
  std::string to_bytes(u64 offset, u64 salt) const;

 private:
  std::string edits_;
};

struct AddedPath {
  std::string_view text;
  u32 stored_block;
  finding::PathKind kind;
};

// What a block is made of: the paths of a stored one that lie in [from, to) and were not dropped,
// and some added ones. A stored block that gained many paths is split into several.
struct BlockSource {
  bool is_edited() const { return !added.empty() || !dropped.empty(); }

  u32 stored_block = 0;
  std::span<const AddedPath> added = {};  // In byte order.
  std::span<const PathNumber> dropped = {};
  std::string_view from = {};
  std::string_view to = {};  // Empty for no limit.
};

class Journal {
 public:
  struct Edited {
    u32 block;
    BlockSource source;
  };

  Journal() = default;
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // `bytes` follow the recipe. Returns false if they are damaged.
  bool load(std::string bytes, const Header& header);

  // A watcher starts with a record of no edits.
  bool has_records() const { return has_records_; }
  // Whether there is nothing but such records.
  bool is_blank() const { return is_blank_; }
  u64 added_count() const { return added_.size(); }
  u64 dropped_count() const { return dropped_.size(); }
  u32 extra_blocks() const { return extra_blocks_; }

  // In rising order.
  std::span<const Edited> edited() const { return edited_; }
  BlockSource source_of(u32 block) const;

 private:
  bool apply(std::string_view edits, u32 stored_blocks);
  void split_into_blocks();

  std::string bytes_;
  std::vector<AddedPath> added_;
  std::vector<PathNumber> dropped_;
  std::vector<Edited> edited_;
  u32 extra_blocks_ = 0;
  bool has_records_ = false;
  bool is_blank_ = true;
};

}  // namespace lockstep::indexing
