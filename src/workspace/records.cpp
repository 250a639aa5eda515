#include "workspace/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/confinement.h"
#include "io/reading.h"
#include "table/verify.h"
#include "workspace/storage/packing.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t history_length = 1000;
constexpr std::string_view source_prefix = "source/";

void put(Store& store, const std::string& name, const Json& value) {
  std::string bytes;
  Json::to_cbor(value, bytes);
  store.put_record(name, bytes);
}

// Steps over one item. False if it nests more than `levels` deep, is cut short, or has an open length, which `put`
// never writes.
bool skip_cbor_item(std::string_view& rest, std::size_t levels) {
  constexpr unsigned byte_string = 2, text_string = 3, map_of_items = 5, tagged_item = 6;
  if (rest.empty() || levels == 0) return false;
  const unsigned head = static_cast<unsigned char>(rest.front());
  const unsigned type = head >> 5U, detail = head & 31U;
  const std::size_t width = detail < 24 ? 0 : std::size_t{1} << (detail - 24);
  if (type == tagged_item || width > sizeof(std::uint64_t) || width >= rest.size()) return false;
  std::uint64_t size = width == 0 ? detail : 0;
  for (const char byte : rest.substr(1, width)) size = size << 8U | static_cast<unsigned char>(byte);
  rest.remove_prefix(1 + width);
  if (type < byte_string || type > map_of_items) return true;
  if (size > rest.size()) return false;
  if (type <= text_string) {
    rest.remove_prefix(size);
    return true;
  }
  for (std::uint64_t left = type == map_of_items ? 2 * size : size; left > 0; --left) {
    if (!skip_cbor_item(rest, levels - 1)) return false;
  }
  return true;
}

Error unreadable_record(const std::string& name, bool exists) {
  return Error({.code = "damaged-workspace",
                .message = fmt::format("the workspace's record '{}' is {}", name, exists ? "damaged" : "missing"),
                .hint = "restore the folder from a copy, or make a new workspace with `limno init`"});
}

template <typename Read>
auto decode(const std::string& name, const std::optional<std::string>& bytes, Read read) {
  if (!bytes) throw unreadable_record(name, false);
  // The library recurses with no limit, for the pieces of a text too, which its events do not show.
  constexpr std::size_t most_levels = 100;
  std::string_view rest = *bytes;
  if (!skip_cbor_item(rest, most_levels)) throw unreadable_record(name, true);
  try {
    return read(Json::from_cbor(*bytes));
  } catch (const Json::exception&) {
    throw unreadable_record(name, true);
  }
}

template <typename Items, typename Write>
Json write_all(const Items& items, Write write) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(write(item));
  return array;
}

template <typename Read>
auto read_all(const Json& array, Read read) {
  std::vector<decltype(read(array))> items;
  for (const Json& item : array) items.push_back(read(item));
  return items;
}

template <typename T>
T sound(T value) {
  storage::require_sound(is_sound(value));
  return value;
}

std::string read_text(const Json& json) { return json.get<std::string>(); }
std::uint64_t read_number(const Json& json) { return json.get_ref<const Json::number_unsigned_t&>(); }

template <typename Byte>
Byte read_byte(const Json& json) {
  storage::require_sound(read_number(json) <= UINT8_MAX);
  return static_cast<Byte>(read_number(json));
}

// The high and the low half.
Json write_count(Count count) {
  return Json::array({static_cast<std::uint64_t>(count >> 64U), static_cast<std::uint64_t>(count)});
}
Count read_count(const Json& json) { return Count{read_number(json.at(0))} << 64U | read_number(json.at(1)); }

Json write_type(Type type) { return Json::array({type.kind, type.scale}); }
Type read_type(const Json& json) {
  return sound(Type{read_byte<Kind>(json.at(0)), read_byte<std::uint8_t>(json.at(1))});
}

Json write_field(const Field& field) {
  return {{"name", field.name},       {"type", write_type(field.type)},
          {"typing", field.typing},   {"mostly", field.mostly ? write_type(*field.mostly) : Json()},
          {"untyped", field.untyped}, {"ambiguous_dates", field.ambiguous_dates}};
}

Field read_field(const Json& json) {
  return sound(Field{.name = read_text(json.at("name")),
                     .type = read_type(json.at("type")),
                     .typing = read_byte<Typing>(json.at("typing")),
                     .mostly = json.at("mostly").is_null() ? std::nullopt : std::optional(read_type(json.at("mostly"))),
                     .untyped = json.at("untyped").get<bool>(),
                     .ambiguous_dates = json.at("ambiguous_dates").get<bool>()});
}

