#include "rollout/balance_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/quoting.h"

namespace lockstep::cli {
namespace {

constexpr std::string_view kBalanceHead = R"html(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lockstep balance</title>
<style>
  body { margin: 24px; font: 15px/1.4 system-ui, sans-serif; color: #222; background: #fff; }
  h1 { font-size: 22px; margin: 0; }
  h2 { font-size: 18px; margin: 28px 0 6px; }
  h3 { font-size: 15px; margin: 16px 0 4px; }
  p { margin: 6px 0; max-width: 60em; }
  figure { display: inline-block; vertical-align: top; margin: 0 24px 8px 0; max-width: 100%; }
  figcaption, .key { overflow-wrap: anywhere; }
  svg { max-width: 100%; height: auto; font-size: 12px; }
  text { fill: #222; dominant-baseline: middle; }
  .key { margin-right: 1.2em; }
  .key i { display: inline-block; width: .8em; height: .8em; margin-right: .35em; }
  .warning { padding: 8px 12px; background: #fff3cd; }
</style>
<h1>Balance</h1>
)html";

// Okabe and Ito's palette, which people with colour blindness can tell apart, with grey for yellow.
constexpr std::array kSeriesColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#888888"};

// The plotting area of every chart.
constexpr double kPlotLeft = 64;
constexpr double kPlotTop = 10;
constexpr double kPlotWidth = 440;
constexpr double kPlotHeight = 300;

// Either the factions or the seats.
struct Contestants {
  const char* title;
  std::vector<std::string> names;
  WinRate (*rate)(const Tally& tally, std::size_t index);
};

std::string as_html(std::string_view text) {
  std::string escaped;
  for (const char letter : escape_controls(text)) {
    const bool is_special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

// What each would win in an even game with as many draws.
double even_share(const Tally& tally) {
  return double(tally.games - tally.draws) / double(tally.games * tally.seat_wins.size());
}

std::string in_words(const WinRate& won) {
  return fmt::format("{:.1f}% ({:.1f}% to {:.1f}%)", 100 * won.rate, 100 * won.interval.low,
                     100 * won.interval.high);
}

std::string svg_text(double x, double y, const char* anchor, std::string_view html) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     html);
}

std::string svg_line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" {}/>)", x1, y1, x2, y2, style);
}

std::string figure_of(std::string_view caption, double width, double height,
                      std::string_view drawing) {
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><svg width=\"{1}\" height=\"{2}\" viewBox=\"0 0 {1} "
      "{2}\" "
      "role=\"img\">\n{3}\n</svg></figure>\n",
      caption, width, height, drawing);
}

// A chart of the standard size, with its axes' titles.
std::string titled_chart(std::string_view caption, std::string_view across, std::string_view up,
                         const std::string& drawing) {
  return figure_of(
      caption, kPlotLeft + kPlotWidth + 24, kPlotTop + kPlotHeight + 46,
      drawing +
          svg_text(kPlotLeft + kPlotWidth / 2, kPlotTop + kPlotHeight + 36, "middle",
                   as_html(across)) +
          fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                      svg_text(-kPlotTop - kPlotHeight / 2, 10, "middle", as_html(up))));
}

// Whether a tick is labelled, so that about ten are.
bool has_label(std::size_t index, std::size_t count) { return index % ((count + 9) / 10) == 0; }

std::string legend_of(const Contestants& contestants) {
  std::string keys;
  for (std::size_t i = 0; i < contestants.names.size(); ++i) {
    keys += fmt::format(R"(<span class="key"><i style="background:{}"></i>{}</span>)",
                        kSeriesColors.at(i), as_html(contestants.names[i]));
  }
  return keys;
}

constexpr std::string_view kEvenLine = R"(stroke="#222" stroke-dasharray="4 4" fill="none")";
constexpr std::string_view kGridLine = R"(stroke="#ddd")";

