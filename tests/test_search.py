"""Holds `limno search` to a brute-force comparison of every column, and measures what MinHash misses."""

import csv
import functools
import io
import json
import random
import re
import statistics
import unicodedata
from collections import Counter

import duckdb
import pytest

NAMES = ("place", "year")
EVERY = ("--top", 100_000)
# Whether these are null depends on a column's type, which is the readers' business. No query here has them.
MARKERS = {"na", "n/a", "n.a.", "#n/a", "<na>", "null", "(null)", "none", "nil", "nan", "-nan", "nat", "\\n"}
WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}
NUMBER = re.compile(r"([-+]?)(?=\.?[0-9])0*([0-9]*)(?:\.([0-9]*?)0*)?")


@functools.cache
def normal(cell):
    key = " ".join(re.sub("[\u200b\u2060\ufeff]", "", cell).split())
    if not (number := NUMBER.fullmatch(key)):
        return unicodedata.normalize("NFC", key.casefold())
    sign, whole, fraction = number.groups()
    digits = (whole or "0") + (f".{fraction}" if fraction else "")
    return f"-{digits}" if sign == "-" and digits != "0" else digits


def keys_of(cells, literal, from_text=True):
    keys = Counter()
    for cell, rows in Counter(cells).items():
        if key := normal(cell):
            # The readers of text files trim and compose every cell.
            as_read = unicodedata.normalize("NFC", cell.strip()) if from_text else cell
            keys[as_read if literal else key] += rows
    return keys


class Oracle:
    """Compares a query with every column of a lake, given as {(table, column): cells}."""

    def __init__(self, columns):
        self.keys = {
            literal: {
                place: keys_of(cells, literal, not place[0].endswith(".parquet")) for place, cells in columns.items()
            }
            for literal in (False, True)
        }

    def search(self, cells, threshold, literal=False):
        """The containment, coverage and fan-out of each column that reaches the threshold."""
        ours, found = keys_of(cells, literal), {}
        for place, theirs in self.keys[literal].items():
            shared = ours.keys() & theirs.keys()
            if shared and len(shared) / len(ours) >= threshold:
                coverage = sum(ours[key] for key in shared) / len(cells)
                found[place] = (len(shared) / len(ours), coverage, sum(theirs[key] for key in shared) / len(shared))
        return found


def write_columns(limno, name, columns):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([list(columns), *zip(*columns.values(), strict=True)])
    limno.write(name, text.getvalue())


def write_query(limno, cells):
    write_columns(limno, "query.csv", {"key": cells, "row": range(len(cells))})


def search_query(limno, threshold, *options):
    """As Oracle.search, in the order of the output."""
    found = limno.json("search", "index", "query.csv", "--on", "key", "--threshold", threshold, *options, code=0)
    return {(c["table"], c["column"]): (c["containment"], c["coverage"], c["fan_out"]) for c in found["candidates"]}


SPELLINGS = [
    ["{}"],
    ["{}", ""],
    ["{:05}"],
    ["{}.0"],
    ["{}.5", "{}.50", "{}"],
    ["-{}", "+{}", "{}.", "0{}.00"],
    ["Town {}"],
    ["town {}", "TOWN  {}", " Town\u00a0{} ", "Town{}", " "],
    ["Évry {}", "éVRY {}", "Evry {}", "{}"],
]


def random_cells(rng, rows):
    spellings, start, size = rng.choice(SPELLINGS), rng.randrange(10), rng.choice([3, 30, 600])
    return [rng.choice(spellings).format(start + rng.randrange(size)) for _ in range(rows)]


@pytest.mark.parametrize("seed", range(4))
def test_random_lakes_agree_with_brute_force_through_refreshes(limno, seed):
    rng, tables = random.Random(seed), {}
    for changes in (30, 4, 4):
        for _ in range(changes):
            name, rows = f"{rng.choice('ab')}/t{rng.randrange(20)}.csv", rng.choice([1, 10, 100, 900])
            tables[name] = {"row": [str(row) for row in range(rows)]} | {n: random_cells(rng, rows) for n in "xyz"}
            write_columns(limno, f"lake/{name}", tables[name])
        gone = rng.choice(list(tables))
        del tables[gone]
        (limno.folder / "lake" / gone).unlink()
        limno.run("index", "lake", "-o", "index", code=0)
        oracle = Oracle({(name, n): cells for name, table in tables.items() for n, cells in table.items()})
        for _ in range(6):
            cells = [*random_cells(rng, rng.choice([5, 50, 1000])), "7"]
            write_query(limno, cells)
            threshold, literal = rng.choice([0, 0.07, 0.2, 0.5, 1]), rng.random() < 0.4
            form = ["--literal"] if literal else []
            exact = search_query(limno, threshold, *EVERY, *form)
            assert exact == oracle.search(cells, threshold, literal)
            assert list(exact.values()) == sorted(exact.values(), key=lambda figures: -figures[0])
            top = rng.randint(1, 8)
            best = search_query(limno, threshold, "--top", top, "--threads", rng.randint(1, 3), *form)
            assert list(best.items()) == list(exact.items())[:top]
            assert search_query(limno, threshold, *EVERY, "--method", "hybrid", *form).items() <= exact.items()


