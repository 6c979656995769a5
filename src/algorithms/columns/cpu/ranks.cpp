#include "algorithms/columns/cpu/ranks.h"

#include <algorithm>
#include <cstring>
#include <map>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "algorithms/columns/cpu/codes.h"
#include "algorithms/columns/cpu/numbering.h"
#include "algorithms/columns/runs.h"
#include "algorithms/hash/seed.h"
#include "algorithms/sort/cpu/sort.h"
#include "algorithms/sort/strings.h"

namespace lockstep::columns {
namespace {

template <class T>
u64 bytes_at(const char* text) {
  T value;
  std::memcpy(&value, text, sizeof(T));
  return value;
}

// A short string is told from others by its size and two words, without following its pointer.
struct StringKey {
  static constexpr std::size_t kShortBytes = 16;

  // In place, since copying a key straight after its parts are stored stalls a core.
  void assign(std::string_view string) {
    text = string.data();
    size = string.size();
    if (size >= 4) {
      // Overlapping pieces serve every length without a branch.
      const std::size_t second = std::min<std::size_t>(4, size - 4);
      head = bytes_at<u32>(text) | bytes_at<u32>(text + second) << 32;
      tail = bytes_at<u32>(text + size - 4 - second) | bytes_at<u32>(text + size - 4) << 32;
    } else {
      head = size == 0 ? 0 : bytes_at<u8>(text) | bytes_at<u8>(text + size / 2) << 8;
      tail = size == 0 ? 0 : bytes_at<u8>(text + size - 1);
    }
  }

  bool operator==(const StringKey& other) const {
    return ((head ^ other.head) | (tail ^ other.tail) | (size ^ other.size)) == 0 &&
           (size <= kShortBytes || std::memcmp(text, other.text, size) == 0);
  }

  u32 short_hash(u64 seed) const {
    return static_cast<u32>(mix_bits((mix_bits(head ^ seed) + size) ^ __builtin_bswap64(tail)) >>
                            32);
  }

  u64 head;
  u64 tail;
  const char* text;
  std::size_t size;
};

void read_string_keys(const Column& strings, Rows rows, u64 seed, KeyBlock<StringKey>& to) {
  StringBlock block;
  block.read(strings, rows);
  to.valid = block.valid;
  to.has_nulls = std::memchr(block.valid.data(), 0, rows.count) != nullptr;
  // Long strings are listed for a loop of their own, so that no branch depends on the lengths.
  BlockOf<u32> long_ones;
  std::size_t long_count = 0;
  for (u32 i = 0; i < rows.count; ++i) {
    to.keys[i].assign(block.strings[i]);
    to.hashes[i] = to.keys[i].short_hash(seed);
    long_ones[long_count] = i;
    long_count += block.strings[i].size() > StringKey::kShortBytes ? 1 : 0;
  }
  for (const u32 i : std::span(long_ones).first(long_count)) {
    to.hashes[i] = static_cast<u32>(XXH3_64bits_withSeed(to.keys[i].text, to.keys[i].size, seed));
  }
}

// For `sorting::sort_strings`. A key is seven bytes, and then how many are left, up to eight.
struct NumberedStrings {
  static constexpr std::size_t kKeyBytes = 7;

  const Numbering<StringKey>& numbering;

  std::string_view rest(u32 number, std::size_t round) const {
    const StringKey& string = numbering.key(number);
    return std::string_view(string.text, string.size).substr(kKeyBytes * round);
  }
  void prefetch(u32 number, std::size_t /*round*/) const {
    __builtin_prefetch(&numbering.key(number));
  }
  u64 key(u32 number, std::size_t round) const {
    const std::string_view bytes = rest(number, round);
    char word[sizeof(u64)] = {};
    bytes.copy(word, kKeyBytes);
    return __builtin_bswap64(bytes_at<u64>(word)) | std::min(bytes.size(), kKeyBytes + 1);
  }
  static bool is_last(u64 key) { return (key & 0xFF) <= kKeyBytes; }
  bool less(u32 a, u32 b, std::size_t round) const { return rest(a, round) < rest(b, round); }
};

struct AlreadyAmongThreads {
  template <class Work>
  void run(Work work) {
    work();
  }
};

// Rows as indices into their ranks, which saves a pass to translate them.
Ranks ranks_of_numbers(Workspace& cpu, const Parts& numbers, std::size_t number_bound,
                       const std::vector<u32>& ascending) {
  const Array ranks = cpu.scratch(number_bound * sizeof(u32));
  for_ranges_of_items(ascending.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) ranks.host<u32>()[ascending[i]] = static_cast<u32>(i);
  });
  const auto dictionary =
      std::make_shared<const Column>(cpu.column(ColumnType::UInt32, number_bound, ranks));
  Ranks result{{}, ascending.size()};
  for (const Column& part : numbers) {
    ColumnChunk chunk = detail::only_chunk(part);
    chunk.dictionary = dictionary;
    result.parts.push_back(
        detail::column_of_chunks(ColumnType::UInt32, {chunk}, data_of(part).values.owner));
  }
  return result;
}

