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

// All three are as the program's relations. Anything will do for a relation that no query reads.
struct Supplies {
  std::vector<Shape> shapes;
  std::vector<Dataset> pieces;  // as Relation::pieces; they are read twice or more

  // Empty but for incremental work: how many rows are changed ones, inserted or deleted. They have the last ids.
  // Whichever of them are then taken to be there, an answer lies in exactly one block if it has a changed row, or its
  // subqueries can read one, or its `together` group has such an answer. Other answers lie in one block or in none,
  // and few rows are shipped for their sake.
  std::vector<std::uint64_t> changed_rows;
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

  // Those into which its heavy keys were cut, or all of it if it has no key.
  std::size_t split_blocks = 0;
};

struct Exchange {
  // Usually one shuffle for all, and an unshuffled stage for each relation that has queries of one row.
  std::vector<Stage> stages;
  std::vector<Placement> placements;  // as the queries
  std::vector<Dataset> kept;          // to drop when the stages are no longer needed
};

// Gathers statistics, plans and routes. It collects once for statistics (not at all for one worker, or for queries of
// one row), and once or twice more for each level of subqueries that are answered beforehand.
// The shuffle itself runs when a stage is first collected. Its own tasks need no program.
Exchange exchange(Cluster& cluster, std::span<const Query> queries, const Supplies& supplies,
                  const PlanOptions& options, const Context& context);

}  // namespace limno::cluster
