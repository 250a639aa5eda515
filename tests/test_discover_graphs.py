"""Which views and rules `discover` finds in graphs, and which look-alikes it leaves."""

import json
import random

import pytest

from bench.places_data import ATLAS, FAULT_ODDS, MACROS, SURVEY, places_query
from bench.store import connect

PREFIXES = """
@prefix ex: <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def discover(limno, *arguments):
    """Each rule's exceptions by its English."""
    report = limno.json("discover", *arguments, "-o", "found.limno")
    assert not [note for note in report["notes"] if "left out" in note]
    return {rule["english"].rstrip("."): rule["exceptions"] for rule in report["rules"]}


def mine(limno, **files):
    for name, lines in files.items():
        limno.write(f"{name}.ttl", PREFIXES + "\n".join(lines))
    return discover(limno, *(f"{name}.ttl" for name in files))


def broken(rules):
    return {english: count for english, count in rules.items() if count}


def accused(limno, *arguments):
    """By rule, the subjects of the triples in its violations."""
    limno.run("check", *arguments, "--violations", "found.jsonl", code=1)
    subjects = {}
    for line in (limno.folder / "found.jsonl").read_text().splitlines():
        violation = json.loads(line)
        for row in violation["match"].values():
            subjects.setdefault(violation["rule"], set()).update(triple["subject"] for triple in row["triples"])
    return subjects


@pytest.fixture
def chance():
    return random.Random(6)


def test_the_planted_rules_of_places(limno, root):
    with connect() as database:
        database.execute(f"{MACROS.replace(str(FAULT_ODDS), '400')} CREATE TABLE places AS {places_query(4000)}")
        for name, query in [("atlas", ATLAS), ("survey", SURVEY)]:
            limno.write(f"places/{name}.nt", "".join(text for (text,) in database.execute(query).fetchall()))
    assert len(discover(limno, "places")) < 40
    found = accused(limno, "found.limno").values()
    planted = accused(limno, root / "bench/places.limno", "places=places")
    assert len(planted) == 6
    assert [name for name, subjects in planted.items() if not any(subjects <= other for other in found)] == []


def test_the_file_is_the_same_on_any_number_of_threads(limno, public_data):
    files = sorted((public_data / "graphs/mondial").glob("*.gz"))
    texts = set()
    for threads in (1, 3):
        limno.run("discover", *files, "-o", "found.limno", "--threads", threads, code=0)
        texts.add((limno.folder / "found.limno").read_text())
    [text] = texts
    assert "Things that are owl:sameAs one thing have the same meta:population" in text


def test_films_agree_on_dates_that_have_two_names(limno, public_data):
    rules = discover(limno, *sorted((public_data / "graphs/films").glob("*.gz")))
    assert [count for text, count in rules.items() if "releaseDate" in text and "initial_release_date" in text] == [6]


def test_a_schema_in_another_file_holds_however_little_data_there_is(limno):
    schema = [
        "ex:Cat rdfs:subClassOf ex:Animal . ex:Animal owl:disjointWith ex:Person .",
        "ex:owner rdfs:domain ex:Animal ; rdfs:range ex:Person ; a owl:FunctionalProperty .",
        "ex:chip a owl:InverseFunctionalProperty ; rdfs:range xsd:integer .",
        "ex:Cat rdfs:subClassOf [ owl:onProperty ex:chip ; owl:cardinality 1 ] .",
    ]
    data = [f"ex:c{n} a ex:Cat ; ex:owner ex:p{n} ; ex:chip {n} . ex:p{n} a ex:Person ." for n in range(8)]
    data += ['ex:c0 ex:owner ex:c1 . ex:p1 ex:owner ex:p2 ; ex:chip 3, "none" . ex:p4 a ex:Cat .']
    assert broken(mine(limno, data=data, schema=schema)) == {
        f"{english}, as the schema declares": 1
        for english in [
            "Whatever has ex:owner is of class ex:Animal",
            "Every value of ex:owner is of class ex:Person",
            "Nothing has more than one value of ex:owner",
            "Each value of ex:chip belongs to one thing",
            "Every value of ex:chip is a number",
            "Every ex:Cat has exactly 1 ex:chip",
            "Nothing is of more than one of the classes ex:Animal and ex:Person",
        ]
    }


