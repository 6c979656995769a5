// The probe side of a hash join on the CPU. One pass lists the matches of each block of left keys
// and counts their pairs; once there is room for those, a second writes them.
#include <cstring>
#include <numeric>

#include "algorithms/hash/cpu/join_table.h"
#include "algorithms/hash/cpu/table.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

// The layout of the `Matches` scratch. A block's matches start where its keys do.
struct BlockMatches {
  explicit BlockMatches(Matches matches)
      : key_count(matches.key_count),
        places(matches.places.host<u32>()),
        positions(reinterpret_cast<std::uint16_t*>(places + key_count)),
        offsets(matches.offsets.host<u32>(), (key_count + kBlockItems - 1) / kBlockItems + 1) {}

  std::size_t key_count;
  u32* places;
  std::uint16_t* positions;  // Of the left keys, within their block.
  std::span<u32> offsets;    // Where each block's pairs start, and the last ones end.
};

template <class Index>
struct PairRange {
  Index* left;
  Index* right;
  u32 count;
};

// These two write a block's pairs, after the first `skipped` of them.
template <class Index>
void gather_singles(const BlockMatches& matches, std::size_t block, u32 skipped,
                    PairRange<Index> to) {
  const std::size_t first_key = block * kBlockItems;
  std::copy_n(matches.places + first_key + skipped, to.count, to.right);
  if (matches.offsets[block + 1] - matches.offsets[block] == kBlockItems) {
    return std::iota(to.left, to.left + to.count, static_cast<Index>(first_key + skipped));
  }
  const std::uint16_t* const positions = matches.positions + first_key + skipped;
  for (u32 i = 0; i < to.count; ++i) to.left[i] = static_cast<Index>(first_key + positions[i]);
}

template <class Index>
void gather_lists(const BlockMatches& matches, RowLists lists, std::size_t block, u32 skipped,
                  PairRange<Index> to) {
  constexpr u32 kShort = RowLists::kReadAhead;
  const std::size_t first_key = block * kBlockItems;
  const u32* const places = matches.places + first_key;
  const std::uint16_t* const positions = matches.positions + first_key;
  std::size_t first = 0;
  while (skipped >= lists.count_at(places[first])) skipped -= lists.count_at(places[first++]);

  std::array<const u32*, kBlockItems> starts;
  std::array<u32, kBlockItems> counts;
  std::size_t size = 0;
  std::size_t listed = 0;
  for (; listed < std::size_t{skipped} + to.count; listed += counts[size++]) {
    starts[size] = lists.rows_at(places + first + size);
    counts[size] = lists.count_at(places[first + size]);
  }
  counts[size - 1] -= static_cast<u32>(listed - skipped - to.count);
  starts[0] += skipped;
  counts[0] -= skipped;

  const Index* const end = to.left + to.count;
  for_each_prefetched(
      size, [&](std::size_t i) { return starts[i]; },
      [&](std::size_t i) {
        const auto key = static_cast<Index>(first_key + positions[first + i]);
        const u32 count = counts[i];
        if (count <= kShort && end - to.left >= kShort) [[likely]] {
          // A fixed length needs no branch, and the next matches overwrite the surplus.
          std::array<u32, kShort> rows;
          std::memcpy(rows.data(), starts[i], sizeof(rows));
          for (u32 row = 0; row < kShort; ++row) to.right[row] = rows[row];
          for (u32 row = 0; row < kShort; ++row) to.left[row] = key;
        } else {
          std::copy_n(starts[i], count, to.right);
          std::fill_n(to.left, count, key);
        }
        to.left += count;
        to.right += count;
      });
}

// Tasks divide the output, not the keys, so that a key with a million rows is spread over the
// threads.
template <class Index>
void gather_pairs(const BlockMatches& matches, std::optional<RowLists> lists, Index* left,
                  Index* right) {
  const std::span<const u32> offsets = matches.offsets;
  // Large tasks seldom fault on the same huge page, which both threads would clear.
  const std::size_t grain = std::clamp<std::size_t>(offsets.back() / 32, 1 << 15, 1 << 20);
  runtime::parallel_for_ranges(offsets.back(), grain, [&](std::size_t begin, std::size_t end) {
    std::size_t block = std::ranges::upper_bound(offsets, begin) - offsets.begin() - 1;
    for (; begin < end; begin = offsets[++block]) {
      const auto skipped = static_cast<u32>(begin - offsets[block]);
      const auto count = static_cast<u32>(std::min<std::size_t>(end, offsets[block + 1]) - begin);
      if (count == 0) continue;
      const PairRange<Index> to{left + begin, right + begin, count};
      if (!lists) {
        gather_singles(matches, block, skipped, to);
      } else {
        gather_lists(matches, *lists, block, skipped, to);
      }
    }
  });
}

