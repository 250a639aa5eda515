"""Solutions of SPARQL queries in a form that can be compared: a list of dicts from variables to pyoxigraph's terms."""

import json
from collections import Counter

import pyoxigraph as ox


def rows_of(solutions):
    names = [variable.value for variable in solutions.variables]
    return [{name: row[name] for name in names if row[name] is not None} for row in solutions]


def ask_limno(limno, query, *arguments):
    """The variables and the rows that `limno query` gives."""
    document = limno.json("query", "--sparql", query, *arguments, code=0)
    standard = json.dumps({"head": document["head"], "results": document["results"]})
    return document["head"]["vars"], rows_of(ox.parse_query_results(standard, ox.QueryResultsFormat.JSON))


def spelt(rows):
    return [" ".join(f"?{name}={term}" for name, term in sorted(row.items())) for row in rows]


def bag(rows):
    return Counter(spelt(rows))


def canonical(rows, ordered):
    """Equal for results that differ only in the labels of blank nodes and, unless `ordered`, in order."""
    graph = ox.Dataset()
    for place, row in enumerate(rows):
        node = ox.BlankNode()
        graph.add(ox.Quad(node, ox.NamedNode("urn:place"), ox.Literal(place if ordered else 0)))
        for name, term in row.items():
            graph.add(ox.Quad(node, ox.NamedNode(f"urn:variable:{name}"), term))
    graph.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, graph))
