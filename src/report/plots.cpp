#include "report/plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace limno {

const std::string_view plot_style = R"css(
.plot { display: flex; gap: 20px; }
.plot svg { flex: 1; min-width: 0; overflow: visible; }
.plot text { fill: var(--soft); font-size: 12px; font-variant-numeric: tabular-nums; }
.plot .note { fill: var(--ink); font-weight: 600; paint-order: stroke; stroke: var(--card); stroke-width: 4px; }
.plot .rule { stroke: var(--line); }
.plot .link { stroke: var(--soft); opacity: .3; }
.plot .front { stroke: var(--soft); stroke-dasharray: 3 3; }
.plot .band { fill: var(--tone, var(--accent)); opacity: .16; }
.plot .mean { stroke: var(--tone, var(--accent)); stroke-width: 3; stroke-linecap: round; }
.plot circle { fill: var(--tone, var(--accent)); fill-opacity: .8; stroke: var(--card); }
.plot .noted { fill-opacity: 1; stroke: var(--ink); stroke-width: 1.5; }
.strips { padding-right: 12px; }
.strips .name { height: 64px; padding-top: 10px; white-space: nowrap; font-variant-numeric: tabular-nums; }
.strips b { display: block; }
.costs { padding: 12px 16px 0 44px; }
)css";

namespace {

constexpr int strip_height = 64, axis_height = 24, cost_plot_height = 260;

// From one round number to another, in steps of 1, 2 or 5 times a power of ten.
class Axis {
 public:
  Axis(double low, double high) {
    constexpr double most_steps = 6, least_range = 0.004;
    const double slack = std::max(0.0, least_range - (high - low)) / 2;
    const double rough = (high - low + (2 * slack)) / most_steps;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    first_ = std::floor((low - slack) / step_);
    last_ = std::ceil((high + slack) / step_);
  }

  // From 0 to 1.
  double place(double value) const { return std::clamp(((value / step_) - first_) / (last_ - first_), 0.0, 1.0); }

  // `draw` gets the place and the label of each.
  template <typename Draw>
  void for_each_tick(Draw draw) const {
    if (!std::isfinite(last_ - first_)) return;
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step_) + 1e-9)));
    for (int i = 0; i <= last_ - first_; ++i) {
      const double value = (first_ + i) * step_;
      draw(place(value), step_ < 1e4 ? fmt::format("{:.{}f}", value, decimals) : fmt::format("{:.3g}", value));
    }
  }

 private:
  double step_, first_, last_;
};

struct Extent {
  double low = std::numeric_limits<double>::max(), high = std::numeric_limits<double>::lowest();

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

// A share of the width, and pixels from the top.
struct Spot {
  double x = 0, y = 0;

  std::string left() const { return fmt::format("{:.2f}%", 100 * x); }
  std::string top() const { return fmt::format("{:.1f}", y); }
};

void open_plot(Markup& page, std::size_t height, std::string_view description) {
  page.open("svg", {{"height", fmt::to_string(height)}, {"role", "img"}, {"aria-label", std::string(description)}});
}

void draw_line(Markup& page, const std::string& look, Spot from, Spot to) {
  page.leaf("line", {{"class", look}, {"x1", from.left()}, {"y1", from.top()}, {"x2", to.left()}, {"y2", to.top()}});
}

void draw_dot(Markup& page, const std::string& look, Spot spot, int radius, std::string_view label) {
  page.open("circle", {{"class", look}, {"cx", spot.left()}, {"cy", spot.top()}, {"r", fmt::to_string(radius)}});
  page.element("title", label).close();
}

void draw_upright_tick(Markup& page, double x, double foot, std::string_view label) {
  draw_line(page, "rule", {x, 0}, {x, foot});
  const Spot below{x, foot + 17};
  page.element("text", label, {{"x", below.left()}, {"y", below.top()}, {"text-anchor", "middle"}});
}

void draw_strip(Markup& page, const Strip& strip, const Axis& axis, double middle, std::string_view dot_name) {
  constexpr int reach = 14;
  const Spot corner{axis.place(strip.mean - strip.deviation), middle - reach};
  page.leaf("rect", {{"class", "band " + strip.tone},
                     {"x", corner.left()},
                     {"y", corner.top()},
                     {"width", Spot{axis.place(strip.mean + strip.deviation) - corner.x}.left()},
                     {"height", fmt::to_string(2 * reach)},
                     {"rx", "4"}});
  const double mean = axis.place(strip.mean);
  draw_line(page, "mean " + strip.tone, {mean, middle - reach}, {mean, middle + reach});
  for (std::size_t i = 0; i < strip.values.size(); ++i) {
    draw_dot(page, strip.tone, {axis.place(strip.values[i]), middle}, 5,
             fmt::format("{} {}: {:.3f}", dot_name, i + 1, strip.values[i]));
  }
}

}  // namespace

