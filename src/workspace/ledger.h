#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/source.h"
#include "workspace/store.h"

// What each file of a source held when it was last read. Its rows are not stored twice: the ledger has their numbers,
// and only a row that an update changes or deletes has its file's version set aside.
namespace limno {

// Consecutive row numbers.
struct NumberRun {
  RowId first = 0, count = 0;
};

struct LedgerFile {
  std::string name;
  std::string stamp;     // changes whenever the file does; empty for what is no local file
  bool settled = false;  // whether the stamp was old enough to be trusted
  std::uint64_t size = 0;
  std::string hash;             // of its bytes; empty if they are unknown
  std::vector<NumberRun> rows;  // in the file's order

  void add_row(RowId number);
};

struct Ledger {
  bool read_once = false;         // from a pipe, so not to be read again
  std::vector<LedgerFile> files;  // in order of name; a database has one, with no name

  // Adds an entry if there is none.
  LedgerFile& file(const std::string& name);
  // Files each row under its origin. A number of no_row leaves the row out; with no numbers, rows have their places.
  void add_rows(const Table& table, std::span<const RowId> numbers);
  // Rising.
  std::vector<NumberRun> all_rows() const;
};

// `runs` rise in these two.
bool has_number(std::span<const NumberRun> runs, RowId number);
// The numbers below `end` that no file has: those of rows that updates made, and of rows that are gone.
Buffer<RowId> numbers_outside(std::span<const NumberRun> runs, RowId end);

Buffer<RowId> in_rising_order(std::span<const RowId> numbers);
void append_numbers(Buffer<RowId>& numbers, std::span<const NumberRun> runs);

// Reads all the columns of a source that the store does not have yet, and starts its ledger, with rows numbered by
// their places. Throws Error as read_source does.
Source read_new_source(Store& store, const SourceSpec& spec, const Context& context);

// The first local file of the source that is new, changed or gone, going by stamps alone.
std::optional<std::string> changed_file(const Store& store, const SourceSpec& spec);

Ledger load_ledger(const Store& store, const std::string& source);
void save_ledger(Store& store, const std::string& source, const Ledger& ledger);
void drop_ledger(Store& store, const std::string& source);

// To be called with each change of a source that does not come from its files, before the store applies it.
void set_aside_file_rows(Store& store, const std::string& source, const Change& change);

// The relation of the rows that were set aside.
std::string set_aside_name(const std::string& source);
// Null stands for no rows in both.
TablePtr set_aside_rows(const Store& store, const std::string& source, const Schema& schema, const Context& context);
void put_set_aside_rows(Store& store, const std::string& source, const TablePtr& rows);

}  // namespace limno
