// One block of an index at a time. Its folders and its names are each unpacked on first need.
#pragma once

#include "apps/find/folder_reader.h"
#include "apps/find/index/format/index_file.h"
#include "apps/find/index/format/strings.h"

namespace lockstep::indexing {

// Where a block's paths are put together with the journal's.
struct EditedBlock {
  void clear();
  void add(std::string_view folder, std::string_view name, finding::PathKind kind);

  Strings folders, names;
  std::vector<u32> run_ends;
  std::string kinds;
};

// A path is cut after its last slash. Consecutive paths with the same folder are a run.
class Block {
 public:
  explicit Block(const IndexFile& file, finding::Folding folding = finding::Folding::None)
      : file_(file), folding_(folding) {}

  // With the journal's edits, after which a block may be empty.
  void open(u32 number);
  // Without them. The two count blocks differently.
  void open_stored(u32 number);

  u32 number() const { return number_; }
  u32 size() const { return entry_.paths; }
  bool has(u32 flag) const { return (entry_.flags & flag) != 0; }

  const Strings& folders();
  const Strings& names();
  const Strings& folded_folders();
  const Strings& folded_names();

  // For each folder, one past its last path.
  std::span<const u32> run_ends();
  finding::PathKind kind(u32 path);
  // The paths whose folded name is empty, so that their true name is part of the folder.
  Bits nameless();

  // Calls `visit(path, its run)` in rising order.
  template <class Visit>
  void for_each(const Bits& paths, Visit visit) {
    if (paths.is_empty()) return;
    const std::span<const u32> ends = run_ends();
    u32 run = 0;
    paths.for_each([&](u32 path) {
      while (path >= ends[run]) ++run;
      visit(path, run);
    });
  }

  // Calls `visit(whole path, its kind, its place)` for all paths, in rising order.
  template <class Visit>
  void for_each_path(Visit visit) {
    for_each(Bits::first(size()),
             [&](u32 path, u32 run) { visit(whole_path(path, run), kind(path), path); });
  }

  // The result lasts until the next call.
  std::string_view whole_path(u32 path, u32 run) {
    return joined_.assign(folders()[run]).append(names()[path]);
  }

  void append_to(PathText& text, const Bits& paths, char terminator);

 private:
  struct Unpacked {
    Strings strings;
    bool is_ready = false;
  };

  const Strings& folded(const Strings& strings, Unpacked& into);
  void apply_edits(const BlockSource& source);

  const IndexFile& file_;
  finding::Folding folding_;
  u32 number_ = 0;
  BlockEntry entry_{};
  Unpacked folders_, names_, folded_folders_, folded_names_;
  std::vector<u32> run_ends_;
  std::string_view kinds_;
  std::string joined_;
  ReadBuffer directory_bytes_, folder_bytes_, name_bytes_;
  EditedBlock edited_;
};

}  // namespace lockstep::indexing
