// The entry points of Game and Futures.
#include <algorithm>

#include "apps/rollout/checks.h"
#include "apps/rollout/play.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep {
namespace {

using runtime::Recorder;

constexpr std::size_t kMaxStateWords = std::size_t{1} << 18;
constexpr std::size_t kMaxObservationSize = std::size_t{1} << 24;
constexpr std::size_t kMaxItems = 2048;
// So that a lane's number, and an index among the masks, fit in 32 bits.
constexpr std::size_t kMaxQueryItems = std::size_t{1} << 30;

void check_within(const char* what, std::size_t value, std::size_t least, std::size_t most) {
  if (value < least || value > most) {
    throw_error(ErrorKind::InvalidArgument, "a game's {} must be from {} to {}, not {}", what,
                least, most, value);
  }
}

u32 tile_games(const Device& device) {
  return rollout::tile_games(*runtime::Access::chooser(device).resident());
}

std::size_t buffer_words(const Device& device, const Game& game, std::size_t futures) {
  if (futures > kMaxFutures) {
    throw_error(ErrorKind::Capacity, "{} futures are more than the {} that one batch holds",
                futures, kMaxFutures);
  }
  const GameShape& shape = game.shape();
  const std::size_t items =
      std::size_t{shape.players} * std::max(shape.mask_words(), shape.observation_items);
  if (futures * items > kMaxQueryItems) {
    throw_error(ErrorKind::Capacity, "one batch holds {} futures of this game, not {}",
                kMaxQueryItems / items, futures);
  }
  return runtime::round_up(futures, tile_games(device)) * rollout::Access::data(game).words();
}

// Calls `visit(index among plain states, index in the device's layout)` for every word of state.
template <class Visit>
void for_each_word(const Futures& futures, Visit visit) {
  const rollout::GameData& game = rollout::Access::data(futures);
  const u32 tile = tile_games(rollout::Access::device(futures));
  std::size_t plain = 0;
  for (u32 future = 0; future < futures.size(); ++future) {
    const u64 first = kernels::first_word_of(future, game.words(), tile);
    for (u64 word = 0; word < game.shape.state_words; ++word) visit(plain++, first + word * tile);
  }
}

void check_action_count(const char* call, const Futures& futures, std::size_t actions) {
  const u32 players = futures.game().shape().players;
  if (actions != futures.size() * players) {
    throw_error(ErrorKind::InvalidArgument, "{}: there are {} actions for {} futures of {} players",
                call, actions, futures.size(), players);
  }
}

template <class Element>
void observe_into(const Futures& futures, Buffer<Element>& to, u32 player) {
  const GameShape& shape = futures.game().shape();
  if (shape.observation_size == 0) {
    throw_error(ErrorKind::InvalidArgument, "observe: this game's shape has no observation");
  }
  if (player != kAnyPlayer && player >= shape.players) {
    throw_error(ErrorKind::InvalidArgument, "observe: there is no player {} among {}", player,
                shape.players);
  }
  const std::size_t size =
      futures.size() * (player == kAnyPlayer ? shape.players : 1) * shape.observation_size;
  if (to.size() != size) {
    throw_error(ErrorKind::InvalidArgument, "observe: the buffer holds {} elements, not {}",
                to.size(), size);
  }
  Batch batch(rollout::Access::device(futures));
  Recorder& recorder = runtime::Access::recorder(batch);
  record_observations(recorder, rollout::Access::use(recorder, futures), player,
                      runtime::Access::use(recorder, to, "observations"), sizeof(Element) == 1);
  batch.run();
  rollout::report_faults(futures);
}

}  // namespace

