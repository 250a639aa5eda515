"""Text files as people save them, read through the program."""

import csv
import gzip
import io
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def read(limno, location, options="", **run):
    """The rows as Limno read them."""
    limno.run("convert", location, "-o", "out/read.jsonl", *(["--with", options] if options else []), code=0, **run)
    with (limno.folder / "out/read.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def check(limno, rules, *data, **run):
    limno.write("rules.limno", rules)
    return limno.json("check", "rules.limno", *data, **run)


def refusal(limno, location, options=""):
    arguments = ["--with", options] if options else []
    return limno.run("convert", location, "-o", "out/read.csv", *arguments, code=2).stderr


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


CASES = {
    "a country code is no null": (lines("port,cc", "Walvis Bay,NA", "Oslo,NO"), "required t(cc)", 0),
    "leading zeros count": (lines("zip", '"04109"', "4109"), "unique t(zip)", 0),
    "large ids are exact": (lines("n,id", "1,9007199254740992", "2,", "3,9007199254740993"), "unique t(id)", 0),
    "decimals are exact": (lines("net,tax,gross", "1.10,2.20,3.30"), "t(a) -> a.net + a.tax = a.gross", 0),
    "a late decimal": (lines("qty", *["4"] * 30_000, "4.4"), "t(a) -> a.qty <= 4", 1),
    "a name with a space": (lines("Unit Price,Ref. No.", "-2,K1"), 't(a) -> a."Unit Price" >= 0', 1),
    "mostly numbers": (lines("abv", "0.05", "0.06", "0.09%"), "t(a) -> a.abv between 0 and 0.15", 1),
}


@pytest.mark.parametrize(("text", "rule", "violations"), CASES.values(), ids=CASES)
def test_rules_see_the_values_that_were_meant(limno, text, rule, violations):
    result = limno.check(f"rule r: {rule}", limno.write("t.csv", text))["r"]
    assert (result["status"], result["violations"]) == ("fail" if violations else "pass", violations)
    for example in result["examples"]:
        assert example["a"]["line"] == text.count("\n")
        assert text.splitlines()[-1].split(",")[0] in example["a"]["values"].values()


def test_a_late_misfit_leaves_a_key_numeric(limno):
    limno.write("t.csv", lines("k", *range(1, 1_000_001), "X9", "17"))
    report = check(limno, "rule r: unique t(k)", "t.csv")
    assert (report["rules"][0]["rows"], report["sources"][0]["misfits"]) == (2, 1)
    assert '"X9" at t.csv:1000002' in str(report["sources"][0]["notes"])


@pytest.mark.parametrize("env", [{"TZ": "Asia/Tokyo", "LC_ALL": "de_DE.UTF-8"}, {"TZ": "UTC", "LC_ALL": "C"}])
def test_zones_are_instants(limno, env):
    limno.write("t.csv", lines("at", "2025-06-01T09:00:00+02:00", "2025-06-01T07:00:00Z", "2025-06-01 09:00:00"))
    assert limno.check("rule r: unique t(at)", "t.csv", env=env)["r"]["rows"] == 2


@pytest.mark.parametrize(
    ("last", "encoding", "value"),
    [('"6"" pipe, steel"', "utf-8", '6" pipe, steel'), ("Łódź", "utf-8", "Łódź"), ("5 € für", "cp1252", "5 € für")],
)
def test_what_comes_late_is_read_too(limno, last, encoding, value):
    limno.write("t.csv", lines("n,t", *(f"{n},plain" for n in range(50_000)), f"50000,{last}").encode(encoding))
    rows = read(limno, "t.csv")
    assert (len(rows), rows[-1]) == (50_001, {"n": 50_000, "t": value})


@pytest.mark.parametrize("values", [("3", "3.5"), ("3.5", "3")])
def test_files_are_typed_together(limno, values):
    for name, value in zip("ab", values, strict=True):
        limno.write(f"t/{name}.csv", lines("kg", value))
    assert limno.check("rule r: sum(a.kg for t(a)) = 6.5", "t")["r"]["status"] == "pass"


def test_references_to_a_table_with_no_rows_fail(limno):
    limno.write("orders.csv", lines("customer", "1"))
    limno.write("customers.csv", lines("id"))
    rules = "rule r: orders(customer) references customers(id)"
    assert limno.check(rules, "orders.csv", "customers.csv")["r"]["status"] == "fail"


def test_folders_unite_columns_by_name_and_add_partitions(limno):
    limno.write("t/shop=007/day=2024-01-31/a.csv", lines("id,kg", "1,2"))
    limno.write("t/shop=a%2Fb/day=__HIVE_DEFAULT_PARTITION__/b.csv.gz", gzip.compress(b"note;ID\nx;2\n"))
    for name in ["_SUCCESS", ".a.csv.crc", "README.md", "_temporary/c.csv"]:
        limno.write(f"t/{name}", "")
    (limno.folder / "t/loop").symlink_to(".")
    first = {"id": 1, "kg": 2, "shop": "007", "day": "2024-01-31", "note": None}
    assert read(limno, "t") == [first, {"id": 2, "kg": None, "shop": "a/b", "day": None, "note": "x"}]
    assert [row["id"] for row in read(limno, "t=t/**/*.csv")] == [1]
    assert [row["ID"] for row in read(limno, "t=t/shop=[a-z]*")] == [2]


@pytest.mark.parametrize(("log", "kind"), [("_delta_log/0.json", "Delta Lake"), (".hoodie/hoodie.properties", "Hudi")])
@pytest.mark.parametrize(
    ("place", "warns"), [("lake/t", True), ("lake/t/*.csv", True), ("lake", True), ("lake/*/b.csv", False)]
)
def test_a_table_with_a_log_gets_a_warning(limno, log, kind, place, warns):
    for name in ["t/a.csv", f"t/{log}", "t2/b.csv"]:
        limno.write(f"lake/{name}", lines("k", "1"))
    notes = check(limno, "rule r: required t(k)", f"t={place}")["sources"][0]["notes"]
    assert (f"lake/t/ is a {kind} table" in str(notes)) == warns


def test_many_small_files_share_their_notes(limno):
    for number in range(300):
        limno.write(f"t/{number:03}.csv", lines("k;v", f"{number % 299};x"))
    report = check(limno, "rule r: unique t(k)", "t", "--threads", "4")
    assert {(cell["file"], cell["line"]) for cell in report["rules"][0]["examples"][0].values()} == {
        ("t/000.csv", 2),
        ("t/299.csv", 2),
    }
    assert len(report["sources"][0]["notes"]) == 1


def test_stored_types_are_widened_with_a_note(limno):
    for name, value, digits in [("a", "12.5", (3, 1)), ("b", "12345.67", (7, 2))]:
        (limno.folder / "t/shop=007").mkdir(parents=True, exist_ok=True)
        table = pa.table({"kg": pa.array([Decimal(value)], pa.decimal128(*digits))})
        pq.write_table(table, limno.folder / f"t/shop=007/{name}.parquet")
    limno.write("shops.csv", lines("id", "007"))
    rules = "rule total: sum(a.kg for t(a)) = 12358.17 rule known: t(shop) references shops(id)"
    report = check(limno, rules, "t", "shops.csv", code=0)
    assert "column 'kg': it is decimal with 1 place in t/shop=007/a.parquet" in str(report["sources"])


def test_damaged_utf8_reaches_every_report(limno):
    limno.write("t.csv", "a\nŁódź\n".encode() + b"x\xffy\n")
    report = check(limno, "rule r: required t(a)", "t.csv", "--split", "parts", "--report", "report.html", code=1)
    assert report["sources"][0]["bad_rows"] == 1


def test_stored_types_take_declarations_and_null_markers(limno):
    table = pa.table({"zip": [4109, 7], "born": ["31.01.2024", "-"], "kg": [1.5, -999.0]})
    pq.write_table(table, limno.folder / "t.parquet")
    options = 'types = (zip: text, born: date "%d.%m.%Y"), nulls = (born: "-", kg: "-999")'
    assert read(limno, "t.parquet", options) == [
        {"zip": "4109", "born": "2024-01-31", "kg": 1.5},
        {"zip": "7", "born": None, "kg": None},
    ]


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_compressed_files_and_pipes(limno, codec):
    members = [lines("n,t", *(f"{n},{n * n:x}g" for n in range(60_000))), "-1,é\n"]
    packed = b"".join(pa.compress(member.encode("cp1252"), codec, asbytes=True) for member in members)
    limno.write("t.csv", packed)
    rows = read(limno, "t.csv")
    assert (len(rows), rows[-1]) == (60_001, {"n": -1, "t": "é"})
    assert read(limno, "t=-", stdin=packed) == rows
    limno.write("t.csv", packed[:-3])
    assert "t.csv: the compressed data is damaged" in refusal(limno, "t.csv")


def test_limits_are_named(limno):
    limno.write("wide.csv", ",".join(["c"] * 100_001) + "\n")
    assert "more than 100,000 columns" in refusal(limno, "wide.csv")
    limno.write("long.csv", b"a\n" + b"x\n" * 20 + b"y" * (65 << 20))
    assert "long.csv:22: the row is longer than 64 MiB" in refusal(limno, "long.csv")
    limno.write("sparse.csv", ",".join(["c"] * 50_000) + "\n" + "x\n" * 100_000)
    assert "padding them is past the limit" in refusal(limno, "sparse.csv", "skip = 0")
    limno.write("bomb.csv", pa.compress((b"x" * 1023 + b"\n") * 1024, "zstd", asbytes=True) * 100_000)
    assert "decompression ratio" in refusal(limno, "bomb.csv")


def test_a_quote_that_stays_open_past_the_limit_breaks_one_row(limno):
    limno.write("t.csv", b'a,b\n1,"x\n' + (b"2," + b"y" * 1021 + b"\n") * 70_000)
    source = check(limno, "rule r: required t(a)", "t.csv", code=1)["sources"][0]
    assert (source["status"], source["rows"], source["bad_rows"]) == ("fail", 70_000, 1)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", "", "t.csv: the file is empty"),
        (b"\n\n", "", "t.csv: the file has no header"),
        (bytes(range(256)) * 4, "", "the file is not text"),
        (b"<!DOCTYPE html>\n<p>Sign in\n", "", "web page"),
        (b"age\n1\n", "types = (agee: integer)", "did you mean 'age'?"),
        (b"age\n1\n", 'types = (age: date "%Q")', "%Q is not a known directive"),
        (b"age\n1\n", 'timezone = "Oslo"', "not a known time zone"),
        (b"age\n1\n", 'encoding = "klingon"', "not a known encoding"),
        (b"a\nx\n\xe9\n", 'encoding = "ascii"', "t.csv:3: the line has bytes that are not ascii"),
    ],
)
def test_what_cannot_be_read_says_why(limno, content, options, message):
    limno.write("t.csv", content)
    assert message in refusal(limno, "t.csv", options)