void add_strips(Markup& page, std::span<const Strip> strips, std::string_view dot_name, std::string_view description) {
  Extent extent;
  page.open("div", {{"class", "plot strips"}}).open("div");
  for (const Strip& strip : strips) {
    for (const double value : strip.values) extent.cover(value);
    for (const double side : {-1.0, 1.0}) extent.cover(strip.mean + (side * strip.deviation));
    page.open("div", {{"class", "name"}}).element("span", strip.name, {{"class", "soft"}});
    page.element("b", strip.figure).close();
  }
  const Axis axis(extent.low, extent.high);
  const auto middle = [](std::size_t strip) { return (static_cast<double>(strip) + 0.5) * strip_height; };
  const std::size_t foot = strips.size() * strip_height;
  open_plot(page.close(), foot + axis_height, description);
  axis.for_each_tick([&](double x, std::string_view label) { draw_upright_tick(page, x, foot, label); });
  for (std::size_t strip = 1; strip < strips.size(); ++strip) {
    for (std::size_t i = 0; i < strips[strip].values.size(); ++i) {
      draw_line(page, "link", {axis.place(strips[strip - 1].values.at(i)), middle(strip - 1)},
                {axis.place(strips[strip].values[i]), middle(strip)});
    }
  }
  for (std::size_t strip = 0; strip < strips.size(); ++strip)
    draw_strip(page, strips[strip], axis, middle(strip), dot_name);
  page.close().close();
}

void add_cost_plot(Markup& page, std::vector<CostPoint> points, double floor, std::string_view description) {
  const auto decade = [](const CostPoint& point) { return std::log10(std::max(point.seconds, 0.001)); };
  Extent times, merits;
  for (const CostPoint& point : points) {
    times.cover(decade(point));
    merits.cover(std::max(point.merit, floor));
  }
  const Axis axis(merits.low, merits.high);
  const double first = std::floor(times.low), decades = std::max(std::ceil(times.high) - first, 1.0);
  const auto spot_of = [&](const CostPoint& point) {
    return Spot{(decade(point) - first) / decades, (1 - axis.place(point.merit)) * cost_plot_height};
  };

  open_plot(page.open("div", {{"class", "plot costs"}}), cost_plot_height + axis_height, description);
  for (int i = 0; i <= decades; ++i) {
    draw_upright_tick(page, i / decades, cost_plot_height, fmt::format("{:g} s", std::pow(10, first + i)));
  }
  axis.for_each_tick([&](double place, std::string_view label) {
    const Spot start{0, (1 - place) * cost_plot_height};
    draw_line(page, "rule", start, {1, start.y});
    page.element("text", label, {{"x", "-10"}, {"y", start.top()}, {"dy", "4"}, {"text-anchor", "end"}});
  });

  std::ranges::stable_sort(points, {}, &CostPoint::seconds);
  const CostPoint* leader = points.data();
  for (const CostPoint& point : points) {
    if (point.merit <= leader->merit) continue;
    draw_line(page, "front", spot_of(*leader), spot_of(point));
    leader = &point;
  }
  // Those with a note lie on top. Their notes go above and below in turn, from the highest, to keep clear of each
  // other.
  std::ranges::stable_sort(points, {},
                           [](const CostPoint& point) { return std::pair(!point.note.empty(), -point.merit); });
  bool above = true;
  for (const CostPoint& point : points) {
    const Spot spot = spot_of(point);
    const bool noted = !point.note.empty();
    draw_dot(page, point.tone + (noted ? " noted" : ""), spot, noted ? 7 : 5, point.label);
    if (!noted) continue;
    page.element("text", point.note,
                 {{"class", "note"},
                  {"x", spot.left()},
                  {"y", spot.top()},
                  {"dy", above ? "-12" : "21"},
                  {"text-anchor", "middle"}});
    above = !above;
  }
  page.close().close();
}

}  // namespace limno
