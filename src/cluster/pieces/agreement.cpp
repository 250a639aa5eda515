#include "cluster/pieces/agreement.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/assemble_column.h"
#include "io/load_files.h"
#include "table/unite_columns.h"

namespace limno::cluster {
namespace {

// A few cells that lead common_type to what all of a portion's would.
Stretch stand_in(Type type, std::initializer_list<Int128> units) {
  ColumnBuilder cells(type);
  for (const Int128 one : units) cells.append({.type = type, .state = State::value, .units = one});
  if (units.size() == 0) cells.append(Value::null(type));
  const ColumnPtr column = share(std::move(cells).finish());
  return {column, column->size};
}

bool read_the_same_way(const TextReader& a, const TextReader& b) {
  if (is_number(a.type.kind)) return a.decimal_mark == b.decimal_mark;
  return !is_temporal(a.type.kind) || a.day_order == b.day_order;
}

void add_graph_facts(const GraphFacts& own, GraphFacts& all) {
  for (const Prefix& prefix : own.prefixes) {
    if (std::ranges::count(all.prefixes, prefix.name, &Prefix::name) == 0) all.prefixes.push_back(prefix);
  }
  all.has_named_graphs = all.has_named_graphs || own.has_named_graphs;
  all.separate_graphs = own.separate_graphs;
}

void require_one_kind(std::span<const Survey> surveys, const SourceSpec& spec) {
  const auto is_graph = [](const Survey& survey) { return survey.findings.graph.has_value(); };
  const auto graph = std::ranges::find_if(surveys, is_graph);
  const auto table = std::ranges::find_if_not(surveys, is_graph);
  if (graph == surveys.end() || table == surveys.end()) return;
  refuse_graphs_with_tables(spec, graph->findings.source.files.front().name, table->findings.source.files.front().name);
}

std::string type_with_places(const Field& field) {
  const Type type = field.mostly.value_or(field.type);
  return type.scale > 0 ? fmt::format("{} with {}", kind_name(type.kind), counted(type.scale, "place"))
                        : std::string(kind_name(type.kind));
}

}  // namespace

Agreement::Agreement(const SourceSpec& spec, std::vector<Survey> surveys) : spec_(spec), surveys_(std::move(surveys)) {
  require_one_kind(surveys_, spec);
  shape_.name = spec.name;
  shape_.portions.resize(surveys_.back().portion + 1);
  if (spec.reading) {
    for (const ColumnReading& column : spec.reading->columns) found_.columns.push_back({.reading = column});
    shares_.resize(found_.columns.size());
  }

  std::optional<GraphFacts> graph;
  std::optional<csv::Oddities> oddities;
  std::uint64_t lines = 0;
  const auto end_file = [&] {
    if (oddities) oddities->note(found_.files.back().name, found_.files.back().notes);
    oddities.reset();
    lines = 0;
  };
  for (std::size_t i = 0; i < surveys_.size(); ++i) {
    const Survey& survey = surveys_[i];
    const PortionFindings& own = survey.findings;
    const bool continues_file = i > 0 && own.source.files.front().name == found_.files.back().name;
    if (!continues_file) end_file();
    shape_.portions[survey.portion] = {.first_id = shape_.rows, .lines_before = lines, .digest = survey.digest};
    lines += own.lines;
    if (own.oddities) (oddities ? *oddities : oddities.emplace(csv::Oddities())).add(*own.oddities);
    if (own.graph) add_graph_facts(*own.graph, graph ? *graph : graph.emplace(GraphFacts()));
    const auto first_file = static_cast<std::uint32_t>(found_.files.size() - (continues_file ? 1 : 0));
    add_files(survey, continues_file);
    add_columns(i, first_file);
  }
  end_file();

  if (graph) {
    shape_.graph = std::make_shared<const GraphFacts>(std::move(*graph));
    for (const char* name : {"subject", "predicate", "object", "graph"}) shape_.schema.push_back({.name = name});
    shape_.columns = every_column(shape_.schema);
    found_.columns.clear();
    return;
  }
  for (ColumnId id = 0; id < found_.columns.size(); ++id) {
    shape_.schema.push_back(found_.columns[id].reading.field);
    if (found_.columns[id].is_read) shape_.columns.push_back(id);
  }
  check_options_apply(spec, shape_.schema);
  asked_ = options_of_columns(spec, shape_.schema);
  for (const ColumnId id : shape_.columns) spec.reading ? check_as_before(id) : choose_method(id);
}

void Agreement::add_files(const Survey& survey, bool continues_file) {
  const SourceFindings& own = survey.findings.source;
  const std::uint64_t lines_before = shape_.portions[survey.portion].lines_before;
  for (const FileFindings& file : own.files) {
    // Every slice of a file has the same notes.
    if (continues_file) {
      found_.files.back().rows += file.rows;
    } else {
      found_.files.push_back(file);
      if (!file.name.empty()) shape_.files.push_back({shape_.rows, file.name});
    }
    shape_.rows += file.rows;
  }
  found_.broken += own.broken;
  for (BrokenRow row : own.first_broken) {
    row.line += lines_before;
    if (found_.first_broken.size() < SourceFindings::broken_shown) found_.first_broken.push_back(std::move(row));
  }
  if (own.repeated_header && !found_.repeated_header) {
    found_.repeated_header = in_source(*own.repeated_header, survey.portion);
  }
  if (found_.repeated_triples == 0) found_.first_repeated_triple = in_source(own.first_repeated_triple, survey.portion);
  found_.repeated_triples += own.repeated_triples;
}

ColumnId Agreement::column_for(const ColumnFindings& own, const Survey& survey) {
  const std::string& name = own.reading.field.name;
  if (spec_.reading) {
    const Schema known = spec_.reading->schema();
    if (const std::vector<ColumnId> found = find_columns(known, name); found.size() == 1) return found.front();
    std::vector<std::string> names;
    for (const Field& field : known) names.push_back(field.name);
    const std::string& file = survey.findings.source.files[own.files.front()].name;
    const std::string nearest = suggest_nearest(name, names);
    throw Error({.code = "unknown-column",
                 .message = fmt::format("{}{}{} has no column '{}'", file, file.empty() ? "" : ": ", spec_.name,
                                        printable(name)),
                 .hint = nearest.empty() ? "name the columns as the source does" : nearest});
  }
  const auto [place, is_new] = columns_by_key_.emplace(own.key, found_.columns.size());
  if (is_new) {
    found_.columns.push_back({.key = own.key, .reading = {.field = {.name = name}}});
    shares_.emplace_back();
  }
  return place->second;
}

void Agreement::add_columns(std::size_t survey, std::uint32_t first_file) {
  std::vector<ColumnId>& places = shape_.portions[surveys_[survey].portion].columns;
  for (const ColumnFindings& own : surveys_[survey].findings.source.columns) {
    const ColumnId id = places.emplace_back(column_for(own, surveys_[survey]));
    ColumnFindings& all = found_.columns[id];
    for (const std::uint32_t file : own.files) {
      if (all.files.empty() || all.files.back() != first_file + file) all.files.push_back(first_file + file);
    }
    if (!own.is_read) continue;
    shares_[id].push_back({survey, static_cast<ColumnId>(places.size() - 1)});
    for (const auto flag :
         {&ColumnFindings::is_read, &ColumnFindings::has_stored_cells, &ColumnFindings::has_loose_cells,
          &ColumnFindings::has_stored_misfits, &ColumnFindings::expects_decimal_comma}) {
      all.*flag = all.*flag || own.*flag;
    }
    all.clean_ups |= own.clean_ups;
    for (const StoredType& stored : own.stored_types) {
      if (std::ranges::count(all.stored_types, stored.type, &StoredType::type) == 0) all.stored_types.push_back(stored);
    }
  }
  if (places == first_columns(places.size())) places.clear();
}

void Agreement::choose_method(ColumnId id) {
  ColumnFindings& all = found_.columns[id];
  if (!all.has_stored_cells || all.has_loose_cells) return;
  std::vector<Stretch> stretches;
  for (const Share share : shares_[id]) {
    const ColumnFindings& own = findings_of(share);
    const Type type = own.reading.field.type;
    if (own.stored_types.empty()) {
      if (own.has_stored_cells) stretches.push_back(stand_in(type, {}));
    } else if (own.method.way == CellMethod::Way::kept || !asked_[id].declared) {
      // Its type is the one that its own files have in common, or else text.
      stretches.push_back(stand_in(type, {survey_of(share).least, survey_of(share).most}));
    } else {
      for (const StoredType& stored : own.stored_types) stretches.push_back(stand_in(stored.type, {0}));
    }
  }
  const std::optional<Type> type = common_type(stretches);
  all.method = method_for_stored(type, all.has_stored_misfits, asked_[id]);
  const bool is_kept = all.method.way == CellMethod::Way::kept;
  all.tells_of_widening = (is_kept || !asked_[id].declared) && found_.files.size() > 1;
  if (is_kept) all.reading.field.type = *type;
}

void Agreement::check_as_before(ColumnId id) {
  const Field& known = found_.columns[id].reading.field;
  for (const Share share : shares_[id]) {
    const Field& own = findings_of(share).reading.field;
    found_.columns[id].usual_markers += findings_of(share).usual_markers;
    if (survey_of(share).is_blank || (own.type == known.type && own.mostly == known.mostly)) continue;
    throw Error(
        {.code = "changed-type",
         .message = fmt::format("the change to {} would make its column '{}' {}, and it is {}", spec_.name, known.name,
                                type_with_places(own), known.untyped ? "all null" : type_with_places(known)),
         .hint = "check the changed data as a whole"});
  }
}

const ColumnFindings& Agreement::findings_of(Share share) const {
  return surveys_[share.survey].findings.source.columns[share.own_column];
}

Revision::Order Agreement::order_for(ColumnId id, Share share) const {
  const Survey& survey = surveys_[share.survey];
  return {survey.portion, survey.digest, share.own_column, id, found_.columns[id].method};
}

bool Agreement::needs_files_apart() const {
  if (spec_.reading || shape_.graph) return false;
  return std::ranges::any_of(shape_.columns, [&](ColumnId id) {
    const CellMethod method = found_.columns[id].method;
    return method.way != CellMethod::Way::kept && std::ranges::any_of(shares_[id], [&](Share share) {
             const ColumnFindings& own = findings_of(share);
             return own.method.way == CellMethod::Way::kept && own.stored_types.size() > 1 && own.files.size() > 1;
           });
  });
}

Revision Agreement::recount() const {
  Revision revision{.schema = shape_.schema};
  if (spec_.reading || shape_.graph) return revision;
  for (const ColumnId id : shape_.columns) {
    const CellMethod method = found_.columns[id].method;
    if (method.way == CellMethod::Way::kept || options_for(method, asked_[id]).is_plain_text()) continue;
    for (const Share share : shares_[id]) {
      if (findings_of(share).method == method || survey_of(share).is_blank) continue;
      revision.orders.push_back(order_for(id, share));
    }
  }
  std::ranges::stable_sort(revision.orders, {}, &Revision::Order::portion);
  return revision;
}

void Agreement::take_counts(const Revision& recount, std::span<const RevisedCells> results) {
  const auto tally_of = [&](const Revision::Order& order) -> Tally& {
    return std::ranges::lower_bound(surveys_, order.portion, {}, &Survey::portion)->columns[order.own_column].tally;
  };
  for (const Revision::Order& order : recount.orders) tally_of(order) = {};
  for (const RevisedCells& result : results) tally_of(recount.orders[result.order]).add(result.tally);
}

void Agreement::infer(ColumnId id) {
  ColumnFindings& all = found_.columns[id];
  Field& field = all.reading.field;
  if (all.method.way != CellMethod::Way::kept) {
    Tally tally;
    for (const Share share : shares_[id]) tally.add(survey_of(share).tally);
    all.take_inference(infer_type(tally, options_for(all.method, asked_[id]), all.expects_decimal_comma));
    if (!all.inference.is_text()) all.usual_markers = tally.usual_markers;
  }
  if (all.has_stored_cells && !all.has_loose_cells) field.typing = Typing::stored;
  if (asked_[id].declared) field.typing = Typing::declared;
  shape_.schema[id] = field;
}

// Whether the portion's cells are those of the whole, or become them by taking a larger scale.
bool Agreement::reads_alike(ColumnId id, Share share) const {
  const ColumnFindings& all = found_.columns[id];
  const ColumnFindings& own = findings_of(share);
  if (survey_of(share).is_blank) return true;
  if (own.method != all.method) return false;
  if (all.method.way == CellMethod::Way::kept) return true;

  const TextReader& mine = own.inference.reading;
  const TextReader& agreed = all.inference.reading;
  if (own.inference.mostly != all.inference.mostly) return false;
  const bool is_plain = !survey_of(share).has_spellings && !all.inference.mostly;
  if (!read_the_same_way(mine, agreed) && !(is_plain && mine.type.kind != Kind::decimal && is_exact(mine.type.kind))) {
    return false;
  }
  if (mine.type == agreed.type) return true;
  return !all.inference.mostly && agreed.type.kind == Kind::decimal && mine.type.scale <= agreed.type.scale &&
         (mine.type.kind == Kind::integer || mine.type.kind == Kind::decimal) && own.odd_cells.misfits == 0;
}

Revision Agreement::retyping() {
  Revision revision{.schema = shape_.schema};
  if (spec_.reading || shape_.graph) return revision;
  for (const ColumnId id : shape_.columns) {
    infer(id);
    const ColumnFindings& all = found_.columns[id];
    for (const Share share : shares_[id]) {
      if (reads_alike(id, share)) continue;
      Revision::Order& order = revision.orders.emplace_back(order_for(id, share));
      order.agreed = all.inference;
      if (all.method.way != CellMethod::Way::kept) continue;
      order.method = {CellMethod::Way::canonical, all.reading.field.type.kind};
      order.agreed->reading.type = all.reading.field.type;
    }
  }
  std::ranges::stable_sort(revision.orders, {}, &Revision::Order::portion);
  return revision;
}

void Agreement::take_retyped(const Revision& retyping, std::vector<RevisedCells> results) {
  const auto odd_cells_of = [&](const Revision::Order& order) -> OddCells& {
    Survey& survey = *std::ranges::lower_bound(surveys_, order.portion, {}, &Survey::portion);
    return survey.findings.source.columns[order.own_column].odd_cells;
  };
  for (const Revision::Order& order : retyping.orders) odd_cells_of(order) = {};
  std::ranges::stable_sort(results, {}, &RevisedCells::first_row);
  for (const RevisedCells& result : results) {
    const Revision::Order& order = retyping.orders[result.order];
    odd_cells_of(order).add(result.odd_cells);
    found_.columns[order.column].clean_ups |= result.clean_ups;
  }
}

CellPlace Agreement::in_source(CellPlace place, std::uint32_t portion) const {
  place.row += shape_.portions[portion].first_id;
  if (place.line > 0) place.line += shape_.portions[portion].lines_before;
  if (place.file.empty() && !shape_.files.empty()) place.file = shape_.files[shape_.file_of(place.row)].name;
  return place;
}

SourceFindings Agreement::findings() const {
  SourceFindings all = found_;
  for (ColumnId id = 0; id < all.columns.size(); ++id) {
    for (const Share share : shares_[id]) {
      const std::uint32_t portion = surveys_[share.survey].portion;
      OddCells odd = findings_of(share).odd_cells;
      for (SeenCell& cell : odd.first_misfits) cell.place = in_source(cell.place, portion);
      if (odd.first_unlike_most) odd.first_unlike_most->place = in_source(odd.first_unlike_most->place, portion);
      all.columns[id].odd_cells.add(odd);
    }
  }
  // A change need not have every column.
  std::erase_if(all.columns, [](const ColumnFindings& column) { return column.files.empty(); });
  return all;
}

Reading Agreement::reading() const {
  Reading reading;
  for (const ColumnFindings& column : found_.columns) reading.columns.push_back(column.reading);
  if (!shape_.graph) return reading;
  for (const Field& field : shape_.schema) reading.columns.push_back({field});
  reading.graph = *shape_.graph;
  return reading;
}

bool Agreement::has_values(ColumnId column) const {
  return std::ranges::any_of(shares_[column], [&](Share share) { return !survey_of(share).is_blank; });
}

}  // namespace limno::cluster
