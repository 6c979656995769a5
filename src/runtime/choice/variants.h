// A hot operation may have up to three designs for GPUs, all with the same results. This is their
// table, and the choice among them on one device.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <string_view>
#include <vector>

namespace lockstep::runtime {

enum class Operation { Sort, TopK, TopKRows, Scan, Select, Insert, Rollout };

inline constexpr std::array<std::string_view, 7> kOperationNames = {
    "sort", "top_k", "top_k_rows", "scan", "select", "insert", "rollout"};

enum class Variant {
  SortAtomic,
  SortBallot,
  TopKThreshold,
  TopKRadix,
  TopKRowsSelect,
  TopKRowsSort,
  ScanOnePass,
  ScanTwoPass,
  SelectOnePass,
  SelectTwoPass,
  InsertPartition,
  InsertDirect,
  RolloutFused,
  RolloutPasses,
};

struct VariantInfo {
  Variant variant;
  Operation operation;
  std::string_view name;
};

// In the order of `Variant`. An operation's first is its default.
inline constexpr std::array kVariants = std::to_array<VariantInfo>({
    {Variant::SortAtomic, Operation::Sort, "atomic"},
    {Variant::SortBallot, Operation::Sort, "ballot"},
    {Variant::TopKThreshold, Operation::TopK, "threshold"},
    {Variant::TopKRadix, Operation::TopK, "radix"},
    {Variant::TopKRowsSelect, Operation::TopKRows, "select"},
    {Variant::TopKRowsSort, Operation::TopKRows, "sort"},
    {Variant::ScanOnePass, Operation::Scan, "one_pass"},
    {Variant::ScanTwoPass, Operation::Scan, "two_pass"},
    {Variant::SelectOnePass, Operation::Select, "one_pass"},
    {Variant::SelectTwoPass, Operation::Select, "two_pass"},
    {Variant::InsertPartition, Operation::Insert, "partition"},
    {Variant::InsertDirect, Operation::Insert, "direct"},
    {Variant::RolloutFused, Operation::Rollout, "fused"},
    {Variant::RolloutPasses, Operation::Rollout, "passes"},
});

constexpr std::string_view name_of(Operation operation) {
  return kOperationNames[static_cast<std::size_t>(operation)];
}

constexpr const VariantInfo& info_of(Variant variant) {
  return kVariants[static_cast<std::size_t>(variant)];
}

// The default comes first.
std::vector<Variant> variants_of(Operation operation);

// An unknown name throws, with the known ones.
Variant variant_named(std::string_view operation, std::string_view name);

// Reads a list such as "sort=ballot,scan=two_pass".
std::vector<Variant> parse_variants(std::string_view list);

// The fastest variant of its operation on an input of `items`.
struct Winner {
  Variant variant;
  std::size_t items;
};

// How far apart two sizes are: at least one.
double ratio_between(std::size_t first, std::size_t second);

// Any thread may use it.
class VariantChoice {
 public:
  // Starts with the variants that $LOCKSTEP_VARIANTS forces.
  VariantChoice();

  void set_winners(std::vector<Winner> winners);

  // The forced variant, or else the winner at the nearest size, or else the default.
  Variant choose(Operation operation, std::size_t items) const;

 private:
  friend class ScopedVariants;

  mutable std::mutex mutex_;
  std::vector<Variant> forced_;
  std::vector<Winner> winners_;
};

// Forces variants while it lives, over any that were forced before.
class ScopedVariants {
 public:
  ScopedVariants(VariantChoice& choice, std::vector<Variant> variants);
  ScopedVariants(const ScopedVariants&) = delete;
  ScopedVariants& operator=(const ScopedVariants&) = delete;
  ~ScopedVariants();

 private:
  VariantChoice& choice_;
  std::vector<Variant> variants_;
};

}  // namespace lockstep::runtime
