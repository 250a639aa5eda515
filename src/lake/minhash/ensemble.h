#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "lake/keys.h"
#include "lake/minhash/sketch.h"

// "LSH Ensemble: Internet-Scale Domain Search" (Zhu, Nargesian, Pu and Miller). Each segment of an index has its own
// ensemble, so a refresh sketches only what has changed.
namespace limno::lake {

struct ColumnSketches {
  Sketch normal, literal;
};

// The stored form. A column is known by its position, and may have no keys.
std::string build_ensemble(std::span<const ColumnSketches> columns, const Context& context);

// Reads what build_ensemble made, in place.
class Ensemble {
 public:
  // Gives that range of the bytes, at any alignment, for as long as the Ensemble lives. Throws Error if it cannot.
  using Read = std::function<std::string_view(std::uint64_t offset, std::uint64_t size)>;

  struct Hit {
    std::uint32_t column = 0;
    double containment = 0;  // estimated
  };

  explicit Ensemble(Read read);

  // As they were given to build_ensemble.
  ColumnSketches sketches(std::uint32_t column) const;

  // The columns that share a band with the query, whatever their estimate. Bands are chosen for the threshold.
  std::vector<Hit> search(const Sketch& query, KeyForm form, double threshold, const Context& context) const;

 private:
  Read read_;
};

}  // namespace limno::lake
