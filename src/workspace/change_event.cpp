#include "workspace/change_event.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/text.h"
#include "io/json/json_faults.h"

namespace limno {
namespace {

namespace json = simdjson::ondemand;

constexpr std::string_view shape_hint = R"(write a line as {"op": "upsert", "source": "orders", "row": {"id": 7, …}})";

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<EditKind> kind_of_word(std::string_view word) {
  if (is_among(word, {"insert", "add", "create", "i", "c", "r"})) return EditKind::insert;
  if (is_among(word, {"delete", "remove", "d"})) return EditKind::remove;
  if (is_among(word, {"upsert", "update", "replace", "put", "u"})) return EditKind::upsert;
  return std::nullopt;
}

template <typename Read>
auto guarded(Read read) {
  try {
    return read();
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    throw BadEvent(std::string(json_faults::cause_of(error.error())), std::string(shape_hint));
  } catch (const json_faults::BadRecord& bad) {
    throw BadEvent(bad.what(), std::string(shape_hint));
  }
}

struct Envelope {
  ChangeEvent event;
  std::string operation;
  bool has_payload = false, is_null = false, is_notice = false;

  void read(json::object object) {
    for (json::field member : object) {
      const std::string_view key = member.unescaped_key();
      json::value value = member.value();
      const char start = value.raw_json_token().front();
      if (key == "payload" && start != '"' && !has_payload) {
        has_payload = true;
        is_null = start == 'n';
        if (!is_null) read(value.get_object());
      } else if (start != 'n') {
        read_field(key, value, start);
      }
    }
  }

  void read_field(std::string_view key, json::value& value, char start) {
    if (start == '"' &&
        (key == "op" || (operation.empty() && is_among(key, {"operation", "action", "type", "change", "kind"})))) {
      operation = ascii_lower(value.get_string());
    } else if (start == '"' && is_among(key, {"source", "table", "relation", "name"})) {
      if (key == "source" || event.source.empty()) event.source = std::string_view(value.get_string());
    } else if (start == '{' && key == "source") {
      event.is_debezium = true;
      for (json::field inner : value.get_object()) {
        if (!is_among(inner.unescaped_key(), {"table", "collection"})) continue;
        if (!inner.value().is_null()) event.source = std::string_view(inner.value().get_string());
      }
    } else if (is_among(key, {"row", "values", "after", "data", "record", "new", "triple"})) {
      // A row's number, as in Limno's own reports, is no row.
      if (start == '{' || start == '"') event.row = value.raw_json();
    } else if (is_among(key, {"before", "old"})) {
      event.before = value.raw_json();
    } else if (key == "key") {
      event.key = value.raw_json();
    } else if (key == "schema" && start == '{') {
      event.schema = value.raw_json();
    } else if (is_among(key, {"insert", "delete", "upsert"})) {
      operation = key;
      if (start == '"') event.source = std::string_view(value.get_string());
      if (start != '"') event.row = value.raw_json();
    } else if (is_among(key, {"ts_ms", "status", "ddl"})) {
      is_notice = true;
    }
  }

  std::optional<ChangeEvent> finish() && {
    const bool has_rows = !event.row.empty() || !event.before.empty() || !event.key.empty();
    if (is_null || operation == "m" || (operation.empty() && is_notice && !has_rows)) return std::nullopt;
    if (operation == "t") throw BadEvent("a table was truncated", "send a delete for each row, or run `limno sync`");
    const std::optional<EditKind> kind = kind_of_word(operation);
    if (!kind) {
      throw BadEvent(operation.empty() ? "the change has no \"op\""
                                       : fmt::format("'{}' is not insert, delete or upsert", printable(operation)),
                     std::string(shape_hint));
    }
    event.kind = *kind;
    event.is_debezium = event.is_debezium || is_among(operation, {"c", "r", "u", "d"});
    event.is_update = operation == "u" || operation == "update";
    if (kind == EditKind::remove ? !has_rows : event.row.empty())
      throw BadEvent("the change has no row", std::string(shape_hint));
    return std::move(event);
  }
};

struct CellReader {
  const std::function<bool(std::string_view)>& is_column;
  const std::function<void(const EventCell&)>& take;

  void read(json::object object, const std::string& outer, std::size_t depth) const {
    json_faults::check_depth(depth);
    std::string joined;
    for (json::field member : object) {
      std::string_view name = member.unescaped_key();
      if (!outer.empty()) name = joined = outer + '.' + std::string(name);
      json::value value = member.value();
      if (value.raw_json_token().starts_with('{') && !is_column(name)) {
        read(value.get_object(), std::string(name), depth + 1);
      } else {
        read_cell(name, value);
      }
    }
  }

  template <typename Json>
  void read_cell(std::string_view name, Json& value) const {
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) return take({name, value.get_string()});
    if (token.starts_with('[') || token.starts_with('{')) {
      const std::string_view raw = value.raw_json();
      std::string tight(raw.size() + simdjson::SIMDJSON_PADDING, ' ');
      std::size_t size = 0;
      if (const auto error = simdjson::minify(raw.data(), raw.size(), tight.data(), size))
        throw simdjson::simdjson_error(error);
      return take({name, {tight.data(), size}});
    }
    const std::string_view word = json_faults::checked_word(token, options);
    take({name, word == "null" ? "" : word, !is_among(word, {"null", "true", "false"})});
  }

