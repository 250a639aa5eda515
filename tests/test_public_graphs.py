"""Rules on two real graphs find their known disagreements, and the same ones as pyoxigraph."""

import gzip
import json

import pyoxigraph
import pytest

PREFIXES = """
prefix owl:   <http://www.w3.org/2002/07/owl#>
prefix xsd:   <http://www.w3.org/2001/XMLSchema#>
prefix mon:   <http://www.semwebtech.org/mondial/10/meta#>
prefix dbo:   <http://dbpedia.org/ontology/>
prefix movie: <http://data.linkedmdb.org/resource/movie/>
"""
# Links are stated in either direction, and some in both.
FILMS = "?a owl:sameAs|^owl:sameAs ?b . "

# The files, a pattern with ?a and ?b, a rule on it, the filter for its violations, and their number.
CASES = {
    "population": (
        "mondial/*.n3.gz",
        "?a owl:sameAs ?item . ?b owl:sameAs ?item . ?a mon:population ?x . ?b mon:population ?y",
        "v(t), t.a < t.b -> t.x = t.y",
        "STR(?a) < STR(?b) && ?x != ?y",
        25,
    ),
    "release_date": (
        "films/*.nt.gz",
        FILMS + "?a dbo:releaseDate ?x . ?b movie:initial_release_date ?y",
        "v(t) -> t.x = t.y",
        "STR(?x) != STR(?y)",
        11,
    ),
    "runtime": (
        "films/*.nt.gz",
        FILMS + "?a dbo:runtime ?x . ?b movie:runtime ?y",
        "v(t) -> abs(t.x - 60 * t.y) <= 1",
        "ABS(?x - 60 * xsd:double(?y)) > 1",
        12,
    ),
}


def load(paths):
    store = pyoxigraph.Store()
    for path in paths:
        store.load(gzip.decompress(path.read_bytes()), pyoxigraph.RdfFormat.TURTLE, lenient=True)
    return store


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("judge", ["rule", "filter"])
def test_known_disagreements_are_found(limno, public_data, name, judge):
    files, pattern, rule, condition, known = CASES[name]
    select = "SELECT DISTINCT ?a ?b ?x ?y WHERE"
    filtered = f"{select} {{ {pattern} FILTER ({condition}) }}"
    store = load((public_data / "graphs").glob(files))
    expected = sorted((row["a"].value, row["b"].value) for row in store.query(PREFIXES + filtered))

    view, rule = (f"{select} {{ {pattern} }}", rule) if judge == "rule" else (filtered, "never v(t)")
    rules = f"{PREFIXES} view v = sparql g {{ {view} }} rule agree: {rule}"
    result = limno.check(rules, f"g={public_data / 'graphs' / files}", "--violations", "found.jsonl", code=1)
    assert result["agree"]["violations"] == len(expected) == known

    rows = [json.loads(line)["match"]["t"] for line in (limno.folder / "found.jsonl").read_text().splitlines()]
    assert all(len(row["triples"]) >= 3 for row in rows)
    assert sorted((row["values"]["a"], row["values"]["b"]) for row in rows) == expected


@pytest.mark.parametrize("files", ["mondial/*.n3.gz", "films/*.nt.gz"])
def test_profile_counts_classes_and_properties(limno, public_data, files):
    store = load((public_data / "graphs").glob(files))
    graph = limno.json("profile", f"g={public_data / 'graphs' / files}", code=0)["sources"][0]["graph"]

    query = "SELECT ?p (COUNT(DISTINCT ?s) AS ?n) { ?s ?p ?o } GROUP BY ?p"
    subjects = {row["p"].value: int(row["n"].value) for row in store.query(query)}
    assert {item["name"]: item["subjects"]["count"] for item in graph["properties"]} == subjects
    query = "SELECT ?c (COUNT(*) AS ?n) { ?s a ?c } GROUP BY ?c"
    instances = {row["c"].value: int(row["n"].value) for row in store.query(query)}
    assert {item["name"]: item["instances"] for item in graph["classes"]} == instances
