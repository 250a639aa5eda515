#include "cluster/pieces/encoding.h"

#include <algorithm>
#include <numeric>

#include "cluster/pieces/column_bytes.h"
#include "io/conform.h"
#include "table/unite_columns.h"

namespace limno::cluster {
namespace {

// In place of a portion's number, for rows whose ids, lines and types are those of the whole relation.
constexpr std::uint32_t no_portion = UINT32_MAX;

// In place of a digest, before a Diagnostic. That of values is odd.
constexpr std::uint64_t failed_digest = 2;
// An id and a line.
constexpr std::size_t place_bytes = 16;

// As steps from one to the next, which are mostly all 1, or else small.
void write_ids(WireWriter& out, const Piece& piece, std::span<const RowId> rows) {
  if (rows.empty()) return;
  const GlobalId* const ids = piece.ids->data();
  const auto step = [&](std::size_t i) { return ids[rows[i + 1]] - ids[rows[i]]; };
  const std::size_t steps = rows.size() - 1;
  GlobalId longest = 1;
  if (ids[rows.back()] - ids[rows.front()] != steps) {
    for (std::size_t i = 0; i < steps; ++i) longest = std::max(longest, step(i));
  }
  out.put(ids[rows.front()], longest);
  if (longest == 1) return;
  IntVector(0, 0, longest).visit([&]<typename T>(T*) { write_elements<T>(out, steps, step); });
}

Buffer<GlobalId> read_ids(WireReader& in, std::size_t rows, GlobalId offset) {
  Buffer<GlobalId> ids(rows);
  if (rows == 0) return ids;
  GlobalId id = ids[0] = in.get<GlobalId>() + offset;
  const auto longest = in.get<GlobalId>();
  if (longest == 1) {
    std::iota(ids.begin(), ids.end(), id);
    return ids;
  }
  IntVector(0, 0, longest).visit([&]<typename T>(T*) {
    const Buffer<T> steps = read_elements<T>(in, rows - 1);
    for (std::size_t i = 0; i < steps.size(); ++i) ids[i + 1] = id += static_cast<GlobalId>(steps[i]);
  });
  return ids;
}

IntVector shifted(IntVector ints, Int128 by) {
  if (by == 0) return ints;
  IntVector moved(ints.size(), ints.min() + by, ints.max() + by);
  moved.visit([&]<typename T>(T* out) {
    ints.visit([&](const auto* in) {
      std::transform(in, in + ints.size(), out, [by](auto element) { return static_cast<T>(element + by); });
    });
  });
  return moved;
}

// A portion's column with the type that all agreed on, which holds its values as they are or at a larger scale.
ColumnPtr as_agreed(const ColumnPtr& own, const Field& field, std::size_t rows) {
  const bool has_type = own && own->type == field.type && field.mostly.has_value() == (own->reread != nullptr);
  if (has_type) return own;
  if (!own || (own->nulls == rows && own->spelling_codes.empty())) return null_column(field, rows);
  const Stretch stretch{own, rows};
  return unite_columns({&stretch, 1}, field.type, {.threads = 1});
}

struct DecodedRows {
  std::uint32_t portion = no_portion;
  Table table;  // with no name or schema
  Piece piece;  // with no table

  Piece finish() && {
    piece.table = std::make_shared<const Table>(std::move(table));
    return std::move(piece);
  }
};

Piece read_piece(WireReader& in, Shapes shapes, ir::RelationId relation);

// With no `shape`, a portion stays as it is.
DecodedRows read_rows(WireReader& in, const Shape* shape, Shapes shapes) {
  DecodedRows read{.portion = in.get<std::uint32_t>()};
  const auto digest = in.get<std::uint64_t>();
  if (digest == failed_digest) throw Error(in.get<Diagnostic>());
  if (shape != nullptr && read.portion != no_portion &&
      (read.portion >= shape->portions.size() || shape->portions[read.portion].digest != digest)) {
    throw Error(changed_source(shape->name));
  }
  const Shape::Portion whole;
  const Shape::Portion& portion =
      shape != nullptr && read.portion != no_portion ? shape->portions.at(read.portion) : whole;
  const std::size_t rows = read.table.rows = in.get<std::uint32_t>();
  read.piece.ids = std::make_shared<const Buffer<GlobalId>>(read_ids(in, rows, portion.first_id));
  if (in.get<bool>()) {
    read.piece.line_shifts = std::make_shared<const IntVector>(
        shifted(read_ints(in, rows), Int128{portion.lines_before} - portion.first_id));
  }

  const auto width = in.get<std::uint32_t>();
  read.table.columns.resize(shape != nullptr ? shape->schema.size() : width);
  const auto ids = in.get<std::vector<ColumnId>>();
  std::vector<ColumnPtr> columns = read_columns(in, rows);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    read.table.columns.at(portion.columns.empty() ? ids[i] : portion.columns.at(ids[i])) = std::move(columns.at(i));
  }

