#include "apps/tune/trial.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "apps/rollout/play.h"
#include "apps/tune/stopwatch.h"
#include "lockstep/copy.h"
#include "lockstep/rollout.h"
#include "lockstep/scan.h"
#include "lockstep/top_k.h"

namespace lockstep::tuning {
namespace {

using runtime::Operation;

constexpr std::size_t kTopK = 100;
constexpr std::size_t kRowLength = 512;
constexpr std::size_t kTopKOfARow = 8;
constexpr std::size_t kDistinctDuels = 64;
constexpr std::uint32_t kTurnsBeforeTiming = 40;
constexpr std::uint32_t kTimedTurns = 8;

std::vector<std::uint8_t> low_bits(std::span<const std::uint32_t> items) {
  std::vector<std::uint8_t> bits(items.size());
  std::ranges::transform(items, bits.begin(), [](std::uint32_t item) { return item % 2; });
  return bits;
}

bool has_flags(Operation operation) {
  return operation == Operation::Select || operation == Operation::Insert;
}

std::size_t result_count(Operation operation, std::size_t items) {
  if (operation == Operation::TopK) return kTopK;
  return operation == Operation::TopKRows ? items / kRowLength * kTopKOfARow : items;
}

const Scenario& example_duel() {
  static const Scenario duel = [] {
    const auto files = four_x::starter_files();
    constexpr std::string_view kRulesName = "\"rules.json\"";
    std::string text(files.at("duel.json"));
    return Scenario::parse(
        text.replace(text.find(kRulesName), kRulesName.size(), files.at("rules.json")));
  }();
  return duel;
}

// Copies of a few games in their middle, each with its own draws.
Futures duels_under_way(const Device& device, std::span<const std::uint32_t> items) {
  const Scenario& duel = example_duel();
  const std::size_t games = items.size() / rollout::Access::data(duel.game()).words();
  Futures few =
      duel.start(Device::open("cpu", {.threads = 1}), 0, 0, std::min(games, kDistinctDuels));
  advance_n_futures(few, kTurnsBeforeTiming);
  std::vector<std::uint32_t> sources(games);
  for (std::size_t i = 0; i < games; ++i) sources[i] = static_cast<std::uint32_t>(i % few.size());
  const std::vector<std::uint64_t> seeds(items.data(), items.data() + games);
  return duel.resume(device, few.states()).clone(sources, seeds);
}

}  // namespace

std::vector<std::uint32_t> random_items(std::size_t count) {
  std::mt19937 random(static_cast<std::uint32_t>(count));
  std::vector<std::uint32_t> items(count);
  for (std::uint32_t& item : items) item = static_cast<std::uint32_t>(random());
  return items;
}

Trial::Trial(const Device& device, Operation operation, std::span<const std::uint32_t> items)
    : operation_(operation),
      batch_(device),
      items_(device, items),
      flags_(device, low_bits(items.first(has_flags(operation) ? items.size() : 0))),
      output_(device, result_count(operation, items.size())),
      indices_or_count_(device, output_.size() < items.size() ? output_.size() : 1) {
  if (operation == Operation::Insert) map_.emplace(device, items.size());
  if (operation == Operation::Rollout) first_futures_ = duels_under_way(device, items);
}

void Trial::record() {
  switch (operation_) {
    case Operation::Sort:
      return sort(batch_, output_);
    case Operation::TopK:
      return top_k(batch_, items_, kTopK, output_, indices_or_count_);
    case Operation::TopKRows:
      return top_k(batch_, items_, kTopKOfARow, output_, indices_or_count_,
                   {.row_length = kRowLength});
    case Operation::Scan:
      return inclusive_scan(batch_, items_, output_);
    case Operation::Select:
      return select(batch_, items_, flags_, output_, indices_or_count_);
    case Operation::Insert:
      return map_->insert(batch_, items_, items_);
    case Operation::Rollout:
      return advance_n_futures(batch_, *futures_, kTimedTurns, items_, output_);
  }
}

double Trial::run() {
  if (operation_ == Operation::Sort) {
    copy(batch_, items_, output_);
    batch_.run();
  }
  if (map_) map_->clear();
  if (first_futures_) {
    std::vector<std::uint32_t> all(first_futures_->size());
    std::iota(all.begin(), all.end(), 0);
    futures_ = first_futures_->clone(all);
  }
  return seconds_of([&] {
    record();
    batch_.run();
  });
}

std::vector<std::uint32_t> Trial::results() {
  std::vector<std::uint32_t> words(output_.size() + indices_or_count_.size());
  const std::span first = std::span(words).first(output_.size());
  const std::span second = std::span(words).subspan(output_.size());
  output_.write(first);
  indices_or_count_.write(second);
  run();
  if (futures_) return futures_->states();
  if (map_) {
    map_->find(batch_, items_, output_, flags_);
    batch_.run();
  }
  output_.read(first);
  indices_or_count_.read(second);
  return words;
}

}  // namespace lockstep::tuning
