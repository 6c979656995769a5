// Games other than the 4X: many actions, observations, checked mode, and search with an evaluator.
#include <fmt/format.h>

#include "apps/rollout/kernels/splitmix.h"
#include "apps/rollout/play.h"
#include "support/test_device.h"

extern const lockstep::GameCode lottery_code, checked_lottery_code, nim_code;

namespace lockstep::testing {
namespace {

constexpr u32 kTickets = 4100;
constexpr u32 kLotteryTurns = 9;
constexpr u32 kItemsPerTurn = 5;
constexpr u32 kLotteryWords = 8 + (kTickets + 31) / 32;

GameShape lottery_shape() {
  return {.players = 2,
          .actions = kTickets,
          .max_turns = kLotteryTurns,
          .state_words = kLotteryWords,
          .pass_items = {kLotteryTurns * kItemsPerTurn, 1},
          .observation_size = 24,
          .observation_items = 2};
}

Futures lotteries(std::size_t count, const GameCode& code = lottery_code,
                  const GameShape& shape = lottery_shape()) {
  return Futures::start(test_device(), Game(code, shape, {kTickets, kLotteryTurns, kItemsPerTurn}),
                        std::vector<u32>(shape.state_words), test_seed(), 0, count);
}

Futures nims(u32 heap, std::size_t count, u32 state_words = 6) {
  const Game game(nim_code,
                  {.players = 2, .actions = 3, .max_turns = heap, .state_words = state_words},
                  {heap});
  return Futures::start(test_device(), game, std::vector<u32>(state_words), test_seed(), 0, count);
}

struct PlainLottery {
  explicit PlainLottery(u64 number) : random(rollout::seed_of_game(test_seed(), number)) {}

  bool has_choice(u32 player) const {
    return turn < kLotteryTurns && (player == 0 || turn % 3 != 2);
  }
  bool is_legal(u32 player, u32 ticket) const {
    return has_choice(player) && ticket < kTickets && ticket % 2 == player && !picked[ticket];
  }
  void play_turn(std::array<u32, 2> wishes = {kScripted, kScripted}) {
    for (const u32 player : {0, 1}) {
      if (!has_choice(player)) continue;
      u32 ticket = kernels::scale_below(u32(kernels::draw_at(random, 0)), kTickets);
      random = kernels::skip_draws(random, 1);
      while (!is_legal(player, ticket)) ticket = (ticket + 1) % kTickets;
      if (is_legal(player, wishes[player])) ticket = wishes[player];
      picked[ticket] = true;
      scores[player] += ticket % 100;
    }
    const u32 items = ++turn * kItemsPerTurn;
    bonus += items * (items - 1) / 2 * scores[0];
  }

  u64 random;
  u32 turn = 0;
  u32 bonus = 0;
  std::array<u32, 2> scores = {};
  std::vector<bool> picked = std::vector<bool>(kTickets);
};

std::vector<PlainLottery> plain_lotteries(std::size_t count) {
  std::vector<PlainLottery> games;
  for (u64 number = 0; number < count; ++number) games.emplace_back(number);
  return games;
}

void expect_lotteries(const Futures& futures, const Outcomes& outcomes,
                      const std::vector<PlainLottery>& games) {
  const u32 mask_words = futures.game().shape().mask_words();
  const std::vector<u32> states = futures.states();
  std::vector<u32> masks(games.size() * 2 * mask_words);
  for (std::size_t i = 0; i < games.size(); ++i) {
    const PlainLottery& game = games[i];
    ASSERT_EQ(std::tuple(outcomes.turns[i], outcomes.scores[2 * i], outcomes.scores[2 * i + 1],
                         states[i * futures.game().shape().state_words + 7], outcomes.endings[i]),
              std::tuple(game.turn, game.scores[0], game.scores[1], game.bonus,
                         game.turn == kLotteryTurns ? 7u : 0u))
        << "game " << i;
    for (u32 ticket = 0; ticket < kTickets; ++ticket) {
      masks[(2 * i + ticket % 2) * mask_words + ticket / 32] |=
          u32{game.is_legal(ticket % 2, ticket)} << ticket % 32;
    }
  }
  EXPECT_TRUE(same_elements(outcomes.legal_actions, masks));
}

// More games than a workgroup takes, and more items in a pass than it has lanes.
TEST(OwnGame, ManyActionsMatchAPlainVersionAlsoInCheckedMode) {
  for (const GameCode* code : {&lottery_code, &checked_lottery_code}) {
    Futures futures = lotteries(35, *code);
    std::vector<PlainLottery> games = plain_lotteries(35);
    std::vector<u32> actions;
    for (u32 i = 0; i < games.size(); ++i) {
      actions.insert(actions.end(), {4098 - 2 * i, i % 2 == 0 ? kScripted : 4099});
      games[i].play_turn({actions[2 * i], actions[2 * i + 1]});
      games[i].play_turn();
    }
    expect_lotteries(futures, futures.step(actions, 2), games);
    EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "action 4098 is not legal for player 0",
                       [&] { futures.step(actions); }));
    for (PlainLottery& game : games) {
      while (game.turn < kLotteryTurns) game.play_turn();
    }
    expect_lotteries(futures, advance_n_futures(futures, 100), games);
  }
}

