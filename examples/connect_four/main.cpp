// Usage: connect_four [DEVICE]...
// Tree search plays Connect Four against random moves on each device, and all must agree.
#include <lockstep/game.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

// Made by lockstep_add_game from connect_four.h.
extern const lockstep::GameCode connect_four_code;

namespace {

constexpr std::uint32_t kGames = 16;
constexpr std::uint32_t kStateWords = 9;

// Returns the final states. The search moves second.
std::vector<std::uint32_t> play(const lockstep::Device& device, std::ptrdiff_t& wins) {
  const lockstep::Game game(
      connect_four_code, {.players = 2, .actions = 7, .max_turns = 42, .state_words = kStateWords});
  const lockstep::Futures empty_board(device, game, std::vector<std::uint32_t>(kStateWords));
  std::vector<std::uint64_t> seeds(kGames);
  std::iota(seeds.begin(), seeds.end(), 1);
  lockstep::Futures games = empty_board.clone(std::vector<std::uint32_t>(kGames), seeds);

  lockstep::Outcomes now = games.outcomes();
  while (std::ranges::count(now.endings, 0) != 0) {
    lockstep::advance_n_futures(games, 1);
    const auto rankings = lockstep::search(games, 1, {.rollouts = 256, .leaves_per_batch = 16});
    std::vector<std::uint32_t> actions(2 * kGames, lockstep::kScripted);
    for (std::uint32_t i = 0; i < kGames; ++i) {
      if (!rankings[i].empty()) actions[2 * i + 1] = rankings[i].front().action;
    }
    now = games.step(actions);
  }
  wins = std::ranges::count(now.winners, 1);
  return games.states();
}

}  // namespace

int main(int count, char** arguments) try {
  std::vector<const char*> devices;
  devices.reserve(count);
  for (int i = 1; i < count; ++i) devices.push_back(arguments[i]);
  if (devices.empty()) devices.push_back("auto");
  std::vector<std::uint32_t> first_states;
  bool is_right = true;
  for (const char* name : devices) {
    std::ptrdiff_t wins = 0;
    const std::vector<std::uint32_t> states = play(lockstep::Device::open(name), wins);
    if (first_states.empty()) first_states = states;
    std::printf("%s: the search wins %td of %u games%s\n", name, wins, kGames,
                states == first_states ? "" : ", BUT THEY DIFFER");
    is_right &= states == first_states && wins >= kGames - 1;
  }
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "connect_four: %s\n", error.what());
  return 2;
}
