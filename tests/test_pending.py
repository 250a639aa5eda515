"""Workspaces that start empty, `sync --only` and `--source`, and what stays pending."""

import random

import pytest

SOURCES = 'source t = "t.csv"\nsource u = "u.csv"\n'
NOTHING = {"rules": [], "sources": [], "rules_file": "same"}


def counts(result):
    assert result["errors"] == []
    return {rule["name"]: rule["violations"] for rule in result["rules"]}


def pending(limno):
    found = limno.json("status", "w")["pending"]
    return {item["name"]: item["change"] for item in found["rules"] + found["sources"]}


def above(name, limit, relation="t"):
    return f"rule {name}: {relation}(r) -> r.n > {limit}\n"


@pytest.fixture
def start(limno):
    limno.write("t.csv", "n\n1\n2\n3\n4\n")
    limno.write("u.csv", "n\n1\n2\n")

    def run(rules):
        limno.write("r.limno", rules)
        assert limno.json("init", "w", "r.limno")["errors"] == []

    return run


def test_an_empty_workspace_takes_in_rules_and_leaves_its_files_alone(limno):
    limno.write("w/files/r.limno", "rule broken:")
    limno.run("init", "w", "w/files/r.limno", code=2)
    assert [path.name for path in (limno.folder / "w").rglob("*")] == ["files", "r.limno"]

    limno.write("w/files/r.limno", "")
    assert "no rules yet" in limno.run("init", "w", "w/files/r.limno", code=0).stdout
    assert limno.json("status", "w", code=0)["pending"] == NOTHING
    limno.write("w/files/t.csv", "n\n1\n")
    limno.write("w/files/r.limno", SOURCES)
    assert limno.json("sync", "w", code=0)["sources"] == []
    limno.write("w/files/r.limno", SOURCES + above("a", 1))
    assert pending(limno) == {"a": "new", "t": "new"}
    assert counts(limno.json("sync", "w", "--report", "w/files/report.json")) == {"a": 1}
    for path in ("w/report.json", "w/files/../report.json"):
        assert "output-is-input" in limno.run("status", "w", "--report", path, code=2).stderr
    assert sorted(path.name for path in (limno.folder / "w/files").iterdir()) == ["r.limno", "report.json", "t.csv"]


def test_only_the_chosen_rules_are_taken_in(limno, start):
    start(SOURCES + above("edited", 1) + above("gone", 2))
    limno.write("r.limno", SOURCES + above("edited", 3) + above("fresh", 1, "u") + "rule broken: t(r) ->\n")
    assert pending(limno) == {"edited": "edited", "fresh": "new", "broken": "new", "gone": "removed", "u": "new"}
    assert counts(limno.json("sync", "w", "--only", "fresh")) == {"edited": 1, "fresh": 1, "gone": 2}
    assert pending(limno) == {"edited": "edited", "broken": "new", "gone": "removed"}
    result = limno.json("sync", "w", "--only", "edited", "--only", "gone")
    assert counts(result) == {"edited": 3, "fresh": 1}
    assert (result["rules"][0]["added"], result["rules"][0]["removed"]) == (2, 0)
    assert result["pending"]["rules"] == [{"name": "broken", "change": "new"}]
    limno.run("sync", "w", "--only", "broken", code=2)


def test_only_the_chosen_sources_are_read_again(limno, start):
    start(SOURCES + above("a", 1) + above("b", 1, "u"))
    limno.write("t.csv", "n\n0\n0\n")
    limno.write("u.csv", "n\n0\n0\n0\n")
    assert pending(limno) == {"t": "data", "u": "data"}
    assert counts(limno.json("sync", "w", "--source", "u", "--retype")) == {"a": 1, "b": 3}
    limno.write("r.limno", SOURCES.replace("t.csv", "missing.csv") + above("a", 2) + above("b", 1, "u"))
    assert counts(limno.json("sync", "w", "--source", "u")) == {"a": 2, "b": 3}
    assert pending(limno) == {"t": "edited"}


def test_a_rule_brings_its_views_and_keeps_what_it_reads(limno, start):
    view = "view {} = select r.n for {}(r), r.n < {}\n".format
    start(SOURCES + view("v", "t", 2) + view("x", "u", 2) + above("a", 9, "v") + above("b", 9, "x"))
    limno.write("r.limno", 'source t = "t.csv"\n' + view("v", "t", 4) + above("a", 9, "v"))
    assert pending(limno) == {"a": "edited", "b": "removed", "u": "removed"}
    assert counts(limno.json("sync", "w", "--only", "a")) == {"a": 3, "b": 1}
    assert counts(limno.json("sync", "w", "--only", "b")) == {"a": 3}
    assert pending(limno) == {}


def test_includes_are_followed_from_any_folder(limno, start):
    limno.write("parts/p.limno", 'source u = "../u.csv"\n' + above("a", 1, "u"))
    start('include "parts/p.limno"\n')
    limno.write("parts/p.limno", 'source u = "../u.csv"\n' + above("a", 2, "u") + above("b", 0, "u"))
    home, limno.folder = limno.folder, limno.folder / "parts"
    assert counts(limno.json("sync", "../w", "--only", "b")) == {"a": 1, "b": 0}
    limno.folder = home
    assert pending(limno) == {"a": "edited"}

    limno.write("r.limno", 'source t = "t.csv"\n' + above("c", 1))
    assert "is no longer included" in limno.run("sync", "w", "--only", "c", code=2).stderr
    limno.write("r.limno", 'include "lost.limno"\n')
    assert limno.json("status", "w")["pending"]["rules_file"] == "broken"
    assert "lost.limno" in limno.run("sync", "w", "--only", "a", code=2).stderr


def test_an_unknown_name_is_an_error(limno, start):
    start(SOURCES + above("positive", 1))
    assert "did you mean 'positive'" in limno.run("sync", "w", "--only", "positiv", code=2).stderr
    assert "there is no source 'x'" in limno.run("sync", "w", "--source", "x", code=2).stderr


def test_random_partial_runs_hold_what_was_chosen(limno, start):
    chance = random.Random(1)
    rows = {"t": [1, 2, 3, 4], "u": [1, 2]}
    stored, written = {}, {}
    start(SOURCES)
    for _ in range(25):
        for name in chance.sample("abcde", 2):
            written[name] = (chance.randrange(5), chance.choice("tu"))
            if chance.random() < 0.3:
                del written[name]
        lines = [above(name, *rule) for name, rule in written.items()] + SOURCES.splitlines(keepends=True)
        limno.write("r.limno", "".join(chance.sample(lines, len(lines))).rstrip())
        name = chance.choice(sorted(stored | written))
        stored.pop(name, None)
        if name in written:
            stored[name] = written[name]
        expected = {name: sum(n <= limit for n in rows[source]) for name, (limit, source) in stored.items()}
        result = limno.json("sync", "w", "--only", name)
        assert counts(result) == expected
        differing = {name for name in stored | written if stored.get(name) != written.get(name)}
        assert {item["name"] for item in result["pending"]["rules"]} == differing
    assert counts(limno.json("sync", "w")) == counts(limno.json("check", "r.limno"))
    assert limno.json("status", "w")["pending"] == NOTHING
