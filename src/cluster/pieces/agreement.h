#pragma once

#include <map>
#include <span>
#include <vector>

#include "cluster/pieces/revision.h"
#include "cluster/pieces/survey.h"

namespace limno::cluster {

// Adds up the surveys of a source's portions to the types, places and findings that one machine would come to.
// Ask for `recount`, and then for `retyping`. Each that has orders must be run, and its results given back.
class Agreement {
 public:
  // The surveys are in order, and none has an error. Throws Error if they cannot be one source.
  Agreement(const SourceSpec& spec, std::vector<Survey> surveys);

  // Whether a portion widened the cells of some of its files, whose own spellings the whole source needs after all.
  bool needs_files_apart() const;

  // Of cells that portions counted in another way than the whole source needs. Only mixed formats give any.
  Revision recount() const;
  void take_counts(const Revision& recount, std::span<const RevisedCells> results);

  // Settles the types, and gives the portions that would misread their cells otherwise.
  Revision retyping();
  void take_retyped(const Revision& retyping, std::vector<RevisedCells> results);

  // After those steps.
  const Shape& shape() const { return shape_; }
  SourceFindings findings() const;
  Reading reading() const;
  // Whether some cell of the column is not null.
  bool has_values(ColumnId column) const;

 private:
  // One portion's part of a column.
  struct Share {
    std::size_t survey = 0;
    ColumnId own_column = 0;
  };

  void add_files(const Survey& survey, bool continues_file);
  void add_columns(std::size_t survey, std::uint32_t first_file);
  ColumnId column_for(const ColumnFindings& own, const Survey& survey);
  void choose_method(ColumnId id);
  void infer(ColumnId id);
  void check_as_before(ColumnId id);
  bool reads_alike(ColumnId id, Share share) const;
  CellPlace in_source(CellPlace place, std::uint32_t portion) const;

  const ColumnFindings& findings_of(Share share) const;
  const ColumnSurvey& survey_of(Share share) const { return surveys_[share.survey].columns[share.own_column]; }
  Revision::Order order_for(ColumnId id, Share share) const;

  const SourceSpec& spec_;
  std::vector<Survey> surveys_;
  Shape shape_;
  SourceFindings found_;
  std::map<std::string, ColumnId> columns_by_key_;
  std::vector<std::vector<Share>> shares_;  // of each column that is read
  std::vector<TypeOptions> asked_;
};

}  // namespace limno::cluster
