#include "workspace/fold_edits.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "workspace/row_picks.h"

namespace limno {
namespace {

// A row that the edits can meet: one that is stored, or one that they make.
struct Slot {
  RowId number = 0;
  RowId row = no_row;  // of the edits; none while it is as it was stored
  bool live = true;
};

class Folder {
 public:
  Folder(const Workspace& workspace, const Workspace::Source& source, const EditList& list, const Context& context)
      : source_(source),
        stored_(workspace.rows(source.relation)),
        list_(list),
        context_(context),
        is_set_(workspace.definition().sources.at(source.name).graph.has_value()),
        has_key_(!source.key.empty() && !is_set_),
        columns_(identifying_columns(source)),
        next_number_(stored_.next_number()) {
    for (const TablePtr& table : list.tables) starts_.push_back(starts_.back() + static_cast<RowId>(table->rows));
  }

  FoldedEdits run() && {
    if (!is_set_ && std::ranges::all_of(list_.edits, [](Edit edit) { return edit.kind == EditKind::insert; })) {
      for (const Edit edit : list_.edits) slots_.push_back({take_number(next_number_, source_.name), edit.row});
      return {change()};
    }
    find_rows();
    for (std::size_t i = 0; i < list_.edits.size(); ++i) {
      if (i % morsel_rows == 0) context_.check_cancelled();
      if (std::optional<Diagnostic> error = apply(list_.edits[i]))
        return {.refused = RefusedEdit{i, std::move(*error)}};
    }
    return {change()};
  }

