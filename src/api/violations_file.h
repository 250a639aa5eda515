#pragma once

#include <filesystem>
#include <memory>
#include <utility>

#include "engine/engine.h"
#include "io/table_writer.h"
#include "report/rule_rows.h"

namespace limno {

// Gets every violation of a check, as they are found. Nothing appears under its name before commit().
class ViolationsFile {
 public:
  // The columns that a table has beyond the usual.
  struct Extras {
    bool triples = false, change = false;
    bool wide = false;  // the numbers of violations pass 63 bits
  };
  // In the format of the extension. `context` must outlive the result.
  static std::unique_ptr<ViolationsFile> open(const std::filesystem::path& path, Extras extras, const Context& context);
  // As a table, for a writer that was opened with `columns`.
  static std::unique_ptr<ViolationsFile> open(std::unique_ptr<TableWriter> writer, Extras extras,
                                              const Context& context);
  static std::vector<OutputColumn> columns(Extras extras);

  ViolationsFile() = default;
  ViolationsFile(const ViolationsFile&) = delete;
  ViolationsFile& operator=(const ViolationsFile&) = delete;
  virtual ~ViolationsFile() = default;

  virtual void write(const RuleRows& rows, const ViolationBatch& batch) = 0;
  // A violation that involves no row. `problem` tells it from the rule's others, and may be empty.
  virtual void write_rowless(const std::string& rule, const std::string& problem) = 0;
  // Lets others read what was written so far, if the format allows that.
  virtual void publish() {}
  virtual void commit() = 0;

  // Marks those that are written from now on as added or removed.
  void set_change(bool added) { change_ = added ? "added" : "removed"; }

  // A table numbers the next violation as if so many had been written.
  void set_written(Count written) { written_ = written; }

 protected:
  // Counts these as written, and returns the number of the first.
  Int128 take_numbers(std::size_t violations) {
    return static_cast<Int128>(std::exchange(written_, written_ + violations) + 1);
  }
  std::string_view change() const { return change_; }

 private:
  std::string_view change_;
  Count written_ = 0;
};

// The `problem` of each violation of the rule that involves no row.
std::vector<std::string> rowless_problems(const ir::Rule& rule, const Detection& detection);

// The rows of one violation of the batch.
void copy_violation(const ViolationBatch& batch, std::size_t index, std::vector<RowId>& rows);

}  // namespace limno
