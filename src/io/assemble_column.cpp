#include "io/assemble_column.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "table/parse_value.h"
#include "table/type_cells.h"
#include "table/unite_columns.h"

namespace limno {
namespace {

std::string type_name(Type type) {
  if (type.kind != Kind::decimal && type.scale == 0) return std::string(kind_name(type.kind));
  return fmt::format("{} with {}", kind_name(type.kind), counted(type.scale, "place"));
}

std::string quoted_briefly(std::string text) {
  constexpr std::size_t longest = 40;
  if (text.size() > longest) {
    std::size_t size = longest;
    while (size > 0 && is_continuation_byte(text[size])) --size;
    text.replace(size, std::string::npos, "…");
  }
  return fmt::format("\"{}\"", printable(text));
}

std::string place_of(const Origins& origins, RowId row) {
  const std::string& file = origins.file(row);
  if (const auto line = origins.line(row)) return fmt::format("{}:{}", file, *line);
  return fmt::format("row {}{}{}", row + 1, file.empty() ? "" : ", in ", file);
}

bool is_stored(const Share& share) { return share.column != nullptr && share.column->typing == Typing::stored; }

class Assembler {
 public:
  Assembler(const std::string& name, CellStore& store, std::span<const Share> shares, const Context& context)
      : store_(store),
        options_(store.options()),
        shares_(shares),
        context_(context),
        result_{.field = {.name = name}} {}

  AssembledColumn run(const Origins& origins) && {
    const bool all_stored = std::ranges::all_of(
        shares_, [](const Share& share) { return share.column == nullptr || share.rows == 0 || is_stored(share); });
    if (all_stored && std::ranges::any_of(shares_, is_stored)) {
      unite_stored();
    } else {
      type_from_text(store_);
    }
    for (const Share& share : shares_) {
      if (share.column != nullptr) share.column->cells = {};
    }
    result_.field.type = result_.cells->type;
    if (options_.declared) result_.field.typing = Typing::declared;
    note_misfits(origins);
    note_what_makes_it_text(origins);
    return std::move(result_);
  }

 private:
  void note(const std::string& text, Severity severity = Severity::note) {
    result_.notes.push_back({severity, fmt::format("column '{}': {}", result_.field.name, text)});
  }

  bool may_hold_null_markers(Type type, std::span<const Stretch> stretches) const {
    const bool has_misfits =
        std::ranges::any_of(stretches, [](const Stretch& own) { return own.cells && own.cells->misfits > 0; });
    return std::ranges::any_of(options_.null_markers, [&](const std::string& marker) {
      return has_misfits || parse_value(marker, type.kind);
    });
  }

  void unite_stored() {
    std::vector<Stretch> stretches;
    for (const Share& share : shares_)
      stretches.push_back({is_stored(share) ? share.column->cells : nullptr, share.rows});
    const std::optional<Type> type = common_type(stretches);
    if (options_.frozen) return unite_frozen(stretches, type);
    if (type && options_.declared.value_or(type->kind) == type->kind && !may_hold_null_markers(*type, stretches)) {
      note_other_types(*type);
      result_.cells = unite_columns(stretches, *type, context_);
      return;
    }

    // The cells are spelt out and read again. Only stored text can be written as the options describe.
    TypeOptions options{
        .declared = options_.declared.value_or(type.value_or(Type()).kind), .decimal_mark = '.', .trim = false};
    if (options_.declared && type && type->kind == Kind::text) options = options_;
    options.null_markers = options_.null_markers;
    CellStore store(std::move(options), context_.threads);
    type_from_text(store);
    result_.field.typing = Typing::stored;
    if (!options_.declared) note_other_types(result_.cells->type);
  }

  void unite_frozen(std::span<const Stretch> stretches, std::optional<Type> own) {
    const FrozenType& frozen = *options_.frozen;
    if (own && own->kind == frozen.type.kind && !frozen.mostly && !may_hold_null_markers(*own, stretches)) {
      const Type type = {own->kind, std::max(own->scale, frozen.type.scale)};
      if (std::ranges::all_of(stretches, [&](const Stretch& one) { return !one.cells || holds(type, *one.cells); })) {
        result_.cells = unite_columns(stretches, type, context_);
        return;
      }
    }
    TypeOptions options{.decimal_mark = '.', .null_markers = options_.null_markers, .trim = false, .frozen = frozen};
    if (own && own->kind == Kind::text && !options_.is_plain_text()) options = options_;
    CellStore store(std::move(options), context_.threads);
    type_from_text(store);
  }

  void note_other_types(Type united) {
    const auto differs = [&](const Share& share) {
      return is_stored(share) && share.column->cells->nulls < share.rows && share.column->cells->type != united;
    };
    const auto found = std::ranges::find_if(shares_, differs);
    // The parts of one file differ only by how its reader cut it.
    if (found == shares_.end() || shares_.front().file == shares_.back().file) return;
    const std::string own = fmt::format("it is {} in {}", type_name(found->column->cells->type), found->file->name);
    if (united.kind == Kind::text) {
      note(fmt::format("{}, but no type holds the values of all the files, so it is text; `types` sets another", own));
    } else {
      note(fmt::format("{}, and was widened to {} to match the other files", own, type_name(united)));
    }
  }