Json write_graph(const GraphFacts& graph) {
  return {{"prefixes", write_all(graph.prefixes, [](const Prefix& p) { return Json::array({p.name, p.iri}); })},
          {"named", graph.has_named_graphs},
          {"separate", graph.separate_graphs}};
}

GraphFacts read_graph(const Json& json) {
  const auto read_prefix = [](const Json& pair) { return Prefix{read_text(pair.at(0)), read_text(pair.at(1))}; };
  return {read_all(json.at("prefixes"), read_prefix), json.at("named").get<bool>(), json.at("separate").get<bool>()};
}

FrozenSource read_source_record(const Json& json) {
  const auto read_note = [](const Json& pair) {
    return SourceNote{read_byte<Severity>(pair.at(0)), read_text(pair.at(1))};
  };
  FrozenSource source{.schema = read_all(json.at("schema"), read_field),
                      .graph = json.at("graph").is_null() ? std::nullopt : std::optional(read_graph(json.at("graph"))),
                      .location = read_text(json.at("location")),
                      .reading = json.at("reading").is_null() ? nullptr : parse_reading(read_text(json.at("reading"))),
                      .notes = read_all(json.at("notes"), read_note),
                      .bad_rows = read_number(json.at("bad_rows")),
                      .files = read_number(json.at("files")),
                      .misfits = read_all(json.at("misfits"), read_number)};
  const auto is_known = [](const SourceNote& note) { return note.severity <= Severity::fail; };
  storage::require_sound(source.reading && source.misfits.size() == source.schema.size() &&
                         std::ranges::all_of(source.notes, is_known));
  storage::require_sound(!source.graph || source.schema.size() == graph_column + 1);
  return source;
}

Json write_state(const RuleState& state) {
  return {{"violations", write_count(state.violations)},
          {"by_breach", write_all(state.by_breach, write_count)},
          {"rows", state.rows},
          {"excess", state.excess},
          {"skipped", state.skipped},
          {"eligible_rows", state.eligible_rows},
          {"misfit_rows", state.misfit_rows},
          {"self_pairs", state.self_pairs},
          {"key_groups", state.key_group_count},
          {"widest_digits", state.widest_digits},
          {"view_digest", state.view_digest}};
}

RuleState read_state(const Json& json) {
  RuleState state;
  state.violations = read_count(json.at("violations"));
  state.by_breach = read_all(json.at("by_breach"), read_count);
  state.rows = read_number(json.at("rows"));
  state.excess = read_number(json.at("excess"));
  state.skipped = read_number(json.at("skipped"));
  state.eligible_rows = read_number(json.at("eligible_rows"));
  state.misfit_rows = read_number(json.at("misfit_rows"));
  state.self_pairs = read_number(json.at("self_pairs"));
  state.key_group_count = read_number(json.at("key_groups"));
  state.widest_digits = read_number(json.at("widest_digits"));
  state.view_digest = read_number(json.at("view_digest"));
  return state;
}

fs::path real_path(const fs::path& folder) { return fs::weakly_canonical(fs::absolute(folder)); }

void follow_move(Definition& definition, const fs::path& from, const fs::path& to) {
  if (from == to) return;
  const fs::path rules = definition.texts.front().name;
  const fs::path home = (to / definition.home.lexically_relative(from)).lexically_normal();
  std::error_code ignored;
  if (rules.is_relative() && fs::exists(home / rules, ignored)) definition.home = home;
}

std::string history_name(std::uint64_t commit) { return fmt::format("history/{:012}", commit); }

}  // namespace

Definition load_definition(const Store& store, const fs::path& folder) {
  Definition definition = decode("definition", store.record("definition"), [&](const Json& json) {
    const auto read_file = [](const Json& pair) { return SourceText{read_text(pair.at(0)), read_text(pair.at(1))}; };
    const auto read_notation = [](const Json& pair) {
      return ir::Cells::Notation{pair.at(0).get<bool>(), pair.at(1).get<bool>()};
    };
    Definition read{.home = read_text(json.at("home")), .texts = read_all(json.at("texts"), read_file)};
    for (const Json& view : json.at("graph_views")) {
      const FrozenView& frozen = read.graph_views[read_text(view.at("name"))] = {
          read_all(view.at("schema"), read_field), read_all(view.at("doubts"), read_text),
          view.at("likely_typo").get<bool>(), read_all(view.at("notations"), read_notation)};
      storage::require_sound(frozen.notations.size() == frozen.schema.size());
    }
    storage::require_sound(!read.texts.empty());
    follow_move(read, read_text(json.at("folder")), real_path(folder));
    return read;
  });
  if (const Confinement* confinement = current_confinement()) confinement->add_origin(definition.home);
  for (const auto& [name, bytes] : store.records(std::string(source_prefix))) {
    definition.sources[name.substr(source_prefix.size())] = decode(name, bytes, read_source_record);
  }
  return definition;
}

