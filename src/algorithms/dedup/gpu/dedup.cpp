#include "algorithms/dedup/gpu/dedup.h"

#include <algorithm>

#include "algorithms/hash/seed.h"
#include "algorithms/scan/gpu/scan.h"
#include "generated/dedup_kernels.h"

namespace lockstep::dedup {
namespace {

using lines::GpuLines;
using runtime::Placement;
using runtime::Recorder;
using runtime::Region;

constexpr std::size_t kLargestChunkBytes = std::size_t{32} << 20;
constexpr std::size_t kChunksPerDeviceMemory = 64;
// Each line takes some 40 bytes of scratch, so a chunk of shorter lines than this is cut up.
constexpr std::size_t kChunkBytesPerLine = 8;

constexpr kernels::ScanRule kInclusiveSum = {.flip = 0, .takes_max = 0, .inclusive = 1};

kernels::Chunk chunk_of(const GpuLines& lines) {
  return {.text = kernels::ConstBytePtr(lines.text.pieces.address),
          .starts = lines.starts,
          .sizes = lines.sizes,
          .lines = lines.count};
}

}  // namespace

GpuDedup::GpuDedup(const Settings& settings, std::shared_ptr<runtime::Context> gpu)
    : settings_(settings), gpu_(std::move(gpu)), table_(settings.count), recorded_table_(table_) {
  if (settings_.chunk_bytes == 0) {
    settings_.chunk_bytes = std::clamp<std::size_t>(
        gpu_->info().memory_bytes / kChunksPerDeviceMemory, 4096, kLargestChunkBytes);
  }
}

std::pair<Region, Region> GpuDedup::record_claims(Recorder& recorder, const GpuLines& lines,
                                                  const GpuLineTable& table) const {
  const std::size_t max_long_lines = lines.text.bytes.bound / kernels::kLongestShortLine;
  const Region long_lines = recorder.zeroed_scratch((1 + max_long_lines) * sizeof(u32));
  const Region hashes = recorder.scratch(lines.count.bound * sizeof(u32));
  const Region line_slots = recorder.scratch(lines.count.bound * sizeof(u32));

  const kernels::HashLinesArgs hash{.chunk = chunk_of(lines),
                                    .hashes = hashes,
                                    .long_lines = long_lines,
                                    .seed = hashing::process_seed(),
                                    .bits_kept = static_cast<u32>(settings_.hash_bits_kept),
                                    .bits_set = static_cast<u32>(settings_.hash_bits_set)};
  const kernels::ClaimSlotsArgs claim{.chunk = chunk_of(lines),
                                      .table = table.view(),
                                      .entries = table.entries(),
                                      .hashes = hashes,
                                      .long_lines = long_lines,
                                      .line_slots = line_slots};
  // A short line never equals a long one, so the two kinds can take their turns.
  recorder.launch(kernels::hash_short_lines, lines.line_grid, hash);
  recorder.launch(kernels::claim_short_lines, lines.line_grid, claim);
  if (max_long_lines != 0) {
    const runtime::Grid grid = recorder.grid_for(runtime::count_at(long_lines, max_long_lines), 1);
    recorder.launch(kernels::hash_long_lines, grid, hash);
    recorder.launch(kernels::claim_long_lines, grid, claim);
  }
  return {hashes, line_slots};
}

void GpuDedup::record(Recorder& recorder, Region text, runtime::DeviceCount bytes, Reading reading,
                      ResultRegions results) {
  const std::size_t max_lines = std::min<std::size_t>(results.ends.size / sizeof(u32), bytes.bound);
  const std::size_t max_bytes = bytes.bound + std::size_t{1};
  recorder.stage("split");
  const GpuLines lines = lines::record_split(recorder,
                                             {.pieces = text,
                                              .bytes = bytes,
                                              .separator = static_cast<u8>(reading.separator),
                                              .padding = 0},
                                             max_lines, results.count);
  if (reading.filter != nullptr) reading.filter->record(recorder, lines);

  recorder.stage("dedup");
  GpuLineTable table = recorded_table_;
  const Region stored = table.reserve(recorder, max_lines, max_bytes);
  const kernels::Chunk chunk = chunk_of(lines);
  const auto [hashes, line_slots] = record_claims(recorder, lines, table);

  recorder.stage("compact");
  const Region weights = recorder.scratch(max_lines * sizeof(u64));
  const Region total_weight = recorder.scratch(sizeof(u64));
  const Region kept_bytes = total_weight.slice(0, sizeof(u32));
  const Region kept_lines = total_weight.slice(sizeof(u32), sizeof(u32));
  const Region ends_and_starts = recorder.scratch(2 * max_lines * sizeof(u32));
  recorder.launch(
      kernels::weigh_lines, lines.line_grid,
      {.chunk = chunk, .table = table.view(), .line_slots = line_slots, .weights = weights});
  scanning::record_scan(recorder, {weights, lines.count, sizeof(u64)}, kInclusiveSum, weights,
                        total_weight);
  recorder.launch(kernels::commit_lines, lines.line_grid,
                  {.chunk = chunk,
                   .table = table.view(),
                   .hashes = hashes,
                   .line_slots = line_slots,
                   .weights_through = weights,
                   .entries = table.entries(),
                   .results = ends_and_starts,
                   .stored_at = stored.address()});
  if (settings_.count) {
    recorder.launch(kernels::count_repeats, lines.line_grid,
                    {.chunk = chunk,
                     .table = table.view(),
                     .line_slots = line_slots,
                     .counts = table.counts()});
  }
  lines::record_gather(recorder, {.text = chunk.text,
                                  .sources = ends_and_starts.slice(max_lines * sizeof(u32), 0),
                                  .ends = ends_and_starts,
                                  .line_count = kept_lines,
                                  .gathered = stored,
                                  .bytes = runtime::count_at(kept_bytes, max_bytes),
                                  .terminator = static_cast<u8>(settings_.terminator)});
  recorder.copy_counted(stored, results.text, runtime::count_at(kept_bytes, max_bytes), 1);
  recorder.copy_counted(ends_and_starts, results.ends, runtime::count_at(kept_lines, max_lines),
                        sizeof(u32));
  recorder.launch(kernels::publish_totals, runtime::Grid{1},
                  {.kept_lines = kept_lines,
                   .entry_count = table.entry_count(),
                   .reported_count = results.count});

  const Region added_bytes = recorder.read_back(kept_bytes);
  const Region entries = recorder.read_back(table.entry_count());
  recorder.on_finish([this, table, added_bytes, entries](runtime::Outcome outcome) mutable {
    if (outcome == runtime::Outcome::Done) {
      table.settle(*entries.host<u32>(), *added_bytes.host<u32>());
      table_ = table;
    }
    recorded_table_ = table_;
  });
  recorded_table_ = std::move(table);
}

bool GpuDedup::add_chunk(std::string_view text, std::size_t line_count, Reading reading,
                         const LineSink& sink) {
  // Kernels write the results across the bus, so that only what is kept travels.
  const runtime::Scratch kept_text = gpu_->scratch(text.size() + 1, Placement::Host);
  const runtime::Scratch kept_ends = gpu_->scratch(line_count * sizeof(u32), Placement::Host);
  const runtime::Scratch kept_count = gpu_->scratch(sizeof(u32), Placement::Host);
  Recorder recorder(gpu_);
  recorder.stage("upload");
  const Region uploaded = recorder.upload(std::as_bytes(std::span(text)));
  record(recorder, uploaded, runtime::known_count(text.size()), reading,
         {kept_text.region(), kept_ends.region(), kept_count.region()});
  recorder.run();

  const std::span<const u32> ends(kept_ends.region().host<u32>(), *kept_count.region().host<u32>());
  const std::size_t bytes = ends.empty() ? 0 : ends.back();
  gpu_->counters().bytes_downloaded += bytes + ends.size_bytes();
  const runtime::StageTimer timer(gpu_->counters(), "output");
  return sink({{kept_text.region().host<char>(), bytes}, ends, text.size()});
}

bool GpuDedup::add(lines::Source& source, Reading reading, const LineSink& sink) {
  const std::size_t max_lines =
      std::max<std::size_t>(settings_.chunk_bytes / kChunkBytesPerLine, 2);
  std::string_view rest;
  for (;;) {
    std::string_view text;
    std::size_t line_count = 0;
    {
      const runtime::StageTimer timer(gpu_->counters(), "read");
      if (rest.empty()) rest = source.next_lines(settings_.chunk_bytes, reading.separator);
      if (rest.empty()) return true;
      // The count only sizes the batch's memory; the device finds the lines for itself.
      for (text = rest; (line_count = lines::count_lines(text, reading.separator)) > max_lines;) {
        const std::size_t cut = text.rfind(reading.separator, text.size() / 2);
        text = text.substr(
            0, (cut != std::string_view::npos ? cut : text.find(reading.separator)) + 1);
      }
    }
    rest.remove_prefix(text.size());
    if (!add_chunk(text, line_count, reading, sink)) return false;
  }
}

}  // namespace lockstep::dedup
