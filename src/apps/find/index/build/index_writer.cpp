#include "apps/find/index/build/index_writer.h"

#include "apps/find/index/format/checksum.h"
#include "apps/find/index/format/gram_filter.h"
#include "apps/find/index/format/strings.h"
#include "apps/find/query/ascii.h"
#include "runtime/access.h"
#include "runtime/cpu/pipeline.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

// So that a block of very long paths still unpacks within a core's own cache.
constexpr std::size_t kLargestBlockBytes = std::size_t{512} << 10;
// In flight beyond one for each thread, so that none waits for the serial stages.
constexpr std::size_t kSpareDrafts = 6;
// A group's folder parts lie together, so that a search of folders alone can read several at once.
constexpr std::size_t kBlocksPerGroup = 64;

struct BlockDraft {
  explicit BlockDraft(u32 filter_bits) : grams(filter_bits) {}

  // Returns false if there were no more paths.
  bool fill(PathSorter& sorter, u32 most_paths) {
    text.clear();
    ends.clear();
    kinds.clear();
    while (ends.size() < most_paths && text.size() < kLargestBlockBytes) {
      const PathSorter::Path* path = sorter.next();
      if (path == nullptr) break;
      text += path->text;
      ends.push_back(static_cast<u32>(text.size()));
      kinds.push_back(path->kind);
    }
    return !ends.empty();
  }

  void cut_paths() {
    folders.clear();
    names.clear();
    run_sizes.clear();
    entry = {};
    const bool is_ascii = finding::is_ascii(text);
    if (!is_ascii) entry.flags |= kHasNonAscii;
    std::string_view before;
    u32 start = 0;
    for (const u32 end : ends) {
      const std::string_view path(&text[start], end - start);
      start = end;
      grams.add(path, before, is_ascii || finding::is_ascii(path));
      before = path;
      const std::string_view folder = path.substr(0, folder_size(path));
      if (folders.empty() || folders.back() != folder) {
        folders.push_back(folder);
        run_sizes.push_back(0);
      }
      ++run_sizes.back();
      if (names.emplace_back(path.substr(folder.size())).empty()) entry.flags |= kHasFinalSlash;
    }
  }

  void pack() {
    entry.paths = static_cast<std::uint16_t>(names.size());
    entry.folders = static_cast<std::uint16_t>(folders.size());
    if (std::ranges::max(kinds) != finding::PathKind::Unknown) entry.flags |= kHasKinds;

    column = grams.take_column();
    packed.clear();
    for (const std::uint16_t size : run_sizes) packed += bytes_of(size);
    for (std::size_t byte = 0; byte < kind_bytes_of(entry); ++byte) {
      u32 four = 0;
      for (std::size_t i = 4 * byte; i < std::min(4 * byte + 4, kinds.size()); ++i) {
        four |= static_cast<u32>(kinds[i]) << (i % 4 * 2);
      }
      packed += static_cast<char>(four);
    }
    entry.folder_part = end_part(0, folders);
    entry.name_part = end_part(packed.size(), names);
  }

  BlockPart end_part(std::size_t start, std::span<const std::string_view> strings) {
    append_packed(strings, packed);
    std::size_t text_bytes = 0;
    for (const std::string_view string : strings) text_bytes += string.size() + 1;
    const std::string_view part = std::string_view(packed).substr(start);
    return {static_cast<u32>(part.size()), static_cast<u32>(text_bytes), checksum_of(part)};
  }

  std::string text;
  std::vector<u32> ends;
  std::vector<finding::PathKind> kinds;

  std::vector<std::string_view> folders;
  std::vector<std::string_view> names;
  std::vector<std::uint16_t> run_sizes;
  GramSet grams;

  BlockEntry entry{};
  std::string packed;
  FilterColumn column;
};

}  // namespace

Header write_index(const Device& device, PathSorter& paths, std::string_view recipe,
                   const Layout& layout, const std::function<void(std::string_view)>& append) {
  paths.finish();
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device);
  const runtime::StageTimer timer(chooser.counters(), "pack");
  Header header{};
  u64 written = 0;
  const auto write = [&](std::string_view bytes) {
    append(bytes);
    return std::exchange(written, written + bytes.size());
  };
  write(bytes_of(header));

  std::vector<BlockEntry> directory;
  FilterWriter filter(layout.filter_bits);
  // Drafts end in order, so the one that started a round ago is free.
  std::vector<BlockDraft> drafts(chooser.threads().size() + kSpareDrafts,
                                 BlockDraft(layout.filter_bits));
  std::size_t started = 0;
  const auto fill = [&] {
    BlockDraft* draft = &drafts[started++ % drafts.size()];
    // Smaller blocks are faster to search, but their number is limited.
    const u32 most_paths = layout.block_paths * (started > kMaxBlocks / 2 ? 2 : 1);
    return draft->fill(paths, most_paths) ? draft : nullptr;
  };
  const auto pack = [&](void* item) {
    auto* const draft = static_cast<BlockDraft*>(item);
    draft->cut_paths();
    draft->pack();
  };
  std::string name_parts;
  std::size_t group_start = 0;
  const auto end_group = [&] {
    const u64 offset = write(name_parts);
    for (; group_start < directory.size(); ++group_start) {
      directory[group_start].name_offset += offset;
    }
    name_parts.clear();
  };
  const auto store = [&](void* item) {
    auto* const draft = static_cast<BlockDraft*>(item);
    if (directory.size() == kMaxBlocks) {
      throw_error(ErrorKind::Capacity, "one index is full at {} paths; make several", header.paths);
    }
    header.paths += draft->entry.paths;
    const std::string_view packed = draft->packed;
    draft->entry.folder_offset = write(packed.substr(0, draft->entry.folder_part.bytes));
    draft->entry.name_offset = name_parts.size();
    name_parts += packed.substr(draft->entry.folder_part.bytes);
    directory.push_back(draft->entry);
    if (directory.size() % kBlocksPerGroup == 0) end_group();
    filter.add(draft->column);
  };
  using runtime::PipelineStage;
  const PipelineStage stages[] = {{PipelineStage::Parallel, pack}, {PipelineStage::InOrder, store}};
  chooser.threads().run([&] { runtime::run_pipeline(drafts.size(), fill, stages); });
  end_group();

  header.magic = kMagic;
  header.version = kFormatVersion;
  header.unicode_version = finding::unicode_version();
  header.blocks = static_cast<u32>(directory.size());
  header.filter_bits = layout.filter_bits;
  header.directory_offset = written;
  header.recipe_bytes = recipe.size();
  header.salt = checksum_of(
      {reinterpret_cast<const char*>(directory.data()), directory.size() * sizeof(BlockEntry)});
  const auto write_sealed = [&](std::string_view bytes) {
    write(bytes_of(seal_of(bytes, write(bytes), header.salt)));
  };
  for (const BlockEntry& entry : directory) write_sealed(bytes_of(entry));
  filter.for_each_page(header.rows_per_filter_page(), write_sealed);
  write_sealed(recipe);
  header.checksum = checksum_of(bytes_of(header).substr(0, offsetof(Header, checksum)));
  return header;
}

}  // namespace lockstep::indexing
