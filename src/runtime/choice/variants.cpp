#include "runtime/choice/variants.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "runtime/errors.h"

namespace lockstep::runtime {
namespace {

static_assert(std::ranges::all_of(kVariants, [](const VariantInfo& info) {
  return &info_of(info.variant) == &info;
}));

}  // namespace

Variant variant_named(std::string_view operation, std::string_view name) {
  std::vector<std::string_view> known;
  for (const VariantInfo& info : kVariants) {
    if (name_of(info.operation) != operation) continue;
    if (info.name == name) return info.variant;
    known.push_back(info.name);
  }
  if (known.empty()) {
    throw_error(ErrorKind::InvalidArgument, "LOCKSTEP_VARIANTS: unknown operation '{}'; use {}",
                operation, fmt::join(kOperationNames, ", "));
  }
  throw_error(ErrorKind::InvalidArgument, "LOCKSTEP_VARIANTS: {} has no variant '{}'; use {}",
              operation, name, fmt::join(known, " or "));
}

std::vector<Variant> variants_of(Operation operation) {
  std::vector<Variant> variants;
  for (const VariantInfo& info : kVariants) {
    if (info.operation == operation) variants.push_back(info.variant);
  }
  return variants;
}

std::vector<Variant> parse_variants(std::string_view list) {
  std::vector<Variant> variants;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    if (entry.empty()) continue;
    const std::string_view operation = entry.substr(0, entry.find('='));
    const std::string_view name = entry.substr(std::min(operation.size() + 1, entry.size()));
    variants.push_back(variant_named(operation, name));
  }
  return variants;
}

double ratio_between(std::size_t first, std::size_t second) {
  return static_cast<double>(std::max(first, second) + 1) /
         static_cast<double>(std::min(first, second) + 1);
}

VariantChoice::VariantChoice() {
  if (const char* list = std::getenv("LOCKSTEP_VARIANTS")) forced_ = parse_variants(list);
}

void VariantChoice::set_winners(std::vector<Winner> winners) {
  const std::lock_guard lock(mutex_);
  winners_ = std::move(winners);
}

Variant VariantChoice::choose(Operation operation, std::size_t items) const {
  const std::lock_guard lock(mutex_);
  for (auto last = forced_.rbegin(); last != forced_.rend(); ++last) {
    if (info_of(*last).operation == operation) return *last;
  }
  Variant chosen = std::ranges::find(kVariants, operation, &VariantInfo::operation)->variant;
  double nearest = std::numeric_limits<double>::infinity();
  for (const Winner& winner : winners_) {
    const double distance = ratio_between(items, winner.items);
    if (info_of(winner.variant).operation == operation && distance < nearest) {
      nearest = distance;
      chosen = winner.variant;
    }
  }
  return chosen;
}

ScopedVariants::ScopedVariants(VariantChoice& choice, std::vector<Variant> variants)
    : choice_(choice), variants_(std::move(variants)) {
  const std::lock_guard lock(choice_.mutex_);
  choice_.forced_.insert(choice_.forced_.end(), variants_.begin(), variants_.end());
}

// Other threads' scopes need not nest in this one, so it takes back just what it added.
ScopedVariants::~ScopedVariants() {
  const std::lock_guard lock(choice_.mutex_);
  std::vector<Variant>& forced = choice_.forced_;
  for (const Variant variant : variants_) {
    forced.erase(std::find(forced.rbegin(), forced.rend(), variant).base() - 1);
  }
}

}  // namespace lockstep::runtime