def spelt(value):
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def read_columns(path):
    """The cells of each column as the file spells them, by the names that docs/input.md gives."""
    if path.suffix == ".parquet":
        result = duckdb.execute("SELECT * FROM read_parquet(?)", [str(path)])
        header, rows = [column[0] for column in result.description], result.fetchall()
    else:
        try:
            text = path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            text = path.read_bytes().decode("latin-1").translate(WINDOWS_1252)
        if path.suffix == ".json":
            records = json.loads(text, parse_float=str)
            header = list(dict.fromkeys(name for record in records for name in record))
            rows = [[record.get(name) for name in header] for record in records]
        else:
            separator = max(",\t;", key=text.splitlines()[0].count)
            header, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            if re.search("nfl-fandom|jets-buyer", path.name):  # these have a title above the header
                header, *rows = rows
            rows = [row for row in rows if not any(row[len(header) :])]
    columns = {}
    for at, written in enumerate(header):
        name = base = written.strip() or f"column_{at + 1}"
        repeat = 1
        while name in columns:
            repeat += 1
            name = f"{base}_{repeat}"
        columns[name] = [spelt(row[at]) if at < len(row) else "" for row in rows]
    return columns


@pytest.fixture(scope="module")
def public_lake(public_data):
    """Its folder, its oracle, and queries: the tasks' keys, and 100 random columns of ten keys or more."""
    folder = public_data / "lake"
    columns = {
        (path.name, name): cells
        for path in sorted((folder / "tables").iterdir())
        for name, cells in read_columns(path).items()
    }
    oracle = Oracle(columns)
    queries = [next(iter(read_columns(path).values())) for path in sorted((folder / "tasks").iterdir())]
    varied = [place for place, keys in oracle.keys[False].items() if len(keys) >= 10]
    queries += [columns[place] for place in random.Random(0).sample(varied, 100)]
    return folder / "tables", oracle, [[cell for cell in cells if normal(cell) not in MARKERS] for cells in queries]


@pytest.mark.parametrize("literal", [False, True])
def test_the_public_lake_agrees_with_brute_force(limno, public_lake, literal):
    folder, oracle, queries = public_lake
    assert limno.json("index", folder, "-o", "index")["skipped"] == []
    for cells in queries:
        write_query(limno, cells)
        found = search_query(limno, 0, *EVERY, *(["--literal"] if literal else []))
        assert found == oracle.search(cells, 0, literal)


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.8])
def test_recall_on_the_public_lake(limno, public_lake, threshold):
    """With -s it prints the figures of docs/benchmarks.md."""
    folder, oracle, queries = public_lake
    limno.run("index", folder, "-o", "index", code=0)
    scores = {method: {"recall": [], "precision": [], "top 30": []} for method in ("minhash", "hybrid")}
    for cells in queries:
        # A query's own column is too easy to find.
        keys = keys_of(cells, literal=False)
        truth = oracle.search(cells, threshold)
        own = {place for place in truth if oracle.keys[False][place] == keys}
        truth = {place: figures[0] for place, figures in truth.items() if place not in own}
        if not truth:
            continue
        write_query(limno, cells)
        best = sorted(truth.values(), reverse=True)[:30]
        for method, score in scores.items():
            found = [place for place in search_query(limno, threshold, *EVERY, "--method", method) if place not in own]
            right = len(truth.keys() & found)
            score["recall"].append(right / len(truth))
            score["precision"] += [right / len(found)] if found else []
            score["top 30"].append(sum(truth.get(place, 0) >= best[-1] for place in found[: len(best)]) / len(best))
    means = {method: {name: statistics.mean(each) for name, each in score.items()} for method, score in scores.items()}
    for method, mean in means.items():
        figures = ", ".join(f"{name} {value:.3f}" for name, value in mean.items())
        print(f"\n{method} at {threshold}, {len(scores[method]['recall'])} queries: {figures}")
    assert means["hybrid"]["precision"] == 1
    assert means["hybrid"]["recall"] >= means["minhash"]["recall"] > 0.7
    assert means["minhash"]["precision"] > 0.7


def random_rows(rng, count):
    places, years = rng.randint(3, 12), rng.randint(1, 6)
    return [(f"p{rng.randrange(places)}", str(2000 + rng.randrange(years))) for _ in range(count)]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in [NAMES, *rows])


def expected_of(base, rows, threshold):
    """The parts that a table is joined on, then its containment, coverage and fan-out."""
    for parts in (2, 1):
        keys = [row[:parts] for row in rows]
        found = [key for key in set(base) if key[:parts] in keys]
        if len(found) / len(set(base)) >= threshold:
            coverage = sum(row in found for row in base) / len(base)
            return (
                parts,
                len(found) / len(set(base)),
                coverage,
                sum(keys.count(key[:parts]) for key in found) / len(found),
            )
    return None


@pytest.mark.parametrize("seed", range(3))
def test_composite_keys_agree_with_brute_force(limno, seed):
    rng = random.Random(seed)
    base = random_rows(rng, 40)
    lake = {f"t{number}.csv": random_rows(rng, rng.randint(1, 60)) for number in range(40)}
    limno.write("base.csv", as_csv(base))
    for name, rows in lake.items():
        limno.write(f"lake/{name}", as_csv(rows))
    limno.run("index", "lake", "-o", "index")

    def search(*options):
        return limno.json("search", "index", "base.csv", "--on", "place,year", "--threshold", "0.3", *options)[
            "candidates"
        ]

    everything = search("--top", "100")
    found = {
        c["table"]: (len(c["column"].split(",")), c["containment"], c["coverage"], c["fan_out"]) for c in everything
    }
    assert found == {name: figures for name, rows in lake.items() if (figures := expected_of(base, rows, 0.3))}
    scores = [parts * containment for parts, containment, *_ in found.values()]
    assert len(scores) > 10
    assert scores == sorted(scores, reverse=True)
    for top, threads in ((1, 1), (9, 3)):
        assert search("--top", str(top), "--threads", str(threads)) == everything[:top]
