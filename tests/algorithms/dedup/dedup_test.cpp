#include <rapidcheck.h>

#include <fstream>
#include <sstream>

#include "algorithms/dedup/kernels/dedup_args.h"
#include "algorithms/lines/helpers.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using reference::first_occurrences;

Strings dedup_of(const std::string& text, const Device& device = test_device()) {
  Strings kept;
  LineDedup(device).add(TextInput::memory(text), collect_into(kept));
  return kept;
}

reference::CountedLines counts_of(const LineDedup& dedup) {
  reference::CountedLines counts;
  dedup.for_each_count(
      [&](std::string_view line, std::uint64_t n) { counts.emplace_back(line, n); });
  return counts;
}

TEST(Dedup, KeepsFirstOccurrencesAndCleansNothing) {
  using namespace std::string_literals;
  EXPECT_EQ(dedup_of(""), Strings{});
  EXPECT_EQ(dedup_of("\n"), Strings{""});
  EXPECT_EQ(dedup_of("b\na\nb\n\na\r\n\nc"), (Strings{"b", "a", "", "a\r", "c"}));
  EXPECT_EQ(dedup_of("a\na"), Strings{"a"});
  EXPECT_EQ(dedup_of("a\0\na\n\xFF\na\0\0\na\0\n"s), (Strings{"a\0"s, "a", "\xFF", "a\0\0"s}));
}

TEST(Dedup, KeepsPathsWhoseFnv1aHashesCollide) {
  const char* data = std::getenv("LOCKSTEP_TEST_DATA");
  std::ifstream file(std::string(data != nullptr ? data : ".") + "/find/fnv1a-collisions.txt");
  if (!file) SKIP_OR_FAIL_IN_CI("$LOCKSTEP_TEST_DATA/find/fnv1a-collisions.txt is missing");
  std::ostringstream text;
  text << file.rdbuf();
  const Strings kept = dedup_of(text.str() + text.str());
  EXPECT_EQ(kept.size(), 42u);
  EXPECT_EQ(kept, reference::split(text.str(), '\n'));
}

TEST(Dedup, ComparesBytesUnderAHashOfFourValues) {
  Strings lines = random_paths(1500, 600);
  for (int i = 0; i < 12; ++i) lines.push_back(std::string(2000, 'y') + char('a' + i % 6));
  const std::string text = joined(lines);
  // The four lowest hashes hold zero, and the four highest hold all ones and wrap round the table.
  for (const std::uint64_t set : {std::uint64_t{0}, ~std::uint64_t{3}}) {
    const dedup::Settings settings{
        .hash_bits_kept = 3, .hash_bits_set = set, .chunk_bytes = 20'000};
    EXPECT_TRUE(same_elements(run_engine(test_device(), settings, TextInput::memory(text)),
                              first_occurrences(lines)));
  }
}

TEST(Dedup, GrowsItsTableAndDropsNothing) {
  const Strings lines = random_paths(160'000, 120'000);
  const std::string text = joined(lines);
  EXPECT_TRUE(
      same_elements(run_engine(test_device(), {.chunk_bytes = 500'000}, trickled(text, 70'000)),
                    first_occurrences(lines)));
}

TEST(Dedup, TheFirstOccurrenceWinsWhenAllLanesRaceForAFewLines) {
  const Strings lines = random_paths(30'000, 300);
  for (const unsigned threads : {1u, 3u, 9u}) {
    if (threads != 1 && !on_cpu()) continue;
    EXPECT_EQ(dedup_of(joined(lines), open_test_device({.threads = threads})),
              first_occurrences(lines));
  }
}

TEST(Dedup, FindsLinesThatStraddleAChunkOnce) {
  const Strings lines = random_paths(30, 12);
  const std::string text = joined(lines) + "\n\nlast";
  const Strings expected = first_occurrences(reference::split(text, '\n'));
  for (const std::size_t chunk : {1u, 7u, 64u, 65u, 333u}) {
    EXPECT_EQ(run_engine(test_device(), {.chunk_bytes = chunk}, TextInput::memory(text)), expected);
    EXPECT_EQ(run_engine(test_device(), {.chunk_bytes = chunk}, trickled(text, 5)), expected);
  }
}

TEST(Dedup, HandlesTextThatEndsAroundATile) {
  for (const std::size_t size : {15u, 16u, 17u, 4095u, 4096u, 4097u}) {
    for (const char last : {'a', '\n'}) {
      const std::string text = "a\n" + std::string(size - 5, 'b') + "\na" + last;
      EXPECT_EQ(dedup_of(text), first_occurrences(reference::split(text, '\n'))) << size;
    }
  }
}

TEST(Dedup, TellsLongLinesApartByOneByte) {
  Strings lines;
  const std::size_t limit = kernels::kLongestShortLine;
  for (const std::size_t size : {limit - 1, limit, limit + 1, std::size_t{700'001}}) {
    for (const std::size_t changed : {std::size_t{0}, size / 2, size - 1, size - 1}) {
      lines.emplace_back(size, 'z').at(changed) = 'y';
    }
  }
  const std::string text = joined(lines) + joined(lines);
  const dedup::Settings one_hash{.hash_bits_kept = 0, .chunk_bytes = 3'000'000};
  EXPECT_TRUE(dedup_of(text) == first_occurrences(lines));
  EXPECT_TRUE(run_engine(test_device(), one_hash, TextInput::memory(text)) ==
              first_occurrences(lines));
}

TEST(Dedup, RefusesALinePastTheLimitAfterPassingOnEarlierOnes) {
  const std::string text = "first\n" + std::string(kMaxLineBytes + 1, 'x') + "\nlast\n";
  for (const bool from_pipe : {false, true}) {
    Strings kept;
    LineDedup dedup(test_device());
    EXPECT_TRUE(throws(Kind::Capacity, "limit of 128 MiB", [&] {
      dedup.add(from_pipe ? trickled(text, 1 << 20) : TextInput::memory(text), collect_into(kept));
    }));
    EXPECT_EQ(kept, Strings{"first"});
  }
}

TEST(Dedup, CountsAcrossInputs) {
  const Strings first = random_paths(5000, 3000);
  const Strings second = random_paths(7000, 6000);
  LineDedup dedup(test_device(), {.separator = '\0', .count = true});
  EXPECT_TRUE(counts_of(dedup).empty());
  Strings kept;
  Strings all;
  for (const Strings& lines : {first, second, Strings(3, "a\nb"), first}) {
    dedup.add(TextInput::memory(joined(lines, '\0')), collect_into(kept, '\0'));
    all.insert(all.end(), lines.begin(), lines.end());
  }
  EXPECT_TRUE(same_elements(kept, first_occurrences(all)));
  EXPECT_TRUE(same_elements(counts_of(dedup), reference::count_lines(all)));
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "not kept", [] { counts_of(LineDedup(test_device())); }));
}

TEST(Dedup, StopsWhenTheSinkSaysSoAndThenRefusesMore) {
  const std::string text = joined(random_paths(20'000, 20'000));
  LineDedup dedup(test_device());
  int calls = 0;
  EXPECT_FALSE(dedup.add(TextInput::memory(text), [&](const Lines&) { return ++calls == 0; }));
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "cut short", [&] {
    dedup.add(TextInput::memory("a"), [](const Lines&) { return true; });
  }));
}

