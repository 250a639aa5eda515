#pragma once

#include "repair/findings.h"

namespace limno::blame {

// The violations that no flaw or vote has explained, as an explicit hypergraph of bounded size.
struct OpenEdges {
  static constexpr std::uint32_t no_node = UINT32_MAX;

  struct Member {
    std::uint32_t node = 0;
    float weight = 1;      // its share of the blame for this violation, before others are seen
    bool carrier = false;  // it holds a value that the clause reads
  };
  struct Edge {
    const Clause* clause = nullptr;
    std::uint64_t begin = 0, end = 0;  // in `members`
    double violations = 1;             // more for one that stands for all those of a heavy row
    // Where the clause demands that two cells be equal, the nodes that hold them.
    std::uint32_t left = no_node, right = no_node;
  };

  Buffer<Cell> nodes;
  Buffer<Member> members;
  Buffer<Edge> edges;
  // By rule: the rows of violations that were too many to list.
  std::map<std::uint32_t, double> unlisted_rows;

  std::span<const Member> members_of(const Edge& edge) const {
    return {members.data() + edge.begin, edge.end - edge.begin};
  }
};

OpenEdges list_open_edges(Scene& scene, const Findings& findings);

}  // namespace limno::blame
