#include "apps/find/index/search/gpu/index.h"

#include <algorithm>

#include "algorithms/top_k/gpu/top_k.h"
#include "apps/find/index/format/block.h"
#include "apps/find/index/search/kernels/index_args.h"
#include "apps/find/query/ascii.h"
#include "generated/index_kernels.h"

namespace lockstep::indexing {
namespace {

using finding::Folding;
using runtime::Region;

constexpr std::size_t kLargestSlabBytes = std::size_t{64} << 20;
constexpr std::size_t kSlabsPerDeviceMemory = 32;
constexpr std::size_t kBytesPerLane = 4 * sizeof(u32);

// A slab's arrays, on the host.
struct SlabArrays {
  void add(Block& block, std::size_t end_lane) {
    const Strings& folders = block.folded_folders();
    const Strings& names = block.folded_names();
    const auto first_folder = static_cast<u32>(folder_starts.size());
    add_strings(folders, folder_starts, folder_sizes);
    add_strings(names, name_starts, name_sizes);
    block.for_each(Bits::first(block.size()), [&](u32 path, u32 run) {
      const std::size_t size = block.folders()[run].size() + block.names()[path].size();
      const bool is_irregular = names[path].empty() || folders[run].size() + names[path].size() >
                                                           kernels::kLongestJudgedPath;
      const bool is_ascii = !block.has(kHasNonAscii) ||
                            (finding::is_ascii(folders[run]) && finding::is_ascii(names[path]));
      traits.push_back(kernels::tier_and_size(0, static_cast<u32>(size)) |
                       (is_ascii ? 0 : kernels::kNotAscii) |
                       (is_irregular ? kernels::kIrregular : 0));
      folder_numbers.push_back(first_folder + run);
    });
    for (auto* array : {&name_starts, &name_sizes, &traits, &folder_numbers})
      array->resize(end_lane);
  }

  void add_strings(const Strings& strings, std::vector<u32>& starts, std::vector<u32>& sizes) {
    for (u32 i = 0; i < strings.count; ++i) {
      starts.push_back(static_cast<u32>(text.size()) + strings.starts[i]);
      sizes.push_back(static_cast<u32>(strings[i].size()));
    }
    text.append(strings.text, 0, strings.end());
  }

