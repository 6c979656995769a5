// Exact sums, and the operations on columns with strings and nulls.
#include <cmath>

#include "lockstep/aggregate.h"
#include "lockstep/relational.h"
#include "selftest/check.h"
#include "selftest/inputs.h"

namespace lockstep::cli::selftest {
namespace {

using std::int64_t, std::size_t, std::uint32_t, std::uint64_t, std::uint8_t;

constexpr size_t kColumnSizes[] = {1, 65, 20'001};

// Finite, and of exponents so close that every value counts.
std::vector<double> measurements(size_t size, uint64_t seed) {
  Random random(seed);
  std::vector<double> values(size);
  for (double& value : values) {
    const auto digits = static_cast<double>(static_cast<int64_t>(random.next()) >> 11);
    value = std::ldexp(digits, -static_cast<int>(random.below(60)));
  }
  return values;
}

Column words(size_t size, size_t distinct, uint64_t seed) {
  std::vector<std::string> strings;
  std::vector<uint8_t> valid;
  for (const uint32_t number : numbers<uint32_t>(size, distinct, seed)) {
    strings.push_back(std::string(number % 23, '\xE9') + std::to_string(number));
    valid.push_back(number != 0);
  }
  return Column::of_strings(std::vector<std::string_view>(strings.begin(), strings.end()), valid);
}

void add_strings(Answer& answer, const std::string& name, const Column& column) {
  std::string lines;
  for (const std::string& string : column.read_strings()) lines += string + '\n';
  answer.add(name, lines);
  answer.add("nulls of " + name, column.read_valid());
}

void exact_sums(const Device& device, Answer& answer) {
  using enum Aggregate;
  for (const size_t size : kColumnSizes) {
    const std::string what = label<double>(size);
    const std::vector<double> values = measurements(size, 1);
    const std::vector<double> any_bits = numbers<double>(size, size, 2);
    const std::vector<uint32_t> keys = numbers<uint32_t>(size, size / 8 + 1, 3);
    answer.add("dot of " + what, dot(device, values, values).read<uint64_t>());
    std::vector<Aggregation> wanted = {{any_bits}};
    for (const Aggregate which : {Sum, Mean, Variance, Min, Max, First, Last, Count}) {
      wanted.push_back({values, which});
      answer.add("an aggregate of " + what, aggregate(device, wanted.back()).read<uint64_t>());
    }
    for (const Column& result : group_by(device, {keys}, wanted).values) {
      answer.add("groups of " + what, result.read<uint64_t>());
    }
    answer.add("few groups of " + what,
               group_by(device, {words(size, 5, 4)}, {{values}}).values[0].read<uint64_t>());
  }
}

void strings_and_nulls(const Device& device, Answer& answer) {
  for (const size_t size : kColumnSizes) {
    const std::string what = std::to_string(size) + " rows";
    const Column names = words(size, size / 4 + 1, 1);
    const std::vector<float> scores = numbers<float>(size, 9, 2);
    const Column order = order_by(device, {{names}, {scores, true}});
    answer.add("order of " + what, order.read<int64_t>());
    const Column sums = cumulative_sum(device, order);
    answer.add("places of " + what, search_sorted(device, sums, order).read<int64_t>());

    const Distinct distinct = unique(device, {names}, true);
    add_strings(answer, "distinct of " + what, distinct.keys[0]);
    answer.add("counts of " + what, distinct.counts.read<int64_t>());
    const Column others = words(size / 64 + 1, size, 3);
    const JoinedRows joined = join(device, {names}, {others}, JoinKind::Left);
    add_strings(answer, "matches of " + what, take(device, others, joined.right.value(), true));
    add_strings(answer, "members of " + what,
                compress(device, is_in(device, {names}, {others}), names));
  }
}

}  // namespace

std::vector<Check> column_checks() {
  return {{"exact sums", exact_sums, 0x74646efd6e9f548b},
          {"strings and nulls", strings_and_nulls, 0x3a5f545d46984bf7}};
}

}  // namespace lockstep::cli::selftest
