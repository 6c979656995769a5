#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/quality/ladder/ranking.h"
#include "apps/quality/report/html.h"
#include "apps/quality/report/sections.h"
#include "apps/quality/score_sheet.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

using Metrics = std::vector<const MetricScores*>;

constexpr std::size_t kWorstFrames = 10;
constexpr std::size_t kPicturedFrames = 3;
constexpr std::size_t kPicturedFramesInALadder = 1;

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
a{color:inherit}th.name{white-space:normal;overflow-wrap:anywhere;min-width:12em;font-weight:400}
section{border-top:2px solid var(--rule);margin-top:2.5em}section>h2{font-size:1.3em;overflow-wrap:anywhere}
figure{margin:1em 0;width:fit-content;max-width:100%}img{display:block;max-width:100%;margin:0 auto 4px}
figcaption{display:flex;gap:8px;color:var(--soft)}figcaption span{flex:1}figure p{margin:.2em 0}
.set0{color:var(--line)}.set1{color:#e07b00}.set2{color:#1a9a6c}.set3{color:#b552c9}.set4{color:#a68f00}
.hull,.loose{color:var(--soft)}#rates path{stroke:currentColor}#rates circle{fill:currentColor}
#rates .hull{stroke-width:7;opacity:.3}
</style>
)";

std::string percentile_table(const Metrics& metrics) {
  std::string html =
      "<div class=wide><table><thead><tr><th>Metric<th>Mean<th>Harmonic<th>Min<th>1%<th>5%<th>25%"
      "<th>Median<th>75%<th>95%<th>Max</thead>\n";
  for (const MetricScores* metric : metrics) {
    const PooledScore pool = metric->pooled();
    html += fmt::format("<tr><th>{}<td><b>{}</b><td>{}", metric->key, shown(pool.mean),
                        shown(pool.harmonic_mean));
    for (const double percent : {0, 1, 5, 25, 50, 75, 95, 100}) {
      html += cell(metric->percentile(percent));
    }
    html += "\n";
  }
  return html + "</table></div>\n";
}

std::vector<std::size_t> worst_frames(const MetricScores& metric, std::size_t count) {
  std::vector<std::size_t> order(metric.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, is_lower,
                           [&](std::size_t i) { return as_quality(metric.key, metric.values[i]); });
  order.resize(std::min(order.size(), count));
  return order;
}

std::string worst_table(const ClipComparison& clips, const Metrics& metrics,
                        const std::vector<std::size_t>& worst) {
  const bool has_times = clips.frame_rate != 0;
  const bool is_aligned = clips.pairing.alignment != Alignment::Number;
  std::string html = "<div class=wide><table><thead><tr><th>Frame";
  if (is_aligned) html += "<th>Reference frame";
  if (has_times) html += "<th>Time";
  for (const MetricScores* metric : metrics) html += "<th>" + metric->key;
  html += "</thead>\n";
  for (const std::size_t i : worst) {
    const std::uint64_t original = clips.pairing.reference_frames.at(i);
    html += fmt::format("<tr><th>{}", clips.scores.frames[i]);
    if (is_aligned) html += fmt::format("<td>{}", original);
    if (has_times) html += "<td>" + clock_time(static_cast<double>(original) / clips.frame_rate);
    for (const MetricScores* metric : metrics) html += cell(metric->values[i]);
    html += "\n";
  }
  return html + "</table></div>\n";
}

// Such as "4 in all: 3, 7 to 9".
std::string frame_list(const std::vector<std::uint64_t>& frames) {
  constexpr std::size_t kMaxRuns = 40;
  if (frames.empty()) return "none";
  std::string text = fmt::format("{} in all:", frames.size());
  std::size_t runs = 0;
  for (std::size_t first = 0, last = 0; first < frames.size(); first = ++last) {
    if (++runs > kMaxRuns) return text + " and more, which the log lists";
    while (last + 1 < frames.size() && frames[last + 1] == frames[last] + 1) ++last;
    text += fmt::format("{} {}", first == 0 ? "" : ",", frames[first]);
    if (last != first) text += fmt::format(" to {}", frames[last]);
  }
  return text;
}

