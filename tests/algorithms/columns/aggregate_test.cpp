#include <map>

#include "algorithms/columns/reference.h"

namespace lockstep::testing {
namespace {

template <class T>
struct Moments {
  void add(T value) {
    const LongInteger units = in_units(value);
    sum += units;
    squares += units * units;
    values.push_back(value);
  }
  T mean() const { return nearest<T>(sum, values.size()); }
  T variance() const {
    const LongInteger count = values.size();
    return nearest<T>(count * squares - sum * sum, (count * count) << kUnitBits);
  }

  LongInteger sum = 0;
  LongInteger squares = 0;
  std::vector<T> values;
};

template <class T>
T one(const Aggregation& aggregation) {
  return aggregate(test_device(), aggregation).read<T>().at(0);
}

template <class T>
void expect_exact_aggregates(std::size_t count, int spread) {
  SCOPED_TRACE(std::to_string(count) + " values over " + std::to_string(spread) + " exponents");
  const std::vector<T> values = random_floats<T>(count, spread);
  const std::vector<T> factors = random_floats<T>(count, spread, 1);
  Moments<T> exact;
  LongInteger products = 0;
  for (std::size_t i = 0; i < count; ++i) {
    exact.add(values[i]);
    products += in_units(values[i]) * in_units(factors[i]);
  }
  EXPECT_EQ(sum(test_device(), std::span(values)), nearest<T>(exact.sum));
  EXPECT_EQ(one<T>({values, Aggregate::Mean}), exact.mean());
  EXPECT_EQ(one<T>({values, Aggregate::Variance}), exact.variance());
  EXPECT_EQ(dot(test_device(), values, factors).template read<T>().at(0),
            nearest<T>(products, LongInteger(1) << kUnitBits));
}

TEST(ColumnSums, AreRoundedOnce) {
  for (const std::size_t count : {std::size_t{1}, std::size_t{77}, long_column()}) {
    for (const int spread : {8, 70, 3000}) {
      expect_exact_aggregates<float>(count, spread);
      expect_exact_aggregates<double>(count, spread);
    }
  }
}

TEST(ColumnSums, LeaveWhatDoesNotCancel) {
  std::vector<double> values = random_floats<double>(long_column() / 2, 3000);
  for (std::size_t i = values.size(); i-- != 0;) values.push_back(-values[i]);
  EXPECT_EQ(std::bit_cast<u64>(one<double>({values})), 0u);
  values.push_back(5e-324);
  EXPECT_EQ(one<double>({values}), 5e-324);
}

TEST(ColumnSums, FollowIeeeForInfinities) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<float> values(long_column(), 3e38f);
  EXPECT_EQ(one<float>({values}), kInfinity);
  values[1000] = -kInfinity;
  EXPECT_EQ(one<float>({values}), -kInfinity);
  values.back() = kInfinity;
  EXPECT_EQ(std::bit_cast<u32>(one<float>({values})), 0x7FC0'0000u);
}

TEST(ColumnSums, GoIntoABatch) {
  const std::vector<double> values = {1e300, 3, -1e300};
  const Buffer<double> input(test_device(), values);
  Buffer<double> total(test_device(), 1);
  Buffer<double> mean(test_device(), 1);
  Batch batch(test_device());
  aggregate(batch, input, total);
  aggregate(batch, input, mean, Aggregate::Mean);
  batch.run();
  EXPECT_EQ(total.read()[0], 3);
  EXPECT_EQ(mean.read()[0], 1);
}

TEST(ColumnGroups, MatchAMapOfExactSums) {
  for (const auto& [distinct, spread] : {std::pair{2, 20}, {2, 3000}, {300, 60}, {300, 3000}}) {
    const KeyTable keys(long_column(), distinct);
    const std::vector<double> values = random_floats<double>(long_column(), spread);
    std::map<KeyTable::Row, Moments<double>> exact;
    for (std::size_t i = 0; i < values.size(); ++i) exact[keys.rows[i]].add(values[i]);

    using enum Aggregate;
    const Column column(values);
    std::vector<Aggregation> wanted;
    for (const Aggregate which : {Sum, Mean, Variance, Min, Max, First, Last}) {
      wanted.push_back({column, which});
    }
    const Groups groups = group_by(test_device(), keys.columns(), wanted);
    std::vector<KeyTable::Row> expected_keys;
    std::vector<std::vector<double>> expected(wanted.size());
    for (const auto& [key, own] : exact) {
      expected_keys.push_back(key);
      const auto [least, most] = std::ranges::minmax(own.values);
      const double results[] = {
          nearest<double>(own.sum), own.mean(),       own.variance(), least, most,
          own.values.front(),       own.values.back()};
      for (std::size_t i = 0; i < wanted.size(); ++i) expected[i].push_back(results[i]);
    }
    EXPECT_TRUE(same_elements(KeyTable::rows_of(groups.keys), expected_keys));
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      EXPECT_TRUE(same_elements(groups.values[i].read<double>(), expected[i]))
          << "aggregate " << i << " of " << distinct << " words over " << spread << " exponents";
    }
  }
}

// The CPU guesses few keys from a sample, and keeps short sums over a window that follows the
// values.
TEST(ColumnGroups, MayBeFewWithARareKeyAndDriftingValues) {
  const std::size_t count = on_cpu() ? 600'000 : long_column();
  const std::vector<i64> common = random_values<i64>(40);
  std::vector<i64> keys = random_values<i64>(count);
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const int exponent = static_cast<int>(i / 5000) - (i % 7001 == 0 ? 200 : 0);
    values[i] = std::ldexp(static_cast<double>(keys[i]), exponent);
    keys[i] = common[static_cast<u64>(keys[i]) % common.size()];
  }
  for (const bool has_rare_key : {false, true}) {
    if (has_rare_key) keys[count / 2] = 7;
    std::map<i64, LongInteger> exact;
    for (std::size_t i = 0; i < count; ++i) exact[keys[i]] += in_units(values[i]);
    std::vector<i64> expected_keys;
    std::vector<double> expected;
    for (const auto& [key, total] : exact) {
      expected_keys.push_back(key);
      expected.push_back(nearest<double>(total));
    }
    const Groups groups = group_by(test_device(), {keys}, {{values}});
    EXPECT_TRUE(same_elements(groups.keys[0].read<i64>(), expected_keys));
    EXPECT_TRUE(same_elements(groups.values[0].read<double>(), expected));
  }
}

