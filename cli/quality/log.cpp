#include "quality/log.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace lockstep::cli {
namespace {

class LogWriter {
 public:
  LogWriter(const ClipComparison& clips, const LogStyle& style, OutputFile& file)
      : format_(clips.format), scores_(clips.scores), style_(style), file_(file) {}

  void write() {
    if (style_.layout == LogLayout::Xml) write_xml();
    if (style_.layout == LogLayout::Json) write_json();
    if (style_.layout == LogLayout::Csv) write_csv();
    file_.write(text_);
  }

 private:
  template <class... Values>
  void put(fmt::format_string<Values...> format, Values&&... values) {
    constexpr std::size_t kPieceBytes = std::size_t{128} << 10;
    text_ += fmt::format(format, std::forward<Values>(values)...);
    if (text_.size() < kPieceBytes) return;
    file_.write(text_);
    text_.clear();
  }

  std::string number(double value) const {
    if (!std::isfinite(value) && style_.layout == LogLayout::Json) return "null";
    if (std::isnan(value)) return "nan";
    if (style_.full_precision) return fmt::format("{}", value);
    const double fraction = std::abs(value - std::trunc(value));
    return fmt::format("{:.{}f}", value, fraction != 0 && fraction < 1e-6 ? 16 : 6);
  }

  std::array<std::string, 4> pooled(const MetricScores& metric) const {
    const PooledScore pool = metric.pooled();
    return {number(pool.min), number(pool.max), number(pool.mean), number(pool.harmonic_mean)};
  }

  const char* comma_after(const MetricScores& metric) const {
    return &metric == &scores_.metrics.back() ? "" : ",";
  }

  void write_xml() {
    put("<VMAF version=\"lockstep {}\">\n", LOCKSTEP_VERSION);
    put("  <params qualityWidth=\"{}\" qualityHeight=\"{}\" />\n", format_.width, format_.height);
    put("  <fyi fps=\"{:.2f}\" />\n  <frames>\n", style_.frames_per_second);
    for (std::size_t i = 0; i < scores_.frames.size(); ++i) {
      put("    <frame frameNum=\"{}\" ", scores_.frames[i]);
      for (const MetricScores& metric : scores_.metrics) {
        put("{}=\"{}\" ", metric.key, number(metric.values[i]));
      }
      put("/>\n");
    }
    put("  </frames>\n  <pooled_metrics>\n");
    for (const MetricScores& metric : scores_.metrics) {
      const auto pool = pooled(metric);
      put("    <metric name=\"{}\" min=\"{}\" max=\"{}\" mean=\"{}\" harmonic_mean=\"{}\" />\n",
          metric.key, pool[0], pool[1], pool[2], pool[3]);
    }
    put("  </pooled_metrics>\n  <aggregate_metrics />\n</VMAF>\n");
  }

  void write_json() {
    put("{{\n  \"version\": \"lockstep {}\",\n", LOCKSTEP_VERSION);
    put("  \"fps\": {:.2f},\n  \"frames\": [\n", style_.frames_per_second);
    for (std::size_t i = 0; i < scores_.frames.size(); ++i) {
      put("    {{\n      \"frameNum\": {},\n      \"metrics\": {{\n", scores_.frames[i]);
      for (const MetricScores& metric : scores_.metrics) {
        put("        \"{}\": {}{}\n", metric.key, number(metric.values[i]), comma_after(metric));
      }
      put("      }}\n    }}{}\n", i + 1 == scores_.frames.size() ? "" : ",");
    }
    put("  ],\n  \"pooled_metrics\": {{\n");
    for (const MetricScores& metric : scores_.metrics) {
      const auto pool = pooled(metric);
      put("    \"{}\": {{\n      \"min\": {},\n      \"max\": {},\n", metric.key, pool[0], pool[1]);
      put("      \"mean\": {},\n      \"harmonic_mean\": {}\n    }}{}\n", pool[2], pool[3],
          comma_after(metric));
    }
    put("  }},\n  \"aggregate_metrics\": {{\n  }}\n}}\n");
  }

  void write_csv() {
    put("Frame,");
    for (const MetricScores& metric : scores_.metrics) put("{},", metric.key);
    for (std::size_t i = 0; i < scores_.frames.size(); ++i) {
      put("\n{},", scores_.frames[i]);
      for (const MetricScores& metric : scores_.metrics) put("{},", number(metric.values[i]));
    }
    put("\n");
  }

  const FrameFormat& format_;
  const QualityScores& scores_;
  const LogStyle& style_;
  OutputFile& file_;
  std::string text_;
};

}  // namespace

void write_log(const ClipComparison& clips, const LogStyle& style, OutputFile& file) {
  LogWriter(clips, style, file).write();
}

bool is_vmaf_feature(const MetricScores& metric) {
  return metric.key.starts_with("integer_") || metric.key.starts_with("VMAF_integer_");
}

std::string summary_table(const ClipComparison& clips,
                          const std::vector<const MetricScores*>& metrics) {
  std::size_t width = 0;
  for (const MetricScores* metric : metrics) width = std::max(width, metric->key.size());
  const std::size_t frames = clips.scores.frames.size();
  std::string table =
      fmt::format("{} frame{} of {}\n{:{}} {:>11} {:>11} {:>11}\n", frames, frames == 1 ? "" : "s",
                  clips.format.description(), "", width, "mean", "min", "max");
  for (const MetricScores* metric : metrics) {
    const PooledScore pool = metric->pooled();
    table += fmt::format("{:{}} {:11.6f} {:11.6f} {:11.6f}\n", metric->key, width, pool.mean,
                         pool.min, pool.max);
  }
  return table;
}

}  // namespace lockstep::cli
