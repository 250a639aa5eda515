"""SPARQL views in a workspace have the solutions of a fresh check, under random changes of triples."""

import json
import re

import pytest

from random_cases.case import seeds
from random_sparql import GRAPHS, NODES, PREDICATES, Maker
from watched_views import Watcher, watch

INTEGER = "^^<http://www.w3.org/2001/XMLSchema#integer>"
OBJECTS = [*NODES, *NODES, '"x"', *(f'"{number}"{INTEGER}' for number in (1, 2, 3))]


def statement(maker, named):
    graph = maker.choice(["", *GRAPHS]) if named else ""
    return f"{maker.choice(NODES)} {maker.choice(PREDICATES)} {maker.choice(OBJECTS)} {graph} .\n"


def as_one_text(query):
    """A solution becomes one text, so that no change of the data changes the view's types."""
    parts = "".join(f', COALESCE(STR({name}), "-"), "|"' for name in sorted(set(re.findall(r"\?\w+", query))))
    return f'SELECT (CONCAT("row "{parts}) AS ?text) {{ {{ {query} }} }}'


@pytest.mark.parametrize("seed", seeds(8))
def test_random_queries_under_random_changes(limno, seed):
    maker = Maker(seed)
    named = seed % 2 == 1
    graphs = {name: {statement(maker, named) for _ in range(20)} for name in ("g", "h")[: 1 + (seed % 4 > 1)]}
    rules = "".join(f'source {name} = "{name}.nq"\n' for name in graphs)
    for i in range(5):
        rules += f"view q{i} = sparql {', '.join(graphs)} {{ {as_one_text(maker.query())} }}" + watch(f"q{i}", ["text"])
    limno.write("rules.limno", rules)
    for name, statements in graphs.items():
        limno.write(f"{name}.nq", "".join(sorted(statements)))
    watcher = Watcher(limno)

    for _ in range(5):
        name = maker.choice(list(graphs))
        gone = set(maker.sample(sorted(graphs[name]), maker.randint(0, 3)))
        new = {statement(maker, named) for _ in range(3)} - graphs[name]
        graphs[name] = graphs[name] - gone | new
        limno.write(f"{name}.nq", "".join(sorted(graphs[name])))
        arguments = []
        for option, statements in [("delete", gone), ("insert", new)]:
            if statements:
                arguments += [f"--{option}", f"{name}={limno.write(f'{option}.nq', ''.join(sorted(statements)))}"]
        watcher.update(*arguments)


def start(limno, triples, query, rule="never v(s)"):
    limno.write("g.ttl", f"@prefix : <urn:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n{triples}")
    limno.write("rules.limno", f'source g = "g.ttl"\nview v = sparql g {{ PREFIX : <urn:> {query} }}\nrule r: {rule}')
    return limno.json("init", "ws", "rules.limno")["rules"][0]


def insert(limno, triples):
    """The rule's result, and the match of each added violation."""
    limno.write("new.ttl", f"@prefix : <urn:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n{triples}")
    (rule,) = limno.json("update", "ws", "--insert", "g=new.ttl", "--violations", "changed.jsonl")["rules"]
    changed = map(json.loads, (limno.folder / "changed.jsonl").read_text().splitlines())
    return rule, [violation["match"]["s"] for violation in changed if violation["change"] == "added"]


def test_a_new_path_names_its_triples(limno):
    start(limno, ":a :p :b . :b :p :c . :x :p :y .", "SELECT ?n { ?n :p+ ?n FILTER(?n = :a) }")
    rule, (match,) = insert(limno, ":c :p :a .")
    assert [triple["subject"] for triple in match["triples"]] == ["<urn:a>", "<urn:b>", "<urn:c>"]
    assert rule["examples"][0]["s"]["triples"] == match["triples"]


def test_a_float_that_comes_later_meets_its_equals(limno):
    start(limno, ":a :p 16777217 . :b :q 5 .", "SELECT ?a ?b { ?a :p ?x . ?b :q ?y FILTER(?x = ?y) }")
    assert insert(limno, ':c :q "16777216"^^xsd:float .')[0]["added"] == 1


def test_a_value_that_does_not_fit_the_frozen_type_is_a_misfit(limno):
    start(limno, ":a :age 3 . :b :age 40 .", "SELECT ?who ?age { ?who :age ?age }", "v(s) -> s.age is integer")
    _, added = insert(limno, ':c :age "old" . :d :age 7 .')
    assert [match["values"]["age"] for match in added] == ["old"]


def test_limit_keeps_the_same_ties_in_any_order_of_the_data(limno):
    start(limno, ":m :p 1 . :z :p 1 .", "SELECT ?s { ?s :p ?n } ORDER BY ?n LIMIT 1")
    rule, added = insert(limno, ":b :p 1 .")
    assert (rule["removed"], [match["values"]["s"] for match in added]) == (1, ["urn:b"])
    limno.write("g.ttl", "@prefix : <urn:> . :z :p 1 . :m :p 1 . :b :p 1 .")
    assert limno.json("check", "rules.limno")["rules"][0]["examples"][0]["s"]["values"]["s"] == "urn:b"


def test_dates_keep_the_order_of_day_and_month(limno):
    start(limno, ':a :born "12/31/2020" .', "SELECT ?day { ?who :born ?day }", "v(s) -> month(s.day) = 12")
    assert insert(limno, ':b :born "12/01/2020" . :c :born "01/12/2020" .')[1][0]["values"] == {"day": "01/12/2020"}


@pytest.mark.parametrize(
    ("first", "later"),
    [(":a :lat 1.5 .", "1.25"), (":a :lat 1 .", "1.25"), (":a :other 1 .", "2"), (":a :lat 1.5 .", "1.2500000001")],
)
def test_a_column_of_a_view_widens(limno, first, later):
    start(limno, first, "SELECT ?who ?lat { ?who :lat ?lat }", "v(s) -> s.lat is decimal and s.lat < 90")
    rule, added = insert(limno, f":b :lat {later} . :c :lat 91 .")
    assert (rule["added"], rule["removed"], [match["values"]["who"] for match in added]) == (1, 0, ["urn:c"])
    rule, added = insert(limno, ":d :lat 89.999 . :e :lat 90.001 .")
    assert (rule["added"], rule["removed"], [match["values"]["who"] for match in added]) == (1, 0, ["urn:e"])
    assert limno.json("status", "ws")["rules"][0]["violations"] == 2


def test_what_the_clock_changes_is_reported_when_a_view_widens(limno):
    limno.write("g.ttl", '<urn:a> <urn:due> "2030-01-01T00:00:00.5" .')
    view = "view v = sparql g { SELECT ?due { ?who <urn:due> ?due } }"
    limno.write("rules.limno", f'source g = "g.ttl"\n{view}\nrule r: v(s) -> s.due > now()')
    limno.run("init", "ws", "rules.limno", "--now", "2029-01-01", code=0)
    limno.write("new.ttl", '<urn:b> <urn:due> "2040-01-01T00:00:00.125" .')
    (rule,) = limno.json("update", "ws", "--insert", "g=new.ttl", "--now", "2031-01-01")["rules"]
    assert (rule["violations"], rule["added"], rule["removed"], rule["skipped"]) == (1, 1, 0, 0)
