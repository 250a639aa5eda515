"""A cluster reads a source as one machine does: its types, notes, misfits, bad rows, and each row's number and line."""

import csv
import datetime
import decimal
import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clusters import LocalCluster, agree, check, in_partitions, totals
from random_cases.case import seeds
from servers import ACCESS_KEY, SECRET_KEY, s3_server

# Each gives cells that a part of a column could take for something else than the whole does.
FLAVOURS = [
    lambda r: str(r.randint(-50, 5000)),
    lambda r: f"{r.uniform(-9, 900):.{r.randint(1, 2)}f}",
    lambda r: f"{r.uniform(1, 900):.3f}",
    lambda r: f"{r.uniform(1, 900):.{r.randint(1, 3)}f}".replace(".", ","),
    lambda r: f"{r.randint(1, 99)},{r.randint(100, 999)}",
    lambda r: f"{r.uniform(1, 9):.3f}e{r.randint(-60, 60)}",
    lambda r: str(r.randrange(10**35, 10**36)),
    lambda r: f"{r.randint(0, 999):05}",
    lambda r: r.choice(["true", "false", "TRUE"]),
    lambda r: f"2024-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
    lambda r: f"{r.randint(1, 12):02}/{r.randint(1, 12):02}/2024",
    lambda r: f"{r.randint(1, 12):02}/{r.randint(13, 28)}/2024",
    lambda r: f"{r.randint(13, 28)}/{r.randint(1, 12):02}/24",
    lambda r: f"2024-03-{r.randint(1, 28):02} 10:{r.randint(0, 59):02}:00",
    lambda r: f"2024-03-{r.randint(1, 28):02}T10:00:00.{r.randint(0, 999):03}Z",
    lambda r: f"{r.randint(0, 23):02}:{r.randint(0, 59):02}:00{r.choice(['', '.5', '.25'])}",
    lambda r: r.choice(["NA", "null", ""]),
    lambda r: "",
    lambda r: f" word {r.randint(0, 400)}",
    lambda r: f'two\nlines, "{r.randint(0, 400)}"',
]
NAMES = ["a", "b", "c", "d"]


def rules_on(columns, location, options=""):
    """Lists every cell, and compares the values of some."""
    lines = [f'source t = "{location}" {options}']
    for name in columns:
        lines.append(f'rule cells_{len(lines)}: never t(x), x."{name}" is not null')
        lines.append(f'rule values_{len(lines)}: unique t("{name}") where t."{name}" is not null')
    return "\n".join(lines)


def same(folder, text, workers=4, data=None, fails=False):
    (folder / "rules.limno").write_text(text)
    cluster = LocalCluster(workers, twice=True)
    result = agree(folder / "rules.limno", data, cluster=cluster)
    assert bool(result.errors) == fails, result.errors
    return totals(result), cluster