TEST(OwnGame, AStateTooLargeForSharedMemoryTakesThePasses) {
  GameShape shape = lottery_shape();
  shape.work_words = kernels::kFusedStateWords;
  Futures futures = lotteries(2, lottery_code, shape);
  std::vector<PlainLottery> games = plain_lotteries(2);
  for (PlainLottery& game : games) game.play_turn();
  const u64 dispatches = test_device().stats().dispatches;
  const Outcomes outcomes = advance_n_futures(futures, 1);
  EXPECT_EQ(test_device().stats().dispatches - dispatches, on_cpu() ? 0u : 5u);
  expect_lotteries(futures, outcomes, games);
}

TEST(OwnGame, StepsToAPlayersNextChoiceAndLeavesIllegalActionsToTheScript) {
  Futures futures = lotteries(3);
  std::vector<PlainLottery> games = plain_lotteries(3);
  expect_lotteries(futures, futures.step_to_choice({}, 0b10), games);
  const std::vector<u32> wishes = {0, 1, 1, kTickets + 1, kScripted - 1, 77};
  while (games[0].turn < kLotteryTurns) {
    for (std::size_t i = 0; i < games.size(); ++i) {
      games[i].play_turn({wishes[2 * i], wishes[2 * i + 1]});
      if (!games[i].has_choice(1)) games[i].play_turn();
    }
    expect_lotteries(futures, futures.step_to_choice(wishes, 0b10), games);
  }
}

TEST(OwnGame, IsObservedAsWordsOrAsBytesThatSaturate) {
  Futures futures = lotteries(33);
  const std::vector<u32> scores = advance_n_futures(futures, 5).scores;
  std::vector<u32> by_both;
  std::vector<u8> by_second;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    std::vector<u32> seen = {scores[i], scores[i ^ 1]};
    for (u32 bit = 0; bit < 22; ++bit) seen.push_back(seen[bit / 11] >> bit % 11 & 1);
    by_both.insert(by_both.end(), seen.begin(), seen.end());
    if (i % 2 == 0) continue;
    for (const u32 value : seen) by_second.push_back(static_cast<u8>(std::min(value, 255u)));
  }
  Buffer<u32> words(test_device(), std::vector<u32>(by_both.size(), 9));
  Buffer<u8> bytes(test_device(), std::vector<u8>(by_second.size(), 9));
  futures.observe(words);
  futures.observe(bytes, 1);
  EXPECT_EQ(words.read(), by_both);
  EXPECT_EQ(bytes.read(), by_second);
  EXPECT_GT(std::ranges::max(scores), 255u);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "holds 792 elements, not 1584",
                     [&] { futures.observe(bytes); }));
  EXPECT_TRUE(
      throws(Error::Kind::InvalidArgument, "no observation", [&] { nims(5, 1).observe(bytes); }));
}

TEST(OwnGame, CheckedModeNamesTheWordOrTheElement) {
  GameShape shape = lottery_shape();
  --shape.state_words;
  const std::string message = fmt::format(
      "in future 0, the game accessed word {0}, but its state_words and work_words come to {0}",
      shape.state_words);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, message,
                     [&] { return lotteries(2, checked_lottery_code, shape).outcomes(); }));
  shape = lottery_shape();
  shape.observation_size = 23;
  Buffer<u8> bytes(test_device(), 92);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "observed element 23, but an observation has 23",
                     [&] { lotteries(2, checked_lottery_code, shape).observe(bytes); }));
}

TEST(OwnGame, AShapeThatIsTooSmallIsRefusedWithoutCheckedMode) {
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "a trial game, the game accessed word 5",
                     [] { return nims(9, 1, 5); }));
  GameShape shape = lottery_shape();
  --shape.state_words;
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "accessed word 136",
                     [&] { return lotteries(1, lottery_code, shape); }));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "defines GAME_HAS_MANY_ACTIONS", [] {
    return Game(nim_code, {.players = 2, .actions = 33, .max_turns = 1, .state_words = 6});
  }));
}

