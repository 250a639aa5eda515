"""The W3C's SPARQL evaluation tests, run from their manifests through `limno query`."""

import re
from collections import defaultdict

import pyoxigraph as ox
import pytest

from sparql_results import ask_limno, canonical, rows_of, spelt
from w3c import MF, Manifest, path_of, unpack

QT = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#"
RS = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#"

SIZES = {
    "sparql10/basic": 27,
    "sparql10/triple-match": 4,
    "sparql10/optional": 7,
    "sparql10/expr-equals": 15,
    "sparql10/expr-ops": 18,
    "sparql10/open-world": 18,
    "sparql11/negation": 12,
    "sparql11/exists": 6,
    "sparql11/property-path": 33,
}


@pytest.fixture(scope="module")
def suite(public_data, tmp_path_factory):
    return unpack(public_data, "sparql-eval", tmp_path_factory.mktemp("w3c")) / "sparql"


def triples_in(node, **options):
    """Parsed without a store, which would rewrite numbers."""
    return ox.parse(path=path_of(node), format=ox.RdfFormat.TURTLE, base_iri=node.value, **options)


def dataset(manifest, action):
    """A test's default and named graphs, as N-Quads."""
    graphs = [(file, ox.DefaultGraph()) for file in manifest.objects(action, QT + "data")]
    graphs += [(file, file) for file in manifest.objects(action, QT + "graphData")]
    quads = [ox.Quad(*quad.triple, name) for file, name in graphs for quad in triples_in(file, rename_blank_nodes=True)]
    return ox.serialize(quads, format=ox.RdfFormat.N_QUADS)


def expected_result(node):
    """The variables and rows of a SELECT, or the truth of an ASK."""
    if node.value.endswith(".srx"):
        result = ox.parse_query_results(path=path_of(node), format=ox.QueryResultsFormat.XML)
        if isinstance(result, ox.QueryBoolean):
            return bool(result)
        return {variable.value for variable in result.variables}, rows_of(result)
    objects = defaultdict(list)
    for quad in triples_in(node):
        for subject in (quad.subject, None):
            objects[subject, quad.predicate.value.removeprefix(RS)].append(quad.object)
    rows = [
        {objects[cell, "variable"][0].value: objects[cell, "value"][0] for cell in objects[solution, "binding"]}
        for solution in objects[None, "solution"]
    ]
    return {name.value for name in objects[None, "resultVariable"]}, rows


def mistake(limno, manifest, entry):
    action = manifest.object(entry, MF + "action")
    file = manifest.object(action, QT + "query")
    # Limno has only SELECT, so an ASK becomes the question whether its pattern has a solution.
    query = re.sub(r"(?im)^\s*ask\b", "SELECT *", path_of(file).read_text())
    limno.write("query.rq", f"BASE <{file.value}>\n{query}")
    limno.write("data.nq", dataset(manifest, action))
    variables, rows = ask_limno(limno, "@query.rq", "data.nq", "--with", 'default_graph = "unnamed"')

    expected = expected_result(manifest.object(entry, MF + "result"))
    if isinstance(expected, bool):
        return None if bool(rows) == expected else f"not {expected}"
    ordered = re.search(r"(?i)order\s+by", query) is not None
    if (set(variables), canonical(rows, ordered)) == (expected[0], canonical(expected[1], ordered)):
        return None
    return f"{variables} {spelt(rows)}, not {expected[0]} {spelt(expected[1])}"


@pytest.mark.parametrize("folder", SIZES)
def test_w3c_sparql(limno, suite, folder):
    manifest = Manifest(suite / folder / "manifest.ttl")
    mistakes = {entry.value.rpartition("#")[2]: mistake(limno, manifest, entry) for entry in manifest.entries()}
    assert len(mistakes) == SIZES[folder]
    assert not [f"{name}: {text}" for name, text in mistakes.items() if text]
