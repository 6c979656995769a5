#include "algorithms/columns/codes.h"

#include <algorithm>

#include "algorithms/columns/cpu/codes.h"
#include "algorithms/columns/cpu/known_codes.h"
#include "algorithms/columns/cpu/ranks.h"
#include "algorithms/columns/gpu/keys.h"
#include "algorithms/columns/runs.h"
#include "runtime/errors.h"

namespace lockstep::columns {
namespace {

constexpr u64 kAllCodes = ~u64{0};
// A table with this many slots stays in a core's cache, however few of them are used.
constexpr u64 kCheapSlots = u64{1} << 14;
// With more distinct keys than this, a sort ranks them sooner than a hash table does.
constexpr double kMostKeysToHash = 1 << 20;

// Nulls get the digits after the values': one for each part, so that they never match.
Term term_over(const Parts& parts, KeyRange range, bool descending, bool has_nulls) {
  if (range.is_empty()) range = {0, 0};
  const u64 span = range.highest - range.lowest;
  Term term{parts, {}, span + (has_nulls ? parts.size() : 0)};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    term.rules.push_back(
        {.lowest = range.lowest - key_bias(parts[part], parts[parts.size() - 1 - part]),
         .mask = kAllCodes,
         .span = span,
         .null_digit = span + (has_nulls ? 1 + part : 0),
         .descending = descending,
         .padding = 0});
  }
  return term;
}

Term term_of_ranks(const Ranks& ranks, bool descending, bool has_nulls) {
  return term_over(ranks.parts, {0, std::max<u64>(ranks.count, 1) - 1}, descending, has_nulls);
}

Codes codes_of(Term term) {
  const u64 highest = term.highest;
  return {{std::move(term)}, highest};
}

Codes ranked(Workspace& workspace, const Codes& codes, KeyUse use) {
  const bool is_matching = use == KeyUse::Matching;
  const bool hashes =
      workspace.on_cpu() && (is_matching || estimate_distinct(codes) <= kMostKeysToHash);
  return codes_of(term_of_ranks(
      hashes ? cpu_rank_codes(workspace, codes, is_matching) : rank_by_sorting(workspace, codes),
      false, false));
}

std::vector<Term> terms_of(Workspace& workspace, const Key& key, KeyUse use) {
  const Parts& parts = key.parts;
  const bool has_nulls = std::ranges::any_of(parts, may_have_nulls);
  if (parts[0].type() == ColumnType::String) {
    const Ranks ranks = workspace.on_cpu()
                            ? cpu_rank_strings(workspace, parts, use == KeyUse::Matching)
                            : gpu_rank_strings(workspace, parts);
    return {term_of_ranks(ranks, key.descending, has_nulls)};
  }

  KeyRange range;
  for (const Column& part : parts) {
    const u64 enough = use == KeyUse::Ordering ? kAllCodes : u64{1} << 40;
    KeyRange own = key_range(workspace, part, enough);
    if (own.is_empty()) continue;
    if (const u64 bias = key_bias(part, &part == parts.data() ? parts.back() : parts[0]);
        bias != 0) {
      own = {own.lowest + bias, own.highest + bias};
    }
    range = {std::min(range.lowest, own.lowest), std::max(range.highest, own.highest)};
  }
  if (!has_nulls || range.is_empty() || range.highest - range.lowest <= kAllCodes - parts.size()) {
    return {term_over(parts, range, key.descending, has_nulls)};
  }
  // No digit is left for nulls, so a term before the values' tells them apart.
  Term nulls = term_over(parts, {}, false, true);
  for (kernels::TermRule& rule : nulls.rules) rule.mask = 0;
  return {nulls, term_over(parts, range, key.descending, false)};
}

bool has_room_for(const Codes& codes, const Term& term) {
  return term.highest != kAllCodes &&
         codes.highest <= (kAllCodes - term.highest) / (term.highest + 1);
}

void append(Workspace& workspace, Codes& codes, Term term, KeyUse use) {
  if (codes.terms.empty()) {
    codes = codes_of(std::move(term));
    return;
  }
  // Ranks have at most 32 bits, so there is room once both sides are ranked.
  if (!has_room_for(codes, term) && term.highest >= codes.highest) {
    term = ranked(workspace, codes_of(term), use).terms[0];
  }
  if (!has_room_for(codes, term)) codes = ranked(workspace, codes, use);
  if (!has_room_for(codes, term)) term = ranked(workspace, codes_of(term), use).terms[0];
  codes.highest = codes.highest * (term.highest + 1) + term.highest;
  codes.terms.push_back(std::move(term));
}

bool is_signed_key(const Column& column) {
  return kernels::is_signed_integer(word_type(column.type()));
}

}  // namespace

