// The games of an environment: those of a scenario, or of a game that Python has compiled.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>

#include "arrays.h"
#include "lockstep/rollout.h"
#include "module.h"

namespace lockstep::python {
namespace {

using std::uint32_t;
using std::uint64_t;
using StateWords = std::vector<uint32_t>;

struct CompiledGame {
  Game game;
  StateWords first_state;
};

// What a batch's games are of, and where they are played.
struct Rules {
  Device device;
  std::optional<Scenario> scenario;
  std::optional<CompiledGame> compiled;

  Futures start(uint64_t seed, uint64_t first_game, std::size_t count) const {
    if (scenario) return scenario->start(device, seed, first_game, count);
    const CompiledGame& own = compiled.value();
    return Futures::start(device, own.game, own.first_state, seed, first_game, count);
  }
  Futures resume(std::span<const uint32_t> states) const {
    return scenario ? scenario->resume(device, states)
                    : Futures(device, compiled.value().game, states);
  }
};

Futures copy_of(const Futures& futures) {
  std::vector<uint32_t> all(futures.size());
  std::iota(all.begin(), all.end(), 0);
  return futures.clone(all);
}

// Both hold equal parts, and part i of `from` becomes part `places[i]` of `to`.
void splice(std::vector<uint32_t>& to, std::span<const uint32_t> places,
            const std::vector<uint32_t>& from) {
  const std::size_t size = from.size() / places.size();
  for (std::size_t i = 0; i < places.size(); ++i)
    std::copy_n(&from[i * size], size, &to[places[i] * size]);
}

// A batch of games that stand at a choice of one of `waits_for`. Threads take turns with it.
class Games {
 public:
  Games(Rules rules, uint32_t waits_for, Futures futures, Outcomes outcomes)
      : rules_(std::move(rules)),
        waits_for_(waits_for),
        size_(futures.size()),
        futures_(std::move(futures)),
        latest_(std::move(outcomes)) {}

  static std::unique_ptr<Games> of(const Rules& rules, uint32_t waits_for, Futures futures) {
    Outcomes outcomes = futures.step_to_choice({}, waits_for);
    return std::make_unique<Games>(rules, waits_for, std::move(futures), std::move(outcomes));
  }

  std::unique_ptr<Games> copy() {
    return locked(
        [&] { return std::make_unique<Games>(rules_, waits_for_, copy_of(futures_), latest_); });
  }

  // Plays the actions, if there are any, and then starts new games at `restarts`.
  nb::tuple advance(const HostArrayOf<uint32_t>& actions, bool is_strict,
                    const HostArrayOf<uint32_t>& restarts, uint64_t seed, uint64_t first_game) {
    Report report = locked([&] {
      const std::vector<uint32_t> earlier_endings = latest_.endings;
      if (actions.size() != 0) {
        if (is_strict) refuse_illegal(elements(actions));
        latest_ = futures_.step_to_choice(elements(actions), waits_for_);
      }
      if (restarts.size() != 0) restart(elements(restarts), seed, first_game);
      return report_since(earlier_endings);
    });
    Outcomes& outcomes = report.outcomes;
    return nb::make_tuple(
        to_numpy(std::move(report.standings)), to_numpy(std::move(report.rewards)),
        to_numpy(std::move(report.masks)), to_numpy(std::move(outcomes.scores)),
        to_numpy(std::move(outcomes.winners)), to_numpy(std::move(outcomes.endings)),
        to_numpy(std::move(outcomes.turns)));
  }

  std::size_t size() const { return size_; }

  nb::object ended() {
    return to_numpy(locked([&] {
      std::vector<uint32_t> games(size_);
      std::size_t count = 0;
      for (uint32_t game = 0; game < size_; ++game) {
        games[count] = game;
        count += latest_.endings[game] != 0;
      }
      games.resize(count);
      return games;
    }));
  }

  void observe(DeviceMemory& to, uint32_t player) {
    locked([&] {
      if (auto* bytes = std::get_if<Buffer<std::uint8_t>>(&to.buffer))
        return futures_.observe(*bytes, player);
      futures_.observe(elements<uint32_t>(to), player);
    });
  }

  nb::object states(uint32_t first, uint32_t count) {
    std::vector<uint32_t> wanted(count);
    std::iota(wanted.begin(), wanted.end(), first);
    return to_numpy(locked([&] { return futures_.clone(wanted).states(); }));
  }

