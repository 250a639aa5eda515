"""`exchange`, whose loadable tables must reconcile cleanly, and the master table."""

import csv
from itertools import permutations

import pytest

SOURCE = 'source s = "s.csv" with types = (code: text)\n'
ROWS = """n,code,name,price,day,seen,big,ratio
1,007,"a ""b"", c",1.234,2024-01-31,2024-01-31T07:10:00.5Z,9223372036854775807,1e-300
2,1.50,,10.000,2024-02-01,2024-01-31T07:10:00Z,12,2.5e3
4,1.5,_:n1,,,,,
"""


def rows_of(limno, name):
    with (limno.folder / name).open(newline="") as file:
        return list(csv.reader(file))


def load(limno, statements):
    """Writes the loadable tables where the targets are, and gives the remarks."""
    limno.write("s.csv", ROWS)
    limno.write("r.limno", SOURCE + statements)
    return limno.run("exchange", "r.limno", "--surrogate-keys", "-o", "dw", code=0).stderr


def assert_clean(limno):
    result = limno.json("reconcile", "r.limno", code=0)
    assert all(target["matched"] == target["expected"] == target["actual"] for target in result["targets"])


def test_every_type_survives(limno):
    columns = ROWS.partition("\n")[0].split(",")
    copies = ", ".join(f"x.{column} = r.{column}" for column in columns)
    target = f'target t(id, {", ".join(columns)}, unset) = "dw/t.csv" with key = (code)\n'
    assert load(limno, f"{target}map m: s(r) -> t(x), {copies}") == ""
    written = [(row[0], row[2], row[3], row[-1]) for row in rows_of(limno, "dw/t.csv")[1:]]
    assert written == [("1", "007", 'a "b", c', ""), ("2", "1.50", "", ""), ("3", "1.5", "_:n1", "")]
    assert_clean(limno)


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ("", ["1", "2", "3"]),
        ("map given: s(r) -> t(x), x.id = r.n, x.n = r.n + 10", ["3", "5", "6", "1", "2", "4"]),
        ("map literal: t(x), x.id = 2 -> u(y), y.n = x.n", ["1", "3", "4"]),
        ("map joined: t(x), s(r), x.id = r.n + 1 -> u(y), y.n = x.n", ["1", "4", "6"]),
    ],
)
def test_ids_pass_over_the_constants_that_they_could_meet(limno, more, ids):
    targets = 'target t(id, n) = "dw/t.csv" with key = (n)\ntarget u(n) = "dw/u.csv"\n'
    load(limno, f"{targets}map m: s(r) -> t(x), x.n = r.n\n{more}")
    assert sorted(row[0] for row in rows_of(limno, "dw/t.csv")[1:]) == sorted(ids)
    assert_clean(limno)


@pytest.mark.parametrize(
    "maps",
    [
        "map m: s(r) -> t(x), t(y), x.a = r.n, y.b = r.n, x.c = y.c",
        "map m: s(r), r.n = 4 -> t(x), x.a = r.big\nmap o: s(r), r.n = 4 -> t(x), x.b = r.big",
    ],
)
def test_unknowns_that_cannot_be_null_get_values(limno, maps):
    assert "made-up value" in load(limno, f'target t(a, b, c) = "dw/t.csv"\n{maps}')
    assert_clean(limno)


def test_text_that_would_be_trimmed_is_told_of(limno):
    statements = 'target t(a) = "dw/t.csv" {}\nmap m: s(r) -> t(x), x.a = r.code || " "'
    assert "trim = false" in load(limno, statements.format(""))
    (limno.folder / "dw/t.csv").unlink()
    assert load(limno, statements.format("with trim = false")) == ""
    assert_clean(limno)


ODD_TEXTS = {
    "empty": "substr(r.code, 4)",
    "outer spaces": '" " || r.code || "\u00a0"',
    "decomposed": 'r.code || "e" || "\u0301"',
    "a marker among numbers": 'case when r.n = 1 then "NA" else cast(r.n as text) end',
    "a listed marker": 'case when r.n = 1 then "-" else r.code || "x" end',
}


@pytest.mark.parametrize("key", ["", ", key = (n)", ", key = (a)"])
@pytest.mark.parametrize("text", ODD_TEXTS)
def test_text_that_csv_does_not_keep_reconciles_cleanly(limno, text, key):
    targets = f'target t(id, n, a) = "dw/t.csv" with nulls = ("-"){key}\ntarget u(t_id) = "dw/u.csv"\n'
    copies = f"x.n = r.n, x.a = {ODD_TEXTS[text]}, y.t_id = x.id"
    assert "t.a holds" in load(limno, f"{targets}map m: s(r), r.n < 3 -> t(x), u(y), {copies}")
    assert_clean(limno)
    assert "t.a: compared" in limno.run("reconcile", "r.limno", code=0).stderr


def test_text_keys_that_would_be_read_as_one_number_are_told_of(limno):
    statements = 'target t(a{}) = "dw/t.csv" with key = (a)\nmap m: s(r), r.n > 1 -> t(x), x.a = r.code'
    assert '"1.50" and "1.5", which the check of its key would read as one decimal' in load(
        limno, statements.format("")
    )
    (limno.folder / "dw/t.csv").unlink()
    assert load(limno, statements.format(": text")) == ""
    assert_clean(limno)


