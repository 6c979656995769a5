#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/quality/report/html.h"
#include "apps/quality/report/sections.h"

namespace lockstep::quality {
namespace {

constexpr std::size_t kMarkedFrames = 3;
constexpr std::size_t kPlotColumns = 900;
constexpr double kPlotLeft = 64;
constexpr double kPlotTop = 10;
constexpr double kPlotHeight = 150;

Axis axis_of(const MetricScores& metric) {
  std::vector<double> finite = metric.values;
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  if (finite.empty()) return {0, 0, 4};
  return {std::ranges::min(finite), std::ranges::max(finite), 4};
}

class Plot {
 public:
  Plot(const std::vector<std::uint64_t>& frames, const MetricScores& metric)
      : frames_(frames),
        metric_(metric),
        finite_(std::ranges::count_if(metric.values, [](double v) { return std::isfinite(v); })),
        axis_(axis_of(metric)) {}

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

  double y_of(double value) const { return kPlotTop + kPlotHeight * (1 - axis_.fraction(value)); }

  std::string level_line(double value, std::string_view attributes) const {
    return fmt::format("<line {0} x1={1} x2={2} y1={3:.1f} y2={3:.1f} />", attributes, kPlotLeft,
                       kPlotLeft + kPlotColumns, y_of(value));
  }

  std::string axes() const {
    std::string svg;
    for (int i = 0; i <= axis_.steps; ++i) {
      svg += level_line(axis_.tick(i), "") +
             fmt::format("<text x={} y={:.1f} text-anchor=end>{}</text>", kPlotLeft - 8,
                         y_of(axis_.tick(i)) + 4, axis_.label(i));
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
  std::size_t finite_;
  Axis axis_;
};

}  // namespace

std::string frame_plot(const std::vector<std::uint64_t>& frames, const MetricScores& metric,
                       const std::vector<std::size_t>& worst) {
  return Plot(frames, metric).html(worst);
}

}  // namespace lockstep::quality
