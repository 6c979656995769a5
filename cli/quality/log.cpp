#include "quality/log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

#include "common/quoting.h"
#include "quality/summary.h"

namespace lockstep::cli {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string xml_text(const std::string& text) {
  std::string xml;
  for (const char c : escape_controls(text)) {
    const bool is_markup = std::string_view("&<>\"\t").find(c) != std::string_view::npos;
    xml += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return xml;
}

bool is_aligned(const ClipComparison& clips) {
  return clips.pairing.alignment != Alignment::Number;
}

const char* alignment_name(const ClipComparison& clips) {
  return clips.pairing.alignment == Alignment::Time ? "time" : "content";
}

class LogWriter {
 public:
  LogWriter(const Ladder& ladder, const ReportOptions& shown, const LogStyle& style,
            OutputFile& file)
      : ladder_(ladder), shown_(shown), style_(style), file_(file) {}

  void write() {
    const ClipComparison& first = ladder_.encodes.front().comparison;
    if (style_.layout == LogLayout::Csv) {
      write_csv();
    } else if (style_.layout == LogLayout::Xml) {
      is_ladder() ? write_xml_ladder() : write_xml(first);
    } else if (is_ladder()) {
      write_json_ladder();
    } else {
      put("{{\n");
      write_json_members(first);
      put("}}\n");
    }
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

  bool is_ladder() const { return ladder_.encodes.size() > 1; }

  double frames_per_second(const ClipComparison& clips) const {
    return static_cast<double>(clips.scores.frames.size()) / style_.seconds;
  }

  void write_xml(const ClipComparison& clips) {
    const QualityScores& scores = clips.scores;
    const FramePairing& pairing = clips.pairing;
    put("<VMAF version=\"lockstep {}\">\n", LOCKSTEP_VERSION);
    put("  <params qualityWidth=\"{}\" qualityHeight=\"{}\" />\n", clips.format.width,
        clips.format.height);
    put("  <fyi fps=\"{:.2f}\" />\n  <frames>\n", frames_per_second(clips));
    for (std::size_t i = 0; i < scores.frames.size(); ++i) {
      put("    <frame frameNum=\"{}\" ", scores.frames[i]);
      if (is_aligned(clips)) put("referenceFrameNum=\"{}\" ", pairing.reference_frames[i]);
      for (const MetricScores& metric : scores.metrics) {
        put("{}=\"{}\" ", metric.key, number(metric.values[i]));
      }
      put("/>\n");
    }
    put("  </frames>\n  <pooled_metrics>\n");
    for (const MetricScores& metric : scores.metrics) {
      const auto pool = pooled(metric);
      put("    <metric name=\"{}\" min=\"{}\" max=\"{}\" mean=\"{}\" harmonic_mean=\"{}\" />\n",
          metric.key, pool[0], pool[1], pool[2], pool[3]);
    }
    put("  </pooled_metrics>\n  <aggregate_metrics />\n");
    if (is_aligned(clips)) {
      put("  <alignment by=\"{}\" paired=\"{}\" lost=\"{}\" repeated=\"{}\" unmatched=\"{}\" />\n",
          alignment_name(clips), scores.frames.size(), fmt::join(pairing.lost, " "),
          fmt::join(pairing.repeated, " "), fmt::join(pairing.unmatched, " "));
    }
    put("</VMAF>\n");
  }

  void write_xml_ladder() {
    put("<encodes reference=\"{}\">\n", xml_text(ladder_.reference));
    for (const Encode& encode : ladder_.encodes) {
      put("<encode file=\"{}\" width=\"{}\" height=\"{}\"", xml_text(encode.file),
          encode.format.width, encode.format.height);
      if (encode.size != 0) put(" size=\"{}\"", encode.size);
      if (encode.bit_rate != 0) put(" bit_rate=\"{}\"", number(encode.bit_rate));
      put(">\n");
      write_xml(encode.comparison);
      put("</encode>\n");
    }
    put("</encodes>\n");
  }

  void write_json_members(const ClipComparison& clips) {
    const QualityScores& scores = clips.scores;
    const FramePairing& pairing = clips.pairing;
    const auto comma_after = [&](const MetricScores& metric) {
      return &metric == &scores.metrics.back() ? "" : ",";
    };
    put("  \"version\": \"lockstep {}\",\n", LOCKSTEP_VERSION);
    put("  \"fps\": {:.2f},\n", frames_per_second(clips));
    if (is_aligned(clips)) {
      put("  \"alignment\": {{\n    \"by\": \"{}\",\n    \"paired\": {},\n", alignment_name(clips),
          scores.frames.size());
      put("    \"lost\": [{}],\n    \"repeated\": [{}],\n    \"unmatched\": [{}]\n  }},\n",
          fmt::join(pairing.lost, ", "), fmt::join(pairing.repeated, ", "),
          fmt::join(pairing.unmatched, ", "));
    }
    put("  \"frames\": [\n");
    for (std::size_t i = 0; i < scores.frames.size(); ++i) {
      put("    {{\n      \"frameNum\": {},\n", scores.frames[i]);
      if (is_aligned(clips)) put("      \"referenceFrameNum\": {},\n", pairing.reference_frames[i]);
      put("      \"metrics\": {{\n");
      for (const MetricScores& metric : scores.metrics) {
        put("        \"{}\": {}{}\n", metric.key, number(metric.values[i]), comma_after(metric));
      }
      put("      }}\n    }}{}\n", i + 1 == scores.frames.size() ? "" : ",");
    }
    put("  ],\n  \"pooled_metrics\": {{\n");
    for (const MetricScores& metric : scores.metrics) {
      const auto pool = pooled(metric);
      put("    \"{}\": {{\n      \"min\": {},\n      \"max\": {},\n", metric.key, pool[0], pool[1]);
      put("      \"mean\": {},\n      \"harmonic_mean\": {}\n    }}{}\n", pool[2], pool[3],
          comma_after(metric));
    }
    put("  }},\n  \"aggregate_metrics\": {{\n  }}\n");
  }

  void write_json_bd_rates() {
    std::vector<std::string> entries;
    for (std::size_t i = 1; i < shown_.sets.size(); ++i) {
      for (const std::string& key : shown_.keys) {
        const auto percent = bd_rate_of(ladder_, shown_.sets[0], shown_.sets[i], key, {});
        entries.push_back(
            fmt::format(R"(  {{"anchor": {}, "test": {}, "metric": "{}", "percent": {}}})",
                        json_string(shown_.sets[0].name), json_string(shown_.sets[i].name), key,
                        percent ? number(*percent) : "null"));
      }
    }
    if (!entries.empty()) put("\"bd_rates\": [\n{}\n],\n", fmt::join(entries, ",\n"));
  }

  void write_json_ladder() {
    put("{{\n\"version\": \"lockstep {}\",\n\"reference\": {},\n", LOCKSTEP_VERSION,
        json_string(ladder_.reference));
    write_json_bd_rates();
    put("\"encodes\": [");
    for (const Encode& encode : ladder_.encodes) {
      put("{{\n  \"file\": {},\n  \"size\": {},\n  \"bit_rate\": {},\n", json_string(encode.file),
          encode.size == 0 ? "null" : std::to_string(encode.size),
          encode.bit_rate == 0 ? "null" : number(encode.bit_rate));
      put("  \"width\": {},\n  \"height\": {},\n", encode.format.width, encode.format.height);
      write_json_members(encode.comparison);
      put("}}{}", &encode == &ladder_.encodes.back() ? "" : ", ");
    }
    put("]\n}}\n");
  }

  // Encodes are numbered, since a spreadsheet could take a name for a formula.
  void write_csv() {
    const ClipComparison& first = ladder_.encodes.front().comparison;
    put("{}Frame,{}", is_ladder() ? "Encode," : "", is_aligned(first) ? "ReferenceFrame," : "");
    for (const MetricScores& metric : first.scores.metrics) put("{},", metric.key);
    for (std::size_t encode = 0; encode < ladder_.encodes.size(); ++encode) {
      const ClipComparison& clips = ladder_.encodes[encode].comparison;
      for (std::size_t i = 0; i < clips.scores.frames.size(); ++i) {
        put("\n");
        if (is_ladder()) put("{},", encode + 1);
        put("{},", clips.scores.frames[i]);
        if (is_aligned(clips)) put("{},", clips.pairing.reference_frames[i]);
        for (const MetricScores& metric : clips.scores.metrics)
          put("{},", number(metric.values[i]));
      }
    }
    put("\n");
  }

  const Ladder& ladder_;
  const ReportOptions& shown_;
  const LogStyle& style_;
  OutputFile& file_;
  std::string text_;
};

}  // namespace

void write_log(const Ladder& ladder, const ReportOptions& shown, const LogStyle& style,
               OutputFile& file) {
  LogWriter(ladder, shown, style, file).write();
}

}  // namespace lockstep::cli
