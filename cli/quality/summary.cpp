#include "quality/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

std::string pooled_table(const ClipComparison& clips, const std::vector<std::string>& keys) {
  std::size_t width = 0;
  for (const std::string& key : keys) width = std::max(width, key.size());
  const std::size_t frames = clips.scores.frames.size();
  std::string table =
      fmt::format("{} frame{} of {}\n{:{}} {:>11} {:>11} {:>11}\n", frames, frames == 1 ? "" : "s",
                  clips.format.description(), "", width, "mean", "min", "max");
  for (const std::string& key : keys) {
    const PooledScore pool = clips.scores[key].pooled();
    table += fmt::format("{:{}} {:11.6f} {:11.6f} {:11.6f}\n", key, width, pool.mean, pool.min,
                         pool.max);
  }
  return table;
}

std::string ladder_table(const Ladder& ladder, const std::vector<std::string>& keys) {
  const auto width = [](const std::string& key) { return std::max<std::size_t>(11, key.size()); };
  std::string table = fmt::format("Means at {}\n{:>10} {:>10} {:>7}",
                                  ladder.encodes.front().comparison.format.description(), "kbit/s",
                                  "size", "frames");
  for (const std::string& key : keys) table += fmt::format(" {:>{}}", key, width(key));
  table += "  encode\n";
  for (const Encode& encode : ladder.encodes) {
    const QualityScores& scores = encode.comparison.scores;
    table += fmt::format("{:>10} {:>10} {:>7}",
                         encode.bit_rate == 0 ? "-" : fmt::format("{:.1f}", encode.bit_rate / 1000),
                         fmt::format("{}x{}", encode.format.width, encode.format.height),
                         scores.frames.size());
    for (const std::string& key : keys) {
      table += fmt::format(" {:{}.6f}", scores[key].pooled().mean, width(key));
    }
    table += fmt::format("  {}\n", quote_for_terminal(encode.file));
  }
  return table;
}

}  // namespace

std::optional<double> bd_rate_of(const Ladder& ladder, const EncodeSet& anchor,
                                 const EncodeSet& test, const std::string& key,
                                 const WarningHandler& on_failure) {
  try {
    return bd_rate(rate_points(ladder, anchor.encodes, key),
                   rate_points(ladder, test.encodes, key));
  } catch (const Error& error) {
    if (on_failure)
      on_failure(
          fmt::format("{} against {}, by {}: {}", test.name, anchor.name, key, error.what()));
    return std::nullopt;
  }
}

std::string quality_summary(const Ladder& ladder, const ReportOptions& options) {
  if (ladder.encodes.size() == 1) return pooled_table(ladder.encodes[0].comparison, options.keys);
  std::string text = ladder_table(ladder, options.keys);
  for (std::size_t i = 1; i < options.sets.size(); ++i) {
    for (const std::string& key : options.keys) {
      const auto percent =
          bd_rate_of(ladder, options.sets[0], options.sets[i], key, report_warning);
      if (!percent) continue;
      text += fmt::format("BD-rate of {} against {}, by {}: {:+.2f}%\n",
                          escape_controls(options.sets[i].name),
                          escape_controls(options.sets[0].name), key, *percent);
    }
  }
  return text;
}

}  // namespace lockstep::cli