Game::Game(const GameCode& code, GameShape shape, std::vector<std::uint32_t> constants) {
  check_within("number of players", shape.players, 1, 32);
  if (shape.actions > 32 && !code.has_many_actions) {
    throw_error(ErrorKind::InvalidArgument,
                "a game's number of actions must be from 1 to 32, not {}, unless its header "
                "defines GAME_HAS_MANY_ACTIONS",
                shape.actions);
  }
  check_within("number of actions", shape.actions, 1, kMaxActions);
  check_within("most turns", shape.max_turns, 1, 10'000);
  check_within("words of state", shape.state_words, kernels::kFirstGameWord, kMaxStateWords);
  check_within("words of work", shape.work_words, 0, kMaxStateWords - shape.state_words);
  check_within("number of passes", shape.pass_items.size(), code.pass_count, code.pass_count);
  for (const u32 items : shape.pass_items) check_within("items in a pass", items, 1, kMaxItems);
  if (shape.observation_size != 0 && !code.has_observation) {
    throw_error(ErrorKind::InvalidArgument,
                "a game can be observed only if its header defines GAME_HAS_OBSERVATION");
  }
  check_within("size of an observation", shape.observation_size, 0, kMaxObservationSize);
  check_within("items in an observation", shape.observation_items, 1, kMaxItems);
  data_.reset(new rollout::GameData{code, std::move(shape), std::move(constants)});
}

const GameShape& Game::shape() const { return data_->shape; }

const Device& rollout::Access::device(const Futures& futures) {
  if (!futures.constants_) throw_error(ErrorKind::InvalidArgument, "the futures were moved from");
  return futures.device_;
}

rollout::Playing rollout::Access::use(Recorder& recorder, const Futures& futures) {
  const runtime::Region states = runtime::Access::use(recorder, futures.words_, "futures");
  return {futures.game_.data_, states,
          runtime::Access::use(recorder, *futures.constants_, "constants"),
          static_cast<u32>(futures.size_)};
}

Futures::Futures(const Device& device, const Game& game,
                 std::shared_ptr<const Buffer<u32>> constants, std::size_t size)
    : device_(device),
      game_(game),
      constants_(std::move(constants)),
      size_(size),
      words_(device, buffer_words(device, game_, size)) {}

Futures::Futures(const Device& device, const Game& game, std::span<const u32> states)
    : Futures(device, game,
              std::make_shared<Buffer<u32>>(device, rollout::Access::data(game).constants),
              states.size() / game.shape().state_words) {
  if (states.size() % game.shape().state_words != 0) {
    throw_error(ErrorKind::InvalidArgument, "{} words do not make whole states of {}",
                states.size(), game.shape().state_words);
  }
  probe_shape(rollout::Access::data(game), states);
  std::vector<u32> laid_out(words_.size());
  for_each_word(*this, [&](std::size_t plain, u64 placed) { laid_out[placed] = states[plain]; });
  words_.write(laid_out);
}

Futures Futures::start(const Device& device, const Game& game, std::span<const u32> state, u64 seed,
                       u64 first_game, std::size_t games) {
  if (state.size() != game.shape().state_words) {
    throw_error(ErrorKind::InvalidArgument, "a state of this game has {} words, not {}",
                game.shape().state_words, state.size());
  }
  buffer_words(device, game, games);  // Refuses too many, before the lists are made.
  std::vector<u64> seeds(games);
  for (std::size_t i = 0; i < games; ++i) seeds[i] = rollout::seed_of_game(seed, first_game + i);
  return Futures(device, game, state).clone(std::vector<u32>(games), seeds);
}

std::vector<u32> Futures::states() const {
  rollout::report_faults(*this);
  const std::vector<u32> laid_out = words_.read();
  std::vector<u32> states(size_ * game_.shape().state_words);
  for_each_word(*this, [&](std::size_t plain, u64 placed) { states[plain] = laid_out[placed]; });
  return states;
}

Outcomes Futures::outcomes() const { return rollout::play(*this, {}); }

Futures Futures::clone(std::span<const u32> sources, std::span<const u64> seeds) const {
  if (!seeds.empty() && seeds.size() != sources.size()) {
    throw_error(ErrorKind::InvalidArgument, "clone: there are {} sources but {} seeds",
                sources.size(), seeds.size());
  }
  for (const u32 source : sources) {
    if (source >= size_) {
      throw_error(ErrorKind::InvalidArgument, "clone: there is no future {} among {}", source,
                  size_);
    }
  }
  Batch batch(rollout::Access::device(*this));
  Recorder& recorder = runtime::Access::recorder(batch);
  const rollout::Playing from = rollout::Access::use(recorder, *this);
  Futures copies(device_, game_, constants_, sources.size());
  const rollout::Playing to = rollout::Access::use(recorder, copies);
  record_copies(recorder, from, to, {.count = to.size, .sources = sources});
  if (!seeds.empty()) record_reseeding(recorder, to, seeds);
  batch.run();
  rollout::report_faults(copies);
  return copies;
}

void Futures::replace(std::span<const u32> places, const Futures& from) {
  if (&from == this || &rollout::Access::data(from) != &rollout::Access::data(*this)) {
    throw_error(ErrorKind::InvalidArgument, "replace: it takes other futures of the same Game");
  }
  if (places.size() != from.size()) {
    throw_error(ErrorKind::InvalidArgument, "replace: there are {} places for {} futures",
                places.size(), from.size());
  }
  std::vector<bool> is_taken(size_);
  for (const u32 place : places) {
    if (place >= size_ || is_taken[place]) {
      throw_error(ErrorKind::InvalidArgument, "replace: place {} is repeated, or not below {}",
                  place, size_);
    }
    is_taken[place] = true;
  }
  Batch batch(rollout::Access::device(*this));
  Recorder& recorder = runtime::Access::recorder(batch);
  const rollout::Playing source = rollout::Access::use(recorder, from);
  record_copies(recorder, source, rollout::Access::use(recorder, *this),
                {.count = source.size, .targets = places});
  batch.run();
}

void Futures::observe(Buffer<u8>& to, u32 player) const { observe_into(*this, to, player); }
void Futures::observe(Buffer<u32>& to, u32 player) const { observe_into(*this, to, player); }

Outcomes Futures::step(std::span<const u32> actions, u32 turns) {
  const std::vector<u32> legal = outcomes().legal_actions;
  check_action_count("step", *this, actions.size());
  const GameShape& shape = game_.shape();
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const u32* mask = &legal[i * shape.mask_words()];
    const u32 action = actions[i];
    const bool is_in_mask = action < 32 * shape.mask_words();
    if (action == kScripted || (is_in_mask && (mask[action / 32] >> action % 32 & 1) != 0))
      continue;
    throw_error(ErrorKind::InvalidArgument,
                "step: action {} is not legal for player {} of future {}{}", action,
                i % shape.players, i / shape.players,
                shape.mask_words() == 1 ? fmt::format(", whose mask is {:#b}", *mask) : "");
  }
  return rollout::play(*this, {turns}, {actions, 1});
}