  if (!in.get<bool>()) return read;
  const Buffer<std::uint32_t> sizes = read_elements<std::uint32_t>(in, rows);
  Lineage& lineage = read.table.lineage.emplace(Lineage{Buffer<std::uint64_t>(rows + 1)});
  lineage.offsets[0] = 0;
  for (std::size_t row = 0; row < rows; ++row) lineage.offsets[row + 1] = lineage.offsets[row] + sizes[row];
  lineage.rows = read_elements<RowRef>(in, lineage.offsets.back());
  read.piece.behind.resize(in.get<std::uint32_t>());
  for (ir::RelationId source = 0; source < read.piece.behind.size(); ++source) {
    if (in.get<bool>()) read.piece.behind[source] = read_piece(in, shapes, source);
  }
  return read;
}

Piece read_piece(WireReader& in, Shapes shapes, ir::RelationId relation) {
  const Shape& shape = shapes[relation];
  DecodedRows read = read_rows(in, &shape, shapes);
  Table& table = read.table;
  for (ColumnId id = 0; read.portion != no_portion && id < table.columns.size(); ++id) {
    if (!table.columns[id] && !std::ranges::binary_search(shape.columns, id)) continue;
    table.columns[id] = as_agreed(table.columns[id], shape.schema[id], table.rows);
  }
  table.name = shape.name;
  table.schema = shape.schema;
  table.graph = shape.graph;
  return std::move(read).finish();
}

std::vector<ColumnId> columns_to_send(const Piece& piece, std::vector<ColumnId> wanted) {
  std::erase_if(wanted, [&](ColumnId id) { return !piece.table->columns.at(id); });
  return wanted;
}

std::vector<ColumnPtr> cells_to_send(const Piece& piece, std::span<const ColumnId> ids) {
  std::vector<ColumnPtr> columns;
  for (const ColumnId id : ids) columns.push_back(piece.table->columns[id]);
  return columns;
}

Cargo all_cargo(const Piece& piece) { return {first_columns(piece.table->columns.size())}; }

}  // namespace

class RowsWriter {
 public:
  RowsWriter(Piece piece, Cargo cargo)
      : piece_(std::move(piece)),
        ids_(columns_to_send(piece_, std::move(cargo.columns))),
        columns_(cells_to_send(piece_, ids_)),
        with_lines_(cargo.origins && piece_.line_shifts),
        lineage_(cargo.origins && piece_.table->lineage ? &*piece_.table->lineage : nullptr) {
    if (lineage_ == nullptr) return;
    for (const Piece& source : piece_.behind) {
      behind_.push_back(source.table ? std::make_unique<RowsWriter>(source, all_cargo(source)) : nullptr);
    }
  }

  void write(WireWriter& out, std::span<const RowId> rows, std::uint32_t portion = no_portion,
             std::uint64_t digest = 0) {
    out.put(portion, digest, static_cast<std::uint32_t>(rows.size()));
    write_ids(out, piece_, rows);
    out.put(with_lines_);
    if (with_lines_) write_ints(out, *piece_.line_shifts, rows);
    out.put(static_cast<std::uint32_t>(piece_.table->columns.size()), ids_);
    columns_.write(out, rows);
    out.put(lineage_ != nullptr);
    if (lineage_ != nullptr) write_lineage(out, rows);
  }

  std::size_t most_bytes(std::size_t rows) const {
    std::size_t bytes = rows * place_bytes + columns_.most_bytes(rows);
    if (lineage_ != nullptr) bytes += rows * sizeof(std::uint32_t) + lineage_->rows.size() * sizeof(RowRef);
    for (const auto& source : behind_) bytes += source ? source->most_bytes(source->piece_.rows()) : 0;
    return bytes;
  }

  // Those rows' share of the whole, with room for the columns' own few bytes.
  std::size_t likely_bytes(std::size_t rows) const {
    return std::min((most_bytes(piece_.rows()) / std::max<std::size_t>(piece_.rows(), 1) + 1) * rows,
                    usual_record_bytes) +
           128 * (ids_.size() + 1);
  }

  // The most that each row can add to a record.
  Buffer<std::uint64_t> weights() const {
    auto weights = Buffer<std::uint64_t>::filled(piece_.rows(), place_bytes + sizeof(std::uint32_t));
    columns_.weigh(weights);
    std::vector<Buffer<std::uint64_t>> behind;
    for (const auto& source : behind_) behind.push_back(source ? source->weights() : Buffer<std::uint64_t>());
    for (RowId row = 0; lineage_ != nullptr && row < weights.size(); ++row) {
      for (const RowRef from : lineage_->of(row)) weights[row] += sizeof(RowRef) + behind[from.relation][from.row];
    }
    return weights;
  }

