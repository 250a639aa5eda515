#include "io/column_set.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "table/clean_text.h"

namespace limno {
namespace {

void add_marker(TypeOptions& options, const std::string& marker) {
  // An empty cell is always null, so to list it can only mean that the list is complete.
  if (marker.empty()) options.usual_null_markers = false;
  if (!marker.empty()) options.null_markers.push_back(options.trim ? clean_text(marker) : marker);
}

void check_format(const DeclaredType& declared) {
  if (declared.format.empty()) return;
  const std::optional<std::string> mistake =
      is_temporal(declared.kind) ? format_mistake(declared.format) : "only dates, times and timestamps take one";
  if (!mistake) return;
  refuse_option(declared.where, fmt::format("the format of '{}' cannot be used: {}", declared.column, *mistake),
                R"(write one such as: date "%d.%m.%Y" or timestamp "%Y%m%d %H%M%S")");
}

void freeze(TypeOptions& options, const ColumnReading& column, bool is_change) {
  const Field& field = column.field;
  if (field.untyped) return;
  options.decimal_mark = column.decimal_mark;
  options.day_order = column.month_first ? DayOrder::month_first : DayOrder::day_first;
  options.frozen = FrozenType{.type = field.mostly.value_or(field.type),
                              .mostly = field.mostly.has_value(),
                              .integer_may_widen = column.late,
                              .takes_points = is_change};
}

}  // namespace

ColumnSet::ColumnSet(const ReadRequest& request) : request_(request) {
  if (request.spec.reading) known_columns_ = request.spec.reading->schema();
  const ReadOptions& options = request.options;
  const SourceRange& where = request.spec.where;
  common_.trim = options.trim;
  common_.decimal_mark = options.decimal;
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    refuse_option(where, "`decimal` must be a point or a comma", R"(write decimal = "," or decimal = ".")");
  }
  if (options.dates) {
    const std::string order = ascii_lower(*options.dates);
    if (order != "dmy" && order != "mdy") {
      refuse_option(where, fmt::format("'{}' is not an order of day and month", order),
                    R"(write dates = "dmy" or dates = "mdy")");
    }
    common_.day_order = order == "dmy" ? DayOrder::day_first : DayOrder::month_first;
  }
  if (options.timezone) {
    const std::optional<TimeZone> zone = TimeZone::named(*options.timezone);
    if (!zone) {
      refuse_option(where, fmt::format("'{}' is not a known time zone", *options.timezone),
                    R"(give a name such as "Europe/Oslo", or an offset such as "+02:00")");
    }
    common_.zone = *zone;
  }
  for (const NullMarker& marker : options.nulls) {
    if (!marker.column) add_marker(common_, marker.text);
  }
  std::ranges::for_each(options.types, check_format);
}

std::vector<BlockColumn> ColumnSet::enrol(std::span<const std::string> names, const std::string& file) {
  const SourceSpec& spec = request_.spec;
  if (!spec.column_names.empty() && !names.empty() && spec.column_names.size() != names.size()) {
    throw Error({.code = "column-count",
                 .where = spec.where,
                 .message = fmt::format("{}: there {} {}, but the source statement names {}", file,
                                        names.size() == 1 ? "is" : "are", counted(names.size(), "column"),
                                        spec.column_names.size()),
                 .hint = "name every column, in order; to give only some a type, use `types`"});
  }
  if (!spec.column_names.empty() && !names.empty()) names = spec.column_names;

  std::vector<std::string> folded;
  std::unordered_map<std::string, std::size_t> uses;
  for (const std::string& name : names) ++uses[folded.emplace_back(fold_name(name))];
  std::vector<BlockColumn> columns;
  columns.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns.push_back(enrol(names[i], folded[i], uses[folded[i]] > 1, request_.wants(i, names[i])));
  }
  return columns;
}

BlockColumn ColumnSet::enrol_partition(const std::string& name) {
  return enrol(name, fold_name(name), false, request_.wants(request_.spec.column_names.size(), name));
}

BlockColumn ColumnSet::enrol(const std::string& name, std::string folded, bool has_namesake, bool wanted) {
  BlockColumn column{.name = name, .key = std::move(folded)};
  if (has_namesake) column.key = name;
  if (!wanted) return column;

  const std::scoped_lock lock(mutex_);
  std::unique_ptr<CellStore>& store = stores_[column.key];
  if (!store) {
    const auto is_meant = [&](const std::string& given) {
      return (has_namesake ? given : fold_name(given)) == column.key;
    };
    TypeOptions options = common_;
    for (const DeclaredType& declared : request_.options.types) {
      if (!is_meant(declared.column)) continue;
      options.declared = declared.kind;
      options.format = declared.format;
    }
    for (const NullMarker& marker : request_.options.nulls) {
      if (marker.column && is_meant(*marker.column)) add_marker(options, marker.text);
    }
    if (const ReadingPtr& reading = request_.spec.reading) {
      const std::vector<ColumnId> known = find_columns(known_columns_, name);
      if (known.size() == 1) freeze(options, reading->columns[known[0]], reading->change.has_value());
    }
    store = std::make_unique<CellStore>(std::move(options), request_.context.threads);
  }
  column.store = store.get();
  return column;
}

void ColumnSet::release(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  stores_.erase(key);
}

void ColumnSet::check_options_apply_to(const Schema& schema) const {
  if (request_.spec.reading) return;
  const auto check = [&](const std::string& name, const SourceRange& where, std::string_view option) {
    const std::size_t matches = find_columns(schema, name).size();
    if (matches == 1) return;
    std::vector<std::string> names;
    for (const Field& field : schema) names.push_back(field.name);
    const std::string nearest = matches == 0 ? suggest_nearest(name, names) : "";
    throw Error({.code = "unknown-column",
                 .where = where,
                 .message = fmt::format("`{}` names '{}', but {} has {}", option, name, request_.spec.name,
                                        matches == 0 ? "no such column" : "several such columns"),
                 .hint = nearest.empty() ? "write the name as the file does" : nearest});
  };
  for (const DeclaredType& declared : request_.options.types) check(declared.column, declared.where, "types");
  for (const NullMarker& marker : request_.options.nulls) {
    if (marker.column) check(*marker.column, marker.where, "nulls");
  }
}

}  // namespace limno
