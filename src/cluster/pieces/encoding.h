#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "cluster/pieces/piece.h"
#include "cluster/pieces/shape.h"

// Pieces as bytes. They last for one job, between processes of one build, so this is no stored format.
namespace limno::cluster {

// Rows are cut into several records rather than pass this size. A single row may.
constexpr std::size_t usual_record_bytes = std::size_t{64} << 20U;

// What goes with each row, beside its id.
struct Cargo {
  std::vector<ColumnId> columns;  // those that the piece lacks are passed over
  bool origins = true;            // its line, and the source rows behind a row of a view: only reports need them
};

// Encodes rows of one piece for any number of receivers, each at a cost that follows the rows that it gets, and not the
// piece or its dictionaries. For one thread.
class PieceEncoder {
 public:
  using Emit = std::function<void(std::string bytes)>;

  PieceEncoder(Piece piece, Cargo cargo, std::size_t record_bytes = usual_record_bytes);
  PieceEncoder(PieceEncoder&&) noexcept;
  ~PieceEncoder();

  // `rows` rise. Emits one record, or more where they are large. Each starts with `prefix`, which the receiver removes.
  void encode(std::span<const RowId> rows, const Emit& emit, std::string_view prefix = {});

 private:
  friend void encode_portion(const Piece& piece, std::uint32_t portion, const Emit& emit, std::uint64_t digest);
  struct State;
  std::unique_ptr<State> state_;
};

// All of it.
void encode_piece(const Piece& piece, const PieceEncoder::Emit& emit, std::string_view prefix = {});

// All of a piece whose ids, lines and columns are those of Shape::portions[portion].
void encode_portion(const Piece& piece, std::uint32_t portion, const PieceEncoder::Emit& emit,
                    std::uint64_t digest = 0);
// In place of those records. Decoding it throws the error.
std::string failed_portion(std::uint32_t portion, const Diagnostic& error);
std::uint32_t portion_of(std::string_view bytes);
std::uint64_t digest_of(std::string_view bytes);
// For a source whose rows differ from those that the job first read.
Diagnostic changed_source(std::string_view name);
// Such a piece as it was given, but for its schema, which is empty. `shapes` serve for the rows behind a view.
Piece decode_portion(std::string_view bytes, Shapes shapes = {});

// `shapes` are as the program's relations, and the bytes are of `relation`.
Piece decode_piece(std::string_view bytes, Shapes shapes, ir::RelationId relation);

// As `stack` of the decoded records, in any order. With none it is `empty_piece`.
Piece stack_records(std::span<const std::string_view> records, Shapes shapes, ir::RelationId relation,
                    const Context& context);

}  // namespace limno::cluster
