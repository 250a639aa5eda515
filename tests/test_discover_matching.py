"""Which matching rules `discover` finds, and where it finds none."""

import csv
import json
import random
import string

import pytest

from bench.cleaning_data import write
from bench.people_data import query
from bench.store import connect, quoted
from onnx_models import small_model_files, write_model


def found(limno, *arguments):
    report = limno.json("discover", *arguments, "-o", "found.limno", "--kinds", "matching")
    return [" ".join(rule["text"].split()) for rule in report["rules"]]


def people(limno, name, columns="* EXCLUDE person", where="true", households=False):
    """Gives each row's person by its id."""
    with connect() as database:
        database.execute(f"CREATE TABLE people AS {query(3000, households)}")
        database.execute(f"COPY (SELECT {columns} FROM people WHERE {where}) TO {quoted(limno.folder / name)}")
        return dict(database.execute("SELECT id, person FROM people").fetchall())


@pytest.mark.parametrize("households", [False, True])
def test_duplicates_without_labels(limno, households):
    person = people(limno, "t.csv", households=households)
    rules = found(limno, "t.csv")
    assert 1 <= len(rules) <= 5
    limno.run("check", "found.limno", "--violations", "pairs.jsonl", code=1)
    with connect() as database:
        lines = quoted(limno.folder / "pairs.jsonl")
        rows = database.execute(f"SELECT match.a.row, match.b.row FROM {lines} WHERE rule LIKE 'dupl%'").fetchall()
    pairs = {tuple(sorted(pair)) for pair in rows}
    right = sum(person[a] == person[b] for a, b in pairs)
    assert right >= 0.95 * len(pairs)
    assert right >= 180  # of some 300


def test_an_entity_column_is_learnt_from(limno):
    people(limno, "t.csv", columns="person AS id, * EXCLUDE (id, person)")
    rules = found(limno, "t.csv")
    assert rules
    assert all(rule.endswith("-> a.id = b.id") for rule in rules)


def test_two_tables_with_like_columns(limno):
    people(limno, "old.csv", where="id % 2 = 0")
    people(limno, "new.csv", where="id % 2 = 1")
    assert [rule for rule in found(limno, "old.csv", "new.csv") if "old(a), new(b)" in rule and "same(a, b)" in rule]


def test_a_declared_model_is_tried(limno):
    people(limno, "t.csv")
    limno.run("train", "t.csv", "--id", "id", "-o", "people.model", code=0)
    limno.write("known.limno", 'source t = "t.csv"\nmodel alike = classifier("people.model")\n')
    assert [rule for rule in found(limno, "--rules", "known.limno") if "alike(a, b) -> same(a, b)" in rule]


def test_a_declared_embedding_is_tried(limno, monkeypatch):
    """The small model ignores the order of letters, so it alone sees that these names are alike."""
    write_model(limno, "m", small_model_files())
    monkeypatch.setenv("LIMNO_CACHE", str(limno.folder / "cache"))
    chance = random.Random(7)
    rows = []
    for person in range(300):
        letters = chance.choices(string.ascii_lowercase, k=12)
        rows += [[person, "x" + "".join(chance.sample(letters, k=12))] for _ in range(2)]
    write(limno.folder / "t.csv", [["id", "name"], *rows])
    limno.write("known.limno", 'source t = "t.csv"\nmodel close = embedding("m") >= 0.999\n')
    rules = found(limno, "--rules", "known.limno")
    assert [rule for rule in rules if rule.endswith("close(a.name, b.name) -> a.id = b.id")]
    limno.run("check", "found.limno", code=0)


def test_no_duplicates_give_no_rule(limno):
    people(
        limno, "t.csv", where="true QUALIFY row_number() OVER (PARTITION BY person ORDER BY id) = 1", households=True
    )
    assert found(limno, "t.csv") == []


def test_random_columns_give_no_rule(limno):
    chance = random.Random(6)
    shapes = [("abc", 6), ("abcdef", 5), (string.digits, 7), (string.ascii_lowercase + "  ", 40), ("ab", 8)]
    rows = [["x" + "".join(chance.choices(letters, k=length)) for letters, length in shapes] for _ in range(3000)]
    write(limno.folder / "t.csv", [list("abcde"), *rows])
    assert found(limno, "t.csv") == []


def test_papers_match_across_two_libraries(limno, public_data):
    folder = public_data / "matching/dblp-acm"
    found(limno, folder / "ACM.csv", folder / "DBLP2.csv")
    limno.run("check", "found.limno", "--violations", "pairs.jsonl", code=1)
    pairs = set()
    for violation in map(json.loads, (limno.folder / "pairs.jsonl").read_text().splitlines()):
        a, b = violation["match"].values()
        if "matches_in" in violation["rule"]:
            pairs.add((a["row"], b["row"]))

    def numbers(name):
        with (folder / name).open(encoding="latin-1") as file:
            return {row["id"]: number for number, row in enumerate(csv.DictReader(file), 1)}

    acm, dblp = numbers("ACM.csv"), numbers("DBLP2.csv")
    with (folder / "DBLP-ACM_perfectMapping.csv").open() as file:
        truth = {(acm[row["idACM"]], dblp[row["idDBLP"]]) for row in csv.DictReader(file)}
    assert len(pairs & truth) >= 0.75 * max(len(pairs), len(truth))


@pytest.mark.parametrize(("ending", "has_rule"), [(" (2012)", False), ("e", True)])
def test_editions_are_no_duplicates(limno, ending, has_rule):
    chance = random.Random(3)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=8))

    rows = [[f"{word()} {word()} {word()}", word(), word(), word()] for _ in range(800)]
    rows += [[title + ending, *rest] for title, *rest in rows[:60]]
    write(limno.folder / "t.csv", [["title", "author", "shelf", "press"], *rows])
    assert any("title" in rule and "same(a, b)" in rule for rule in found(limno, "t.csv")) == has_rule
