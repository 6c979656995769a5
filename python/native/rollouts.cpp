#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "arrays.h"
#include "lockstep/rollout.h"
#include "module.h"

namespace lockstep::python {
namespace {

using std::uint32_t;
using std::uint64_t;

Scenario load_scenario(const nb::bytes& name, const Overrides& overrides) {
  const std::string file = from_bytes(name);
  return without_gil([&] { return Scenario::load(file, overrides); });
}

Scenario parse_scenario(const std::string& json, const Overrides& overrides) {
  return without_gil([&] { return Scenario::parse(json, overrides); });
}

nb::tuple tally(const Device& device, const Scenario& scenario, uint64_t seed, uint64_t first_game,
                uint64_t games, const Stop& stop) {
  const Tally all = without_gil([&] {
    return tally_games(device, scenario, seed, first_game, games, [&](uint64_t) {
      stop.throw_if_requested();
      let_fork_pass();
    });
  });
  return nb::make_tuple(all.draws, all.domination_wins, all.score_wins, all.games_by_length);
}

// A batch of games. Threads take turns with it.
class Games {
 public:
  Games(const Device& device, const Scenario& scenario, uint64_t seed, uint64_t first_game,
        std::size_t count)
      : scenario_(scenario),
        futures_(without_gil([&] { return scenario.start(device, seed, first_game, count); })) {}

  nb::tuple observe() {
    return report([&] { return futures_.outcomes(); });
  }

  nb::tuple step(const HostArrayOf<uint32_t>& actions) {
    return report([&] {
      std::vector<uint32_t> chosen(actions.data(), actions.data() + actions.size());
      for (std::size_t i = 0; i < std::min(chosen.size(), latest_.legal_actions.size()); ++i) {
        if (latest_.legal_actions[i] == 0) chosen[i] = kScripted;
      }
      return futures_.step(chosen, scenario_.decision_turns());
    });
  }

  std::string save_state(uint32_t game) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return scenario_.save_state(futures_.clone({&game, 1}).states());
    });
  }

 private:
  template <class Play>
  nb::tuple report(Play play) {
    Outcomes outcomes;
    std::vector<uint32_t> standings;
    std::vector<std::uint8_t> just_ended(futures_.size());
    without_gil([&] {
      const std::lock_guard lock(mutex_);
      outcomes = play();
      for (std::size_t i = 0; i < latest_.endings.size(); ++i) {
        just_ended[i] = outcomes.endings[i] != latest_.endings[i];
      }
      latest_ = outcomes;
      standings = scenario_.standings(futures_.states());
    });
    return nb::make_tuple(
        to_numpy(std::move(standings)), to_numpy(std::move(outcomes.legal_actions)),
        to_numpy(std::move(outcomes.scores)), to_numpy(std::move(outcomes.winners)),
        to_numpy(std::move(outcomes.endings)), to_numpy(std::move(outcomes.turns)),
        to_numpy(std::move(just_ended)));
  }

  Scenario scenario_;
  Futures futures_;
  Outcomes latest_;
  std::mutex mutex_;
};

}  // namespace

void bind_rollouts(nb::module_& module) {
  module.attr("max_futures") = kMaxFutures;
  module.attr("stance_names") = kStanceNames;
  module.attr("standing_names") = kStandingNames;
  nb::class_<Scenario>(module, "Scenario")
      .def_prop_ro("source", &Scenario::source)
      .def_prop_ro("players", &Scenario::players)
      .def_prop_ro("decision_turns", &Scenario::decision_turns);
  nb::class_<Games>(module, "Games")
      .def(nb::init<const Device&, const Scenario&, uint64_t, uint64_t, std::size_t>())
      .def("observe", &Games::observe)
      .def("step", &Games::step)
      .def("save_state", &Games::save_state);
  module.def("load_scenario", load_scenario);
  module.def("parse_scenario", parse_scenario);
  module.def("tally", tally);
  module.def("wilson_interval", [](uint64_t successes, uint64_t trials) {
    const Interval interval = wilson_interval(successes, trials);
    return nb::make_tuple(interval.low, interval.high);
  });
}

}  // namespace lockstep::python
