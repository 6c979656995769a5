// Usage: threads_bench [ROW]...
// The CPU time of sorting, top-k, uniq, index building and video quality at 2 and 32 threads, and
// the serial share of each. Arguments choose rows by the starts of their names. hash_bench has the
// same table for the hash tables.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "lockstep/lockstep.h"
#include "seed.h"
#include "thread_scaling.h"

namespace lockstep::bench {
namespace {

void time_arrays(const ScalingTable& table) {
  std::vector<std::uint32_t> keys(std::size_t{16} << 20);
  std::ranges::generate(keys, seeded<std::mt19937>(1));
  std::vector<std::uint32_t> narrow = keys;
  for (std::uint32_t& key : narrow) key >>= 16;
  std::vector<std::uint32_t> results(keys.size());
  const auto sort_results = [&](const Device& device) { sort(device, std::span(results)); };
  table.row("Sort", sort_results, [&](const Device&) { results = keys; });
  table.row("Sort, keys below 65,536", sort_results, [&](const Device&) { results = narrow; });
  table.row("Argsort",
            [&](const Device& device) { argsort(device, std::span(keys), std::span(results)); });
  for (const std::size_t k : {1000, 100'000}) {
    table.row(fmt::format("Top {}", k),
              [&](const Device& device) { top_k(device, std::span(keys), k); });
  }
}

// Paths of about 60 bytes in a random tree, whose names come from one vocabulary.
std::vector<std::string> random_paths(std::size_t count) {
  auto random = seeded(2);
  std::vector<std::string> words(20'000);
  for (std::string& word : words) {
    word.resize(3 + random() % 8);
    for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
  }
  const auto word = [&] { return words[random() % (1 + random() % words.size())]; };
  std::vector<std::string> folders = {"/usr"};
  while (folders.size() < count / 8) {
    const std::string& parent = folders[random() % folders.size()];
    if (parent.size() < 50) folders.push_back(parent + "/" + word());
  }
  std::vector<std::string> paths(count);
  for (std::string& path : paths) {
    path = folders[random() % folders.size()] + "/" + word() + "." + words[random() % 20];
  }
  return paths;
}

void time_paths(const ScalingTable& table) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("lockstep-threads-{}", getpid());
  std::filesystem::create_directory(folder);
  const std::string list = folder / "list";
  const auto write_list = [&](const std::vector<std::string>& lines) {
    std::ofstream file(list);
    for (const std::string& line : lines) file << line << '\n';
  };
  const auto build = [&](const Device& device) {
    build_index(device, folder / "index", {.lists = {list}});
  };

  std::vector<std::string> paths = random_paths(1'000'000);
  write_list(paths);
  table.row("Index a shuffled list", build);
  std::ranges::sort(paths);
  write_list(paths);
  table.row("Index a sorted list", build);

  const std::vector<std::string> once = paths;
  paths.insert(paths.end(), once.begin(), once.end());
  std::ranges::shuffle(paths, seeded(3));
  write_list(paths);
  table.row("Uniq", [&](const Device& device) {
    LineDedup(device).add(TextInput::file(list), [](const Lines&) { return true; });
  });
  std::filesystem::remove_all(folder);
}

void time_quality(const ScalingTable& table) {
  constexpr int kFrames = 8;
  const FrameFormat format{1920, 1080};
  auto random = seeded(4);
  std::vector<std::uint8_t> reference(format.frame_bytes());
  std::vector<std::uint8_t> distorted(reference.size());
  for (std::size_t i = 0; i < reference.size(); ++i) {
    reference[i] = static_cast<std::uint8_t>(i % format.width / 10 + random() % 32);
    distorted[i] = static_cast<std::uint8_t>(reference[i] + random() % 8);
  }
  const auto row = [&](const char* name, const QualityOptions& options) {
    std::optional<QualityMeter> meter;
    table.row(
        fmt::format("Quality, {}", name),
        [&](const Device&) {
          for (int frame = 0; frame < kFrames; ++frame) meter->add(reference, distorted);
        },
        [&](const Device& device) {
          meter.emplace(device, format, options).add(reference, distorted);
        });
  };
  row("VMAF's features", {.features = {"adm", "vif", "motion"}});
  row("SSIM", {.features = {"float_ssim"}});
  row("MS-SSIM", {.features = {"float_ms_ssim"}});
  row("CIEDE2000", {.features = {"ciede"}});
  row("PSNR", {.features = {"psnr"}});
}

}  // namespace
}  // namespace lockstep::bench

int main(int count, char** arguments) try {
  using namespace lockstep::bench;
  const ScalingTable table(take_seed(count, arguments));
  time_arrays(table);
  time_paths(table);
  time_quality(table);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "threads_bench: %s\n", error.what());
  return 2;
}
