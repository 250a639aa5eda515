#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/markup.h"

// Charts with axes, as inline SVG that stretches to the width it is given. A page that has one adds `plot_style`.
namespace limno {

extern const std::string_view plot_style;

struct Strip {
  std::string name, figure, tone;
  std::vector<double> values;
  double mean = 0, deviation = 0;
};

// A line of dots for each strip, on a band of its mean ± deviation. The nth dots of neighbouring strips are linked.
void add_strips(Markup& page, std::span<const Strip> strips, std::string_view dot_name, std::string_view description);

struct CostPoint {
  double seconds = 0, merit = 0;
  std::string label;  // shown on hover
  std::string note;   // shown beside it
  std::string tone;
};

// Merit against time, with a line along the points that none beats on both. Merit below `floor` is drawn at the foot.
void add_cost_plot(Markup& page, std::vector<CostPoint> points, double floor, std::string_view description);

}  // namespace limno