TEST(Dedup, MatchesTheReferenceOnArbitraryText) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::element('a', 'b', '\n', '\0', '\r'));
    const dedup::Settings settings{.chunk_bytes = *rc::gen::inRange<std::size_t>(30, 200)};
    RC_ASSERT(run_engine(test_device(), settings, TextInput::memory(text)) ==
              first_occurrences(reference::split(text, '\n')));
  }));
}

TEST(DedupBatch, TakesSeveralChunksInOneSubmit) {
  const Strings first = random_paths(900, 700);
  const Strings second = random_paths(3000, 2500);
  const std::string second_text = joined(second);
  const Buffer<char> text_a(test_device(), joined(first));
  const Buffer<char> text_b(test_device(), second_text + "ignored\n");
  const Buffer<std::uint32_t> bytes_b(test_device(),
                                      std::vector{std::uint32_t(second_text.size())});
  LineBuffers kept_a(test_device(), text_a.size(), first.size());
  LineBuffers kept_b(test_device(), text_b.size(), second.size() + 9);

  LineDedup dedup(test_device(), {.count = true});
  Batch batch(test_device());
  dedup.add(batch, text_a, kept_a);
  dedup.add(batch, text_b, kept_b, bytes_b);
  const std::uint64_t submits = test_device().stats().submits;
  batch.run();
  EXPECT_EQ(test_device().stats().submits, submits + 1);

  const Strings all = reference::split(joined(first) + second_text, '\n');
  EXPECT_EQ(joined(read_lines(kept_a)) + joined(read_lines(kept_b)),
            joined(first_occurrences(all)));
  EXPECT_TRUE(same_elements(counts_of(dedup), reference::count_lines(all)));
}

TEST(DedupBatch, AFailedOrDroppedBatchLeavesTheTableAsItWas) {
  LineDedup dedup(test_device());
  Strings kept;
  dedup.add(TextInput::memory("a\nb\n"), collect_into(kept));

  const Buffer<char> text(test_device(), "c\n" + joined(random_paths(5000, 5000)));
  LineBuffers too_small(test_device(), text.size(), 5000);
  LineBuffers enough(test_device(), text.size(), 5001);
  {
    Batch dropped(test_device());
    dedup.add(dropped, text, enough);
    EXPECT_TRUE(throws(Kind::InvalidArgument, "has not run",
                       [&] { dedup.add(TextInput::memory("z"), collect_into(kept)); }));
  }
  Batch batch(test_device());
  dedup.add(batch, text, too_small);
  dedup.add(batch, text, enough);
  EXPECT_TRUE(throws(Kind::Capacity, "too small", [&] { batch.run(); }));
  EXPECT_EQ(too_small.count.read()[0], 5001u);

  dedup.add(TextInput::memory("b\nc\na\n"), collect_into(kept));
  EXPECT_EQ(kept, (Strings{"a", "b", "c"}));
}

}  // namespace
}  // namespace lockstep::testing
