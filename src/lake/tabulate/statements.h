#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "table/graph.h"

namespace limno::lake {

// Items in numbered groups. Within a group they keep their order.
class GroupedRows {
 public:
  GroupedRows() = default;
  // `group_of` is as `rows`.
  GroupedRows(std::span<const RowId> rows, std::span<const std::uint32_t> group_of, std::size_t groups);

  std::size_t size() const { return starts_.size() - 1; }
  std::span<const RowId> operator[](std::size_t group) const {
    return std::span(rows_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  Buffer<RowId> starts_ = Buffer<RowId>::zeroed(1);
  Buffer<RowId> rows_;
};

// A graph's triples, ready to be laid out as tables. Each is known by its row in the graph, which must outlive this.
// Subjects and predicates are numbered in order of first sight.
class Statements {
 public:
  struct Predicate {
    std::string_view term;
    std::string name;  // plain and distinct
  };

  Statements(const Table& graph, const Context& context);

  const Table& graph() const { return graph_; }
  // A triple that several named graphs hold is here once.
  const Buffer<RowId>& distinct() const { return distinct_; }
  const GroupedRows& by_subject() const { return by_subject_; }
  const std::vector<Predicate>& predicates() const { return predicates_; }

  std::uint32_t predicate_of(RowId triple) const { return predicate_of_[triple]; }
  std::string_view object_of(RowId triple) const;
  // Empty unless the object is a literal that has one.
  std::string_view language_of(RowId triple) const;

  // Columns of texts, with a null for `no_row`.
  ColumnPtr subjects(std::span<const RowId> triples) const;
  ColumnPtr objects(std::span<const RowId> triples) const;
  ColumnPtr languages(std::span<const RowId> triples) const;

 private:
  void drop_repeats(std::span<const std::uint32_t> subject_of, const Context& context);

  const Table& graph_;
  Column subject_texts_, object_texts_;
  Buffer<std::uint32_t> predicate_of_;
  std::vector<Predicate> predicates_;
  Buffer<RowId> distinct_;
  GroupedRows by_subject_;
};

constexpr std::string_view subject_heading = "subject";

// An IRI without its brackets, or any other term as it is.
std::string bare_term(std::string_view term);

}  // namespace limno::lake