std::string bar_chart(const Tally& tally, const Contestants& contestants) {
  constexpr double kRow = 30;
  constexpr double kBarsLeft = 20;
  const double height = kRow * double(contestants.names.size());
  const auto x_of = [](double rate) { return kBarsLeft + kPlotWidth * rate; };
  std::string drawing;
  for (int percent = 0; percent <= 100; percent += 25) {
    const double x = x_of(percent / 100.0);
    drawing += svg_line(x, 0, x, height, kGridLine) +
               svg_text(x, height + 12, "middle", fmt::format("{}%", percent));
  }
  for (std::size_t i = 0; i < contestants.names.size(); ++i) {
    const WinRate won = contestants.rate(tally, i);
    const double y = kRow * (double(i) + 0.5);
    drawing += svg_line(x_of(0), y, x_of(won.rate), y,
                        fmt::format(R"(stroke="{}" stroke-width="18" opacity=".7")",
                                    kSeriesColors.at(i))) +
               svg_line(x_of(won.interval.low), y, x_of(won.interval.high), y,
                        R"(stroke="#222" stroke-width="3")") +
               svg_text(x_of(1) + 10, y, "start", in_words(won));
  }
  drawing += svg_line(x_of(even_share(tally)), 0, x_of(even_share(tally)), height, kEvenLine);
  return figure_of(legend_of(contestants), x_of(1) + 170, height + 24, drawing);
}

std::string line_chart(const Balance& balance, const Contestants& contestants) {
  const SweepAxis& axis = balance.grid.axes()[0];
  const std::size_t count = axis.values.size();
  const auto x_of = [&](std::size_t i) {
    return kPlotLeft + kPlotWidth * (double(i) + 0.5) / double(count);
  };
  const auto y_of = [](double rate) { return kPlotTop + kPlotHeight * (1 - rate); };
  const auto point = [&](std::size_t i, double rate) {
    return fmt::format("{:.1f},{:.1f} ", x_of(i), y_of(rate));
  };
  std::string drawing;
  for (int percent = 0; percent <= 100; percent += 25) {
    const double y = y_of(percent / 100.0);
    drawing += svg_line(kPlotLeft, y, kPlotLeft + kPlotWidth, y, kGridLine) +
               svg_text(kPlotLeft - 6, y, "end", fmt::format("{}%", percent));
  }
  std::string even;
  for (std::size_t i = 0; i < count; ++i) {
    even += point(i, even_share(balance.tallies[i]));
    if (has_label(i, count))
      drawing += svg_text(x_of(i), y_of(0) + 14, "middle", std::to_string(axis.values[i]));
  }
  for (std::size_t who = 0; who < contestants.names.size(); ++who) {
    std::string middle, band, dots;
    for (std::size_t i = 0; i < count; ++i) {
      const WinRate won = contestants.rate(balance.tallies[i], who);
      middle += point(i, won.rate);
      band += point(i, won.interval.high);
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}: {}</title></circle>)",
                          x_of(i), y_of(won.rate), axis.values[i], in_words(won));
    }
    for (std::size_t i = count; i-- != 0;)
      band += point(i, contestants.rate(balance.tallies[i], who).interval.low);
    drawing += fmt::format(
        R"(<g fill="{0}"><polygon points="{1}" opacity=".2"/><polyline points="{2}" fill="none" stroke="{0}" stroke-width="2"/>{3}</g>)",
        kSeriesColors.at(who), band, middle, dots);
  }
  drawing += fmt::format(R"(<polyline points="{}" {}/>)", even, kEvenLine);
  return titled_chart(legend_of(contestants), axis.path, "Win rate", drawing);
}

// White at the even share, and towards blue below it and orange above.
std::string heat_color(double rate, double even) {
  const bool is_above = rate >= even;
  const double strength = is_above ? (rate - even) / (1 - even) : (even - rate) / even;
  const auto mix = [&](double full) {
    return std::lround(255 + (full - 255) * std::sqrt(strength));
  };
  return is_above ? fmt::format("#{:02x}{:02x}{:02x}", mix(240), mix(120), mix(30))
                  : fmt::format("#{:02x}{:02x}{:02x}", mix(60), mix(150), mix(220));
}

