"""SPARQL's operators, functions and aggregates: against pyoxigraph where it keeps to the standard, and by a table."""

import struct

import pyoxigraph as ox
import pytest

from sparql_results import ask_limno, rows_of

XSD = "http://www.w3.org/2001/XMLSchema#"
PREFIXES = f"PREFIX xsd: <{XSD}> PREFIX : <http://e/> "

# pyoxigraph respells what it stores, so these are all canonical.
NUMBERS = ["0", "1", "-7", "16777217", "2.5", "-2.5", "0.125", '"1"^^xsd:double', '"-0.75"^^xsd:double']
NUMBERS += ['"0.1"^^xsd:float', '"16777216"^^xsd:float', '"NaN"^^xsd:double', '"INF"^^xsd:float']
STRINGS = ['""', '"1"', '"true"', '"1.5"', '"ab"', '"b"', r'"a\"b\\\n"', '"é😀 B"', '"en"', '"ab"@en', '"b"@fr-ca']
MOMENTS = ['"2024-02-29T23:59:58.5Z"^^xsd:dateTime', '"2024-03-01T05:29:58.5+05:30"^^xsd:dateTime']
MOMENTS += ['"2024-03-01T00:00:00"^^xsd:dateTime', '"-0044-03-15T12:00:00-01:00"^^xsd:dateTime']
MOMENTS += ['"2024-03-01"^^xsd:date', '"1969-12-31Z"^^xsd:date', '"1999"^^xsd:gYear']
OTHERS = ["true", "false", ":a", ":b", '"x"^^:unit', '"y"^^:unit']
POOL = NUMBERS + STRINGS + MOMENTS + OTHERS
ORDERED = [term for term in POOL if "@" not in term and "NaN" not in term and term != "true"]

OF_ONE = """STR(?a); LANG(?a); DATATYPE(?a); isIRI(?a); isBlank(?a); isLiteral(?a); isNumeric(?a); -?a; +?a; ABS(?a)
    CEIL(?a); FLOOR(?a); STRLEN(?a); UCASE(?a); LCASE(?a); ENCODE_FOR_URI(?a); SUBSTR(?a, 2); SUBSTR(?a, 2, 1); YEAR(?a)
    MONTH(?a); DAY(?a); HOURS(?a); MINUTES(?a); SECONDS(?a); TZ(?a); TIMEZONE(?a); xsd:boolean(?a); xsd:integer(?a)
    xsd:double(?a); xsd:float(?a); xsd:string(?a); xsd:dateTime(?a); xsd:date(?a); STRLANG(?a, "en"); STRDT(?a, :unit)
    REGEX(?a, "^A.", "i"); REGEX(?a, "a b", "x"); REGEX(?a, ".", "q"); REPLACE(?a, "(a)|b", "[$1]"); ?a = :a
    ?a != "ab"@en; ?a IN (1, "b", :a); ?a NOT IN (:a, :b); COALESCE(?a + 1, STRLEN(?a), ?none)
    BOUND(?a) && !BOUND(?none)"""
OF_TWO = """?a = ?b; ?a != ?b; ?a + ?b; ?a - ?b; ?a * ?b; (?a + 3) / ?b; sameTerm(?a, ?b); CONCAT(?a, ?b)
    CONTAINS(?a, ?b); STRSTARTS(?a, ?b); STRENDS(?a, ?b); STRBEFORE(?a, ?b); STRAFTER(?a, ?b)
    LANGMATCHES(LANG(?a), ?b)"""


def listed(text):
    return [part.strip() for line in text.splitlines() for part in line.split(";")]


def comparable(term):
    """A float by its bits, since there is more than one way to spell it."""
    kind = {XSD + "float": "f", XSD + "double": "d"}.get(isinstance(term, ox.Literal) and term.datatype.value)
    return f"{kind}{struct.unpack(kind, struct.pack(kind, float(term.value)))}" if kind else str(term)


def differences(limno, pool, expressions, pattern):
    data = PREFIXES + "".join(f":t{i} :p {term} .\n" for i, term in enumerate(pool))
    outputs = " ".join(f"({expression} AS ?r{i})" for i, expression in enumerate(expressions))
    query = f"{PREFIXES} SELECT ?s ?t {outputs} {pattern}"
    store = ox.Store()
    store.load(data, ox.RdfFormat.TURTLE)

    def cells(rows):
        term = {ox.NamedNode(f"http://e/t{i}"): text for i, text in enumerate(pool)}.get
        return {
            (expression, term(row.get("s")), term(row.get("t"))): comparable(row.get(f"r{i}"))
            for row in rows
            for i, expression in enumerate(expressions)
        }

    ours = cells(ask_limno(limno, query, limno.write("pool.ttl", data))[1])
    theirs = cells(rows_of(store.query(query)))
    assert theirs
    assert ours.keys() == theirs.keys()
    return [f"{key}: {ours[key]}, not {theirs[key]}" for key in ours if ours[key] != theirs[key]]