  void type_from_text(CellStore& store) {
    std::vector<Segment> segments;
    bool expects_decimal_comma = false;
    for (const Share& share : shares_) {
      if (share.column == nullptr) {
        segments.push_back(Segment::of_nulls(share.rows));
        continue;
      }
      BlockColumn& column = *share.column;
      const std::vector<Segment> own = column.cells ? store.add(*column.cells, context_) : std::move(column.segments);
      segments.insert(segments.end(), own.begin(), own.end());
      expects_decimal_comma = expects_decimal_comma || share.file->expects_decimal_comma;
      result_.clean_ups.trimmed = result_.clean_ups.trimmed || column.trimmed;
    }
    TypedColumn typed = type_cells(store, std::move(segments), expects_decimal_comma, context_);
    const Inference& inference = typed.inference;
    result_.clean_ups |= typed.clean_ups;
    result_.field.typing = Typing::inferred;
    result_.field.untyped = inference.untyped;
    result_.field.ambiguous_dates = inference.ambiguous_dates;
    if (inference.mostly) result_.field.mostly = inference.reading.type;
    result_.decimal_mark = inference.reading.decimal_mark;
    result_.month_first = inference.reading.day_order == DayOrder::month_first;
    note_guesses(typed, expects_decimal_comma);
    result_.cells = limno::share(std::move(typed.column));
  }

  void note_guesses(const TypedColumn& typed, bool expects_decimal_comma) {
    const Inference& inference = typed.inference;
    if (inference.kept_as_codes)
      note("text, since it has digits that a number would not keep, such as a leading zero; `types` sets another type");
    if (inference.unsure_decimal_mark) {
      note(fmt::format("no value shows whether it has decimals or thousands, and the {} was taken for the decimal "
                       "mark; `decimal` settles it",
                       inference.decimal_comma ? "comma" : "point"),
           expects_decimal_comma ? Severity::warn : Severity::note);
    } else if (inference.decimal_comma) {
      note("read with a decimal comma; `decimal` sets the mark");
    }
    if (inference.ambiguous_dates) {
      note(R"(no value shows whether the day or the month comes first; dates = "dmy" or "mdy" settles it)");
    } else if (inference.settled_day_order) {
      note(fmt::format("read with the {} first; `dates` sets the order",
                       inference.reading.day_order == DayOrder::day_first ? "day" : "month"));
    }
    if (inference.short_years) note("two-digit years were read as 1969 to 2068");
    if (typed.usual_markers > 0) {
      note(fmt::format(R"(read {} such as NA or NULL as null; nulls = ("") turns that off)",
                       counted(typed.usual_markers, "marker")));
    }
  }

  void note_misfits(const Origins& origins) {
    const Column& column = *result_.cells;
    if (column.misfits == 0) return;
    constexpr std::size_t shown = 3;
    std::string examples;
    const State* at = column.states.begin();
    for (std::size_t i = 0; i < std::min(shown, column.misfits); ++i, ++at) {
      at = std::find(at, column.states.end(), State::misfit);
      const auto row = static_cast<RowId>(at - column.states.begin());
      examples +=
          fmt::format("{}{} at {}", i == 0 ? "" : ", ", quoted_briefly(column.spelling(row)), place_of(origins, row));
    }
    note(fmt::format("{} not {} {}: {}{}; `types` and `nulls` say how to read it",
                     counted(column.misfits, "cell does", "cells do"),
                     options_.declared ? "fit the declared type" : "fit the type", kind_name(column.type.kind),
                     examples, column.misfits > shown ? " and more" : ""),
         options_.declared ? Severity::fail : Severity::note);
  }

  void note_what_makes_it_text(const Origins& origins) {
    const Column& column = *result_.cells;
    if (!column.reread || column.reread->misfits == 0) return;
    RowId row = 0;
    while (column.reread->state(static_cast<std::size_t>(column.ints[row])) != State::misfit ||
           column.state(row) != State::value) {
      if (++row == column.size) return;
    }
    note(
        fmt::format("text, since most values are of the type {} but some are not, such as {} at {}; `types` and "
                    "`nulls` say how to read it",
                    kind_name(column.reread->type.kind), quoted_briefly(column.spelling(row)), place_of(origins, row)));
  }

  CellStore& store_;
  const TypeOptions& options_;
  std::span<const Share> shares_;
  const Context& context_;
  AssembledColumn result_;
};

}  // namespace

AssembledColumn assemble_column(const std::string& name, CellStore& store, std::span<const Share> shares,
                                const Origins& origins, const Context& context) {
  return Assembler(name, store, shares, context).run(origins);
}

}  // namespace limno
