"""Views on a cluster have the rows that they have on one machine, or are refused by name."""

import json
import random
import re

import pytest

import limno
from clusters import NOW, LocalCluster, agree, check, listed, totals, whatever
from random_cases.case import Case, random_case, seeds
from random_sparql import Maker


def without(violations, *columns):
    table = violations if hasattr(violations, "column_names") else violations.to_arrow()
    return listed(table.drop_columns([name for name in columns if name in table.column_names]))


def same_but_for_order(rules, cluster, *unordered):
    """A join's rows come in the order of its plan, so their numbers are left out."""
    spread = check(rules, cluster=cluster)
    single = whatever(limno.check, rules, violations=True, now=NOW)
    assert totals(spread) == totals(single)
    if not single.errors:
        assert without(spread.violations, "row", *unordered) == without(single.violations, "row", *unordered)
    return totals(spread)


def write(folder, rules, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    (folder / "rules.limno").write_text(rules)
    return folder / "rules.limno"


@pytest.mark.parametrize("seed", seeds(12))
def test_random_views(tmp_path, seed):
    whole = random_case(seed, portable=False)
    names = [name for name in whole.statements if re.match(r"(probe|filled|view|whole)\d", name)]
    statements = {name: whole.statements[name] for name in names}
    for name in names:
        if name.startswith(("probe", "view")):
            cells = "x.c is not null" if name.startswith("probe") else "x.k is not null or x.s is not null"
            statements[f"all_{name}"] = f"rule all_{name}: never {name}(x), {cells}"
    rules = Case(whole.tables, statements).write(tmp_path)
    same_but_for_order(rules, LocalCluster(1 + seed % 5, twice=True, force_split=seed % 2 == 0))


@pytest.mark.parametrize(
    "view",
    [
        "select o.n as n for t(o), o.n > 20",
        "select distinct o.kind as n for t(o)",
        "select sum(o.n) as n, o.kind as kind for t(o) group by o.kind",
        "select distinct count(*) as n for t(o) group by o.kind",
        "select count(*) as n, max(o.n) as most for t(o)",
        "select count(*) as n, max(o.n) as most for t(o), o.n < 0",
        "select o.n as n for t(o), o.n > 90 union all select distinct o.kind as n for t(o)",
        "select o.n as n for t(o), not exists(t(p), p.n = o.n + 1)",
        "select o.n as n for t(o), exists(t(p), p != o, levenshtein(o.word, p.word) <= 1)",
        "select o.n as n for t(o), o.n < 0",
    ],
)
def test_a_view_of_one_table_numbers_its_rows_and_names_their_sources_alike(tmp_path, view):
    chance = random.Random(1)
    rows = "".join(f"{chance.randrange(100)},{chance.randrange(9)},w{chance.randrange(9999)}\n" for _ in range(900))
    text = f"""source t = "t.csv"
               view v = {view}
               view w = select x.n as n for v(x)
               rule all: never v(x), x.n >= 0
               rule nested: never w(x), x.n >= 0"""
    rules = write(tmp_path, text, t_csv="n,kind,word\n" + rows)
    spread = agree(rules, cluster=LocalCluster(3), examples=1000)
    single = limno.check(rules, now=NOW, examples=1000)
    assert not single.errors

    def examples(result):
        return [sorted(map(json.dumps, rule["examples"])) for rule in json.loads(result.to_json())["rules"]]

    assert examples(spread) == examples(single)


def graph_rules(query, sources="g"):
    return f"""source g = "g.trig"
               source h = "h.trig"
               view v = sparql {sources} {{ {query} }}
               rule all: never v(x)"""


@pytest.mark.parametrize("seed", seeds(30))
def test_random_queries(tmp_path, seed):
    maker = Maker(seed)
    files = {"g_trig": maker.trig(named=seed % 3 > 0), "h_trig": maker.trig(named=False)}
    compared = 0
    while compared < 3:
        rules = write(tmp_path, graph_rules(maker.query(), "g, h" if seed % 5 == 0 else "g"), **files)
        cluster = LocalCluster(1 + seed % 4, force_split=seed % 2 == 0)
        if re.search(r"it has (LIMIT|OFFSET|a path with)", check(rules, cluster=cluster).to_json()):
            continue
        # Which witness a distinct row keeps follows the order too.
        same_but_for_order(rules, cluster, "triples", "triples_cut")
        compared += 1


def people(count):
    chance = random.Random(2)
    lines = []
    for n in range(count):
        age = {count - 3: "40.25", count - 9: "unknown"}.get(n, chance.randrange(90))
        lines.append(f"<urn:p{n}> <urn:knows> <urn:p{chance.randrange(count)}> .")
        lines.append(f'<urn:p{n}> <urn:age> "{age}" .')
        lines.append(f'<urn:p{n}> <urn:born> "{13 if n == 5 else 1 + n % 12:02}/0{1 + n % 9}/2001" .')
        lines.append(f"<urn:p{n}> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <urn:Person> .")
    return "\n".join(lines + lines[7:30]) + "\n"


def test_solutions_are_typed_together_and_name_their_triples(tmp_path):
    text = """source g = "g.nt"
              view v = sparql g { SELECT ?a ?x ?y ?born WHERE {
                  ?a <urn:knows> ?b ; <urn:age> ?x ; <urn:born> ?born . ?b <urn:age> ?y FILTER(?a != ?b) } }
              rule older: v(s) -> s.x <= s.y + 30
              rule spring: never v(s), month(s.born) = 4
              rule twins: never v(s), v(t), s.a < t.a, s.born = t.born, s.x = t.x"""
    document = same_but_for_order(write(tmp_path, text, g_nt=people(200)), LocalCluster(4, twice=True))
    assert not document["errors"]
    assert all(rule["violations"] > 0 for rule in document["rules"][:2])


@pytest.mark.parametrize("pattern", ["?a <urn:know> ?b", "?a a <urn:Persons>", "?a a <urn:p3>", "?a <urn:age> 500"])
def test_a_misspelt_name_is_pointed_out(tmp_path, pattern):
    text = f'source g = "g.nt"\nview v = sparql g {{ SELECT ?a WHERE {{ {pattern} }} }}\nrule none: never v(s)'
    assert not agree(write(tmp_path, text, g_nt=people(100))).errors


@pytest.mark.parametrize(
    ("query", "construct"),
    [
        ("SELECT ?a WHERE { ?a <urn:knows>+ ?a }", "a path with + or *"),
        ("SELECT ?a WHERE { ?a <urn:age> ?x } ORDER BY ?x LIMIT 3", "LIMIT"),
        ("SELECT ?a WHERE { { SELECT ?a WHERE { ?a <urn:age> ?x } OFFSET 3 } }", "OFFSET"),
    ],
)
def test_a_refusal_names_the_construct_and_stops_only_its_rules(tmp_path, query, construct):
    text = f"""source g = "g.nt"
               view refused = sparql g {{ {query} }}
               view ages = sparql g {{ SELECT ?a ?x WHERE {{ ?a <urn:age> ?x }} ORDER BY ?x }}
               rule first: never refused(s)
               rule second: never ages(s)"""
    document = totals(check(write(tmp_path, text, g_nt=people(20))))
    assert [rule["status"] for rule in document["rules"]] == ["error", "fail"]
    assert document["rules"][1]["violations"] == 20
    assert f"the view 'refused' cannot be computed on a cluster: it has {construct}" in json.dumps(document["errors"])