// Such sums are too wide for all the groups to have theirs at once.
TEST(ColumnGroups, MayBeManyAndWide) {
  const std::vector<double> values = random_floats<double>(long_column() / 2 * 2, 3000);
  std::vector<u32> keys(values.size());
  std::vector<double> expected(values.size() / 2);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = i % expected.size();
    expected[keys[i]] += values[i];
  }
  const Groups groups = group_by(test_device(), {keys}, {{values}});
  EXPECT_TRUE(same_elements(groups.values[0].read<double>(), expected));
}

TEST(ColumnGroups, SkipNullsAndStayOnTheDevice) {
  const std::vector<float> keys = {-0.0f, NAN, 0.0f, -NAN, 1};
  const std::vector<std::int8_t> numbers = {100, 5, 100, 9, 9};
  const std::vector<u8> valid = {1, 1, 1, 0, 0};
  const Column values(numbers, valid);
  const Groups groups = group_by(test_device(), {Buffer<float>(test_device(), keys)},
                                 {{values}, {values, Aggregate::Max}, {values, Aggregate::Count}});
  EXPECT_EQ(groups.values[0].buffer<i64>().read(), (std::vector<i64>{200, 0, 5}));
  EXPECT_EQ(groups.values[1].read_valid(), (std::vector<u8>{1, 0, 1}));
  EXPECT_EQ(groups.values[2].read<i64>(), (std::vector<i64>{2, 0, 1}));
}

TEST(ColumnGroups, RefuseWhatTheyCannotMean) {
  const KeyTable table(3, 2);
  const std::vector<Column> keys = table.columns();
  const std::vector<int> two = {1, 2};
  const auto refuses = [&](std::string_view words, const std::vector<Column>& by,
                           const Column& of) {
    return throws(Error::Kind::InvalidArgument, words,
                  [&] { group_by(test_device(), by, {{of}}); });
  };
  EXPECT_TRUE(refuses("no key column", {}, two));
  EXPECT_TRUE(refuses("3 rows, but another has 2", keys, two));
  EXPECT_TRUE(refuses("cannot be of type string", keys, keys[0]));
}

}  // namespace
}  // namespace lockstep::testing