  static inline const ReadOptions options;
};

std::optional<Int128> from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.empty() || text.size() % 4 != 0 || text.size() > 24) return std::nullopt;
  // Big-endian, in two's complement.
  UInt128 value = digits.find(text[0]) >= 32 ? ~UInt128{0} : 0;
  unsigned bits = 0;
  unsigned waiting = 0;
  for (const char c : text.substr(0, text.find('='))) {
    const std::size_t digit = digits.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    waiting = (waiting << 6U) | static_cast<unsigned>(digit);
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    value = (value << 8U) | ((waiting >> bits) & 0xFFU);
  }
  return static_cast<Int128>(value);
}

}  // namespace

struct EventParser::State {
  json::parser parser;
  json::parser schema_parser;
  std::string schema;
  std::map<std::string, FieldEncoding, std::less<>> encodings;  // of `schema`

  static json::document open(json::parser& with, std::string_view text) {
    return with.iterate(text.data(), text.size(), text.size() + allocation_padding);
  }

  void read_fields(json::array fields, std::size_t depth) {
    json_faults::check_depth(depth);
    for (json::object field : fields) {
      std::string name;
      FieldEncoding encoding;
      for (json::field member : field) {
        const std::string_view key = member.unescaped_key();
        if (key == "field") name = std::string_view(member.value().get_string());
        if (key == "name") encoding.name = std::string_view(member.value().get_string());
        if (key == "fields") read_fields(member.value().get_array(), depth + 1);
        std::string_view scale;
        if (key == "parameters" && member.value()["scale"].get(scale) == simdjson::SUCCESS)
          std::from_chars(scale.data(), scale.data() + scale.size(), encoding.scale);
      }
      if (!encoding.name.empty()) encodings.try_emplace(std::move(name), std::move(encoding));
    }
  }
};

EventParser::EventParser() : state_(std::make_unique<State>()) {}
EventParser::~EventParser() = default;

std::optional<ChangeEvent> EventParser::parse(std::string_view line) {
  if (line.empty() || line == "null") return std::nullopt;
  if (!line.starts_with('{')) throw BadEvent("a change must be a JSON object", std::string(shape_hint));
  return guarded([&] {
    json::document document = State::open(state_->parser, line);
    Envelope envelope;
    envelope.read(document.get_object());
    if (!document.at_end()) throw json_faults::BadRecord("there is more after the object's end");
    return std::move(envelope).finish();
  });
}

void EventParser::read_cells(std::string_view row, const std::function<bool(std::string_view name)>& is_column,
                             const std::function<void(const EventCell&)>& take) {
  guarded([&] {
    json::document document = State::open(state_->parser, row);
    const CellReader reader{is_column, take};
    if (row.starts_with('{')) return reader.read(document.get_object(), "", 1);
    reader.read_cell("", document);
  });
}

const FieldEncoding* EventParser::encoding(std::string_view schema, std::string_view field) {
  if (schema.empty()) return nullptr;
  if (schema != state_->schema) {
    state_->schema = schema;
    state_->encodings.clear();
    guarded([&] {
      json::document document = State::open(state_->schema_parser, schema);
      json::array fields;
      if (document["fields"].get(fields) == simdjson::SUCCESS) state_->read_fields(fields, 1);
    });
  }
  const auto found = state_->encodings.find(field);
  return found != state_->encodings.end() ? &found->second : nullptr;
}

std::optional<std::string> decode_debezium(const EventCell& cell, Kind kind, const FieldEncoding* encoding) {
  const std::string_view name = encoding != nullptr ? std::string_view(encoding->name) : "";
  if (name.ends_with(".Decimal") && !cell.is_number && encoding->scale >= 0 && encoding->scale <= max_digits) {
    const std::optional<Int128> units = from_base64(cell.text);
    if (!units) return std::nullopt;
    return to_text(Value::exact({Kind::decimal, static_cast<std::uint8_t>(encoding->scale)}, *units));
  }
  if (name.ends_with(".Date")) kind = Kind::date;
  if (name.ends_with("Time")) kind = Kind::time;
  if (name.ends_with("Timestamp")) kind = Kind::timestamp;
  std::int64_t count = 0;
  const char* const end = cell.text.data() + cell.text.size();
  if (!cell.is_number || !is_temporal(kind)) return std::nullopt;
  if (const auto [stop, error] = std::from_chars(cell.text.data(), end, count); error != std::errc() || stop != end)
    return std::nullopt;
  if (kind == Kind::date) {
    constexpr std::int64_t most_days = 2'932'896;  // to the end of the year 9999
    return count >= -most_days && count <= most_days ? std::optional(to_text(Value::exact({kind}, count)))
                                                     : std::nullopt;
  }
  std::uint8_t scale = name.find("Nano") != std::string_view::npos    ? 9
                       : name.find("Micro") != std::string_view::npos ? 6
                                                                      : 3;
  // With no schema, the coarsest unit that gives a time of day, or a year before 5000.
  const Int128 most_seconds = kind == Kind::time ? 86'400 : 100'000'000'000;
  while (name.empty() && scale < 9 && std::max<Int128>(count, -Int128{count}) >= most_seconds * power_of_ten(scale))
    scale += 3;
  return to_text(Value::exact({kind, scale}, count));
}

}  // namespace limno