// More games than a workgroup has lanes, and more turns than one dispatch plays.
TEST(OwnGame, AGameWithoutPassesMatchesAPlainVersion) {
  constexpr u32 kHeap = 75;
  Futures futures = nims(kHeap, 300);
  const Outcomes outcomes = advance_n_futures(futures, kHeap);
  for (u64 number = 0; number < futures.size(); ++number) {
    const u64 random = rollout::seed_of_game(test_seed(), number);
    u32 turn = 0;
    for (u32 left = kHeap; left != 0; ++turn) {
      left -= 1 + kernels::scale_below(u32(kernels::draw_at(random, turn + turn % 2)),
                                       std::min(left, 3u));
    }
    ASSERT_EQ(std::pair(outcomes.turns[number], outcomes.winners[number]),
              std::pair(turn, 1 - turn % 2));
  }
}

TEST(OwnGame, ReplacesSomeFutures) {
  Futures futures = nims(20, 40);
  const Futures fresh = futures.clone({{3, 5}});
  advance_n_futures(futures, 2);
  std::vector<u32> expected = futures.states();
  const std::vector<u32> copied = fresh.states();
  std::copy_n(copied.begin(), 6, expected.begin() + std::ptrdiff_t{6} * 39);
  std::copy_n(copied.begin() + 6, 6, expected.begin());
  futures.replace({{39, 0}}, fresh);
  EXPECT_EQ(futures.states(), expected);
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "place 1 is repeated", [&] {
    futures.replace({{1, 1}}, fresh);
  }));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "same Game",
                     [&] { futures.replace({{1}}, nims(20, 1)); }));
}

// The player to move loses if the heap, which is the first score, is a multiple of four.
Evaluation perfect_nim_values(const Futures& /*leaves*/, const Outcomes& outcomes) {
  Evaluation evaluation;
  for (std::size_t leaf = 0; leaf < outcomes.turns.size(); ++leaf) {
    const bool first_wins = (outcomes.scores[2 * leaf] % 4 == 0) == (outcomes.turns[leaf] % 2 == 1);
    evaluation.values.insert(evaluation.values.end(),
                             {first_wins ? 1.0f : -1.0f, first_wins ? -1.0f : 1.0f});
  }
  return evaluation;
}

TEST(OwnGame, SearchFollowsTheCallersValues) {
  for (const u32 heap : {41, 42, 43}) {
    const auto ranking =
        search(nims(heap, 1), kAnyPlayer,
               {.rollouts = 24, .leaves_per_batch = 3, .evaluate = perfect_nim_values})[0];
    ASSERT_EQ(ranking.size(), 3u);
    EXPECT_EQ(std::pair(ranking[0].action, ranking[0].wins), std::pair(heap % 4 - 1, 0u));
    EXPECT_GT(ranking[0].value, 0.25);
    EXPECT_LT(std::max(ranking[1].value, ranking[2].value), 0);
  }
}

TEST(OwnGame, SearchFollowsTheCallersPriorsAmongManyActions) {
  SearchOptions options{.rollouts = 8, .leaves_per_batch = 4, .players = 0, .exploration = 100};
  Evaluation given;
  options.evaluate = [&](const Futures& leaves, const Outcomes&) {
    Evaluation evaluation = given;
    evaluation.priors.resize(leaves.size() * 2 * kTickets);
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      evaluation.priors[(2 * leaf + 1) * kTickets + 4099] = 3;
      evaluation.priors[(2 * leaf + 1) * kTickets + 4098] = 90;  // It is not legal.
    }
    return evaluation;
  };
  const Futures root = lotteries(1);
  const auto ranking = search(root, 1, options)[0];
  EXPECT_EQ(ranking.size(), kTickets / 2);
  EXPECT_EQ(std::pair(ranking[0].action, ranking[0].rollouts), std::pair(4099u, 8u));
  EXPECT_EQ(ranking[0].value, ranking[0].wins / 4.0 - 1);

  given.values = {0, 1.5};
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument,
                     "values must be from -1 to 1, but leaf 0 has 1.5",
                     [&] { return search(root, 1, options); }));
  given.values = {0};
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "1 values for 1 leaves of 2 each",
                     [&] { return search(root, 1, options); }));
}

}  // namespace
}  // namespace lockstep::testing
