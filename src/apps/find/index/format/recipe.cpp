#include "apps/find/index/format/recipe.h"

#include "runtime/os/os.h"

namespace lockstep::indexing {
namespace {

constexpr u64 kListsHaveNuls = 1;
constexpr u64 kOneFileSystem = 2;

constexpr u64 Stamp::*kStampFields[] = {&Stamp::device, &Stamp::inode, &Stamp::changed_ns,
                                        &Stamp::modified_ns};

// Keeps small negative differences small.
u64 zigzag(u64 difference) { return difference << 1 ^ (0 - (difference >> 63)); }
u64 unzigzag(u64 code) { return code >> 1 ^ (0 - (code & 1)); }

void append_text(std::string_view text, std::string& bytes) {
  append_number(text.size(), bytes);
  bytes += text;
}

class Reader {
 public:
  explicit Reader(const IndexFile& file) : file_(file), rest_(file.recipe(bytes_)) {}

  u64 number(u64 most = ~u64{0}) {
    u64 value = 0;
    if (!take_number(rest_, value) || value > most) file_.throw_damaged();
    return value;
  }

  std::string_view text() {
    const u64 size = number();
    if (size > rest_.size()) file_.throw_damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

 private:
  const IndexFile& file_;
  ReadBuffer bytes_;
  std::string_view rest_;
};

}  // namespace

Stamp Stamp::of(const struct stat& status) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<u64>(time.tv_sec) * 1'000'000'000 + static_cast<u64>(time.tv_nsec);
  };
  return {static_cast<u64>(status.st_dev), status.st_ino,
          nanoseconds(runtime::os::change_time(status)),
          nanoseconds(runtime::os::modification_time(status))};
}

Stamp Stamp::of_path(const std::string& path) {
  const std::optional<struct stat> status = finding::status_of(path, true);
  return status ? of(*status) : Stamp();
}

std::string Recipe::to_bytes() const {
  std::string bytes;
  append_number((sources.list_format == ListFormat::NulSeparated ? kListsHaveNuls : 0) |
                    (sources.one_file_system ? kOneFileSystem : 0),
                bytes);
  for (const auto* texts : {&sources.roots, &sources.lists, &sources.excluded}) {
    append_number(texts->size(), bytes);
    for (const std::string& text : *texts) append_text(text, bytes);
  }
  append_number(watched.size(), bytes);
  const Watched start{};
  const Watched* before = &start;
  for (const Watched& one : watched) {
    const std::size_t shared = common_prefix(one.path, before->path);
    append_number(shared, bytes);
    append_text(std::string_view(one.path).substr(shared), bytes);
    append_number(static_cast<u64>(one.reading), bytes);
    for (const auto field : kStampFields) {
      append_number(zigzag(one.stamp.*field - before->stamp.*field), bytes);
    }
    before = &one;
  }
  for (std::size_t i = 0; i < sources.roots.size(); ++i) {
    append_text(i < root_spellings.size() ? root_spellings[i] : sources.roots[i], bytes);
  }
  append_number(mounted.size(), bytes);
  for (const Mounted& one : mounted) {
    append_text(one.folder, bytes);
    append_text(one.mount_point, bytes);
  }
  return bytes;
}

Recipe Recipe::read(const IndexFile& file) {
  Reader reader(file);
  Recipe recipe;
  IndexSources& sources = recipe.sources;
  const u64 flags = reader.number(kListsHaveNuls | kOneFileSystem);
  sources.list_format =
      (flags & kListsHaveNuls) != 0 ? ListFormat::NulSeparated : ListFormat::Lines;
  sources.one_file_system = (flags & kOneFileSystem) != 0;
  for (auto* texts : {&sources.roots, &sources.lists, &sources.excluded}) {
    for (u64 left = reader.number(); left != 0; --left) texts->emplace_back(reader.text());
  }
  Watched latest{};
  for (u64 left = reader.number(); left != 0; --left) {
    latest.path.resize(reader.number(latest.path.size()));
    latest.path += reader.text();
    latest.reading = static_cast<Reading>(reader.number(static_cast<u64>(Reading::NotEntered)));
    for (const auto field : kStampFields) latest.stamp.*field += unzigzag(reader.number());
    recipe.watched.push_back(latest);
  }
  recipe.root_spellings = sources.roots;
  if (file.header().version == 1) return recipe;
  for (std::string& spelling : recipe.root_spellings) spelling = reader.text();
  for (u64 left = reader.number(); left != 0; --left) {
    recipe.mounted.push_back({std::string(reader.text()), std::string(reader.text())});
  }
  return recipe;
}

}  // namespace lockstep::indexing
