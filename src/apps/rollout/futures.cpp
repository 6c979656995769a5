// The entry points of Game and Futures.
#include "apps/rollout/play.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep {
namespace {

using runtime::Recorder;

constexpr std::size_t kMaxStateWords = std::size_t{1} << 18;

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

}  // namespace

Game::Game(const GameCode& code, GameShape shape, std::vector<std::uint32_t> constants) {
  check_within("number of players", shape.players, 1, 32);
  check_within("number of actions", shape.actions, 1, 32);
  check_within("most turns", shape.max_turns, 1, 10'000);
  check_within("words of state", shape.state_words, kernels::kFirstGameWord, kMaxStateWords);
  check_within("words of work", shape.work_words, 0, kMaxStateWords - shape.state_words);
  check_within("number of passes", shape.pass_items.size(), code.pass_count, code.pass_count);
  for (const u32 items : shape.pass_items) check_within("items in a pass", items, 1, 2048);
  data_ = std::make_shared<rollout::GameData>(
      rollout::GameData{code, std::move(shape), std::move(constants)});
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
  std::vector<u32> laid_out(words_.size());
  for_each_word(*this, [&](std::size_t plain, u64 placed) { laid_out[placed] = states[plain]; });
  words_.write(laid_out);
}

std::vector<u32> Futures::states() const {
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
  record_clone(recorder, from, rollout::Access::use(recorder, copies), sources, seeds);
  batch.run();
  return copies;
}

Outcomes Futures::step(std::span<const u32> actions, u32 turns) {
  const std::vector<u32> legal = outcomes().legal_actions;
  const u32 players = game_.shape().players;
  if (actions.size() != legal.size()) {
    throw_error(ErrorKind::InvalidArgument,
                "step: there are {} actions for {} futures of {} players", actions.size(), size_,
                players);
  }
  for (std::size_t i = 0; i < actions.size(); ++i) {
    if (actions[i] == kScripted || (actions[i] < 32 && (legal[i] >> actions[i] & 1) != 0)) continue;
    throw_error(ErrorKind::InvalidArgument,
                "step: action {} is not legal for player {} of future {}, whose mask is {:#b}",
                actions[i], i % players, i / players, legal[i]);
  }
  return rollout::play(*this, {turns}, {actions, 1});
}

Outcomes advance_n_futures(Futures& futures, u32 turns) { return rollout::play(futures, {turns}); }

void advance_n_futures(Batch& batch, Futures& futures, u32 turns, Buffer<u32>& winners,
                       Buffer<u32>& scores) {
  Recorder& recorder = runtime::Access::recorder(batch);
  const rollout::Playing playing = rollout::Access::use(recorder, futures);
  const rollout::ReportTarget target{
      runtime::Access::use(recorder, winners, "winners", futures.size()),
      runtime::Access::use(recorder, scores, "scores",
                           futures.size() * playing.game->shape.players),
      {}};
  runtime::check_apart(target.winners, target.scores, "the winners and the scores");
  recorder.record_whole([&] {
    record_turns(recorder, playing, {turns});
    record_report(recorder, playing, target);
  });
}

}  // namespace lockstep
