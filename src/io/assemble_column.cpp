#include "io/assemble_column.h"

#include <algorithm>

#include "table/parse_value.h"
#include "table/type_cells.h"
#include "table/unite_columns.h"

namespace limno {
namespace {

bool is_stored(const Share& share) { return share.column != nullptr && share.column->typing == Typing::stored; }

bool may_hold_null_markers(Type type, bool has_misfits, const TypeOptions& options) {
  return std::ranges::any_of(options.null_markers,
                             [&](const std::string& marker) { return has_misfits || parse_value(marker, type.kind); });
}

class Assembler {
 public:
  Assembler(const std::string& name, CellStore& store, std::span<const Share> shares, const Context& context)
      : store_(store),
        options_(store.options()),
        shares_(shares),
        context_(context),
        result_{.findings = {.reading = {.field = {.name = name}}, .is_read = true}} {}

  AssembledColumn run(const Origins& origins) && {
    survey_shares();
    if (found_.has_stored_cells && !found_.has_loose_cells) {
      unite_stored();
    } else {
      type_from_text(store_);
    }
    for (const Share& share : shares_) {
      if (share.column != nullptr) share.column->cells = {};
    }
    field_.type = result_.cells->type;
    if (options_.declared) field_.typing = Typing::declared;
    found_.odd_cells = find_odd_cells(
        *result_.cells, [&](RowId row) { return CellPlace{row, origins.file(row), origins.line(row).value_or(0)}; });
    return std::move(result_);
  }

 private:
  void survey_shares() {
    for (const Share& share : shares_) {
      if (share.column == nullptr) continue;
      found_.expects_decimal_comma = found_.expects_decimal_comma || share.file->expects_decimal_comma;
      found_.has_loose_cells = found_.has_loose_cells || (share.rows > 0 && !is_stored(share));
      if (!is_stored(share)) continue;
      const Column& cells = *share.column->cells;
      found_.has_stored_cells = true;
      found_.has_stored_misfits = found_.has_stored_misfits || cells.misfits > 0;
      if (cells.nulls < share.rows && std::ranges::count(found_.stored_types, cells.type, &StoredType::type) == 0) {
        found_.stored_types.push_back({cells.type, share.file->name});
      }
    }
  }

  void unite_stored() {
    std::vector<Stretch> stretches;
    for (const Share& share : shares_)
      stretches.push_back({is_stored(share) ? share.column->cells : nullptr, share.rows});
    const std::optional<Type> type = common_type(stretches);
    if (options_.frozen) return unite_frozen(stretches, type);
    found_.method = method_for_stored(type, found_.has_stored_misfits, options_);
    const bool is_kept = found_.method.way == CellMethod::Way::kept;
    // The parts of one file differ only by how its reader cut it.
    found_.tells_of_widening = (is_kept || !options_.declared) && shares_.front().file != shares_.back().file;
    if (is_kept) {
      result_.cells = unite_columns(stretches, *type, context_);
      return;
    }
    CellStore store(options_for(found_.method, options_), context_.threads);
    type_from_text(store);
    field_.typing = Typing::stored;
  }

  void unite_frozen(std::span<const Stretch> stretches, std::optional<Type> own) {
    const FrozenType& frozen = *options_.frozen;
    if (own && own->kind == frozen.type.kind && !frozen.mostly &&
        !may_hold_null_markers(*own, found_.has_stored_misfits, options_)) {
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

  void type_from_text(CellStore& store) {
    std::vector<Segment> segments;
    for (const Share& share : shares_) {
      if (share.column == nullptr) {
        segments.push_back(Segment::of_nulls(share.rows));
        continue;
      }
      BlockColumn& column = *share.column;
      const std::vector<Segment> own = column.cells ? store.add(*column.cells, context_) : std::move(column.segments);
      segments.insert(segments.end(), own.begin(), own.end());
      found_.clean_ups.trimmed = found_.clean_ups.trimmed || column.trimmed;
    }
    TypedColumn typed = type_cells(store, std::move(segments), found_.expects_decimal_comma, context_);
    found_.clean_ups |= typed.clean_ups;
    found_.usual_markers = typed.usual_markers;
    found_.take_inference(typed.inference);
    result_.cells = limno::share(std::move(typed.column));
  }

  CellStore& store_;
  const TypeOptions& options_;
  std::span<const Share> shares_;
  const Context& context_;
  AssembledColumn result_;
  ColumnFindings& found_ = result_.findings;
  Field& field_ = found_.reading.field;
};

}  // namespace

CellMethod method_for_stored(std::optional<Type> type, bool has_misfits, const TypeOptions& asked) {
  if (type && asked.declared.value_or(type->kind) == type->kind && !may_hold_null_markers(*type, has_misfits, asked)) {
    return {CellMethod::Way::kept};
  }
  // Only stored text can be written as the options describe.
  if (asked.declared && type && type->kind == Kind::text) return {CellMethod::Way::as_asked};
  return {CellMethod::Way::canonical, asked.declared.value_or(type.value_or(Type()).kind)};
}

TypeOptions options_for(CellMethod method, const TypeOptions& asked) {
  if (method.way == CellMethod::Way::as_asked) return asked;
  // Stored text is trimmed just where it would be if no file stored another type.
  const bool trims = asked.trim && asked.declared && (method.kind != Kind::text || !asked.null_markers.empty());
  return {.declared = method.kind, .decimal_mark = '.', .null_markers = asked.null_markers, .trim = trims};
}

AssembledColumn assemble_column(const std::string& name, CellStore& store, std::span<const Share> shares,
                                const Origins& origins, const Context& context) {
  return Assembler(name, store, shares, context).run(origins);
}

}  // namespace limno