// Of the last two axes, from the grid's point `first`.
std::string heat_map(const Balance& balance, std::size_t first, const Contestants& contestants,
                     std::size_t who) {
  const SweepAxis& across = balance.grid.axes().end()[-2];
  const SweepAxis& up = balance.grid.axes().back();
  const double width = kPlotWidth / double(across.values.size());
  const double height = kPlotHeight / double(up.values.size());
  std::string drawing;
  for (std::size_t column = 0; column < across.values.size(); ++column) {
    const double x = kPlotLeft + width * double(column);
    if (has_label(column, across.values.size())) {
      drawing += svg_text(x + width / 2, kPlotTop + kPlotHeight + 14, "middle",
                          std::to_string(across.values[column]));
    }
    for (std::size_t row = 0; row < up.values.size(); ++row) {
      const double y = kPlotTop + kPlotHeight - height * double(row + 1);
      if (column == 0 && has_label(row, up.values.size())) {
        drawing += svg_text(kPlotLeft - 6, y + height / 2, "end", std::to_string(up.values[row]));
      }
      const Tally& tally = balance.tallies[first + column * up.values.size() + row];
      const WinRate won = contestants.rate(tally, who);
      const double even = even_share(tally);
      const bool may_be_even = won.interval.low <= even && even <= won.interval.high;
      drawing += fmt::format(
          R"(<g><title>{}, {}: {}</title><rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"{}/>{}</g>)",
          across.values[column], up.values[row], in_words(won), x + 0.5, y + 0.5, width - 1,
          height - 1, heat_color(won.rate, even), may_be_even ? R"( stroke="#222")" : "",
          width < 26 || height < 14 ? ""
                                    : svg_text(x + width / 2, y + height / 2, "middle",
                                               fmt::format("{:.0f}", 100 * won.rate)));
    }
  }
  return titled_chart(as_html(contestants.names[who]), across.path, up.path, drawing);
}

std::string heat_maps(const Balance& balance, const Contestants& contestants) {
  const std::vector<SweepAxis>& axes = balance.grid.axes();
  const std::size_t cells = axes.end()[-2].values.size() * axes.back().values.size();
  std::string html;
  for (std::size_t first = 0; first < balance.grid.size(); first += cells) {
    std::string setting;
    for (std::size_t i = 0; i + 2 < axes.size(); ++i) {
      setting += fmt::format("{}{} = {}", i == 0 ? "" : ", ", as_html(axes[i].path),
                             balance.grid.values_at(first)[i]);
    }
    if (!setting.empty()) html += fmt::format("<h3>{}</h3>\n", setting);
    for (std::size_t who = 0; who < contestants.names.size(); ++who)
      html += heat_map(balance, first, contestants, who);
  }
  return html;
}

}  // namespace

std::string balance_page(const Balance& balance) {
  const std::size_t axes = balance.grid.axes().size();
  std::string page = fmt::format(
      "{}<p>{}. {}</p>\n", kBalanceHead, describe_games(balance),
      axes == 0 ? "Dark bars are 95% intervals, and the dashed line is an even share."
      : axes == 1
          ? "Bands are 95% intervals, and the dashed line is an even share."
          : "Each cell is a win rate in percent: orange above an even share, and blue below. "
            "It is outlined if its 95% interval holds an even share. Point at it for the "
            "interval.");
  if (const auto unfair = std::ranges::count_if(balance.tallies, four_x::seat_decides_more);
      unfair != 0) {
    page += fmt::format(
        "<p class=\"warning\">The seat decides more than the faction{}.</p>\n",
        axes == 0 ? "" : fmt::format(" at {} of {} points", unfair, balance.grid.size()));
  }
  std::vector<std::string> seats;
  while (seats.size() < balance.players.size())
    seats.push_back(fmt::format("Seat {}", seats.size()));
  for (const Contestants& contestants : {Contestants{"By faction", balance.players, rate_of_player},
                                         Contestants{"By seat", seats, rate_of_seat}}) {
    page += fmt::format("<h2>{}</h2>\n{}", contestants.title,
                        axes == 0   ? bar_chart(balance.tallies[0], contestants)
                        : axes == 1 ? line_chart(balance, contestants)
                                    : heat_maps(balance, contestants));
  }
  return page + "</html>\n";
}

}  // namespace lockstep::cli