PAIRS = "{ ?s :p ?a . ?t :p ?b }"


@pytest.mark.parametrize(
    ("pool", "expressions", "pattern"),
    [
        (POOL, OF_ONE, "{ ?s :p ?a }"),
        (NUMBERS + STRINGS + OTHERS, OF_TWO, PAIRS),
        ([term for term in POOL if "@" not in term], "!?a; ?a && ?b; ?a || ?b; IF(?a, ?b, 1/0)", PAIRS),
        (ORDERED, "?a < ?b; ?a <= ?b; ?a > ?b; ?a >= ?b", "{ ?s :p ?a . ?t :p ?b FILTER(?s != ?t) }"),
        (POOL, "?b", "{ ?s :p ?a . ?t :p ?b FILTER(?a = ?b) }"),
        (
            NUMBERS[:7],
            "SUM(?b); AVG(?b); MIN(?b); MAX(?b); SUM(DISTINCT FLOOR(?b / 4)); COUNT(DISTINCT ?b > 0);"
            "SUM(?a / ?b); COUNT(DISTINCT *)",
            "{ ?s :p ?a . ?u :p ?b FILTER(?b <= ?a) BIND(?s AS ?t) } GROUP BY ?s ?t",
        ),
    ],
    ids=["one", "two", "logic", "order", "join", "aggregates"],
)
def test_agrees_with_pyoxigraph(limno, pool, expressions, pattern):
    found = differences(limno, pool, listed(expressions), pattern)
    assert not found, "\n".join(found)


def values_of(limno, query):
    rows = ask_limno(limno, PREFIXES + query, limno.write("one.nt", "<http://e/a> <http://e/p> <http://e/b> .\n"))[1]
    return [{name: term.value for name, term in row.items()} for row in rows]


NINES = "9" * 38
EXPECTED = {
    "0.1 + 0.2": "0.3",
    "0 / 2.5": "0",
    "false < true": "true",
    '"NaN"^^xsd:double < 1': "false",
    "?none IN ()": "false",
    "2 / 3": "0.666666666666666666",
    "(1 / 3) * (1 / 3) * (1 / 3) > 0.037": "true",
    f"{NINES} - 1": NINES[:-1] + "8",
    f"{NINES} + 1": None,
    f"{NINES} / {NINES}": "1",
    f"-{NINES} / 3": "-" + "3" * 38,
    f"{NINES} / 0.1": None,
    f"isNumeric({NINES}0)": "true",
    "ROUND(-2.5)": "-2",
    "ROUND(2.5e0)": "3",
    "ROUND(0.49999999999999994e0)": "0",
    "1e0 / 0": "INF",
    '"1e999"^^xsd:double + 0': "INF",
    '"1e-999"^^xsd:double + 0': "0",
    'STR("01"^^xsd:int)': "01",
    'xsd:string("01"^^xsd:int)': "1",
    'xsd:integer(" 12 ")': "12",
    "xsd:decimal(0.1e0)": "0.1",
    "xsd:byte(128)": None,
    '"127"^^xsd:byte + 1': "128",
    '"128"^^xsd:byte + 1': None,
    '"-0"^^xsd:nonNegativeInteger = 0': "true",
    '!"x"^^xsd:integer': "true",
    '"x"^^xsd:integer = "x"^^xsd:integer': "true",
    '"x"^^xsd:integer != "x"': None,
    '!"x"@en': "false",
    '"a"@en < "b"@en': None,
    ":a <= :a": None,
    '"1999-12-31T24:00:00"^^xsd:dateTime = "2000-01-01T00:00:00"^^xsd:dateTime': "true",
    '"2006-08-23"^^xsd:date = "2006-08-23Z"^^xsd:date': None,
    'xsd:gMonthDay("2024-02-29T01:02:03Z"^^xsd:dateTime)': "--02-29Z",
    'SUBSTR("abc", 0, 2)': "a",
    r'REPLACE("a.b", ".", "$1", "q")': "a$1b",
    r'REPLACE("ab", "a", "$")': None,
    r'REPLACE("aéb", "x*", "-")': "-a-é-b-",
    r'REGEX("é_1", "^\\w+$")': "true",
    'REGEX("a", CONCAT("(", ""))': None,
    'IRI("http://e/a b")': None,
    'STRLANG("a", "not a tag")': None,
    "YEAR(NOW()) > 2000": "true",
}
WELL_FORMED = {
    "date": (["2024-02-29", "12345-01-01+14:00"], ["2023-02-29", "2024-1-01", "2024-01-01+14:01", ""]),
    "time": (["24:00:00", "01:02:03.4Z"], ["24:00:01", "01:02", "01:02:03."]),
    "dateTimeStamp": (["2024-01-01T00:00:00Z"], ["2024-01-01T00:00:00"]),
    "gDay": (["---31"], ["--31"]),
    "double": (["+1.e-3", "-INF"], ["inf", "1e", ".", " 1"]),
    "unsignedLong": (["18446744073709551615"], ["18446744073709551616", "-1", NINES + "0"]),
    "boolean": (["0"], ["True"]),
    "duration": (["-P1Y2M3DT4H5M6.7S", "PT1M"], ["P", "P1DT", "P1S"]),
    "base64Binary": (["", "YWI="], ["YWJ=", "Y"]),
    "hexBinary": (["0a"], ["0"]),
    "NCName": (["é-1"], ["a:b"]),
}
for datatype, (valid, invalid) in WELL_FORMED.items():
    for text in valid + invalid:
        EXPECTED[f'<urn:limno:wellFormed>("{text}"^^xsd:{datatype})'] = str(text in valid).lower()


