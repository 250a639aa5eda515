#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "table/type.h"
#include "workspace/edits.h"

// One line of a stream of changes, in Limno's own shape or in Debezium's.
namespace limno {

class BadEvent : public std::runtime_error {
 public:
  BadEvent(const std::string& cause, std::string remedy)
      : std::runtime_error(cause), hint_(std::make_shared<std::string>(std::move(remedy))) {}
  const std::string& hint() const { return *hint_; }

 private:
  std::shared_ptr<const std::string> hint_;
};

// Its views are of the line, and are JSON text; they are empty where the line has no such part.
struct ChangeEvent {
  EditKind kind = EditKind::insert;
  bool is_debezium = false;
  bool is_update = false;  // of a row that is there, rather than any upsert
  std::string source;
  std::string_view row, before, key, schema;
};

struct EventCell {
  std::string_view name;  // outer.inner for a field of an object; empty for a row that is no object
  std::string_view text;  // empty for null
  bool is_number = false;
};

// How Debezium encodes a field, from the schema of its envelope.
struct FieldEncoding {
  std::string name;  // such as io.debezium.time.Date
  int scale = 0;
};

// All of these throw BadEvent. Texts lie in a Buffer, whose padding may be read.
class EventParser {
 public:
  EventParser();
  ~EventParser();

  // Nothing for a line that changes nothing: a tombstone, a heartbeat, the mark of a transaction.
  std::optional<ChangeEvent> parse(std::string_view line);
  // An object is taken apart unless `is_column` says that it is one cell.
  void read_cells(std::string_view row, const std::function<bool(std::string_view name)>& is_column,
                  const std::function<void(const EventCell&)>& take);
  // Null if the schema says nothing of it.
  const FieldEncoding* encoding(std::string_view schema, std::string_view field);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// What Debezium writes as a count of days or of parts of a second, or in Base64, as text of the column's kind.
// Nothing if the cell is that already.
std::optional<std::string> decode_debezium(const EventCell& cell, Kind kind, const FieldEncoding* encoding);

}  // namespace limno