// `read(part, rows, block)` gives the keys.
template <class Key, class Read>
Parts number_parts(Workspace& cpu, Numbering<Key>& numbering, const Parts& parts, bool is_matching,
                   const Read& read) {
  Parts numbered;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const std::size_t rows = parts[part].size();
    const Array numbers = cpu.scratch(rows * sizeof(u32));
    numbering.number_rows(
        rows, part == 0 || !is_matching,
        [&](Rows block_rows, KeyBlock<Key>& block) { read(part, block_rows, block); },
        numbers.host<u32>());
    numbered.push_back(cpu.column(ColumnType::UInt32, rows, numbers));
  }
  return numbered;
}

std::size_t rows_in(const Parts& parts) {
  std::size_t rows = 0;
  for (const Column& part : parts) rows += part.size();
  return rows;
}

Ranks rank_each_string(Workspace& cpu, const Parts& parts, bool is_matching) {
  const u64 seed = hashing::process_seed();
  Numbering<StringKey> numbering(is_matching ? parts[0].size() : rows_in(parts),
                                 cpu.context().host_threads());
  const Parts numbers = number_parts(cpu, numbering, parts, is_matching,
                                     [&](std::size_t part, Rows rows, KeyBlock<StringKey>& to) {
                                       read_string_keys(parts[part], rows, seed, to);
                                     });
  if (is_matching) return {numbers, numbering.number_bound()};

  std::vector<u32> ascending = numbering.used_numbers();
  AlreadyAmongThreads threads;
  sorting::sort_strings(
      NumberedStrings{numbering}, ascending, threads,
      [&](std::span<u64> keys, std::span<u32> names, std::span<const u32> offsets) {
        if (keys.empty()) return;
        sorting::cpu_sort({sort_shape(ColumnType::UInt64, sorting::Payload::Values),
                           keys.data(),
                           names.data(),
                           keys.size(),
                           {offsets}},
                          cpu.context());
      });
  return ranks_of_numbers(cpu, numbers, numbering.number_bound(), ascending);
}

// Ranks only the dictionaries, if every chunk has one and they are shorter than the columns.
std::optional<Ranks> rank_dictionaries(Workspace& cpu, const Parts& parts) {
  std::map<const Column*, std::size_t> index_of;
  Parts dictionaries;
  for (const Column& part : parts) {
    for (const ColumnChunk& chunk : data_of(part).chunks) {
      if (!chunk.dictionary) return {};
      if (index_of.emplace(chunk.dictionary.get(), dictionaries.size()).second) {
        dictionaries.push_back(*chunk.dictionary);
      }
    }
  }
  if (dictionaries.empty() || rows_in(dictionaries) > rows_in(parts)) return {};

  const Ranks entries = rank_each_string(cpu, dictionaries, false);
  std::vector<std::shared_ptr<const Column>> ranked;
  for (const Column& dictionary : entries.parts) {
    // Null entries are nulls here too, though the column does not say that it has any.
    ranked.push_back(
        std::make_shared<const Column>(take_rows(cpu, dictionary, {{}, dictionary.size(), true})));
  }
  Ranks ranks{{}, entries.count};
  for (const Column& part : parts) {
    std::vector<ColumnChunk> chunks = data_of(part).chunks;
    for (ColumnChunk& chunk : chunks) chunk.dictionary = ranked[index_of[chunk.dictionary.get()]];
    ranks.parts.push_back(
        detail::column_of_chunks(ColumnType::UInt32, std::move(chunks), data_of(part).chunk_owner));
  }
  return ranks;
}

}  // namespace

Ranks cpu_rank_codes(Workspace& cpu, const Codes& codes, bool is_matching) {
  const u64 seed = hashing::process_seed();
  Numbering<u64> numbering(codes.rows(0), cpu.context().host_threads());
  const Parts numbers = number_parts(cpu, numbering, codes.terms[0].parts, is_matching,
                                     [&](std::size_t part, Rows rows, KeyBlock<u64>& to) {
                                       read_codes(codes, part, rows, to.keys);
                                       for (std::size_t i = 0; i < rows.count; ++i) {
                                         to.hashes[i] =
                                             static_cast<u32>(mix_bits(to.keys[i] ^ seed) >> 32);
                                       }
                                     });
  if (is_matching) return {numbers, numbering.number_bound()};

  std::vector<u32> ascending = numbering.used_numbers();
  std::vector<u64> keys(ascending.size());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = numbering.key(ascending[i]);
  if (!keys.empty()) {
    sorting::cpu_sort({sort_shape(ColumnType::UInt64, sorting::Payload::Values),
                       keys.data(),
                       ascending.data(),
                       keys.size(),
                       {}},
                      cpu.context());
  }
  return ranks_of_numbers(cpu, numbers, numbering.number_bound(), ascending);
}

Ranks cpu_rank_strings(Workspace& cpu, const Parts& parts, bool is_matching) {
  if (std::optional<Ranks> ranks = rank_dictionaries(cpu, parts)) return *ranks;
  return rank_each_string(cpu, parts, is_matching);
}

}  // namespace lockstep::columns