def test_a_password_stays_out_of_messages(limno):
    done = limno.run("convert", "t=ftp://jo:hunter2@localhost/t.csv", "-o", "out.csv", code=2)
    assert "hunter2" not in done.stdout + done.stderr


def test_csv_spectrum(limno, public_data):
    files = sorted((public_data / "csv-spectrum/csvs").glob("*.csv"))
    assert files
    for path in files:
        expected = json.loads((public_data / "csv-spectrum/json" / f"{path.stem}.json").read_text(encoding="utf-8"))
        types = ", ".join(f"{name}: text" for name in expected[0])
        rows = read(limno, path, f"types = ({types})")
        assert rows == [{name: cell or None for name, cell in row.items()} for row in expected], path.name


def count_rows_independently(path):
    """None for JSON that is no list of records."""
    if path.suffix == ".parquet":
        return pq.read_metadata(path).num_rows
    text = path.read_bytes().decode("utf-8-sig", errors="replace")
    if path.suffix == ".json":
        document = json.loads(text)
        return len(document) if isinstance(document, list) else None
    delimiter = max(",\t;|", key=text.lstrip().splitlines()[0].count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return sum(any(cell.strip() for cell in row) for row in rows) - 1


def test_every_table_of_the_lake(limno, public_data):
    paths = sorted((public_data / "lake/tables").iterdir())
    assert paths
    disagreements = {}
    for path in paths:
        source = check(limno, "rule r: count(a for t(a)) >= 0", f"t={path}")["sources"][0]
        expected = count_rows_independently(path)
        explained = "above the header" in str(source["notes"]) or (expected is None and source["notes"])
        if source["status"] == "error" or (source["rows"] + source["bad_rows"] != expected and not explained):
            disagreements[path.name] = (expected, source)
    assert not disagreements