Codes encode(Workspace& workspace, const std::vector<Key>& keys, KeyUse use) {
  Codes codes;
  for (const Key& key : keys) {
    for (Term& term : terms_of(workspace, key, use)) append(workspace, codes, std::move(term), use);
  }
  return codes;
}

Codes encode_slots(Workspace& workspace, const std::vector<Key>& keys, KeyUse use) {
  Codes codes = encode(workspace, keys, use);
  const u64 rows = codes.rows();
  if (codes.highest < std::min(kCheapSlots, 16 * rows + 64)) return codes;
  const bool are_ranks = keys.size() == 1 && keys[0].parts[0].type() == ColumnType::String;
  if (are_ranks) return codes;
  if (codes.highest < std::min<u64>(2 * rows, kMaxCount / 2)) {
    // A table of matches is only looked into, but every slot of an aggregation is finished.
    if (use == KeyUse::Matching || !workspace.on_cpu()) return codes;
    if (static_cast<double>(codes.highest) < 8 * estimate_distinct(codes)) return codes;
  }
  return ranked(workspace, codes, use);
}

std::optional<Codes> guess_slots(Workspace& workspace, const std::vector<Key>& keys) {
  const Column& key = keys[0].parts[0];
  if (!workspace.on_cpu() || keys.size() != 1 || key.type() == ColumnType::String ||
      may_have_nulls(key)) {
    return {};
  }
  Codes codes = codes_of(term_over({key}, {0, kAllCodes}, false, false));
  codes.known = KnownCodes::of_sample(codes);
  if (!codes.known) return {};
  codes.highest = codes.known->size() - 1;
  return codes;
}

bool Codes::is_wrong_guess() const { return known && known->has_missed(); }

Column write_codes(Workspace& workspace, const Codes& codes) {
  Column written = workspace.column(codes.type(), codes.rows(),
                                    workspace.scratch(codes.rows() * value_bytes(codes.type())));
  for (std::size_t part = 0; part < codes.part_count(); ++part) {
    const Column own = slice(written, part == 0 ? 0 : codes.rows(0), codes.rows(part));
    if (workspace.on_cpu()) {
      cpu_write_codes(codes, part, own);
    } else {
      gpu_write_codes(workspace, codes, part, own);
    }
  }
  return written;
}

KeyRange key_range(Workspace& workspace, const Column& numbers, u64 enough) {
  return workspace.on_cpu() ? cpu_key_range(numbers, enough) : gpu_key_range(workspace, numbers);
}

void check_comparable(const char* name, const Column& a, const Column& b) {
  const auto passes_int64 = [](const Column& column, const Column& other) {
    return column.type() == ColumnType::UInt64 && is_signed_key(other);
  };
  const bool are_integers = is_integer(a.type()) && is_integer(b.type());
  if (are_integers ? passes_int64(a, b) || passes_int64(b, a) : a.type() != b.type()) {
    throw_error(ErrorKind::InvalidArgument, "{}: keys of {} and {} cannot be compared; convert one",
                name, type_name(a.type()), type_name(b.type()));
  }
}

u64 key_bias(const Column& column, const Column& other) {
  return !is_signed_key(column) && is_signed_key(other) ? kernels::kTopBit : 0;
}

}  // namespace lockstep::columns
