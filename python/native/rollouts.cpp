#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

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

// A `MapSums`, in the order of its fields.
using FourSums = std::array<uint64_t, 4>;

four_x::MapSums from_four(const FourSums& sums) { return {sums[0], sums[1], sums[2], sums[3]}; }

std::vector<FourSums> as_fours(const std::vector<four_x::MapSums>& all) {
  std::vector<FourSums> fours;
  fours.reserve(all.size());
  for (const four_x::MapSums& sums : all) {
    fours.push_back({sums.maps, sums.games_squared, sums.wins_squared, sums.wins_times_games});
  }
  return fours;
}

nb::tuple tally(const Device& device, const Scenario& scenario, uint64_t seed, uint64_t first_game,
                uint64_t games, const Stop& stop) {
  const Tally all = without_gil([&] {
    return tally_games(device, scenario, seed, first_game, games, [&](uint64_t) {
      stop.throw_if_requested();
      let_fork_pass();
    });
  });
  return nb::make_tuple(all.draws, all.domination_wins, all.score_wins, all.games_by_length,
                        all.seat_wins, as_fours(all.player_sums), as_fours(all.seat_sums));
}

bool seat_decides_more(uint64_t games, uint64_t draws, const std::vector<uint64_t>& wins,
                       const std::vector<uint64_t>& seat_wins,
                       const std::vector<FourSums>& seat_sums) {
  Tally all{games, draws, wins, std::vector<uint64_t>(wins.size()), {}, seat_wins};
  for (const FourSums& sums : seat_sums) all.seat_sums.push_back(from_four(sums));
  return four_x::seat_decides_more(all);
}

}  // namespace

void bind_rollouts(nb::module_& module) {
  module.attr("stance_names") = kStanceNames;
  module.attr("standing_names") = kStandingNames;
  module.attr("plane_names") = four_x::kPlaneNames;
  nb::class_<Scenario>(module, "Scenario")
      .def_prop_ro("source", &Scenario::source)
      .def_prop_ro("players", &Scenario::players)
      .def_prop_ro("decision_turns", &Scenario::decision_turns)
      .def_prop_ro("games_per_map", &Scenario::games_per_map)
      .def_prop_ro("plane_shape", &Scenario::plane_shape)
      .def("save_state",
           [](const Scenario& scenario, const HostArrayOf<uint32_t>& state) {
             return scenario.save_state(elements(state));
           })
      .def("parse_state", [](const Scenario& scenario, std::string_view json) {
        return to_numpy(scenario.parse_state(json));
      });
  module.def("load_scenario", load_scenario);
  module.def("parse_scenario", parse_scenario);
  module.def("starter_files", four_x::starter_files);
  module.def("tally", tally);
  module.def("seat_decides_more", seat_decides_more);
  module.def("interval_over_maps", [](uint64_t wins, uint64_t games, const FourSums& sums) {
    const Interval interval = four_x::interval_over_maps(wins, games, from_four(sums));
    return nb::make_tuple(interval.low, interval.high);
  });
}

}  // namespace lockstep::python
