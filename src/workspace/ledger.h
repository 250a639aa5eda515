#pragma once

#include <cstdint>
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
  std::string stamp;  // changes whenever the file does; empty where there is no telling
  std::uint64_t size = 0;
  std::string hash;  // of its bytes; empty if they are unknown
  std::uint64_t broken_rows = 0;
  std::vector<NumberRun> rows;  // in the file's order
};

// In order of name. A database has one entry, with no name.
using Ledger = std::vector<LedgerFile>;

// Reads all the columns of a source that the store does not have yet, and starts its ledger, with rows numbered by
// their places. Throws Error as read_source does.
Source read_new_source(Store& store, const SourceSpec& spec, const Context& context);

// To be called with each change of a source that does not come from its files, before the store applies it.
void set_aside_file_rows(Store& store, const std::string& source, const Change& change);

void drop_ledger(Store& store, const std::string& source);

Ledger load_ledger(const Store& store, const std::string& source);
void save_ledger(Store& store, const std::string& source, const Ledger& ledger);
// The relation of the rows that were set aside.
std::string set_aside_name(const std::string& source);

}  // namespace limno