std::string pairing_rows(const ClipComparison& clips) {
  const FramePairing& pairing = clips.pairing;
  if (pairing.alignment == Alignment::Number) return "<dt>Paired<dd>by number";
  return fmt::format(
      "<dt>Paired<dd>by {}, from distorted frame {} and reference frame {}"
      "<dt>Lost reference frames<dd>{}<dt>Repeated frames<dd>{}<dt>Frames with no match<dd>{}",
      pairing.alignment == Alignment::Time ? "time" : "content", clips.scores.frames.at(0),
      pairing.reference_frames.at(0), frame_list(pairing.lost), frame_list(pairing.repeated),
      frame_list(pairing.unmatched));
}

// It ends the definition list that the caller has begun. `heading` is the tag of its headings.
std::string encode_section(const Encode& encode, const std::vector<std::string>& keys,
                           const std::string& pictures, std::string_view heading) {
  const ClipComparison& clips = encode.comparison;
  Metrics headline;
  for (const std::string& key : keys) headline.push_back(&clips.scores[key]);
  const std::vector<std::size_t> worst = worst_frames(*headline.front(), kWorstFrames);
  const auto plots = [&](const Metrics& metrics) {
    std::string html;
    for (const MetricScores* metric : metrics)
      html += frame_plot(clips.scores.frames, *metric, worst);
    return html;
  };
  std::string html = fmt::format(
      "<dt>Frames scored<dd>{0}, of {1}{2}</dl>\n<{3}>Means and percentiles</{3}>{4}"
      "<{3}>By frame</{3}><p>The dashed line is the mean. Red dots mark the worst frames by "
      "{5}.</p>{6}<{3}>Worst frames, by {5}</{3}>{7}{8}",
      clips.scores.frames.size(), clips.format.description(), pairing_rows(clips), heading,
      percentile_table(headline), headline.front()->key, plots(headline), pictures,
      worst_table(clips, headline, worst));

  Metrics others;
  for (const MetricScores& metric : clips.scores.metrics) {
    if (std::ranges::count(headline, &metric) == 0) others.push_back(&metric);
  }
  if (others.empty()) return html;
  return html + "<details><summary>The features behind VMAF</summary>" + percentile_table(others) +
         plots(others) + "</details>\n";
}

}  // namespace
}  // namespace quality

std::string quality_report(const Ladder& ladder, const ClipOptions& clips,
                           const ReportOptions& options) {
  using namespace quality;
  if (ladder.encodes.empty() || options.keys.empty()) {
    throw_error(ErrorKind::InvalidArgument, "a report needs an encode and a metric's key");
  }
  const bool is_alone = ladder.encodes.size() == 1;
  const std::string& key = options.keys.front();
  std::vector<std::vector<std::size_t>> pictured;
  for (const Encode& encode : ladder.encodes) {
    pictured.push_back(worst_frames(encode.comparison.scores[key],
                                    is_alone ? kPicturedFrames : kPicturedFramesInALadder));
  }
  const std::vector<std::string> pictures = picture_sections(ladder, clips, pictured, key);

  const Encode& first = ladder.encodes.front();
  std::string page(kHead);
  page += fmt::format(
      "<title>Quality of {}</title></head><body><h1>Video quality</h1>\n<dl><dt>Reference<dd>{}",
      is_alone ? as_html(first.file) : "the encodes of " + as_html(ladder.reference),
      as_html(ladder.reference));
  if (is_alone) {
    page += "<dt>Distorted<dd>" + as_html(first.file);
    page += encode_section(first, options.keys, pictures.front(), "h2");
    return page + "</body></html>\n";
  }
  page += "</dl>" + rate_section(ladder, options);
  for (std::size_t i = 0; i < ladder.encodes.size(); ++i) {
    const Encode& encode = ladder.encodes[i];
    page +=
        fmt::format("<section id=encode{0}><h2>{0}. {1}</h2><dl>{2}</section>\n", i + 1,
                    as_html(encode.file), encode_section(encode, options.keys, pictures[i], "h3"));
  }
  return page + "</body></html>\n";
}

std::vector<std::string> headline_keys(const QualityScores& scores, const QualityOptions& quality) {
  std::vector<std::string> keys;
  if (quality.predict) {
    for (const VmafModel& model : quality.models) keys.push_back(model.name());
  }
  // Without a model's score, its features are all that there is to show.
  if (!keys.empty() && quality.features.empty()) return keys;
  const QualityScores asked =
      keys.empty() ? scores : quality::ScoreSheet({1920, 1080}, {quality.features}, {}, 0).scores();
  for (const MetricScores& metric : scores.metrics) {
    if (std::ranges::count(asked.metrics, metric.key, &MetricScores::key) != 0)
      keys.push_back(metric.key);
  }
  return keys;
}

}  // namespace lockstep
