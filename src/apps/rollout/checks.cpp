#include "apps/rollout/checks.h"

#include <algorithm>
#include <array>

#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::rollout {
namespace {

constexpr u32 kProbedGames = 4;

void throw_first_fault(const GameData& game, std::span<const u32> words, std::size_t futures,
                       u32 tile, bool names_future) {
  for (u32 future = 0; future < futures; ++future) {
    const auto fault = [&](u64 engine_word) {
      return words[kernels::first_word_of(future, game.words(), tile) +
                   (game.game_words() + engine_word) * tile];
    };
    const auto where = [&] {
      return names_future ? fmt::format("future {}", future) : std::string("a trial game");
    };
    if (const u32 past = fault(kernels::kEngineStateFault); past != 0) {
      throw_error(ErrorKind::InvalidArgument,
                  "in {}, the game accessed word {}{}, but its state_words and work_words come to "
                  "{}; raise them, or correct the index",
                  where(), past - 1, past == ~u32{0} ? " or more" : "", game.game_words());
    }
    if (const u32 past = fault(kernels::kEngineObservationFault); past != 0) {
      throw_error(ErrorKind::InvalidArgument,
                  "in {}, the game observed element {}, but an observation has {}; raise its size, "
                  "or correct the index",
                  where(), past - 1, game.shape.observation_size);
    }
  }
}

u64 address_of(const auto& array) { return reinterpret_cast<u64>(array.data()); }

// Asks the game all that the host can.
void run_every_query(const GameData& game, const kernels::FuturesArgs& futures) {
  const GameShape& shape = game.shape;
  const std::size_t seats = std::size_t{kProbedGames} * shape.players;
  std::vector<u32> ignored(seats * shape.mask_words());
  kernels::QueryArgs args{};
  args.futures = futures;
  args.winners = args.scores = kernels::U32Ptr(address_of(ignored));
  args.masks = kernels::OptionalPtr(address_of(ignored));
  args.actions = shape.actions;
  const auto run = [&](u32 job, u32 items) {
    args.job = job;
    args.items = items;
    game.code.probe->query(args, 0, kProbedGames);
  };
  run(kernels::kReportJob, 1);
  run(kernels::kActionMasksJob, shape.players * shape.mask_words());
  if (shape.observation_size == 0) return;

  std::vector<u8> observations(std::size_t{kProbedGames} * shape.observation_size);
  args.observations = kernels::BytePtr(address_of(observations));
  args.observes_bytes = 1;
  for (u32 player = 0; player < shape.players; ++player) {
    describe_observers(args, shape, player);
    run(kernels::kObservationsJob, args.items);
  }
}

}  // namespace

void report_faults(const Futures& futures) {
  const GameData& game = Access::data(futures);
  if (!game.code.is_checked) return;
  const u32 tile = tile_games(*runtime::Access::chooser(Access::device(futures)).resident());
  throw_first_fault(game, Access::words(futures).read(), futures.size(), tile, true);
}

void probe_shape(const GameData& game, std::span<const u32> states) {
  if (game.code.probe == nullptr || game.is_probed || states.empty()) return;
  const std::size_t state_words = game.shape.state_words;
  std::vector<u32> words(std::size_t{kProbedGames} * game.words());
  std::array<u64, kProbedGames> seeds{};
  for (std::size_t i = 0; i < kProbedGames; ++i) {
    const std::size_t source = i * (states.size() / state_words) / kProbedGames;
    std::ranges::copy(states.subspan(source * state_words, state_words), &words[i * game.words()]);
    seeds[i] = seed_of_game(0, i);
  }
  const auto refuse_faults = [&] { throw_first_fault(game, words, kProbedGames, 1, false); };

  kernels::PlayArgs turns{};
  turns.futures = futures_args(game, address_of(words), address_of(game.constants), kProbedGames);
  turns.actions = game.shape.actions;
  kernels::QueryArgs reseeding{};
  reseeding.futures = turns.futures;
  reseeding.seeds = kernels::ConstU64Ptr(address_of(seeds));
  reseeding.job = kernels::kReseedJob;
  reseeding.items = 1;
  game.code.probe->query(reseeding, 0, kProbedGames);
  // In ever longer spans of turns, so that the queries see all parts of a game at little cost.
  for (u32 played = 0;;) {
    refuse_faults();
    run_every_query(game, turns.futures);
    if (played == game.shape.max_turns) break;
    const u32 span = std::min(played + 1, game.shape.max_turns - played);
    game.code.probe->play_baseline(turns, 0, kProbedGames, {span});
    played += span;
  }
  refuse_faults();
  game.is_probed = true;
}

}  // namespace lockstep::rollout
