// Usage: line_hash_bench CORPUS
// The measurement behind the choice of line hashes: speed, and collisions among distinct lines.
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "algorithms/dedup/kernels/word_hash.h"
#include "algorithms/lines/cpu/split.h"
#include "side_by_side.h"

namespace lockstep::bench {
namespace {

u32 fnv1a(std::string_view line) {
  u32 hash = 0x811C9DC5;
  for (const char byte : line) hash = (hash ^ static_cast<u8>(byte)) * 0x01000193;
  return hash;
}

// Any seed with well-mixed bits.
constexpr u64 kLineSeed = 0x9E3779B97F4A7C15;

u32 xxh32(std::string_view line) { return XXH32(line.data(), line.size(), 0); }
u32 xxh64(std::string_view line) { return static_cast<u32>(XXH64(line.data(), line.size(), 0)); }
u32 xxh3(std::string_view line) { return static_cast<u32>(XXH3_64bits(line.data(), line.size())); }

u32 word_sum(std::string_view line) {
  const auto size = static_cast<u32>(line.size());
  u32 sum = 0;
  for (u32 offset = 0; offset < size; offset += sizeof(u64)) {
    u64 word = 0;
    if (size - offset >= sizeof(u64)) {
      std::memcpy(&word, &line[offset], sizeof(u64));
    } else {
      std::memcpy(&word, &line[offset], size - offset);
    }
    sum += kernels::hash_word(word, offset, kLineSeed);
  }
  return kernels::finish_line_hash(sum, size, kLineSeed);
}

template <u32 (*hash)(std::string_view)>
void measure(const char* name, std::string_view text, const std::vector<lines::LineSpan>& spans) {
  std::vector<u32> hashes(spans.size());
  const auto hash_all = [&] {
    for (std::size_t i = 0; i < spans.size(); ++i) {
      hashes[i] = hash({text.data() + spans[i].start, spans[i].size});
    }
  };
  const double seconds = median_seconds({{hash_all}}, 3)[0];
  std::ranges::sort(hashes);
  fmt::print("| {} | {:.1f} | {} |\n", name, 1e9 * seconds / static_cast<double>(spans.size()),
             hashes.end() - std::unique(hashes.begin(), hashes.end()));
}

void run(const char* corpus) {
  std::ostringstream contents;
  contents << std::ifstream(corpus).rdbuf();
  const std::string text = std::move(contents).str();
  if (text.empty() || text.size() > ~u32{0}) {
    throw std::runtime_error("the corpus must be a readable file of up to 4 GiB");
  }
  std::vector<lines::LineSpan> spans;
  lines::split_lines(text, '\n', spans);

  const auto count = static_cast<double>(spans.size());
  fmt::print(
      "| Hash, cut to 32 bits | ns a line | Collisions (an ideal hash: {:.0f}) |\n|---|---|---|\n",
      count * count / 0x1p33);
  measure<fnv1a>("FNV-1a", text, spans);
  measure<xxh32>("XXH32", text, spans);
  measure<xxh64>("XXH64", text, spans);
  measure<xxh3>("XXH3 (the CPU path)", text, spans);
  measure<word_sum>("Sum of mixed words (the kernels)", text, spans);
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("name a file of distinct lines");
  lockstep::bench::run(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "line_hash_bench: %s\n", error.what());
  return 2;
}