Outcomes Futures::step_to_choice(std::span<const u32> actions, u32 players) {
  if (actions.empty()) return rollout::play_to_pause(*this, {.pause_for = players});
  check_action_count("step_to_choice", *this, actions.size());
  // That number would be read as the end of a plan, but is only an illegal action here.
  std::vector<u32> plan(actions.begin(), actions.end());
  std::ranges::replace(plan, kernels::kEngineEndOfPlan, kScripted);
  return rollout::play_to_pause(*this, {plan, 1, players});
}

Outcomes advance_n_futures(Futures& futures, u32 turns) { return rollout::play(futures, {turns}); }

void advance_n_futures(Batch& batch, Futures& futures, u32 turns, Buffer<u32>& winners,
                       Buffer<u32>& scores) {
  Recorder& recorder = runtime::Access::recorder(batch);
  const rollout::Playing playing = rollout::Access::use(recorder, futures);
  const rollout::ReportTarget target{
      runtime::Access::use(recorder, winners, "winners", futures.size()),
      runtime::Access::use(recorder, scores, "scores",
                           futures.size() * playing.game->shape.players)};
  runtime::check_apart(target.winners, target.scores, "the winners and the scores");
  recorder.record_whole([&] {
    record_turns(recorder, playing, {turns});
    record_report(recorder, playing, target);
  });
}

}  // namespace lockstep
