#include "rollout/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

constexpr std::size_t kMostSweepPoints = 10'000;

[[noreturn]] void refuse_sweep(const std::string& message) {
  throw Error(Error::Kind::InvalidArgument, message);
}

struct Assignment {
  std::string path;
  std::vector<std::int64_t> numbers;
};

// PATH=N, with up to `most` numbers between colons.
Assignment parse_assignment(const std::string& text, std::size_t least, std::size_t most,
                            std::string_view usage) {
  const std::size_t equals = text.rfind('=');
  Assignment assignment{text.substr(0, equals), {}};
  bool is_valid = equals != text.npos;
  for (std::size_t first = equals + 1; is_valid && first <= text.size();) {
    const std::size_t end = std::min(text.find(':', first), text.size());
    std::uint32_t number = 0;
    const auto parsed = std::from_chars(text.data() + first, text.data() + end, number);
    is_valid = parsed.ec == std::errc() && parsed.ptr == text.data() + end;
    assignment.numbers.push_back(number);
    first = end + 1;
  }
  if (!is_valid || assignment.numbers.size() < least || assignment.numbers.size() > most) {
    refuse_sweep(fmt::format("cannot read '{}'; write {}", text, usage));
  }
  return assignment;
}

}  // namespace

Overrides parse_settings(const std::vector<std::string>& settings) {
  Overrides overrides;
  for (const std::string& setting : settings) {
    const Assignment assignment =
        parse_assignment(setting, 1, 1, "--set PATH=N, such as --set game.turn_limit=200");
    overrides[assignment.path] = assignment.numbers[0];
  }
  return overrides;
}

SweepGrid::SweepGrid(const std::vector<std::string>& sweeps) {
  for (const std::string& text : sweeps) {
    if (text.empty()) continue;
    Assignment sweep = parse_assignment(
        text, 2, 3, "--sweep PATH=FIRST:LAST[:STEP], such as --sweep units.archer.attack=6:12");
    sweep.numbers.push_back(1);
    const std::int64_t first = sweep.numbers[0];
    const std::int64_t last = sweep.numbers[1];
    const std::int64_t step = sweep.numbers[2];
    if (first > last || step == 0) refuse_sweep("--sweep must go upwards, by a step of at least 1");
    if (std::ranges::count(axes_, sweep.path, &SweepAxis::path) != 0) {
      refuse_sweep(fmt::format("--sweep names '{}' twice; give it one range", sweep.path));
    }
    size_ *= static_cast<std::size_t>((last - first) / step + 1);
    if (size_ > kMostSweepPoints) {
      refuse_sweep(
          fmt::format("--sweep takes at most {} values, or combinations of them; raise its step",
                      kMostSweepPoints));
    }
    SweepAxis& axis = axes_.emplace_back(SweepAxis{sweep.path, {}});
    for (std::int64_t value = first; value <= last; value += step) axis.values.push_back(value);
  }
}

std::vector<std::int64_t> SweepGrid::values_at(std::size_t point) const {
  std::vector<std::int64_t> values(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- != 0; point /= axes_[axis].values.size()) {
    values[axis] = axes_[axis].values[point % axes_[axis].values.size()];
  }
  return values;
}

}  // namespace lockstep::cli
