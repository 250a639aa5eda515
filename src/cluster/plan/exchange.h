#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/pieces/shape.h"
#include "cluster/plan/query.h"
#include "limno/unstable/cluster.h"

// The driver's half of spreading queries over a cluster, after "Parallel Discrepancy Detection and Incremental
// Detection" (Fan, Tian, Wang and Yin, 2021). The tasks' half is received.h.
namespace limno::cluster {

// A relation's rows, as records that are encoded pieces, under any keys. They are read up to three times, so keep them.
struct Supply {
  Dataset pieces;
  std::uint64_t rows = 0;
};

struct Supplies {
  std::vector<Shape> shapes;  // as the program's relations; any will do for one that no query reads
  std::vector<Supply> rows;   // likewise

  // For incremental work: sets of changed rows, such as the deleted and the inserted, each as the program's relations
  // and with no rows where there are none. With any set here, only the blocks that changed rows touch get rows at all.
  // Then, whichever of the sets and of `rows` are put together, an answer lies in exactly one block if it has a
  // changed row or its subqueries can read one, or if its `together` group has such an answer. Other answers lie in
  // one block or in none, and in which does not depend on the choice of sets.
  std::vector<std::vector<Supply>> changes;
};

// Map a task over `data` that has `plan` among its arguments, and make a Received of the two there. One that needs no
// shuffle may have more partitions than there are workers.
struct Stage {
  Dataset data;
  std::string plan;
  std::vector<std::size_t> queries;  // rising
  bool shuffled = true;
};

// How one query was spread.
struct Placement {
  // Set if it cannot be distributed; it is then in no stage.
  std::optional<Diagnostic> refusal;
  std::vector<Diagnostic> notes;  // such as that a large table is copied to every worker

  // Whether a row can be in two blocks as one and the same atom.
  bool copies_rows = false;
  // Whether a row can be in two blocks at all, as it can if two atoms of its relation have different keys. If not,
  // counts of distinct rows just add up.
  bool shares_rows = false;
  // Whether answers that agree in all that the query equates can lie in two blocks. Block::whole tells which.
  bool splits_keys = false;
};

struct Exchange {
  // Usually one shuffle for all, and an unshuffled stage for each relation that has queries of one row.
  std::vector<Stage> stages;
  std::vector<Placement> placements;  // as the queries
  std::vector<Dataset> kept;          // to drop when the stages are no longer needed
};

// Gathers statistics, plans and routes. It collects once for statistics (not at all for one worker, or for queries of
// one row), once more for changes or for ranges, and once for each level of subqueries that are answered beforehand.
// The shuffle itself runs when a stage is first collected. Its own tasks need no program.
Exchange exchange(Cluster& cluster, std::span<const Query> queries, const Supplies& supplies,
                  const PlanOptions& options, const Context& context);

}  // namespace limno::cluster