 private:
  RowPick pick(RowId row, RowId number = 0) const {
    const auto table = static_cast<std::uint32_t>(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
    return {number, table, row - starts_[table]};
  }

  void find_rows() {
    std::vector<Buffer<RowId>> sought(list_.tables.size());
    for (const Edit edit : list_.edits) {
      if (edit.kind == EditKind::insert && !is_set_) continue;
      for (const RowId row : {edit.row, edit.before}) {
        if (row != no_row) sought[pick(row).table].push_back(pick(row).row);
      }
    }
    std::vector<TablePart> parts;
    for (std::size_t i = 0; i < sought.size(); ++i) parts.push_back({list_.tables[i], share(std::move(sought[i]))});
    const Table wanted = stack_rows(parts, source_.schema, columns_, context_);
    std::vector<ColumnPtr> keys;
    for (const ColumnId id : columns_) keys.push_back(wanted.columns[id]);
    Table found = find_by_keys(stored_, source_.finder, keys, every_column(source_.schema), context_);
    found.name = source_.name;
    found.schema = source_.schema;
    found_ = std::make_shared<const Table>(std::move(found));

    for (TablePart& part : parts) part.rows = nullptr;
    parts.push_back({found_});
    classes_ = classify_rows(parts, source_.schema, columns_, context_);
    rows_.emplace(classes_.count, found_->rows + list_.edits.size());
    upserts_ = Buffer<RowId>::filled(classes_.count, no_row);
    for (RowId row = 0; row < found_->rows; ++row) {
      slots_.push_back({found_->origins.number(row)});
      rows_->push(classes_.of_item[starts_.back() + row], row);
    }
  }

  std::optional<Diagnostic> apply(Edit edit) {
    const RowId own = classes_.of_item[edit.row];
    if (edit.kind == EditKind::insert) {
      if (!is_set_ || rows_->front(own) == no_row) add(edit.row);
      return std::nullopt;
    }
    // A stream that is played again may find the new key where it looks for the old.
    const bool by_before =
        edit.before != no_row && (!has_key_ || rows_->front(classes_.of_item[edit.before]) != no_row);
    const RowId sought = by_before ? edit.before : edit.row;
    const RowId group = classes_.of_item[sought];
    const RowId slot = rows_->front(group);
    if (slot != no_row && has_key_ && rows_->after(slot) != no_row) return ambiguous(sought, slot);
    if (slot == no_row && (edit.kind == EditKind::remove || by_before)) return unmatched(sought);
    if (edit.kind == EditKind::upsert && has_key_ && list_.one_upsert_for_a_key) {
      if (upserts_[own] != no_row) return upserted_twice(edit.row, upserts_[own]);
      upserts_[own] = edit.row;
    }
    if (slot == no_row) {
      add(edit.row);
    } else if (edit.kind == EditKind::remove || (is_set_ && group != own && rows_->front(own) != no_row)) {
      slots_[rows_->pop(group)].live = false;
    } else if (has_key_ || group != own) {
      slots_[slot].row = edit.row;
      if (group != own) rows_->push(own, rows_->pop(group));
    }
    return std::nullopt;
  }

  void add(RowId row) {
    rows_->push(classes_.of_item[row], static_cast<RowId>(slots_.size()));
    slots_.push_back({take_number(next_number_, source_.name), row});
  }

  Change change() const {
    Buffer<RowPick> removed;
    Buffer<RowPick> added;
    for (RowId i = 0; i < slots_.size(); ++i) {
      const Slot slot = slots_[i];
      if (found_ && i < found_->rows && (!slot.live || slot.row != no_row)) removed.push_back({slot.number, 0, i});
      if (slot.live && slot.row != no_row) added.push_back(pick(slot.row, slot.number));
    }
    const bool removes_all = found_ && found_->rows > 0 && removed.size() == found_->rows;
    return {removes_all ? found_ : pick_rows({&found_, 1}, std::move(removed), context_),
            pick_rows(list_.tables, std::move(added), context_)};
  }

  std::string place(RowId row) const { return place_of_row(*list_.tables[pick(row).table], pick(row).row); }

  // Such as: id = "17"
  std::string identity(RowId row) const {
    if (!has_key_) return "these values";
    const Table& table = *list_.tables[pick(row).table];
    std::string text;
    for (const ColumnId id : columns_) {
      const Column& column = *table.columns[id];
      const RowId at = pick(row).row;
      text += fmt::format("{}{} = {}", text.empty() ? "" : " and ", source_.schema[id].name,
                          column.state(at) == State::null ? "null" : '"' + column.spelling(at) + '"');
    }
    return printable(text);
  }

  Diagnostic unmatched(RowId row) const {
    if (is_set_) {
      return {.code = "no-such-row",
              .message = fmt::format("{}: {} does not hold this triple", place(row), source_.name),
              .hint = "leave it out; it may have been deleted already"};
    }
    return {.code = "no-such-row",
            .message = fmt::format("{}: no row of {} has {}", place(row), source_.name, identity(row)),
            .hint = has_key_ ? "leave it out; it may have been deleted already"
                             : "with no `key` on the source, a row is found by all its values, once for each copy"};
  }

  Diagnostic ambiguous(RowId row, RowId slot) const {
    const RowId second = rows_->after(slot);
    return {.code = "ambiguous-key",
            .message = fmt::format("{}: the key is ambiguous: rows {}{} {}{} of {} have {}", place(row),
                                   slots_[slot].number + 1, rows_->after(second) == no_row ? " and" : ",",
                                   slots_[second].number + 1, rows_->after(second) == no_row ? "" : " and more",
                                   source_.name, identity(row)),
            .hint = "give the source a `key` that tells them apart, or mend its file; then run `limno sync`"};
  }

  Diagnostic upserted_twice(RowId row, RowId earlier) const {
    return {.code = "ambiguous-key",
            .message = fmt::format("{}: the key is ambiguous: {} is upserted at {} too", place(row), identity(row),
                                   place(earlier)),
            .hint = "keep one of them, or give them to --changes, which applies changes in order"};
  }

  const Workspace::Source& source_;
  const StoredRelation& stored_;
  const EditList& list_;
  const Context& context_;
  bool is_set_, has_key_;
  std::vector<ColumnId> columns_;
  RowId next_number_;
  std::vector<RowId> starts_ = {0};  // the first row of each table, and the end of the last
  TablePtr found_;
  RowClasses classes_;               // of the edits' rows, and then of those found
  Buffer<Slot> slots_;               // first those found
  std::optional<ClassQueues> rows_;  // the live slots
  Buffer<RowId> upserts_;            // by class
};

}  // namespace

FoldedEdits fold_edits(const Workspace& workspace, const Workspace::Source& source, const EditList& list,
                       const Context& context) {
  return Folder(workspace, source, list, context).run();
}

std::vector<ColumnId> identifying_columns(const Workspace::Source& source) {
  return source.key.empty() ? every_column(source.schema) : source.key;
}

Diagnostic unknown_source_error(const Workspace& workspace, const std::string& place, std::string_view name) {
  std::string names;
  for (const Workspace::Source& source : workspace.sources()) names += (names.empty() ? "" : ", ") + source.name;
  return {.code = "unknown-source",
          .message = name.empty() ? place + ": the change does not say which source it is for"
                                  : fmt::format("{}: the workspace has no source '{}'", place, printable(name)),
          .hint = "name one of its sources: " + names};
}

Diagnostic missing_column_error(const Workspace::Source& source, const std::string& place, ColumnId column,
                                EditKind kind) {
  return {.code = "missing-column",
          .message = fmt::format("{}: the column '{}' of {} is missing", place, printable(source.schema[column].name),
                                 source.name),
          .hint = kind != EditKind::remove ? "give every column, even one that is null"
                  : source.key.empty()     ? "with no `key` on the source, a row is found by all its values"
                                           : "a delete needs all the columns of the source's `key`"};
}

}  // namespace limno
