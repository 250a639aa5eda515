#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lake/index.h"

namespace limno::lake {

enum class Method : std::uint8_t { exact, minhash, hybrid };

struct Retrieval {
  Method method = Method::exact;
  KeyForm form = KeyForm::normal;
  bool fuzzy = false;
  double threshold = 0.2;
  std::size_t top = 30;
  std::vector<std::string> names;  // of the key's columns, if known: like names settle ties

  // Composite and fuzzy keys are verified in the tables. A caller that keeps them may give them, on any thread.
  std::function<TablePtr(const std::string& path)> read_table;
};

struct Candidate {
  std::uint32_t table = 0;  // in the index
  std::string path;
  // For each column of the key, the lake table's. With a composite key, an empty name is a part that the table lacks.
  std::vector<std::string> columns;
  double containment = 0;  // the share of the distinct keys that it has

  // Unset where the containment is an estimate.
  std::optional<double> coverage;  // the share of the rows that find a partner
  std::optional<double> fan_out;   // the lake's rows for each key that is found
  std::uint64_t distinct = 0;      // keys of its first column
  bool stale = false;              // its file has changed or gone since it was indexed
};

// `key` is one column or several, of one size. The greatest containment comes first, weighed by the share of the key's
// parts that the table has. Ties go to the column that holds few other keys and has a like name, and then by path.
std::vector<Candidate> find_candidates(const Index& index, std::span<const ColumnPtr> key, const Retrieval& retrieval,
                                       const Context& context);

}  // namespace limno::lake