 private:
  void write_lineage(WireWriter& out, std::span<const RowId> rows) {
    write_elements<std::uint32_t>(out, rows.size(), [&](std::size_t i) { return lineage_->of(rows[i]).size(); });
    Buffer<RowRef> all;
    for (const RowId row : rows) all.append(lineage_->of(row));
    std::vector<Buffer<RowId>> used(behind_.size());
    for (const RowRef from : all) {
      if (behind_[from.relation]->mark(from.row)) used[from.relation].push_back(from.row);
    }
    for (std::size_t source = 0; source < used.size(); ++source) {
      std::ranges::sort(used[source]);
      for (RowId place = 0; place < used[source].size(); ++place) behind_[source]->places_[used[source][place]] = place;
    }
    for (RowRef& from : all) from.row = behind_[from.relation]->places_[from.row];
    out.raw(all.data(), all.size() * sizeof(RowRef));

    out.put(static_cast<std::uint32_t>(used.size()));
    for (std::size_t source = 0; source < used.size(); ++source) {
      out.put(!used[source].empty());
      if (!used[source].empty()) behind_[source]->write(out, used[source]);
      for (const RowId row : used[source]) behind_[source]->places_[row] = no_row;
    }
  }

  // Whether the row was not yet marked as one that a lineage names.
  bool mark(RowId row) {
    if (places_.empty()) places_ = Buffer<RowId>::filled(piece_.rows(), no_row);
    return std::exchange(places_[row], 0) == no_row;
  }

  Piece piece_;
  std::vector<ColumnId> ids_;
  ColumnsWriter columns_;
  bool with_lines_;
  const Lineage* lineage_;
  std::vector<std::unique_ptr<RowsWriter>> behind_;
  Buffer<RowId> places_;  // of its rows among those that are written behind a view's
};

struct PieceEncoder::State {
  RowsWriter writer;
  std::size_t record_bytes = 0;
  std::uint32_t portion = no_portion;
  std::uint64_t digest = 0;
  Buffer<std::uint64_t> weights;  // only once some rows may be too large for one record

  // How many of the rows go in the next record.
  std::size_t count_fitting(std::span<const RowId> rows) {
    if (writer.most_bytes(rows.size()) <= record_bytes) return rows.size();
    if (weights.empty()) weights = writer.weights();
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < rows.size() && bytes < record_bytes; ++count) bytes += weights[rows[count]];
    return count;
  }
};

PieceEncoder::PieceEncoder(Piece piece, Cargo cargo, std::size_t record_bytes)
    : state_(std::make_unique<State>(RowsWriter(std::move(piece), std::move(cargo)), record_bytes)) {}
PieceEncoder::PieceEncoder(PieceEncoder&&) noexcept = default;
PieceEncoder::~PieceEncoder() = default;

void PieceEncoder::encode(std::span<const RowId> rows, const Emit& emit, std::string_view prefix) {
  do {
    const std::size_t count = state_->count_fitting(rows);
    WireWriter out;
    out.reserve(prefix.size() + state_->writer.likely_bytes(count));
    out.raw(prefix.data(), prefix.size());
    state_->writer.write(out, rows.first(count), state_->portion, state_->digest);
    emit(out.take());
    rows = rows.subspan(count);
  } while (!rows.empty());
}

void encode_piece(const Piece& piece, const PieceEncoder::Emit& emit, std::string_view prefix) {
  PieceEncoder(piece, all_cargo(piece)).encode(rows_below(piece.rows()), emit, prefix);
}

void encode_portion(const Piece& piece, std::uint32_t portion, const PieceEncoder::Emit& emit, std::uint64_t digest) {
  if (piece.rows() == 0) return;
  PieceEncoder encoder(piece, all_cargo(piece));
  encoder.state_->portion = portion;
  encoder.state_->digest = digest;
  encoder.encode(rows_below(piece.rows()), emit);
}

std::uint32_t portion_of(std::string_view bytes) { return from_wire<std::uint32_t>(bytes); }

std::uint64_t digest_of(std::string_view bytes) {
  return from_wire<std::pair<std::uint32_t, std::uint64_t>>(bytes).second;
}

std::string failed_portion(std::uint32_t portion, const Diagnostic& error) {
  return to_wire(portion, failed_digest, error);
}

Diagnostic changed_source(std::string_view name) {
  return {.code = "changed-source",
          .message = "an executor had to read " + std::string(name) + " again, and its rows are not what they were",
          .hint = "leave the data as it is while a result is in use, and check it again"};
}

Piece decode_portion(std::string_view bytes, Shapes shapes) {
  WireReader in(bytes);
  return read_rows(in, nullptr, shapes).finish();
}

Piece decode_piece(std::string_view bytes, Shapes shapes, ir::RelationId relation) {
  WireReader in(bytes);
  return read_piece(in, shapes, relation);
}

Piece stack_records(std::span<const std::string_view> records, Shapes shapes, ir::RelationId relation,
                    const Context& context) {
  if (records.empty()) return empty_piece(shapes[relation]);
  std::vector<Piece> pieces(records.size());
  parallel_for(context, records.size(),
               [&](std::size_t i, unsigned) { pieces[i] = decode_piece(records[i], shapes, relation); });
  return stack(pieces, context);
}

}  // namespace limno::cluster