  // `evaluate` takes the leaves as `Games`, and gives flat priors and values.
  nb::tuple search_from(uint32_t player, SearchOptions options, nb::handle evaluate,
                        const Stop& stop) {
    const std::unique_ptr<Games> roots = copy();  // So that `evaluate` may use this batch.
    options.on_progress = [&](uint64_t) {
      stop.throw_if_requested();
      let_fork_pass();
    };
    if (!evaluate.is_none()) {
      options.evaluate = [&](const Futures& leaves, const Outcomes& outcomes) {
        auto batch = std::make_unique<Games>(rules_, waits_for_, copy_of(leaves), outcomes);
        Evaluation evaluation;
        run_with_gil([&] {
          using Numbers = HostArrayOf<float>;
          const auto [priors, values] =
              nb::cast<std::pair<Numbers, Numbers>>(evaluate(std::move(batch)));
          evaluation.priors.assign(priors.data(), priors.data() + priors.size());
          evaluation.values.assign(values.data(), values.data() + values.size());
        });
        return evaluation;
      };
    }
    const auto rankings = without_gil([&] { return search(roots->futures_, player, options); });
    const std::size_t actions = roots->futures_.game().shape().actions;
    std::vector<std::int32_t> best(rankings.size(), -1);
    std::vector<uint32_t> visits(rankings.size() * actions);
    std::vector<float> values(visits.size());
    for (std::size_t game = 0; game < rankings.size(); ++game) {
      if (!rankings[game].empty()) best[game] = static_cast<std::int32_t>(rankings[game][0].action);
      for (const ActionValue& value : rankings[game]) {
        if (value.action >= actions) continue;
        visits[game * actions + value.action] = value.rollouts;
        values[game * actions + value.action] = static_cast<float>(value.value);
      }
    }
    return nb::make_tuple(to_numpy(std::move(best)), to_numpy(std::move(visits)),
                          to_numpy(std::move(values)));
  }

 private:
  struct Report {
    Outcomes outcomes;  // Without the legal actions.
    std::vector<uint32_t> standings;
    std::vector<float> rewards;
    std::vector<std::uint8_t> masks;
  };

  template <class Work>
  std::invoke_result_t<Work> locked(Work work) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return work();
    });
  }

  // A seat with no choice ignores its action.
  void refuse_illegal(std::span<const uint32_t> actions) const {
    const GameShape& shape = futures_.game().shape();
    const std::size_t words = shape.mask_words();
    const std::size_t seats = std::min(actions.size(), latest_.scores.size());
    const uint32_t* masks = latest_.legal_actions.data();
    // Whose turn it is cannot be predicted, so the usual case is settled without branches.
    uint32_t suspects = words == 1 ? 0 : 1;
    for (std::size_t i = 0; i < seats && words == 1; ++i) {
      const uint32_t is_legal = uint32_t{actions[i] < 32} & masks[i] >> actions[i] % 32;
      suspects |= uint32_t{masks[i] != 0} & uint32_t{actions[i] != kScripted} & ~is_legal;
    }
    for (std::size_t i = 0; i < seats && suspects != 0; ++i) {
      const std::span mask(masks + i * words, words);
      const uint32_t action = actions[i];
      if (action == kScripted ||
          (action < shape.actions && (mask[action / 32] >> action % 32 & 1) != 0) ||
          std::ranges::all_of(mask, [](uint32_t word) { return word == 0; })) {
        continue;
      }
      throw std::invalid_argument("action " + std::to_string(action) + " is not legal for seat " +
                                  std::to_string(i % shape.players) + " of game " +
                                  std::to_string(i / shape.players));
    }
  }

  void restart(std::span<const uint32_t> places, uint64_t seed, uint64_t first_game) {
    if (std::ranges::max(places) >= futures_.size())
      throw std::out_of_range("there is no such game");
    Futures fresh = rules_.start(seed, first_game, places.size());
    const Outcomes outcomes = fresh.step_to_choice({}, waits_for_);
    if (rules_.scenario && rules_.scenario->games_per_map() != 0) {
      StateWords states = futures_.states();
      splice(states, places, fresh.states());
      futures_ = rules_.resume(states);
    } else {
      futures_.replace(places, fresh);
    }
    for (const auto field : {&Outcomes::winners, &Outcomes::endings, &Outcomes::turns,
                             &Outcomes::scores, &Outcomes::legal_actions}) {
      splice(latest_.*field, places, outcomes.*field);
    }
  }

  Report report_since(const std::vector<uint32_t>& earlier_endings) const {
    const GameShape& shape = futures_.game().shape();
    Report report{{latest_.winners, latest_.endings, latest_.turns, latest_.scores, {}},
                  rules_.scenario ? rules_.scenario->standings(futures_.states()) : StateWords(),
                  std::vector<float>(latest_.scores.size()),
                  unpacked_masks(shape)};
    for (std::size_t game = 0; game < futures_.size(); ++game) {
      if (latest_.winners[game] == kNobody || earlier_endings[game] != 0) continue;
      for (uint32_t seat = 0; seat < shape.players; ++seat) {
        report.rewards[game * shape.players + seat] = seat == latest_.winners[game] ? 1 : -1;
      }
    }
    return report;
  }

  // A byte for each action. Eight are written at a time, and the next mask overwrites any too many.
  std::vector<std::uint8_t> unpacked_masks(const GameShape& shape) const {
    const std::size_t seats = latest_.scores.size();
    std::vector<std::uint8_t> masks(seats * shape.actions + 8);
    // Locals, since a store of bytes might change anything else.
    const uint32_t actions = shape.actions;
    const std::size_t mask_words = shape.mask_words();
    const uint32_t* words = latest_.legal_actions.data();
    std::uint8_t* to = masks.data();
    for (std::size_t seat = 0; seat < seats; ++seat, words += mask_words, to += actions) {
      for (uint32_t first = 0; first < actions; first += 8) {
        const uint64_t bits = words[first / 32] >> first % 32 & 0xFF;
        const uint64_t bytes =
            (((bits & 0x7F) * 0x0002040810204081) & 0x0101010101010101) | bits >> 7 << 56;
        std::memcpy(to + first, &bytes, sizeof(bytes));
      }
    }
    masks.resize(seats * shape.actions);
    return masks;
  }

  const Rules rules_;
  const uint32_t waits_for_;
  const std::size_t size_;
  Futures futures_;
  Outcomes latest_;
  std::mutex mutex_;
};