def test_a_target_that_can_hold_such_text_must_hold_it(limno):
    limno.write("s.csv", "n,code\n1,NA\n2,DE\n")
    limno.write("t.csv", "n,a,b\n1,,NA\n2,DE,DE\n")
    limno.run("convert", "t.csv", "-o", "t.parquet", code=0)
    statements = 'target t(n, a, b: text) = "{}" with key = (n){}\n'
    statements += 'map m: s(r) -> t(x), x.n = r.n, x.a = r.code, x.b = r.code || " "'
    for path, options, wrong in [
        ("t.csv", "", [["a"]]),
        ("t.csv", ", trim = false", [["a", "b"], ["b"]]),
        ("t.parquet", "", [["a", "b"], ["b"]]),
    ]:
        limno.write("r.limno", SOURCE + statements.format(path, options))
        found = limno.json("reconcile", "r.limno", "--master", "m.csv", code=1)["findings"]
        assert [[one["column"] for one in finding["differences"]] for finding in found] == wrong
        assert rows_of(limno, "m.csv")[1] == ["1", "NA", "NA "]


def test_a_core_that_ran_out_of_budget_is_no_pass(limno):
    """A clique is quick to find in itself, and slow to prove minimal."""
    edges = list(permutations(range(5), 2))
    nodes = [f"x{a}{(a + 1) % 5}.a" for a in range(5)]
    facts = ", ".join(f"e(x{a}{b})" for a, b in edges)
    starts = [f"x{a}{b}.a = {nodes[a]}" for a, b in edges if b != (a + 1) % 5]
    links = ", ".join(starts + [f"x{a}{b}.b = {nodes[b]}" for a, b in edges])
    limno.write("s.csv", ROWS)
    limno.write("r.limno", f'{SOURCE}target e(a, b) = "e.csv"\nmap m: s(r), r.n = 1 -> {facts}, {links}')
    limno.write("e.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in edges))
    assert_clean(limno)
    assert "the search for redundant facts gave up" in limno.run("reconcile", "r.limno", "--budget", 100, code=2).stderr


def test_a_conflict_names_its_files_in_full(limno):
    path = "a-folder-with-a-long-name/" * 4 + "s.csv"
    limno.write(path, "n,code\n1,a\n1,b\n")
    statements = "target t(n, code) with key = (n)\nmap m: s(r) -> t(x), x.n = r.n, x.code = r.code"
    limno.write("r.limno", f'source s = "{path}"\n{statements}')
    [conflict] = limno.json("exchange", "r.limno", "-o", "dw", code=1)["conflicts"]
    assert [conflict[side]["source_rows"][0]["file"] for side in ("kept", "dropped")] == [path, path]


def test_threads_do_not_change_the_files(limno):
    limno.write("s.csv", "n,code\n" + "".join(f"{n},c{n * 7 % 20011}\n" for n in range(70_000)))
    limno.write(
        "r.limno",
        SOURCE + "target f(n, d_id)\ntarget d(id, code) with key = (code)\n"
        "map m: s(r) -> f(x), d(y), x.n = r.n, x.d_id = y.id, y.code = r.code",
    )
    for threads in (1, 3):
        result = limno.json("exchange", "r.limno", "-o", threads, "--threads", threads, code=0)
        assert [(target["name"], target["rows"]) for target in result["targets"]] == [("f", 70_000), ("d", 20_011)]
        assert (result["nulls"], result["minimal"], result["source_conflicts"]) == (20_011, True, 0)
    assert all(rows_of(limno, f"1/{name}.csv") == rows_of(limno, f"3/{name}.csv") for name in "fd")


TRIPS = """
target trip(id, n, start_id, end_id) = "dw/trip.csv"  with key = (n)
target place(id, name)               = "dw/place.csv" with key = (name)
map m: s(r), r.n < 3 -> trip(t), place(a), place(b), t.n = r.n, t.start_id = a.id, t.end_id = b.id,
    a.name = r.code, b.name = "home"
"""
NOTES = """
target note(trip_no, k) = "dw/note.csv"
target other(k)         = "dw/other.csv"
map notes: s(r), s(q), r.n = 1, q.n > 1 -> note(x), x.trip_no = r.n, x.k = q.code || "!"
"""


def test_the_master_table_joins_a_target_once_for_each_role(limno):
    load(limno, TRIPS)
    limno.run("reconcile", "r.limno", "--master", "m.csv", code=0)
    header, *rows = rows_of(limno, "m.csv")
    assert header[4:] == [f"trip.{role}_id.place.{column}" for role in ("start", "end") for column in ("id", "name")]
    assert [(row[1], row[5], row[7]) for row in rows] == [("1", "007", "home"), ("2", "1.50", "home")]
    assert all(row[2] == row[4] != row[3] == row[6] for row in rows)


def test_the_master_table_keeps_facts_that_nothing_refers_to(limno):
    load(limno, TRIPS + NOTES)
    done = limno.run("reconcile", "r.limno", "--master", "m.csv", "--fact", "trip", code=0)
    assert "leaves out other" in done.stderr
    assert [(row[1], row[-1]) for row in rows_of(limno, "m.csv")[1:]] == [("1", "1.50!"), ("1", "1.5!"), ("2", "")]


def test_a_fact_table_that_cannot_be_told_is_asked_for(limno):
    load(limno, 'target a(x) = "dw/a.csv"\ntarget b(x) = "dw/b.csv"\nmap m: s(r) -> a(p), b(q), p.x = r.n, q.x = r.n')
    assert "any of a, b" in limno.run("reconcile", "r.limno", "--master", "m.csv", code=2).stderr
    assert "no such target" in limno.run("reconcile", "r.limno", "--master", "m.csv", "--fact", "c", code=2).stderr
    assert not (limno.folder / "m.csv").exists()
    limno.run("reconcile", "r.limno", "--master", "m.csv", "--fact", "b", code=0)
    assert rows_of(limno, "m.csv") == [["b.x", "a.x"], ["1", "1"], ["2", "2"], ["4", "4"]]
