// An input that another thread writes during a call may give any values. The call must still end,
// keep within its memory, which the sanitizers' build checks, and give indices that are in range.
#include <atomic>
#include <thread>

#include "support/test_device.h"

namespace lockstep::testing {
namespace {

// Keeps overwriting an array with two versions in turn, while it lives.
template <class T>
class Overwritten {
 public:
  Overwritten(std::vector<T> first, std::vector<T> second)
      : items(first), writer_([this, first = std::move(first), second = std::move(second)] {
          while (!stops_) {
            std::ranges::copy(second, items.begin());
            std::ranges::copy(first, items.begin());
          }
        }) {}
  ~Overwritten() {
    stops_ = true;
    writer_.join();
  }

  std::vector<T> items;

 private:
  std::atomic<bool> stops_ = false;
  std::thread writer_;
};

template <class T>
std::vector<T> random_within(std::size_t count, T least, T spread) {
  std::vector<T> values = random_values<T>(count, least);
  for (T& value : values) value = least + value % spread;
  return values;
}

bool all_below(std::span<const u32> indices, std::size_t limit) {
  return std::ranges::all_of(indices, [&](u32 index) { return index < limit; });
}

bool holds_each_index(std::span<const u32> indices) {
  if (!all_below(indices, indices.size())) return false;
  std::vector<u8> seen(indices.size());
  for (const u32 index : indices) seen[index] = 1;
  return std::ranges::count(seen, 0) == 0;
}

class RacingInput : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_cpu()) GTEST_SKIP() << "a GPU works on a copy";
#ifdef __SANITIZE_THREAD__
    GTEST_SKIP() << "these races are deliberate";
#endif
  }

  // One thread leaves a core to the writer, and five take the paths that split the work.
  template <class Call>
  void repeat(int rounds, Call call) const {
    for (int round = 0; round < rounds && !HasFailure(); ++round) call(devices_[round % 4 == 3]);
  }

 private:
  Device devices_[2] = {Device::open("cpu", {.threads = 1}), Device::open("cpu", {.threads = 5})};
};