void save_definition(Store& store, const fs::path& folder, const Definition& definition) {
  const auto write_file = [](const SourceText& text) { return Json::array({text.name, text.text}); };
  const auto write_view = [](const std::pair<const std::string, FrozenView>& view) -> Json {
    const auto write_notation = [](const ir::Cells::Notation& one) {
      return Json::array({one.decimal_comma, one.month_first});
    };
    return {{"name", view.first},
            {"notations", write_all(view.second.notations, write_notation)},
            {"schema", write_all(view.second.schema, write_field)},
            {"doubts", view.second.doubts},
            {"likely_typo", view.second.likely_typo}};
  };
  put(store, "definition",
      {{"home", definition.home.string()},
       {"folder", real_path(folder).string()},
       {"texts", write_all(definition.texts, write_file)},
       {"graph_views", write_all(definition.graph_views, write_view)}});
  for (const auto& record : store.records(std::string(source_prefix))) {
    if (!definition.sources.contains(record.first.substr(source_prefix.size()))) store.drop_record(record.first);
  }
  for (const auto& [name, source] : definition.sources) save_source(store, name, source);
}

void save_source(Store& store, const std::string& name, const FrozenSource& source) {
  const auto write_note = [](const SourceNote& note) { return Json::array({note.severity, note.text}); };
  put(store, std::string(source_prefix) + name,
      {{"schema", write_all(source.schema, write_field)},
       {"graph", source.graph ? write_graph(*source.graph) : Json()},
       {"location", source.location},
       {"reading", source.reading ? Json(to_text(*source.reading)) : Json()},
       {"notes", write_all(source.notes, write_note)},
       {"bad_rows", source.bad_rows},
       {"files", source.files},
       {"misfits", source.misfits}});
}

StoredResults load_results(const Store& store) {
  return decode("results", store.record("results"), [](const Json& json) {
    return StoredResults{
        .clock = Value::exact(read_type(json.at("clock_type")), static_cast<Int128>(read_count(json.at("clock")))),
        .reads_clock = json.at("reads_clock").get<bool>(),
        .layout = read_text(json.at("layout")),
        .rules = read_all(json.at("rules"), read_state)};
  });
}

void save_results(Store& store, const StoredResults& results) {
  put(store, "results",
      {{"clock_type", write_type(results.clock.type)},
       {"clock", write_count(static_cast<Count>(results.clock.units))},
       {"reads_clock", results.reads_clock},
       {"layout", results.layout},
       {"rules", write_all(results.rules, write_state)}});
}

DerivedNames load_derived_names(const Store& store) {
  const std::optional<std::string> bytes = store.record("derived");
  if (!bytes) return {};
  return decode("derived", bytes, [](const Json& json) {
    return DerivedNames{read_all(json.at("views"), read_text), read_all(json.at("counts"), read_text)};
  });
}

void save_derived_names(Store& store, const DerivedNames& names) {
  put(store, "derived", {{"views", names.views}, {"counts", names.counts}});
}

std::vector<HistoryEntry> load_history(const Store& store) {
  const auto read_rule = [](const Json& pair) { return std::pair(read_text(pair.at(0)), read_count(pair.at(1))); };
  std::vector<HistoryEntry> history;
  for (const auto& [name, bytes] : store.records("history/")) {
    history.push_back(decode(name, bytes, [&](const Json& json) {
      return HistoryEntry{read_number(json.at("commit")), read_text(json.at("time")),
                          read_all(json.at("violations"), read_rule)};
    }));
  }
  return history;
}

void add_to_history(Store& store, const HistoryEntry& entry) {
  const auto write_rule = [](const std::pair<std::string, Count>& rule) {
    return Json::array({rule.first, write_count(rule.second)});
  };
  put(store, history_name(entry.commit),
      {{"commit", entry.commit}, {"time", entry.time}, {"violations", write_all(entry.violations, write_rule)}});
  if (entry.commit > history_length) store.drop_record(history_name(entry.commit - history_length));
}

}  // namespace limno
