#include <algorithm>

#include "discover/columns/subject.h"
#include "discover/statistics.h"

namespace limno::discovery::columns {

bool is_required(const Subject& subject) {
  if (subject.cells.nulls == 0) return true;
  std::vector<RowId> empty;
  for (RowId place = 0; place < subject.table.sample.size(); ++place) {
    if (subject.cells.state(subject.table.sample.rows[place]) == State::null) empty.push_back(place);
  }
  // An empty cell is often right, so it gets half the room that other dirt does, and the benefit of any doubt.
  const double rate =
      rate_at_most(static_cast<double>(subject.coded.nulls), static_cast<double>(subject.table.sample.size()));
  return rate <= subject.most_dirt / 2 && !subject.is_explained(empty);
}

}  // namespace limno::discovery::columns