template <class Key>
class CpuJoin final : public Matcher {
 public:
  explicit CpuJoin(std::size_t index_bytes) : index_bytes_(index_bytes) {}

  void build(std::span<const Key> keys, runtime::Context& cpu) {
    table_ = std::make_unique<JoinTable<Key>>(keys, cpu);
  }

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    recorder.cpu_step([this, items, matches] {
      *matches.total.host<u32>() = match_all(keys_of<Key>(items), BlockMatches(matches));
    });
  }

  void record_gather(Recorder& recorder, Matches matches, std::size_t /*capacity*/, Region values,
                     Region owners) const override {
    recorder.cpu_step([this, matches, values, owners] {
      const BlockMatches blocks(matches);
      if (index_bytes_ == sizeof(u32)) {
        gather_pairs(blocks, table_->lists(), owners.host<u32>(), values.host<u32>());
      } else {
        gather_pairs(blocks, table_->lists(), owners.host<i64>(), values.host<i64>());
      }
    });
  }

 private:
  // One block in so many goes first, to show whether most keys are missing.
  static constexpr std::size_t kBlocksPerSample = 64;

  static u32 saturated(u64 count) { return static_cast<u32>(std::min<u64>(count, ~u32{0})); }

  u32 match_all(std::span<const Key> keys, const BlockMatches& matches) const {
    const std::size_t blocks = (keys.size() + kBlockItems - 1) / kBlockItems;
    std::ranges::fill(matches.offsets, 0);
    const std::size_t samples = blocks / kBlocksPerSample;
    std::atomic<std::size_t> found = 0;
    runtime::parallel_for_ranges(samples, 4, [&](std::size_t begin, std::size_t end) {
      for (; begin < end; ++begin) found += match_block(keys, begin * kBlocksPerSample, matches);
    });
    if (samples != 0) table_->prepare_for(keys.size(), 3 * found < samples * kBlockItems);
    runtime::parallel_for_ranges(blocks, 4, [&](std::size_t begin, std::size_t end) {
      for (std::size_t block = begin; block < end; ++block) {
        const bool is_sample = block % kBlocksPerSample == 0 && block / kBlocksPerSample < samples;
        if (!is_sample) match_block(keys, block, matches);
      }
    });

    u64 total = 0;
    for (u32& offset : matches.offsets) offset = saturated(total += offset);
    return saturated(total);
  }

  // Leaves the block's number of pairs at the end of its offsets, and returns that of its matches.
  std::size_t match_block(std::span<const Key> keys, std::size_t block,
                          const BlockMatches& matches) const {
    const std::size_t first = block * kBlockItems;
    u32* const places = matches.places + first;
    std::uint16_t* const positions = matches.positions + first;
    const std::size_t found = table_->match(
        keys.subspan(first, std::min(kBlockItems, keys.size() - first)), places, positions);
    u64 pairs = found;
    if (const std::optional<RowLists> lists = table_->lists()) {
      if (found == kBlockItems) std::iota(positions, positions + found, 0);
      pairs = 0;
      for (const u32 place : std::span(places, found)) pairs += lists->count_at(place);
    }
    matches.offsets[block + 1] = saturated(pairs);
    return found;
  }

  std::size_t index_bytes_;
  std::unique_ptr<JoinTable<Key>> table_;
};

template <class Key>
std::shared_ptr<const Matcher> record_for_key(Recorder& recorder, Items items,
                                              std::size_t index_bytes) {
  const auto join = std::make_shared<CpuJoin<Key>>(index_bytes);
  recorder.keep_alive(join);
  recorder.cpu_step([join = join.get(), items, &cpu = recorder.context()] {
    join->build(keys_of<Key>(items), cpu);
  });
  return join;
}

}  // namespace

std::shared_ptr<const Matcher> record_cpu_join_table(Recorder& recorder, Items items,
                                                     std::size_t key_bytes,
                                                     std::size_t index_bytes) {
  return key_bytes == sizeof(u32) ? record_for_key<u32>(recorder, items, index_bytes)
                                  : record_for_key<u64>(recorder, items, index_bytes);
}

}  // namespace lockstep::hashing
