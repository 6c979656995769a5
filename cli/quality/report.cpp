#include "quality/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/quoting.h"

namespace lockstep::cli {
namespace {

using Metrics = std::vector<const MetricScores*>;

constexpr std::size_t kWorstFrames = 10;
constexpr std::size_t kMarkedFrames = 3;
constexpr std::size_t kPlotColumns = 900;
constexpr double kPlotLeft = 64;
constexpr double kPlotTop = 10;
constexpr double kPlotHeight = 150;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
:root{color-scheme:light dark;--ink:#1d232b;--soft:#5c6773;--rule:#dde2e8;--line:#1f6fc4;--bad:#c62f2f}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ec;--soft:#9aa5b1;--rule:#39414a;--line:#6db1fa;--bad:#ff7b72}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);max-width:1000px;margin:2em auto;padding:0 1em}
h1{font-size:1.5em}h2{font-size:1.15em;margin-top:1.8em}h3{font-size:1em;margin:1em 0 0}
dl{display:grid;grid-template-columns:auto 1fr;gap:.1em 1em}dd{margin:0;overflow-wrap:anywhere}
dt,p,thead{color:var(--soft)}.wide{overflow-x:auto}summary{cursor:pointer;margin-top:1.8em;font-weight:600}
table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}
th,td{padding:.3em .6em;text-align:right;border-bottom:1px solid var(--rule);white-space:nowrap}
th:first-child{text-align:left}svg{width:100%;min-width:640px}text{font-size:12px;fill:var(--soft)}
line{stroke:var(--rule)}circle{fill:var(--line)}.worst{fill:var(--bad)}
path{fill:none;stroke:var(--line);stroke-width:1.5;stroke-linejoin:round;stroke-linecap:round}
.mean{stroke:var(--soft);stroke-dasharray:5 4}
</style>
)";

std::string as_html(std::string_view text) {
  std::string html;
  for (const char c : escape_controls(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

std::string shown(double value) {
  if (std::isnan(value)) return "undefined";
  if (std::isinf(value)) return "&infin;";
  return fmt::format("{:.{}f}", value, std::abs(value) < 2 ? 5 : 3);
}

std::string cell(double value) { return fmt::format("<td>{}", shown(value)); }

// An undefined score comes first: it means a frame too unlike its reference to be scored.
bool is_lower(double a, double b) { return std::isnan(a) ? !std::isnan(b) : a < b; }

std::string percentile_table(const Metrics& metrics) {
  std::string html =
      "<div class=wide><table><thead><tr><th>Metric<th>Mean<th>Harmonic<th>Min<th>1%<th>5%<th>25%"
      "<th>Median<th>75%<th>95%<th>Max</thead>\n";
  for (const MetricScores* metric : metrics) {
    std::vector<double> sorted = metric->values;
    std::ranges::sort(sorted, is_lower);
    const PooledScore pool = metric->pooled();
    html += fmt::format("<tr><th>{}<td><b>{}</b><td>{}", metric->key, shown(pool.mean),
                        shown(pool.harmonic_mean));
    for (const std::size_t percent : {0, 1, 5, 25, 50, 75, 95, 100}) {
      const std::size_t rank = std::max<std::size_t>(1, (percent * sorted.size() + 99) / 100);
      html += cell(sorted[rank - 1]);
    }
    html += "\n";
  }
  return html + "</table></div>\n";
}

std::vector<std::size_t> worst_frames(const MetricScores& metric) {
  std::vector<std::size_t> order(metric.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, is_lower, [&](std::size_t i) { return metric.values[i]; });
  order.resize(std::min(order.size(), kWorstFrames));
  return order;
}

std::string time_cell(double seconds) {
  const auto milliseconds = std::llround(std::min(seconds, 1e12) * 1000);
  return fmt::format("<td>{}:{:02}:{:02}.{:03}", milliseconds / 3600000, milliseconds / 60000 % 60,
                     milliseconds / 1000 % 60, milliseconds % 1000);
}

std::string worst_table(const ClipComparison& clips, const Metrics& metrics,
                        const std::vector<std::size_t>& worst) {
  const bool has_times = clips.frame_rate != 0;
  std::string html = "<div class=wide><table id=worst><thead><tr><th>Frame";
  if (has_times) html += "<th>Time";
  for (const MetricScores* metric : metrics) html += "<th>" + metric->key;
  html += "</thead>\n";
  for (const std::size_t i : worst) {
    const std::uint64_t frame = clips.scores.frames[i];
    html += fmt::format("<tr><th>{}", frame);
    if (has_times) html += time_cell(static_cast<double>(frame) / clips.frame_rate);
    for (const MetricScores* metric : metrics) html += cell(metric->values[i]);
    html += "\n";
  }
  return html + "</table></div>\n";
}

// The smallest of 1, 2 or 5 times a power of ten that is at least `least`.
double round_step(double least) {
  for (double power = 1e-6;; power *= 10) {
    for (const double factor : {1, 2, 5}) {
      if (power * factor >= least * 0.999) return power * factor;
    }
  }
}

class Plot {
 public:
  Plot(const std::vector<std::uint64_t>& frames, const MetricScores& metric)
      : frames_(frames), metric_(metric) {
    for (const double value : metric.values) {
      if (!std::isfinite(value)) continue;
      low_ = finite_ == 0 ? value : std::min(low_, value);
      high_ = finite_ == 0 ? value : std::max(high_, value);
      ++finite_;
    }
    step_ = round_step(high_ > low_ ? (high_ - low_) / 4 : std::max(std::abs(high_), 1.0) / 100);
    low_ = std::floor(low_ / step_ + 1e-6) * step_;
    steps_ = std::clamp(std::ceil((high_ - low_) / step_ - 1e-6), 1.0, 8.0);
  }

  std::string html(const std::vector<std::size_t>& worst) const {
    std::string html = "<h3>" + metric_.key + "</h3>";
    if (finite_ != frames_.size()) {
      html += fmt::format("<p>{} of {} frames have no finite score, and are not drawn.</p>",
                          frames_.size() - finite_, frames_.size());
    }
    if (finite_ == 0) return html;
    html += fmt::format(
        "<div class=wide><svg viewBox='0 0 1000 186' role=img aria-label='{} by "
        "frame'>{}<path d='{}'/>",
        metric_.key, axes(), curve());
    if (frames_.size() <= kPlotColumns / 15) {
      for (std::size_t i = 0; i < frames_.size(); ++i) html += dot(i, "r=3");
    }
    for (std::size_t i = 0; i < std::min(worst.size(), kMarkedFrames); ++i) {
      html += dot(worst[i], "r=4 class=worst");
    }
    return html + "</svg></div>\n";
  }

 private:
  double x_of(std::uint64_t frame) const {
    if (frames_.size() == 1) return kPlotLeft + kPlotColumns / 2.0;
    return kPlotLeft + kPlotColumns * static_cast<double>(frame - frames_.front()) /
                           static_cast<double>(frames_.back() - frames_.front());
  }

  double y_of(double value) const {
    return kPlotTop + kPlotHeight * (1 - (value - low_) / (steps_ * step_));
  }

  std::string level_line(double value, std::string_view attributes) const {
    return fmt::format("<line {0} x1={1} x2={2} y1={3:.1f} y2={3:.1f} />", attributes, kPlotLeft,
                       kPlotLeft + kPlotColumns, y_of(value));
  }

  std::string axes() const {
    std::string svg;
    int decimals = 0;
    for (double scaled = step_; scaled < 0.99; ++decimals) scaled *= 10;
    for (int i = 0; i <= static_cast<int>(steps_); ++i) {
      const double value = low_ + i * step_;
      svg +=
          level_line(value, "") + fmt::format("<text x={} y={:.1f} text-anchor=end>{:.{}f}</text>",
                                              kPlotLeft - 8, y_of(value) + 4, value, decimals);
    }
    const double span = static_cast<double>(frames_.back() - frames_.front());
    const auto step = static_cast<std::uint64_t>(std::round(round_step(std::max(1.0, span / 10))));
    for (std::uint64_t frame = (frames_.front() + step - 1) / step * step; frame <= frames_.back();
         frame += step) {
      svg += fmt::format("<text x={:.1f} y=180 text-anchor=middle>{}</text>", x_of(frame), frame);
    }
    const double mean = metric_.pooled().mean;
    return std::isfinite(mean) ? svg + level_line(mean, "class=mean") : svg;
  }

  // Where frames outnumber columns, each column draws its lowest and highest, so no dip is lost.
  std::string curve() const {
    const std::vector<double>& values = metric_.values;
    const std::size_t run = (values.size() + kPlotColumns - 1) / kPlotColumns;
    std::string path;
    bool is_drawing = false;
    for (std::size_t start = 0; start < values.size(); start += run) {
      std::vector<std::size_t> finite;
      for (std::size_t i = start; i < std::min(start + run, values.size()); ++i) {
        if (std::isfinite(values[i])) finite.push_back(i);
      }
      if (!finite.empty()) {
        const auto ends = std::ranges::minmax(finite, {}, [&](std::size_t i) { return values[i]; });
        path += fmt::format("{}{}L{}", is_drawing ? 'L' : 'M', point(std::min(ends.min, ends.max)),
                            point(std::max(ends.min, ends.max)));
      }
      is_drawing = !finite.empty();
    }
    return path;
  }

  std::string point(std::size_t i) const {
    return fmt::format("{:.1f} {:.1f}", x_of(frames_[i]), y_of(metric_.values[i]));
  }

  std::string dot(std::size_t i, std::string_view attributes) const {
    const double value = metric_.values[i];
    if (!std::isfinite(value)) return {};
    return fmt::format("<circle {} cx={:.1f} cy={:.1f}><title>Frame {}: {}</title></circle>",
                       attributes, x_of(frames_[i]), y_of(value), frames_[i], shown(value));
  }

  const std::vector<std::uint64_t>& frames_;
  const MetricScores& metric_;
  std::size_t finite_ = 0;
  double low_ = 0;
  double high_ = 0;
  double step_ = 0;
  double steps_ = 0;
};

}  // namespace

std::string report_page(const ClipComparison& clips, const Metrics& headline,
                        std::string_view reference_name, std::string_view distorted_name) {
  const std::vector<std::size_t> worst = worst_frames(*headline.front());
  const auto plots = [&](const Metrics& metrics) {
    std::string html;
    for (const MetricScores* metric : metrics)
      html += Plot(clips.scores.frames, *metric).html(worst);
    return html;
  };
  std::string page(kHead);
  page += fmt::format(
      "<title>Quality of {1}</title></head><body><h1>Video quality</h1>\n"
      "<dl><dt>Reference<dd>{0}<dt>Distorted<dd>{1}<dt>Frames scored<dd>{2}, of {3}</dl>\n"
      "<h2>Means and percentiles</h2>{4}"
      "<h2>By frame</h2><p>The dashed line is the mean. Red dots mark the worst frames by "
      "{6}.</p>{5}"
      "<h2>Worst frames, by {6}</h2>{7}",
      as_html(reference_name), as_html(distorted_name), clips.scores.frames.size(),
      clips.format.description(), percentile_table(headline), plots(headline),
      headline.front()->key, worst_table(clips, headline, worst));

  Metrics others;
  for (const MetricScores& metric : clips.scores.metrics) {
    if (std::ranges::find(headline, &metric) == headline.end()) others.push_back(&metric);
  }
  if (!others.empty()) {
    page += "<details><summary>The features behind VMAF</summary>" + percentile_table(others) +
            plots(others) + "</details>\n";
  }
  return page + "</body></html>\n";
}

}  // namespace lockstep::cli