def test_classes_are_inferred(limno):
    lines = ["ex:Cat rdfs:subClassOf ex:Animal . ex:Dog rdfs:subClassOf ex:Animal . ex:legs rdfs:domain ex:Animal ."]
    for n in range(90):
        lines.append(f"ex:a{n} {['a ex:Cat ;', 'a ex:Dog ;', ''][n % 3]} ex:legs 4 .")
        lines.append("" if n == 2 else f'ex:a{n} ex:name "A {n}" .')
        lines.append(f"ex:s{n} ex:street 'S {n}' ." + ("" if n == 7 else f" ex:s{n} ex:town 'T {n}' ."))
    assert broken(mine(limno, data=lines)) == {
        "Every ex:Animal has ex:name": 1,
        "Every thing of no class with ex:street has ex:town": 1,
    }


def test_links_and_their_shapes(limno, chance):
    lines = ["ex:n0 ex:size 1000000 . ex:n150 ex:in ex:n151 . ex:n151 ex:in ex:n150 ."]
    size = {0: 10**6}
    for n in range(1, 150):
        whole = n // 4
        size[n] = size[whole] + 1 if n == 149 else chance.randrange(size[whole] // 5, size[whole] // 2)
        lines.append(f"ex:n{n} ex:in ex:n{whole} ; ex:size {size[n]} . ex:n{whole} ex:holds ex:n{n} .")
        lines.append(f"ex:m{n} ex:spouse ex:w{n} ." + ("" if n == 5 else f" ex:w{n} ex:spouse ex:m{n} ."))
    rules = mine(limno, data=lines)
    assert rules["No chain of ex:in links leads back to its start"] == 2
    assert rules["Every ex:in link is answered by ex:holds the other way"] == 2
    assert rules["Every ex:spouse link is answered by another the other way"] == 1
    assert rules["Where ex:in links two things, the ex:size of the first is at most the ex:size of the second"] == 1


def test_the_miners_of_tables_see_a_star(limno, chance):
    lines = []
    for n in range(600):
        zip_code = chance.randrange(40)
        city = "Nowhere" if n == 9 else f"City {zip_code // 2}"
        lines.append(f'ex:s{n} a ex:Shop ; ex:zip "Z{zip_code}" ; ex:city "{city}" ; ex:code "S-{max(n, 1)}" .')
    rules = broken(mine(limno, data=lines))
    assert rules["Each value of ex:code belongs to one thing"] == 1
    assert [count for english, count in rules.items() if "same zip" in english and "same city" in english] == [1]


def test_variety_is_no_fault(limno, chance):
    lines = []
    for n in range(1000):
        lines.append(f"ex:p{n} a ex:Person ; ex:score {chance.randrange(10**6)} ; ex:lead ex:x{n % 300} .")
        lines += [
            f"ex:p{n} ex:knows ex:p{(n + chance.randrange(1, 1000)) % 1000} ." for _ in range(chance.randrange(4))
        ]
        lines += [f'ex:p{n} ex:nick "N {n}" .'] * (chance.random() < 0.8)
    # The few things with two leads are a class of their own.
    lines += [f"ex:b{n} a ex:Band ; ex:lead ex:x{n}, ex:x{n + 1} ." for n in range(12)]
    rules = mine(limno, data=lines)
    assert not [english for english in broken(rules) if "ex:score is" not in english and "score of" not in english]
    assert "No ex:Person has more than one value of ex:lead" in rules


def test_a_schema_that_goes_in_circles(limno):
    schema = [
        "ex:A rdfs:subClassOf ex:B . ex:B rdfs:subClassOf ex:A ; owl:complementOf ex:B ; owl:unionOf _:list .",
        "_:list <http://www.w3.org/1999/02/22-rdf-syntax-ns#rest> _:list . ex:p rdfs:domain ex:B, 3 .",
    ]
    rules = mine(limno, data=schema + [f"ex:a{n} a ex:A ; ex:p ex:a{n + 1} ." for n in range(500)])
    assert rules["Nothing has itself as ex:p"] == 0
