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

Variant parse_variant(std::string_view entry) {
  const std::size_t equals = entry.find('=');
  const std::string_view operation = entry.substr(0, equals);
  const std::string_view name = equals == std::string_view::npos ? "" : entry.substr(equals + 1);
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

}  // namespace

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
    if (!entry.empty()) variants.push_back(parse_variant(entry));
  }
  return variants;
}

VariantChoice::VariantChoice() {
  if (const char* list = std::getenv("LOCKSTEP_VARIANTS")) forced_ = parse_variants(list);
}

std::vector<Variant> VariantChoice::force(std::vector<Variant> variants) {
  const std::lock_guard lock(mutex_);
  return std::exchange(forced_, std::move(variants));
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
    const double ratio = static_cast<double>(items + 1) / static_cast<double>(winner.items + 1);
    const double distance = std::max(ratio, 1 / ratio);
    if (info_of(winner.variant).operation == operation && distance < nearest) {
      nearest = distance;
      chosen = winner.variant;
    }
  }
  return chosen;
}

}  // namespace lockstep::runtime