TEST_F(RacingInput, TopK) {
  constexpr std::size_t kCount = 200'000;
  Overwritten keys(random_within<u32>(kCount, 0, 1 << 20),
                   random_within<u32>(kCount, 1 << 19, 1 << 20));
  for (const std::size_t k : {10, 4000, 20'000}) {
    repeat(20, [&](const Device& device) {
      EXPECT_TRUE(all_below(top_k(device, std::span(keys.items), k).indices, kCount)) << k;
    });
  }
}

TEST_F(RacingInput, Sort) {
  for (const u32 count : {5000, 300'000}) {
    for (const u32 spread : {1u << 10, 1u << 30}) {
      Overwritten keys(random_within<u32>(count, 0, spread),
                       random_within<u32>(count, spread, spread));
      std::vector<u32> indices(count);
      repeat(count > 5000 ? 8 : 200, [&](const Device& device) {
        argsort(device, std::span(keys.items), std::span(indices));
        EXPECT_TRUE(holds_each_index(indices)) << count << " keys below " << spread;
        sort(device, std::span(keys.items));
      });
    }
  }
}

// Skewed keys give buckets whose ranges are no power of two, and these are sorted by digits.
TEST_F(RacingInput, ArgsortByDigits) {
  std::vector<u32> skewed = random_values<u32>(200'000);
  for (u32& key : skewed) key = (key >> 12) >> key % 8;
  Overwritten keys(skewed, {skewed.rbegin(), skewed.rend()});
  std::vector<u32> indices(skewed.size());
  repeat(40, [&](const Device& device) {
    argsort(device, std::span(keys.items), std::span(indices));
    EXPECT_TRUE(holds_each_index(indices));
  });
}

TEST_F(RacingInput, SegmentOffsets) {
  constexpr u32 kCount = 40'000;
  std::vector<u32> keys = random_values<u32>(kCount);
  std::vector<u32> indices(kCount);
  Overwritten<u32> offsets({0, 100, 20'000, kCount}, {0, 1u << 30, 50, kCount});
  repeat(200, [&](const Device& device) {
    try {
      argsort(device, std::span(keys), std::span(indices),
              {.segments = Segments::at(offsets.items)});
      EXPECT_TRUE(all_below(indices, kCount));
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::InvalidArgument);
    }
  });
}

TEST_F(RacingInput, Select) {
  constexpr u32 kCount = 150'000;
  const std::vector<u32> items(kCount, 7);
  Overwritten flags(std::vector<u8>(kCount, 1), std::vector<u8>(kCount, 0));
  repeat(100, [&](const Device& device) {
    std::vector<u32> selected(kCount);
    selected.resize(select(device, items, flags.items, std::span(selected)));
    EXPECT_EQ(std::ranges::count(selected, 7), std::ssize(selected));
  });
}

TEST_F(RacingInput, TablesAndJoins) {
  constexpr std::size_t kCount = 140'000;
  for (const u64 spread : {u64{3000}, u64{1} << 40}) {
    Overwritten input(random_within<u64>(kCount, 0, spread), random_within<u64>(kCount, 1, spread));
    const std::span<const u64> keys(input.items);
    repeat(4, [&](const Device& device) {
      HashMap<u64, u64> map(device);
      map.insert_or_reduce(keys, keys, Reduction::Sum);
      map.insert(keys, keys);
      map.erase(keys);
      EXPECT_EQ(map.entries().keys.size(), map.size());

      HashMultimap<u64, u64> multimap(device);
      multimap.insert(keys, keys);
      const Retrieved<u64> retrieved = multimap.retrieve(keys.first(1000));
      EXPECT_EQ(retrieved.values.size(), retrieved.offsets.back());
      multimap.erase(keys);
      EXPECT_EQ(multimap.entries().keys.size(), multimap.size());

      for (const std::size_t rows : {300, 20'000}) {
        const IndexPairs pairs = inner_join(device, keys, keys.first(rows));
        EXPECT_TRUE(all_below(pairs.left, kCount) && all_below(pairs.right, rows));
      }
    });
  }
}

// The versions differ in their ranges, of keys and of exponents, by which tables are sized.
TEST_F(RacingInput, Columns) {
  constexpr std::size_t kCount = 70'000;
  for (const u64 spread : {u64{3000}, u64{1} << 62}) {
    Overwritten input(random_within<u64>(kCount, 0, 1000), random_within<u64>(kCount, 1, spread));
    const Column keys(input.items);
    const Column floats = keys.as(ColumnType::Float64);
    const std::vector<std::string_view> words(1000, "word");
    repeat(12, [&](const Device& device) {
      group_by(device, {keys}, {{floats}, {floats, Aggregate::Variance}, {keys, Aggregate::Last}});
      aggregate(device, {floats});
      dot(device, floats, floats);
      unique(device, {keys, floats}, true);
      is_in(device, {keys}, {keys});
      compress(device, keys, keys);
      search_sorted(device, keys, keys);
      const std::vector<u64> order = order_by(device, {{keys}, {floats}}).read<u64>();
      EXPECT_LT(std::ranges::max(order), kCount);
      const Column few(std::span(input.items).first(500));
      EXPECT_LT(std::ranges::max(join(device, {keys}, {few}, JoinKind::Left).left.read<u64>()),
                kCount);
      try {
        take(device, Column::of_strings(words), keys).read_strings();
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), Error::Kind::InvalidArgument);
      }
    });
  }
}

TEST_F(RacingInput, Lines) {
  // One version is a single line, and the other many, so that their counts and ends disagree.
  std::vector<char> one_line(20'000, '\xE9');
  std::vector<char> lines = random_values<char>(one_line.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i] = static_cast<char>(i % 4 == 0 ? '\n' : 'a' + (lines[i] & 15));
  }
  Overwritten text(one_line, lines);
  const std::string_view view(text.items.data(), text.items.size());
  const LineSink check = [&](const Lines& kept) {
    EXPECT_TRUE(all_below(kept.ends, kept.text.size() + 1));
    return true;
  };
  repeat(100, [&](const Device& device) {
    LineDedup(device).add(TextInput::memory(view), check);
    PathSearch(device, {.substrings = {"a"}, .ignore_case = true})
        .search_list(TextInput::memory(view), ListFormat::Lines, check);
    const auto wrapped = Buffer<char>::wrap(device, text.items.data(), view.size());
    LineBuffers results(device, view.size(), 10);
    LineDedup dedup(device);
    Batch batch(device);
    dedup.add(batch, wrapped, results);
    try {
      batch.run();
      EXPECT_LE(results.count.read()[0], 10u);
    } catch (const Error& error) {
      EXPECT_NE(error.kind(), Error::Kind::Device);
    }
  });
}

}  // namespace
}  // namespace lockstep::testing
