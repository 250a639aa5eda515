#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "limno/job.h"

// Of the Arrow C stream interface, which any Arrow library defines.
struct ArrowArrayStream;

namespace limno {

// A model that is the caller's own code.
struct Classifier {
  // Row i of `left` and row i of `right` are a pair. Returns a score for each pair, which must depend on that pair
  // alone. It may consume the streams or move them away; the job releases what is left. It is called from any of the
  // job's threads, one call at a time. An exception, a NaN or a wrong number of scores is an error of the rule.
  std::function<std::vector<double>(ArrowArrayStream& left, ArrowArrayStream& right)> score;

  // The least score of a match. When it is unset, that of the `model` statement, or else 0.5.
  std::optional<double> threshold;

  // A promise that swapping the sides changes no score. Each pair is then asked for in one order only.
  bool symmetric = false;

  // A workspace keeps its results, so it takes only a model that has a version. A new one has them worked out again.
  std::string version;
};

class Loans;

// Tables, rules and models in memory, for the jobs whose JobOptions::lent points here. Wherever a job takes the path
// of a table or of rules, to read or to write, `memory:NAME` stands for the one of that name:
//
//   limno::Lent lent;
//   lent.add_text("rules", "rule positive: orders(t) -> t.total > 0");
//   lent.add_table("orders", [&](ArrowArrayStream& out) { … });
//   limno::check({.rules = "memory:rules",
//                 .data = {{.location = "memory:orders"}},
//                 .violations = "memory:found",
//                 .job = {.lent = &lent}});
//   lent.open_table("found", stream);
//
// What a job writes stays here, for the caller and for later jobs. A folder's tables are named `FOLDER/TABLE`.
// Any thread may call any member, also while jobs run. Adding replaces what had the name.
class LIMNO_API Lent {
 public:
  Lent();
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent();

  // `open` fills `out` with a new stream of record batches, or throws. A job calls it, and reads and releases the
  // stream, on the thread that called the job. It may do so more than once, and must get the same rows each time.
  void add_table(const std::string& name, std::function<void(ArrowArrayStream& out)> open);

  // Rules, in UTF-8. Their relative paths start from the working folder.
  void add_text(const std::string& name, std::string text);

  // Rules call it by this name. It needs no `model` statement, and takes the place of one that has the name.
  void add_classifier(std::string name, Classifier classifier);

  // Those that were added or written, in order of name.
  std::vector<std::string> table_names() const;

  // Fills `out` with a new stream, which the caller releases. One that a job wrote has the types that its Parquet file
  // would, and may outlive this object. False if there is no such table.
  bool open_table(std::string_view name, ArrowArrayStream& out) const;

  // Such as the rules that `discover` or `import` wrote.
  std::optional<std::string> text(std::string_view name) const;

  // For the library's own use.
  const Loans& loans() const { return *loans_; }

 private:
  std::unique_ptr<Loans> loans_;
};

}  // namespace limno