def random_column(chance, rows):
    """One flavour, with stretches and stray cells of others."""
    cells = [chance.choice(FLAVOURS)] * rows
    for _ in range(chance.randint(0, 2)):
        start = chance.randrange(rows)
        size = min(rows - start, chance.choice([1, 2, rows // 15 + 1, rows // 3 + 1]))
        cells[start : start + size] = [chance.choice(FLAVOURS)] * size
    return [flavour(chance) for flavour in cells]


def as_delimited(names, rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows([names, *rows])
    return out.getvalue()


def as_json_lines(names, rows):
    records = [dict(zip(names, row, strict=True)) for row in rows]
    # Only the last has its null fields.
    sparse = [{name: cell for name, cell in record.items() if cell != ""} for record in records[:-1]]
    return "".join(json.dumps(record) + "\n" for record in [*sparse, records[-1]])


@pytest.mark.parametrize("seed", seeds(40))
def test_files_agree_on_their_types(tmp_path, seed):
    chance = random.Random(seed)
    count = chance.randint(2, 6)
    rows = list(zip(*(random_column(chance, 10 * count) for _ in NAMES), strict=True))
    for number in range(count):
        places = chance.sample(range(len(NAMES)), 4 if number == 1 else chance.choice([3, 4, 4]))
        names, own = [NAMES[i] for i in places], [[row[i] for i in places] for row in rows[10 * number :][:10]]
        path = tmp_path / "t" / f"part={number // 2}" / f"{number}.{chance.choice(['csv', 'csv', 'jsonl', 'csv.gz'])}"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = as_json_lines(names, own) if path.suffix == ".jsonl" else as_delimited(names, own, chance.choice(",,;"))
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    options = chance.choice(["", "", "", 'with nulls = ("7", "NA")', "with types = (a: decimal, b: date, c: text)"])
    same(tmp_path, rules_on([*NAMES, "part"], "t", options), chance.randint(2, 7))


@pytest.mark.parametrize("seed", seeds(16))
def test_slices_of_one_file(tmp_path, seed):
    chance = random.Random(seed)
    rows = list(zip(range(900), *(random_column(chance, 900) for _ in NAMES), strict=True))
    names = ["id", *NAMES]
    if seed % 4 == 3:
        name, text = "t.jsonl", as_json_lines(names, rows)
    else:
        name, text = "t.csv", chance.choice(["", "\ufeff", "A title\n\n"]) + as_delimited(names, rows)
        for odd in chance.sample(["", "5,6", "1,2,3,4,5,6,7", '1,"6" pipe",3,4,5', ",".join(names)], 3):
            line = f"\n{chance.randrange(50, 900)},"
            text = text.replace(line, f"\n{odd}{line}")
        text = text.replace("\n", chance.choice(["\n", "\r\n"])) + chance.choice(["", "Total,,,,9"])
    (tmp_path / name).write_bytes(text.encode())
    # Pairs would be too many to list.
    lines = rules_on(names, name).split("\n")
    text = "\n".join(line for line in lines if "unique" not in line)
    _, cluster = same(tmp_path, text, 3)
    assert cluster.tasks["read-files"] == 3


@pytest.mark.parametrize(
    ("name", "head", "line", "odd"),
    [
        ("t.csv", b"a,b\n", b"%d,text\n", b'1,"' + b"2,looks like a row\n" * 900 + b'"\n'),
        ("t.csv", b"a,b\n", b"%d,text\n", b'1,"never closed\n'),
        ("t.csv", b"a,b\n", b"%d,text\n", b"1,caf\xe9\n"),
        ("t.jsonl", b"", b'{"a": %d, "b": null}\n', b'{"a": 1, "b": {"c": 2}}\n'),
        ("t.jsonl", b"", b'{"a": %d}\n', b'{"a": \n'),
    ],
    ids=["long field", "open quote", "encoding", "hollow field", "broken record"],
)
def test_a_file_is_read_whole_if_a_slice_cannot_stand_alone(tmp_path, name, head, line, odd):
    (tmp_path / name).write_bytes(head + b"".join(line % n + odd * (n == 700) for n in range(2000)))
    _, cluster = same(tmp_path, f'source t = "{name}"\nrule r: never t(x), x.a > 1990\nrule c: columns t(a)')
    assert [step for step, _ in cluster.collects].count("reading t") == 2


STORED = [
    pa.array([1, None, 3]),
    pa.array([2**62, 5, 6]),
    pa.array([1.5, float("nan"), 3.0]),
    pa.array([decimal.Decimal("1.25"), None, decimal.Decimal("7")]),
    pa.array([datetime.date(2024, 1, day) for day in (1, 2, 3)]),
    pa.array([1_700_000_000_123, 0, None], pa.timestamp("ms")),
    pa.array([1_700_000_000_123_456, 0, None], pa.timestamp("us")),
    pa.array(["3", " x", None]),
    pa.array([None] * 3, pa.int32()),
    pa.array([None] * 3),
    pa.array([True, False, None]),
]


@pytest.mark.parametrize("seed", seeds(30))
def test_stored_types_are_widened_and_mixed_with_text(tmp_path, seed):
    chance = random.Random(seed)
    (tmp_path / "t").mkdir()
    choices = {name: chance.sample(STORED, chance.randint(1, 3)) for name in NAMES}
    for number in range(4):
        table = pa.table({name: chance.choice(arrays) for name, arrays in choices.items()})
        pq.write_table(table, tmp_path / "t" / f"{number}.parquet")
    if seed % 3 == 0:
        (tmp_path / "t" / "2.csv").write_text("a,b\n4.125,2024-05-06\n" + "7,2024-05-07\n" * 30)
    options = chance.choice(["", "", 'with nulls = ("3")', "with types = (a: decimal, b: text, c: date)"])
    same(tmp_path, rules_on(NAMES, "t", options), chance.choice([2, 8]))


def test_cells_keep_their_spelling_where_only_some_files_could_be_widened(tmp_path):
    (tmp_path / "t").mkdir()
    for number, cells in enumerate([STORED[4], STORED[5], STORED[7], STORED[7]]):
        pq.write_table(pa.table({"a": cells}), tmp_path / "t" / f"{number}.parquet")
    document, _ = same(tmp_path, 'source t = "t"\nrule r: never t(x), x.a = "2024-01-02"', 2)
    assert document["rules"][0]["violations"] == 1


def test_stored_text_of_a_declared_type_is_trimmed_whatever_the_other_files_store(tmp_path):
    (tmp_path / "t").mkdir()
    for number, cells in enumerate([[1, 2], [" 2", " x"]]):
        pq.write_table(pa.table({"a": cells}), tmp_path / "t" / f"{number}.parquet")
    document, _ = same(tmp_path, 'source t = "t" with types = (a: integer)\nrule r: unique t(a)', 2)
    assert "outer spaces were trimmed" in document["sources"][0]["notes"][-1]
    assert document["sources"][0]["misfits"] == 1


def test_a_long_integer_beside_floats_makes_text_with_null_markers_too(tmp_path):
    (tmp_path / "t").mkdir()
    for number, cells in enumerate([[1.5, 3.0], [2**62, 3]]):
        pq.write_table(pa.table({"a": cells}), tmp_path / "t" / f"{number}.parquet")
    document, _ = same(tmp_path, 'source t = "t" with nulls = ("3")\nrule r: unique t(a)', 2)
    assert "so it is text" in document["sources"][0]["notes"][0]


def test_row_groups_are_read_side_by_side_in_one_step(tmp_path):
    table = pa.table({"n": range(9000), "word": [f"w{n * 7919 % 5000}" for n in range(9000)]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=700)
    (tmp_path / "u.csv").write_text("n\n" + "1\n" * 9000 + "2.5\n")
    text = 'source t = "t.parquet"\nsource u = "u.csv"\nrule r: unique t(word)\nrule s: never u(x), x.n > 2'
    _, cluster = same(tmp_path, text)
    assert [step for step, _ in cluster.collects if step.startswith("reading")] == ["reading t, u"]
    assert cluster.tasks["read-files"] == 8


@pytest.mark.parametrize(
    ("source", "columns"),
    [
        ("source t", ["n", "place.city", "tags", "nothing"]),
        ("source t with types = (digits: integer)", ["digits"]),
        ("source t(one, two, three, four, five, six)", ["three", "six"]),
    ],
)
@pytest.mark.parametrize("rows", [0, 40])
def test_frames(tmp_path, source, columns, rows):
    table = pa.table(
        {
            "n": [decimal.Decimal(n % 30) / 4 for n in range(40)],
            "place": [{"city": f"c{n % 25}", "zip": n} for n in range(40)],
            "tags": [[n % 35] for n in range(40)],
            "nothing": [None] * 40,
            "digits": [str(n) if n % 9 else "x" for n in range(40)],
        }
    )[:rows]
    text = "\n".join([source, *rules_on(columns, "").split("\n")[1:]])
    document, _ = same(tmp_path, text, data={"t": in_partitions(table, 3)})
    assert document["sources"][0]["rows"] == rows


@pytest.mark.parametrize(("column", "violations"), [("id", 6), ("n", 2), ("id_2", 0)])
def test_a_frame_may_have_a_name_twice(tmp_path, column, violations):
    joined = pa.table([[1, 1, 1], [5, 5, 6], [1, 2, 3]], names=["id", "n", "id"])
    document, _ = same(tmp_path, f"rule r: unique t({column})", data={"t": in_partitions(joined, 2)})
    assert document["rules"][0]["violations"] == violations


def test_a_frame_of_which_no_column_is_read(tmp_path):
    document, _ = same(tmp_path, "rule r: never t(x)", data={"t": in_partitions(pa.table({"n": range(10)}), 3)})
    assert document["rules"][0]["violations"] == 10


@pytest.mark.parametrize("seed", seeds(8))
def test_a_graph_holds_each_triple_once(tmp_path, seed):
    chance = random.Random(seed)
    (tmp_path / "g").mkdir()

    def triple():
        return f'{chance.choice(["_:", "<urn:s"])}{chance.randrange(60)}> <urn:p> "{chance.randrange(30)}" .\n'

    for number in range(1 + seed % 3):
        text = "".join(triple() for _ in range(chance.choice([5, 900])))
        lines = (line.replace(">", "", 1) if line.startswith("_") else line for line in text.splitlines(keepends=True))
        (tmp_path / "g" / f"{number}.{chance.choice(['nt', 'nt', 'ttl'])}").write_text("".join(lines))
    document, _ = same(tmp_path, 'source g = "g"\nrule all: never g(t), t.subject is not null')
    assert document["rules"][0]["violations"] == document["sources"][0]["rows"] > 0


def test_rows_as_a_graph(tmp_path):
    (tmp_path / "t.csv").write_text("id,name\n1,a\n2,b\n3\n")
    document, _ = same(tmp_path, 'source g = "t.csv" with as = "graph"\nrule all: never g(t), t.subject is not null')
    assert document["rules"][0]["violations"] > 0


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({}, ""),
        ({"1.csv": "n\n1\n", "2.csv": ""}, ""),
        ({"1.csv": "n\n1\n", "2.nt": "<urn:a> <urn:b> <urn:c> .\n"}, ""),
        ({"1.csv": "n\n1\n", "2.csv": "m\n1\n"}, "with types = (k: integer)"),
        ({"1.csv": "n\n1\n"}, 'with dates = "ymd"'),
    ],
)
def test_a_source_that_fails_stops_only_its_own_rules(tmp_path, files, options):
    (tmp_path / "bad").mkdir()
    for name, text in files.items():
        (tmp_path / "bad" / name).write_text(text)
    (tmp_path / "good.csv").write_text("n\n1\n1\n")
    text = f'source bad = "bad" {options}\nsource good = "good.csv"\nrule a: unique bad(n)\nrule b: unique good(n)'
    document, _ = same(tmp_path, text, fails=True)
    assert [rule["status"] for rule in document["rules"]] == ["error", "fail"]


@pytest.mark.parametrize(
    ("location", "words"), [("-", "standard input"), ("postgresql://me:secret@127.0.0.1/db", "spark.read.jdbc")]
)
def test_what_executors_cannot_open_is_refused(tmp_path, location, words):
    (tmp_path / "rules.limno").write_text(f'source t = "{location}"\nrule r: unique t(n)')
    text = check(tmp_path / "rules.limno").to_json()
    assert words in text
    assert "secret" not in text


def test_an_object_store(tmp_path):
    with s3_server() as store:
        store.put("sales/shop=1/a.csv", b"n\n" + b"".join(b"%d\n" % n for n in range(4000)))
        store.put("sales/shop=2/b.csv", b"n\n7.0\n")
        query = f"?endpoint_override=127.0.0.1:{store.port}&scheme=http&region=us-east-1"
        url = f"s3://{ACCESS_KEY}:{SECRET_KEY}@lake/sales{query}"
        document, _ = same(tmp_path, f'source t = "{url}"\nrule r: unique t(n)')
    assert document["rules"][0]["violations"] > 0