// `code` is the address of a `GameCode` in a library that is never unloaded.
CompiledGame load_game(std::uintptr_t code, uint32_t players, uint32_t actions, uint32_t max_turns,
                       uint32_t state_words, uint32_t work_words, std::vector<uint32_t> pass_items,
                       uint32_t observation_size, uint32_t observation_items,
                       const HostArrayOf<uint32_t>& constants,
                       const HostArrayOf<uint32_t>& first_state) {
  const Game game(*reinterpret_cast<const GameCode*>(code),
                  {players, actions, max_turns, state_words, work_words, std::move(pass_items),
                   observation_size, observation_items},
                  {constants.data(), constants.data() + constants.size()});
  StateWords state(first_state.data(), first_state.data() + first_state.size());
  if (state.empty()) state.resize(state_words);
  // This tries the shape, so that one that is too small is refused now.
  without_gil([&] { Futures::start(Device::open("cpu", {.threads = 1}), game, state, 0, 0, 0); });
  return {game, std::move(state)};
}

nb::tuple play_out(const Rules& rules, uint64_t seed, uint64_t first_game, std::size_t count) {
  Outcomes outcomes = without_gil([&] {
    Futures futures = rules.start(seed, first_game, count);
    return advance_n_futures(futures, futures.game().shape().max_turns);
  });
  return nb::make_tuple(to_numpy(std::move(outcomes.winners)),
                        to_numpy(std::move(outcomes.endings)), to_numpy(std::move(outcomes.turns)));
}

}  // namespace

void bind_games(nb::module_& module) {
  module.attr("max_futures") = kMaxFutures;
  module.attr("max_actions") = kMaxActions;
  const nb::class_<CompiledGame> compiled_game(module, "Game");
  module.def("load_game", load_game);
  nb::class_<Rules>(module, "Rules")
      .def("__init__",
           [](Rules* rules, const Device& device, const Scenario& scenario) {
             new (rules) Rules{device, scenario, {}};
           })
      .def("__init__",
           [](Rules* rules, const Device& device, const CompiledGame& game) {
             new (rules) Rules{device, {}, game};
           })
      .def("play_out", play_out)
      .def("start",
           [](const Rules& rules, uint32_t waits_for, uint64_t seed, uint64_t first,
              std::size_t count) {
             return without_gil(
                 [&] { return Games::of(rules, waits_for, rules.start(seed, first, count)); });
           })
      .def("resume",
           [](const Rules& rules, uint32_t waits_for, const HostArrayOf<uint32_t>& states) {
             return without_gil(
                 [&] { return Games::of(rules, waits_for, rules.resume(elements(states))); });
           });
  nb::class_<Games>(module, "Games")
      .def_prop_ro("size", &Games::size)
      .def("ended", &Games::ended)
      .def("copy", &Games::copy)
      .def("advance", &Games::advance)
      .def("observe", &Games::observe)
      .def("states", &Games::states)
      .def(
          "search",
          [](Games& games, uint32_t player, uint32_t rollouts, uint32_t leaves_per_batch,
             uint64_t seed, uint32_t players, double exploration, nb::handle evaluate,
             const Stop& stop) {
            return games.search_from(player,
                                     {.rollouts = rollouts,
                                      .leaves_per_batch = leaves_per_batch,
                                      .seed = seed,
                                      .players = players,
                                      .exploration = exploration},
                                     evaluate, stop);
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
          nb::arg());
}

}  // namespace lockstep::python
