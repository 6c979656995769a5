// Changes an index where it lies, by appending to its journal. A file has one editor at a time.
#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "apps/find/index/format/block.h"

namespace lockstep::indexing {

bool has_editor(const std::string& file);
[[noreturn]] void throw_already_watched(const std::string& file);

using KindsByPath = std::map<std::string, finding::PathKind, std::less<>>;

class Editor {
 public:
  // `file` is open for reading and writing. Throws if it has an editor.
  Editor(const std::string& name, runtime::Descriptor file);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor();

  // Only a file whose journal was blank may be edited.
  const IndexFile& file() const { return file_; }
  u64 paths() const { return file_.header().paths + added_.size() - dropped_.size(); }
  u64 journal_bytes() const { return end_ - file_.header().file_bytes(); }

  // Makes `paths` all that lies at `top` and below it, apart from the paths of lists.
  void replace_tree(const std::string& top, KindsByPath paths);
  // Readers see all edits since the last call at once.
  void publish();

 private:
  struct Added {
    u64 serial;
    finding::PathKind kind;
  };

  struct Stored {
    std::string path;
    finding::PathKind kind;
  };

  const std::vector<Stored>& paths_of(u32 block);
  u32 block_for(std::string_view path);
  // Drops what lies in [from, to) and is not in `wanted`, and takes out of `wanted` what is there.
  void keep_only(const std::string& from, const std::string& to, KindsByPath& wanted);

  IndexFile file_;
  Block block_;
  std::vector<std::string> first_paths_;  // Of the stored blocks. Each is read on first need.
  // Changes come in byte order, so most fall in the block of the one before.
  u32 latest_block_ = kMaxBlocks;
  std::vector<Stored> latest_paths_;
  std::map<std::string, Added> added_;
  std::unordered_set<PathNumber> dropped_;
  u64 next_serial_ = 0;
  JournalRecord record_;
  u64 end_;
};

}  // namespace lockstep::indexing
