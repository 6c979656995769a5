#include <map>
#include <numeric>

#include "algorithms/columns/reference.h"

namespace lockstep::testing {
namespace {

using Rows = std::vector<i64>;

Rows rows_below(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::map<KeyTable::Row, Rows> rows_by_key(const KeyTable& table) {
  std::map<KeyTable::Row, Rows> groups;
  for (const i64 row : rows_below(table.rows.size())) groups[table.rows[row]].push_back(row);
  return groups;
}

TEST(ColumnOrder, IsStableWithNullsLast) {
  for (const u64 distinct : {7, 1'000'000}) {
    const KeyTable table(long_column(), distinct);
    const std::vector<Column> keys = table.columns();
    Rows expected = rows_below(table.rows.size());
    std::ranges::stable_sort(expected, {}, [&](i64 row) {
      const auto& [no_word, word, no_number, number] = table.rows[row];
      return std::tuple(no_word, std::string_view(word), no_number, ~number);
    });
    const Column order = order_by(test_device(), {{keys[0]}, {keys[1], true}});
    EXPECT_TRUE(same_elements(order.read<i64>(), expected));

    std::erase_if(expected, [&](i64 row) { return table.valid_words[row] == 0; });
    std::ranges::sort(expected, [&](i64 a, i64 b) {
      return std::tie(table.words[b], a) < std::tie(table.words[a], b);
    });
    expected.resize(100);
    const Column top = first_in_order(test_device(), {keys[0], true}, 100);
    EXPECT_TRUE(same_elements(top.read<i64>(), expected));
  }
}

TEST(ColumnOrder, UniqueNumbersEveryRow) {
  for (const std::size_t count : {std::size_t{0}, long_column()}) {
    const KeyTable table(count, 500);
    std::vector<KeyTable::Row> keys;
    Rows firsts;
    Rows counts;
    Rows inverse(count);
    for (const auto& [key, rows] : rows_by_key(table)) {
      for (const i64 row : rows) inverse[row] = std::ssize(keys);
      keys.push_back(key);
      firsts.push_back(rows[0]);
      counts.push_back(std::ssize(rows));
    }
    const Distinct distinct = unique(test_device(), table.columns(), true);
    EXPECT_TRUE(same_elements(KeyTable::rows_of(distinct.keys), keys));
    EXPECT_TRUE(same_elements(distinct.counts.read<i64>(), counts));
    EXPECT_TRUE(same_elements(distinct.first_rows.value().read<i64>(), firsts));
    EXPECT_TRUE(same_elements(distinct.inverse.value().read<i64>(), inverse));
  }
}

TEST(ColumnJoin, OfEveryKindMatchesAMap) {
  const KeyTable left(long_column(), 400);
  const KeyTable right(1000, 300, 1);
  std::map<KeyTable::Row, Rows> matches = rows_by_key(right);
  std::erase_if(matches, [](const auto& m) { return get<0>(m.first) || get<2>(m.first); });
  using enum JoinKind;
  for (const JoinKind kind : {Inner, Left, Semi, Anti}) {
    Rows lefts;
    Rows rights;
    for (const i64 row : rows_below(left.rows.size())) {
      Rows own = matches[left.rows[row]];
      if (kind == Left && own.empty()) own = {-1};
      if (kind == Semi || kind == Anti) own.resize(own.empty() == (kind == Anti) ? 1 : 0);
      lefts.insert(lefts.end(), own.size(), row);
      rights.insert(rights.end(), own.begin(), own.end());
    }
    const JoinedRows joined = join(test_device(), left.columns(), right.columns(), kind);
    EXPECT_TRUE(same_elements(joined.left.read<i64>(), lefts));
    ASSERT_EQ(joined.right.has_value(), kind == Inner || kind == Left);
    EXPECT_TRUE(!joined.right || same_elements(joined.right->read<i64>(), rights));
  }
}

TEST(ColumnJoin, ComparesIntegersByValue) {
  const std::vector<std::int8_t> small = {-1, 3, 0};
  const std::vector<u32> large = {255, 0xFFFF'FFFF, 3};
  const std::vector<u64> largest = {3};
  EXPECT_EQ(is_in(test_device(), {small}, {large}).read<u8>(), (std::vector<u8>{0, 1, 0}));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "int8 and uint64 cannot be compared",
                     [&] { is_in(test_device(), {small}, {largest}); }));
}

TEST(ColumnPicking, TakesAndCompressesOnTheDevice) {
  const KeyTable table(long_column(), 1000);
  std::vector<i32> indices = random_values<i32>(long_column());
  std::vector<KeyTable::Row> expected;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    indices[i] %= static_cast<i32>(long_column());
    if (table.valid_words[i] != 0) {
      expected.push_back(table.rows[(indices[i] + long_column()) % long_column()]);
    }
  }
  std::vector<Column> picked;
  for (const Column& column : table.columns()) {
    const Column taken = take(test_device(), to_device(test_device(), column), indices);
    picked.push_back(compress(test_device(), table.valid_words, taken));
    EXPECT_TRUE(picked.back().is_on_device());
  }
  EXPECT_TRUE(same_elements(KeyTable::rows_of(picked), expected));
  indices.back() = static_cast<i32>(long_column());
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "out of range",
                     [&] { take(test_device(), table.numbers, indices); }));
}

TEST(ColumnPicking, SumsAndSearchesAsTheStandardLibraryDoes) {
  const std::vector<u8> steps = random_values<u8>(long_column());
  std::vector<u64> sums(steps.size());
  std::inclusive_scan(steps.begin(), steps.end(), sums.begin(), std::plus(), u64{0});
  const Column running = cumulative_sum(test_device(), steps);
  EXPECT_TRUE(same_elements(running.read<u64>(), sums));
  for (const bool after_equals : {false, true}) {
    Rows expected;
    for (const u64 sum : sums) {
      const auto equal = std::equal_range(sums.begin(), sums.end(), sum);
      expected.push_back((after_equals ? equal.second : equal.first) - sums.begin());
    }
    EXPECT_TRUE(same_elements(search_sorted(test_device(), running, sums, after_equals).read<i64>(),
                              expected));
  }
}

}  // namespace
}  // namespace lockstep::testing
