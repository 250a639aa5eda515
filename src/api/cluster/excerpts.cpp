#include "api/cluster/excerpts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/bare_report.h"
#include "api/cluster/sources.h"
#include "cluster/pieces/encoding.h"
#include "cluster/pieces/recipe.h"
#include "discover/excerpt.h"
#include "discover/search.h"

namespace limno::cluster {
namespace {

// Rows of one relation: those that the lottery draws, or else the companions of those.
struct RowPick {
  ir::RelationId relation = 0;
  discovery::Lottery lottery;
  std::optional<discovery::WantedValues> companions;
};

void wire_fields(auto& wire, WireOf<RowPick> auto& pick) {
  wire(pick.relation, pick.lottery.seed, pick.lottery.highest_lot, pick.companions);
}

// Rows have the key of their relation, and the counts of them this one.
constexpr std::int64_t picked_count_key = std::int64_t{1} << 32U;
using PickedCount = std::pair<ir::RelationId, std::uint64_t>;

// A pick that proves too large is made again this much smaller, and at last not at all.
constexpr double smaller_pick = 0.25;
constexpr int most_pick_attempts = 4;

std::span<const GlobalId> ids_in(const Piece& piece) { return {piece.ids->data(), piece.rows()}; }

std::vector<RowId> picked_rows(const Piece& piece, const RowPick& pick) {
  if (!pick.companions) return discovery::drawn_rows(*piece.table, ids_in(piece), pick.lottery);
  std::vector<RowId> rows = discovery::rows_holding(*piece.table, *pick.companions);
  std::erase_if(rows, [&](RowId row) { return pick.lottery.lot_of(piece.id(row)) <= pick.lottery.highest_lot; });
  return rows;
}

RulesFile file_that_reads(std::span<const SourceSpec> specs, Report& report) {
  std::string text;
  for (const SourceSpec& spec : specs) text += "source " + spec.name + '\n';
  RulesFile file = open_rule_texts({{"the sources to search", text}}, {}, report);
  file.sources.clear();
  for (const SourceSpec& spec : specs) file.sources.push_back({.spec = spec, .columns = {.all = true}, .used = true});
  return file;
}

class ExcerptDrawer {
 public:
  ExcerptDrawer(Cluster& cluster, const SpreadRules& spread, std::size_t most_rows, std::uint64_t seed,
                const Context& context)
      : cluster_(cluster), spread_(spread), seed_(seed), context_(context) {
    for (ir::RelationId id = 0; id < spread.relations.size(); ++id) {
      if (!spread.relations[id]) continue;
      const Shape& shape = spread.shapes[id];
      draws_[id] = {.size = discovery::excerpt_size(most_rows, shape.schema.size()), .piece = empty_piece(shape)};
    }
  }

  std::map<std::string, discovery::NamedTable> run() && {
    draw_uniform_rows();
    draw_companions();
    std::map<std::string, discovery::NamedTable> tables;
    for (const auto& [id, draw] : draws_) tables[spread_.shapes[id].name] = table_of(id);
    return tables;
  }

 private:
  struct Draw {
    std::size_t size = 0;  // the most rows
    Piece piece;
    RowPick pick;  // the latest that was fetched
  };
  // Gives the pick of that share of its full size.
  using Picker = std::function<RowPick(ir::RelationId, double share)>;

  bool is_whole(ir::RelationId id) const { return spread_.shapes[id].rows <= draws_.at(id).size; }

  void draw_uniform_rows() {
    std::vector<ir::RelationId> ids;
    for (const auto& [id, draw] : draws_) ids.push_back(id);
    fetch(std::move(ids), "drawing a sample", [&](ir::RelationId id, double share) {
      const Shape& shape = spread_.shapes[id];
      // A graph gets no companions, but its subjects differ in size.
      const double rows = static_cast<double>(draws_[id].size) * (shape.graph ? 0.8 : discovery::uniform_share);
      const double odds = is_whole(id) ? 1 : share * rows / static_cast<double>(shape.rows);
      // Rows of two tables that have one number are not to be drawn together.
      return RowPick{id, discovery::Lottery::of_share(shape.graph ? seed_ : seed_ + id, odds)};
    });
  }

  void draw_companions() {
    std::vector<ir::RelationId> ids;
    std::vector<discovery::MinedTable> tables;
    std::map<ir::RelationId, std::size_t> places;
    for (const auto& [id, draw] : draws_) {
      if (spread_.shapes[id].graph || draw.piece.rows() == 0 || spread_.shapes[id].schema.empty()) continue;
      if (!is_whole(id)) ids.push_back(id);
      places[id] = tables.size();
      tables.push_back(discovery::sample_table(table_of(id), seed_, context_));
    }
    fetch(std::move(ids), "completing the sample", [&](ir::RelationId id, double share) {
      const Draw& draw = draws_[id];
      // The rest is a margin for the estimates.
      const double rows = share * 0.8 * static_cast<double>(draw.size - draw.piece.rows());
      return RowPick{id, draw.pick.lottery, discovery::companions_wanted(tables[places[id]], tables, rows, context_)};
    });
  }

