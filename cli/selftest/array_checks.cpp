// Copy, scan, select, sort and top-k.
#include <algorithm>
#include <numeric>

#include "lockstep/copy.h"
#include "lockstep/scan.h"
#include "lockstep/sort.h"
#include "lockstep/top_k.h"
#include "selftest/check.h"
#include "selftest/inputs.h"

namespace lockstep::cli::selftest {
namespace {

using std::int32_t, std::int64_t, std::size_t, std::uint32_t, std::uint64_t, std::uint8_t;

// Around a wave and a tile, and enough to be shared among threads and workgroups.
constexpr size_t kSizes[] = {0, 1, 65, 4097, 150'001};
constexpr size_t kRowLength = 331;
constexpr size_t kMatrixSize = 67 * kRowLength;

std::vector<uint8_t> flags_for(size_t count) {
  Random random(count);
  std::vector<uint8_t> flags(count);
  for (uint8_t& flag : flags) flag = static_cast<uint8_t>(random.below(3) * 100);
  return flags;
}

template <class From, class To>
void copy_as(const Device& device, Answer& answer) {
  for (const size_t size : kSizes) {
    const Buffer<From> from(device, numbers<From>(size, size, 8));
    Buffer<To> to(device, size);
    Batch batch(device);
    copy(batch, from, to);
    batch.run();
    answer.add(label<From>(size) + " as " + label<To>(size), to.read());
  }
}

void copies(const Device& device, Answer& answer) {
  copy_as<float, float>(device, answer);
  copy_as<int32_t, int64_t>(device, answer);
  copy_as<uint32_t, uint64_t>(device, answer);
}

template <class T>
void scan_as(const Device& device, Answer& answer) {
  for (const size_t size : kSizes) {
    const std::vector<T> items = numbers<T>(size, size, 1);
    std::vector<T> results(size);
    for (const auto& [combine, name] : {std::pair{Combine::Sum, " sum of "},
                                        {Combine::Min, " minimum of "},
                                        {Combine::Max, " maximum of "}}) {
      const std::string what = name + label<T>(size);
      inclusive_scan(device, items, std::span(results), combine);
      answer.add("inclusive" + what, results);
      exclusive_scan(device, items, std::span(results), combine);
      answer.add("exclusive" + what, results);
      answer.add_number("whole" + what, reduce(device, std::span(items), combine));
    }
  }
}

void scans(const Device& device, Answer& answer) {
  scan_as<uint32_t>(device, answer);
  scan_as<int64_t>(device, answer);
}

template <class T>
void select_as(const Device& device, Answer& answer) {
  for (const size_t size : kSizes) {
    std::vector<T> kept(size);
    kept.resize(select(device, numbers<T>(size, size, 2), flags_for(size), std::span(kept)));
    answer.add(label<T>(size), kept);
  }
}

void selections(const Device& device, Answer& answer) {
  select_as<uint32_t>(device, answer);
  select_as<uint64_t>(device, answer);
}

template <class Key>
void sort_as(const Device& device, Answer& answer) {
  for (const size_t size : kSizes) {
    std::vector<Key> keys = numbers<Key>(size, 4 * size, 3);
    sort(device, std::span(keys));
    answer.add(label<Key>(size), keys);
    keys = numbers<Key>(size, 9, 4);
    sort(device, std::span(keys), {.descending = true});
    answer.add(label<Key>(size) + " of few values, descending", keys);
  }
}

void sorts(const Device& device, Answer& answer) {
  sort_as<uint32_t>(device, answer);
  sort_as<int32_t>(device, answer);
  sort_as<float>(device, answer);
  sort_as<uint64_t>(device, answer);
  sort_as<int64_t>(device, answer);
  sort_as<double>(device, answer);
}

template <class Key, class Value>
void sort_stably(const Device& device, Answer& answer, size_t size, const SortOptions& options,
                 const std::string& how = {}) {
  const std::string what = label<Key>(size) + how;
  std::vector<Key> keys = numbers<Key>(size, size / 3 + 1, 5);
  std::vector<uint32_t> indices(size);
  argsort(device, std::span(keys), indices, options);
  answer.add("indices of " + what, indices);

  std::vector<Value> values(size);
  std::iota(values.begin(), values.end(), 0);
  sort_pairs(device, std::span(keys), std::span(values), options);
  answer.add("keys of " + what, keys);
  answer.add("values of " + what, values);
}

void stable_sorts(const Device& device, Answer& answer) {
  for (const size_t size : kSizes) {
    sort_stably<uint32_t, uint32_t>(device, answer, size, {});
    sort_stably<float, uint64_t>(device, answer, size, {.descending = true});
    sort_stably<double, uint32_t>(device, answer, size, {});
  }
}

void partial_sorts(const Device& device, Answer& answer) {
  const uint32_t offsets[] = {0, 0, 1, 8, 73, 73, 4170, 20'000, kMatrixSize};
  for (const auto& [options, how] :
       {std::pair{SortOptions{.segments = Segments::rows(kRowLength)}, " in rows"},
        {SortOptions{.descending = true, .segments = Segments::at(offsets)}, " in segments"},
        {SortOptions{.begin_bit = 5, .end_bit = 22}, " by bits 5 to 22"}}) {
    sort_stably<uint32_t, uint32_t>(device, answer, kMatrixSize, options, how);
    sort_stably<double, uint32_t>(device, answer, kMatrixSize, options, how);
  }
}

template <class Key>
void top_k_as(const Device& device, Answer& answer) {
  const auto add = [&](size_t size, size_t k, const TopKOptions& options) {
    const std::vector<Key> keys = numbers<Key>(size, size / 3 + 1, 6);
    const TopK<Key> top = top_k(device, std::span(keys), k, options);
    const std::string what = std::to_string(k) + " of " + label<Key>(size);
    answer.add("keys of the top " + what, top.keys);
    answer.add("indices of the top " + what, top.indices);
  };
  for (const size_t size : kSizes) {
    add(size, 1, {});
    add(size, 1000, {.smallest = true});
  }
  add(kMatrixSize, 7, {.row_length = kRowLength});
}

void top_ks(const Device& device, Answer& answer) {
  top_k_as<float>(device, answer);
  top_k_as<int64_t>(device, answer);
}

// The number of items that were selected stays on the device for every later step.
void chain(const Device& device, Answer& answer) {
  constexpr size_t kSize = 30'011;
  constexpr size_t kBest = 100;
  const Buffer<uint32_t> items(device, numbers<uint32_t>(kSize, kSize, 7));
  const Buffer<uint8_t> flags(device, flags_for(kSize));
  Buffer<uint32_t> kept(device, kSize), order(device, kSize), sums(device, kSize);
  Buffer<uint32_t> best(device, kBest), best_indices(device, kBest);
  Buffer<uint32_t> count(device, 1), total(device, 1);

  Batch batch(device);
  select(batch, items, flags, kept, count);
  top_k(batch, kept, kBest, best, best_indices, {}, count);
  argsort(batch, kept, order, {}, count);
  sort_pairs(batch, kept, order, {.descending = true}, count);
  exclusive_scan(batch, kept, sums, Combine::Sum, count);
  sort(batch, sums, {}, count);
  inclusive_scan(batch, sums, sums, Combine::Sum, count);
  reduce(batch, sums, total, Combine::Sum, count);
  batch.run();

  const size_t selected = std::min<size_t>(count.read()[0], kSize);
  answer.add("count", count.read());
  answer.add("best", best.read());
  answer.add("indices of the best", best_indices.read());
  answer.add("order", std::span<const uint32_t>(order.read()).first(selected));
  answer.add("sums", std::span<const uint32_t>(sums.read()).first(selected));
  answer.add("total", total.read());
}

}  // namespace

std::vector<Check> array_checks() {
  return {{"copy", copies, 0xa954fc191559e831},
          {"scan and reduce", scans, 0x36bc654f908ce1d4, true},
          {"select", selections, 0xa1143d85a5cf330b, true},
          {"sort", sorts, 0x56f305ff7e267433, true},
          {"sort: pairs and argsort", stable_sorts, 0xc62de5a0a551023c, true},
          {"sort: segments and bits", partial_sorts, 0xaf4edcc654abab50, true},
          {"top-k", top_ks, 0x2c1b07ace96392f6, true},
          {"arrays in one batch", chain, 0xc1cd461b2a602100, true}};
}

}  // namespace lockstep::cli::selftest