  std::string text;
  std::vector<u32> folder_starts, folder_sizes, name_starts, name_sizes, folder_numbers, traits;
};

}  // namespace

struct GpuIndex::Loaded {
  Folding folding = Folding::None;
  finding::GpuPaths paths = {};
  Region traits = {};
  std::vector<std::unique_ptr<runtime::Memory>> memory = {};
  std::size_t bytes = 0;
};

Bits SlabVerdicts::of_block(const std::vector<u64>& words, u32 block) const {
  Bits bits;
  std::copy(words.begin() + first_lanes_[block - first_block_] / 64,
            words.begin() + first_lanes_[block - first_block_ + 1] / 64, bits.words.begin());
  return bits;
}

GpuIndex::GpuIndex(const IndexFile& file, std::shared_ptr<runtime::Context> gpu,
                   std::size_t slab_bytes)
    : file_(file), gpu_(std::move(gpu)) {
  if (slab_bytes == 0) {
    slab_bytes = std::min(kLargestSlabBytes, gpu_->info().memory_bytes / kSlabsPerDeviceMemory);
  }
  // Added bytes are counted apart, so that a few edits do not move the ends of all later slabs.
  std::size_t stored_bytes = slab_bytes;
  std::size_t added_bytes = 0;
  ReadBuffer directory;
  for (u32 number = 0; number < file.blocks(); ++number) {
    const BlockSource source = file.journal().source_of(number);
    const bool is_first_piece = source.from.empty();
    const bool is_full = is_first_piece && stored_bytes >= slab_bytes;
    if (is_full || added_bytes >= slab_bytes / 2) {
      slabs_.push_back({.first_block = number});
      if (is_full) stored_bytes = 0;
      added_bytes = 0;
    }
    const BlockEntry entry = file.stored_block(source.stored_block, directory);
    if (entry.paths + source.added.size() > kMaxBlockPaths) file.throw_damaged();
    const auto lanes_for = [](std::size_t paths) {
      return static_cast<u32>(runtime::round_up(paths, kernels::kGroupSize));
    };
    Slab& slab = slabs_.back();
    const u32 lanes = lanes_for(entry.paths + source.added.size());
    slab.first_lanes.push_back(slab.first_lanes.back() + lanes);
    slab.is_ascii &= (entry.flags & kHasNonAscii) == 0;
    const u32 stored_lanes = is_first_piece ? lanes_for(entry.paths) : 0;
    stored_bytes += stored_lanes * kBytesPerLane;
    if (is_first_piece) stored_bytes += entry.folder_part.text_bytes + entry.name_part.text_bytes;
    added_bytes += (lanes - stored_lanes) * kBytesPerLane;
    for (const AddedPath& path : source.added) {
      slab.is_ascii &= finding::is_ascii(path.text);
      added_bytes += path.text.size();
    }
  }
}

bool GpuIndex::has_same_paths(const Slab& slab, const GpuIndex& other, const Slab& others) const {
  if (slab.first_lanes != others.first_lanes) return false;
  for (u32 i = 0; i + 1 < slab.first_lanes.size(); ++i) {
    const BlockSource a = file_.journal().source_of(slab.first_block + i);
    const BlockSource b = other.file_.journal().source_of(others.first_block + i);
    if (std::tie(a.stored_block, a.from, a.to) != std::tie(b.stored_block, b.from, b.to) ||
        !std::ranges::equal(a.dropped, b.dropped) ||
        !std::ranges::equal(a.added, b.added, {}, &AddedPath::text, &AddedPath::text)) {
      return false;
    }
  }
  return true;
}

void GpuIndex::take_unchanged_slabs(GpuIndex& earlier) {
  const std::lock_guard lock(earlier.mutex_);
  const bool has_same_blocks = bytes_of(file_.header()) == bytes_of(earlier.file_.header());
  for (Slab& old : earlier.slabs_) {
    const std::shared_ptr<const Loaded> loaded = std::exchange(old.loaded, nullptr);
    if (!loaded || !has_same_blocks) continue;
    const auto same = std::ranges::find_if(
        slabs_, [&](const Slab& slab) { return has_same_paths(slab, earlier, old); });
    if (same == slabs_.end()) continue;
    same->loaded = loaded;
    resident_bytes_ += loaded->bytes;
  }
  earlier.resident_bytes_ = 0;
}

std::size_t GpuIndex::slab_of(u32 block) const {
  return std::ranges::upper_bound(slabs_, block, {}, &Slab::first_block) - slabs_.begin() - 1;
}

u32 GpuIndex::slab_end(u32 block) const { return slabs_[slab_of(block)].end_block(); }

std::shared_ptr<const GpuIndex::Loaded> GpuIndex::load(const Slab& slab, Folding folding,
                                                       runtime::Recorder& recorder) const {
  SlabArrays arrays;
  {
    const runtime::StageTimer timer(gpu_->counters(), "unpack");
    Block block(file_, folding);
    for (u32 number = slab.first_block; number < slab.end_block(); ++number) {
      block.open(number);
      arrays.add(block, slab.first_lanes[number - slab.first_block + 1]);
    }
  }
  recorder.stage("upload");
  const auto loaded = std::make_shared<Loaded>(Loaded{.folding = folding});
  recorder.keep_alive(loaded);
  const auto upload = [&](const auto& array) {
    const auto bytes = std::as_bytes(std::span(array));
    const Region region = Region::whole(*loaded->memory.emplace_back(gpu_->allocate(bytes.size())));
    recorder.upload(bytes, region);
    loaded->bytes += bytes.size();
    return region;
  };
  const u32 lanes = slab.first_lanes.back();
  const finding::GpuStrings names{upload(arrays.name_starts), upload(arrays.name_sizes)};
  loaded->traits = upload(arrays.traits);
  loaded->paths = {.text = upload(arrays.text),
                   .count = runtime::known_count(lanes),
                   .grid = runtime::Grid::covering(lanes, kernels::kGroupSize),
                   .names = names,
                   .tails = names,
                   .verdicts = {},
                   .folders = {upload(arrays.folder_starts), upload(arrays.folder_sizes)},
                   .folder_count = arrays.folder_starts.size(),
                   .folder_numbers = upload(arrays.folder_numbers)};
  return loaded;
}

SlabVerdicts GpuIndex::search_slab(u32 block, const finding::GpuPlan& plan, Folding folding,
                                   std::size_t best_count) {
  const std::lock_guard lock(mutex_);
  Slab& slab = slabs_[slab_of(block)];
  // The automata see to ASCII's capitals themselves.
  if (slab.is_ascii) folding = Folding::None;
  if (slab.loaded && slab.loaded->folding != folding) {
    resident_bytes_ -= std::exchange(slab.loaded, nullptr)->bytes;
  }
  runtime::Recorder recorder(gpu_);
  const std::shared_ptr<const Loaded> loaded =
      slab.loaded ? slab.loaded : load(slab, folding, recorder);

  recorder.stage("search");
  const std::size_t lanes = slab.first_lanes.back();
  finding::GpuPaths paths = loaded->paths;
  paths.verdicts = recorder.scratch(lanes * sizeof(u32));
  recorder.launch(
      kernels::start_path_verdicts, paths.grid,
      {.traits = loaded->traits,
       .verdicts = paths.verdicts,
       .traits_for_host = kernels::kIrregular | (plan.has_sets() ? kernels::kNotAscii : 0)});
  plan.record(recorder, paths);

  const std::size_t k = std::min(best_count, lanes);
  const Region accepted = recorder.scratch(lanes / 8);
  const Region left_to_host = recorder.scratch(lanes / 8);
  const Region ranks = k != 0 ? recorder.scratch(lanes * sizeof(u32)) : Region{};
  recorder.launch(kernels::report_verdicts, paths.grid,
                  {.verdicts = paths.verdicts,
                   .traits = loaded->traits,
                   .accepted = accepted,
                   .left_to_host = left_to_host,
                   .ranks = ranks});

  std::vector<u32> best_ranks(k);
  std::vector<u32> best_lanes(k);
  if (k != 0) {
    recorder.stage("top_k");
    const ranking::GpuTopK job{.key_bytes = sizeof(u32),
                               .order = {kernels::kUnsignedKeys, 0, 0, 32},
                               .keys = ranks,
                               .count = paths.count,
                               .row_length = 0,
                               .k = k,
                               .top_keys = recorder.scratch(k * sizeof(u32)),
                               .top_indices = recorder.scratch(k * sizeof(u32)),
                               .top_count = {}};
    ranking::record_top_k(recorder, job);
    recorder.download(job.top_keys, std::as_writable_bytes(std::span(best_ranks)));
    recorder.download(job.top_indices, std::as_writable_bytes(std::span(best_lanes)));
  }

  recorder.stage("download");
  SlabVerdicts verdicts;
  verdicts.first_block_ = slab.first_block;
  verdicts.first_lanes_ = slab.first_lanes;
  verdicts.accepted_.resize(lanes / 64);
  verdicts.left_to_host_.resize(lanes / 64);
  recorder.download(accepted, std::as_writable_bytes(std::span(verdicts.accepted_)));
  recorder.download(left_to_host, std::as_writable_bytes(std::span(verdicts.left_to_host_)));
  recorder.run();

  if (!slab.loaded && resident_bytes_ + loaded->bytes <= gpu_->info().memory_bytes / 2) {
    slab.loaded = loaded;
    resident_bytes_ += loaded->bytes;
  }
  for (std::size_t i = 0; i < k && best_ranks[i] != kernels::kNoRank; ++i) {
    const auto first = std::ranges::upper_bound(slab.first_lanes, best_lanes[i]) - 1;
    verdicts.best.push_back({slab.first_block + static_cast<u32>(first - slab.first_lanes.begin()),
                             best_lanes[i] - *first, best_ranks[i]});
  }
  return verdicts;
}

}  // namespace lockstep::indexing