  // The rows are counted first, so that no estimate can flood the driver.
  void fetch(std::vector<ir::RelationId> ids, std::string_view step, const Picker& picker) {
    double share = 1;
    for (int attempt = 0; attempt < most_pick_attempts && !ids.empty(); ++attempt, share *= smaller_pick) {
      std::vector<RowPick> picks;
      std::vector<Dataset> inputs;
      for (const ir::RelationId id : ids) {
        picks.push_back(picker(id, share));
        inputs.push_back(spread_.relations[id]->pieces);
      }
      const Dataset picked =
          cluster_.keep(cluster_.map(cluster_.unite(inputs), make_task("pick rows", spread_.recipe, picks)));
      std::map<ir::RelationId, std::uint64_t> counts;
      for (const Record& record :
           cluster_.collect(cluster_.between(picked, picked_count_key, picked_count_key), step)) {
        const auto [id, rows] = from_wire<PickedCount>(record.bytes);
        counts[id] += rows;
      }
      ids.clear();
      std::erase_if(picks, [&](const RowPick& pick) {
        const Draw& draw = draws_[pick.relation];
        const bool too_many = counts[pick.relation] + draw.piece.rows() > draw.size;
        if (too_many) ids.push_back(pick.relation);
        return too_many;
      });
      take_in(picked, picks, step);
      cluster_.drop(picked);
    }
    for (const ir::RelationId id : ids) {
      if (draws_[id].piece.rows() > 0) continue;
      throw Error({.code = "sample-too-small",
                   .message = fmt::format("no sample of {} fits in {} rows", spread_.shapes[id].name, draws_[id].size),
                   .hint = "its schema or one subject has more triples than that; raise --sample"});
    }
  }

  // One relation at a time, since a transport limits what one `collect` may bring.
  void take_in(Dataset picked, std::span<const RowPick> picks, std::string_view step) {
    for (const RowPick& pick : picks) {
      const std::vector<Record> records =
          cluster_.collect(cluster_.between(picked, pick.relation, pick.relation), step);
      std::vector<std::string_view> bytes;
      for (const Record& record : records) bytes.push_back(record.bytes);
      Draw& draw = draws_[pick.relation];
      const Piece more = stack_records(bytes, spread_.shapes, pick.relation, context_);
      draw.piece = draw.piece.rows() == 0 ? more : stack(std::array{draw.piece, more}, context_);
      draw.pick = pick;
    }
  }

  discovery::NamedTable table_of(ir::RelationId id) const {
    const Shape& shape = spread_.shapes[id];
    const Draw& draw = draws_.at(id);
    discovery::NamedTable table{shape.name, placed(draw.piece, shape)};
    if (is_whole(id)) return table;
    discovery::Excerpt excerpt{.source_rows = shape.rows};
    if (!shape.graph) excerpt.uniform = discovery::uniform_rows(ids_in(draw.piece), draw.pick.lottery);
    excerpt.whole_groups = draw.pick.companions.value_or(discovery::WantedValues(shape.schema.size()));
    table.excerpt = std::make_shared<const discovery::Excerpt>(std::move(excerpt));
    return table;
  }

  Cluster& cluster_;
  const SpreadRules& spread_;
  std::uint64_t seed_;
  const Context& context_;
  std::map<ir::RelationId, Draw> draws_;
};

}  // namespace

void pick_rows_task(Task& task) {
  const auto program = rebuild_program(task.arguments.get<std::string_view>(), task.context);
  const auto picks = task.arguments.get<std::vector<RowPick>>();
  for (const RecordView& record : task.input.records) {
    task.context.check_cancelled();
    const RowPick& pick = *std::ranges::find(picks, record.key, &RowPick::relation);
    const Piece piece = decode_piece(record.bytes, program->shapes, pick.relation);
    const std::vector<RowId> rows = picked_rows(piece, pick);
    if (rows.empty()) continue;
    PieceEncoder(piece, {.columns = program->shapes[pick.relation].columns}).encode(rows, [&](std::string bytes) {
      task.output.record(record.key, std::move(bytes));
    });
    task.output.record(picked_count_key, to_wire(PickedCount(pick.relation, rows.size())));
  }
}

std::vector<ExcerptedSource> draw_excerpts(Cluster& cluster, std::span<const SourceSpec> specs, std::size_t most_rows,
                                           std::uint64_t seed, const Job& job) {
  if (specs.empty()) return {};
  BareReport report;  // each source's error is in its own report too
  const SpreadRules spread = spread_rules(cluster, file_that_reads(specs, report), job, report);
  auto tables = ExcerptDrawer(cluster, spread, most_rows, seed, job.context).run();
  std::vector<ExcerptedSource> sources;
  for (const SourceSpec& spec : specs) {
    const auto read = std::ranges::find(spread.sources, spec.name, &SourceReport::name);
    if (read == spread.sources.end() || (!read->error && !tables.contains(spec.name))) throw Error(report.errors.at(0));
    sources.push_back({tables[spec.name], *read});
  }
  return sources;
}

}  // namespace limno::cluster