def test_corners(limno):
    outputs = " ".join(f"({expression} AS ?r{i})" for i, expression in enumerate(EXPECTED))
    [row] = values_of(limno, f"SELECT {outputs} {{}}")
    assert {expression: row.get(f"r{i}") for i, expression in enumerate(EXPECTED)} == EXPECTED


def test_order_of_terms(limno):
    terms = ["UNDEF", ":a", ":b", '"NaN"^^xsd:double', '"-INF"^^xsd:float', "2e0", "10", "9007199254740992e0"]
    terms += ["9007199254740993", '"2000-01-02T00:00:00+14:00"^^xsd:dateTime', '"2000-01-01T12:00:00Z"^^xsd:dateTime']
    terms += ["false", "true", r'"\n"', '"B"', '"a"', '"a"@en', '"é"', '"a"^^:unit']
    rows = " ".join(f"({i} {term})" for i, term in reversed(list(enumerate(terms))))
    found = values_of(limno, f"SELECT ?i {{ VALUES (?i ?x) {{ {rows} }} }} ORDER BY ?x")
    assert [int(row["i"]) for row in found] == list(range(len(terms)))


def test_equal_values_tie(limno):
    found = values_of(limno, "SELECT ?i { VALUES (?i ?x) { (3 1) (1 01) (4 1e0) (2 1.0) } } ORDER BY ?x ?i")
    assert [row["i"] for row in found] == list("1234")


@pytest.mark.parametrize("terms", ["1e100 1e0 -1e100 01 1", "1 01 -1e100 1e100 1e0"])
def test_aggregates_ignore_the_order_of_solutions(limno, terms):
    outputs = '(GROUP_CONCAT(?x; SEPARATOR="|") AS ?all) (SAMPLE(?x) AS ?one) (MAX(IF(?x > 1, 0, ?x)) AS ?most)'
    assert values_of(limno, f"SELECT {outputs} {{ VALUES ?x {{ {terms} }} }}") == [
        {"all": "-1e100|01|1|1e0|1e100", "one": "-1e100", "most": "1e0"}
    ]


def test_few_rows_of_a_large_dictionary(limno):
    """Results are remembered in fewer slots than there are terms, so some terms share one."""
    lines = (f'<http://e/s{i}> <http://e/p{i % 37}> "{i}" .\n' for i in range(60_000))
    query = "SELECT (SUM(xsd:integer(?o)) AS ?sum) { { SELECT DISTINCT ?o { ?s :p0 ?o } }"
    query += " FILTER(STRENDS(?o, '1') || ?o > '3') }"
    [row] = ask_limno(limno, PREFIXES + query, limno.write("many.nt", "".join(lines)))[1]
    assert int(row["sum"].value) == sum(i for i in range(0, 60_000, 37) if i % 10 == 1 or str(i) > "3")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("RAND()", "RAND"),
        ("MD5(?o)", "MD5"),
        (":f(?o)", "<http://e/f> is not supported"),
        ("xsd:integer(1, 2)", "takes 1 argument"),
        ('REGEX(?o, "(")', "not a regular expression"),
        ('REGEX(?o, "a", "g")', "the flags 'g'"),
        ('REPLACE(?o, "[a-z-[b]]", "")', "subtracting"),
    ],
)
def test_refusals(limno, expression, message):
    query = f"{PREFIXES} SELECT * {{ ?s ?p ?o FILTER({expression}) }}"
    assert (
        message in limno.run("query", "--sparql", query, limno.write("one.nt", "<a:a> <a:p> <a:b> .\n"), code=2).stderr
    )
