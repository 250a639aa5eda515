"""Joins that a query does not spell as a shared variable are exact, and do not become products."""

import pytest

from sparql_results import ask_limno

HEAD = "@prefix : <e:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
JOIN = "?a :p ?x . ?b :q ?y FILTER(?x = ?y)"
# Enough that a product would outlast the fixture's patience, or the limit on memory.
MANY = 50_000


def count(limno, pattern, *arguments):
    _, [row] = ask_limno(limno, f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}", "g.ttl", *arguments)
    return int(row["n"].value)


@pytest.mark.parametrize(("first", "other"), [(10**24, "xsd:float"), (10**14, "1e0")])
def test_long_ids_join_by_value(limno, first, other):
    lines = [f":a{i} :p {first + i} . :b{i} :q {first + i}.0 .\n" for i in range(MANY)]
    limno.write("g.ttl", f"{HEAD}:c :r {other} .\n{''.join(lines)}")
    assert count(limno, JOIN) == MANY
    assert count(limno, "?a :p ?x FILTER EXISTS { ?b :q ?y FILTER(?x = ?y) }") == MANY
    rules = (
        f'source g = "g.ttl"\nview v = sparql g {{ SELECT ?a {{ {JOIN.replace(" :", " e:")} }} }}\nrule r: never v(t)'
    )
    assert limno.check(f"prefix e: <e:>\n{rules}")["r"]["violations"] == MANY


@pytest.mark.parametrize(("datatype", "number"), [("xsd:float", 2**24), ("xsd:double", 2**53)])
@pytest.mark.parametrize(
    ("data", "pattern"),
    [
        (':b :q "{number}"^^{datatype} .', "?b :q ?y"),
        ("", 'VALUES ?y {{ "{number}"^^{datatype} }}'),
        (":b :q {number} .", "?b :q ?z BIND({datatype}(?z) AS ?y)"),
        (":b :q {number} .", '{{ SELECT DISTINCT (?z * "1"^^{datatype} AS ?y) {{ ?b :q ?z }} }}'),
        (':b :q "{number}" ; :type {datatype} .', "?b :q ?z ; :type ?t BIND(STRDT(?z, ?t) AS ?y)"),
    ],
)
def test_a_number_that_meets_a_float_is_rounded(limno, datatype, number, data, pattern):
    data, pattern = (text.format(datatype=datatype, number=number) for text in (data, pattern))
    limno.write("g.ttl", f"{HEAD}:a :p {number}, {number + 1}, {number + 2} . {data}")
    assert count(limno, f"?a :p ?x . {pattern} FILTER(?x = ?y)") == 2


@pytest.mark.parametrize("body", ["UNITED ?a :r ?b", "?a :r ?b UNITED"])
def test_a_union_in_exists_is_not_repeated_for_each_outer_value(limno, body):
    lines = [f":a{i} :p 1 ; :r :b{i} . :b{2 * i} :q 1 .\n" for i in range(MANY)]
    limno.write("g.ttl", f"{HEAD}:a1 :s :b1 .\n{''.join(lines)}")
    body = body.replace("UNITED", "{ ?b :q ?y } UNION { ?a :s ?b }")
    assert count(limno, f"?a :p ?x FILTER EXISTS {{ {body} }}", "--memory", "256MB") == MANY // 2 + 1
