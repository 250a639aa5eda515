"""Parquet and Arrow IPC, as pyarrow and DuckDB write them."""

import datetime as dt
import gzip
import random
import uuid
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tables import convert, read, read_typed, refusal


def write_ipc(table, path, writer=pa.ipc.new_file, **options):
    with writer(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
        out.write_table(table, max_chunksize=1000)


def save(limno, name, **columns):
    path = limno.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (pq.write_table if name.endswith("parquet") else write_ipc)(pa.table(columns), path)
    return name


POINT = pa.struct([("x", pa.int8()), ("on", pa.date32())])
# An array, and what it reads as.
CELLS = {
    "int8": (pa.array([-128, None, 127], pa.int8()), ["-128", None, "127"]),
    "uint32": (pa.array([2**32 - 1, None], pa.uint32()), [str(2**32 - 1), None]),
    "int64": (pa.array([-(2**63), 2**63 - 1]), [str(-(2**63)), str(2**63 - 1)]),
    "uint64": (pa.array([2**64 - 1, 0], pa.uint64()), [str(2**64 - 1), "0"]),
    "half": (pa.array([-1.5, None], pa.float16()), ["-1.5", None]),
    "float": (pa.array([0.1, 1e30, 7], pa.float32()), ["0.1", "1e+30", "7"]),
    "double": (pa.array([0.1, None, float("nan"), float("inf")]), ["0.1", None, "NaN", "inf"]),
    "bool": (pa.array([True, None, False]), [True, None, False]),
    "decimal32": (pa.array([Decimal("-1.5"), None], pa.decimal32(3, 1)), ["-1.5", None]),
    "decimal": (pa.array([Decimal("-0.01"), None, Decimal(5)], pa.decimal128(9, 2)), ["-0.01", None, "5.00"]),
    "decimal38": (pa.array([Decimal("-" + "9" * 36 + ".99")], pa.decimal128(38, 2)), ["-" + "9" * 36 + ".99"]),
    "decimal76": (pa.array([Decimal("-12.5"), Decimal("0.25"), 0], pa.decimal256(76, 38)), ["-12.5", "0.25", "0"]),
    "date": (pa.array([dt.date(1, 1, 1), None, dt.date(9999, 12, 31)]), ["0001-01-01", None, "9999-12-31"]),
    "date64": (pa.array([dt.date(1969, 12, 31)], pa.date64()), ["1969-12-31"]),
    "time": (pa.array([dt.time(7, 15)], pa.time32("s")), ["07:15:00"]),
    "time_ns": (pa.array([1], pa.time64("ns")), ["00:00:00.000000001"]),
    "stamp_ns": (pa.array([-1, None], pa.timestamp("ns")), ["1969-12-31 23:59:59.999999999", None]),
    "stamp_zoned": (pa.array([3600], pa.timestamp("s", "Asia/Tokyo")), ["1970-01-01 01:00:00"]),
    "duration": (pa.array([1500], pa.duration("ms")), ["1.5 seconds"]),
    "string": (pa.array([" a ", "", None, "NA", "007"]), [" a ", "", None, "NA", "007"]),
    "view": (pa.array(["short", None, "more than twelve"], pa.string_view()), ["short", None, "more than twelve"]),
    "dictionary": (pa.array(["b", None, "a", "b"]).dictionary_encode(), ["b", None, "a", "b"]),
    "small_dictionary": (pa.DictionaryArray.from_arrays(pa.array([1, None], pa.int8()), ["a", "b"]), ["b", None]),
    "number_dictionary": (pa.array([7, None, 7]).dictionary_encode(), ["7", None, "7"]),
    "binary": (pa.array([b"plain", b"\xff\x00", b"\\xff00"]), ["plain", "\\xff00", "\\x5c7866663030"]),
    "uuid": (pa.array([uuid.UUID(int=255).bytes], pa.uuid()), [str(uuid.UUID(int=255))]),
    "null": (pa.nulls(2), [None, None]),
    "list": (pa.array([[1, None], None, []]), ["[1,null]", None, "[]"]),
    "fixed_list": (pa.array([['"', "b"], ["c", "d"]], pa.list_(pa.string(), 2)), ['["\\"","b"]', '["c","d"]']),
    "structs": (pa.array([[(1, dt.date(2024, 1, 31))]], pa.list_(POINT)), ['[{"x":1,"on":"2024-01-31"}]']),
    "map": (pa.array([[(1, 0.5)], None], pa.map_(pa.int8(), pa.float64())), ['{"1":0.5}', None]),
}
TAGS = pa.array([0, 1, 1], pa.int8())
ARROW_ONLY = {
    "runs": (pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]), ["a", "a", None]),
    "sparse": (pa.UnionArray.from_sparse(TAGS, [pa.array([1, 2, 3]), pa.array(["a", "b", None])]), ["1", "b", None]),
    "list_view": (pa.array([[1], [2, 3]], pa.list_view(pa.int8())), ["[1]", "[2,3]"]),
    "interval": (pa.array([(1, 2, 5 * 10**8)], pa.month_day_nano_interval()), ["P1M2DT0.500000000S"]),
    "hundreds": (pa.array([Decimal(-1200)], pa.decimal128(5, -2)), ["-1200"]),
    "null_entry": (pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.int32()), ["a", None]), ["a", None]),
}


@pytest.mark.parametrize(("name", "cases"), [("t.parquet", CELLS), ("t.arrow", CELLS | ARROW_ONLY)])
def test_every_type(limno, name, cases):
    # Each array is repeated up to a length that all of theirs divide.
    columns = {kind: pa.concat_arrays([array] * (60 // len(array))) for kind, (array, _) in cases.items()}
    got = read(limno, save(limno, name, **columns))
    assert {kind: got.column(kind) for kind in cases} == {
        kind: cells * (60 // len(cells)) for kind, (_, cells) in cases.items()
    }


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_structs_are_dotted_columns(limno, name):
    people = [{"id": 1, "home": {"ok": True, "tags": ["a"], "city": "Oslo"}}, {"id": None, "home": None}, None]
    assert read(limno, save(limno, name, p=people, n=[1, 2, 3])).rows == [
        {"p.id": "1", "p.home.ok": True, "p.home.tags": '["a"]', "p.home.city": "Oslo", "n": "1"},
        {"p.id": None, "p.home.ok": None, "p.home.tags": None, "p.home.city": None, "n": "2"},
        {"p.id": None, "p.home.ok": None, "p.home.tags": None, "p.home.city": None, "n": "3"},
    ]
    assert limno.check('rule r: required t("p.home.city")', name)["r"]["violations"] == 2


@pytest.fixture(scope="module")
def large():
    """Integers that outgrow each width, nulls in runs and alone, and texts that repeat or never do."""
    chance, rows = random.Random(1), 150_000

    def some(make):
        return [None if i < 9000 or chance.random() < 0.1 else make(i) for i in range(rows)]

    return pa.table(
        {
            "growing": some(lambda i: (i - 9000) ** 3 // 10**5 * (-1) ** i),
            "real": some(lambda _: chance.random()),
            "price": pa.array(some(lambda _: Decimal(chance.randint(-(10**9), 10**9)) / 100), pa.decimal128(18, 2)),
            "city": some(lambda _: f"city {chance.randrange(300)}"),
            "code": [f"k{i * 7919 % 149_000}" for i in range(rows)],
        }
    )


DELTAS = {"growing": "DELTA_BINARY_PACKED", "real": "BYTE_STREAM_SPLIT", "city": "DELTA_BYTE_ARRAY"}
WRITERS = {
    "default": pq.write_table,
    "small_groups": lambda t, p: pq.write_table(t, p, row_group_size=7001, data_page_size=999, compression="zstd"),
    "second_pages": lambda t, p: pq.write_table(t, p, data_page_version="2.0", store_decimal_as_integer=True),
    "overflowing_dictionary": lambda t, p: pq.write_table(t, p, dictionary_pagesize_limit=1000),
    "deltas": lambda t, p: pq.write_table(t, p, use_dictionary=False, column_encoding=DELTAS),
    "duckdb": lambda t, p: duckdb.from_arrow(t).write_parquet(str(p)),
    "ipc_lz4": lambda t, p: write_ipc(t, p, compression="lz4"),
    "ipc_stream": lambda t, p: write_ipc(t, p, pa.ipc.new_stream),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_encoding_gives_the_same_table(limno, large, writer):
    WRITERS[writer](large, limno.folder / "data")
    assert read_typed(limno, "data").equals(large)
    for threads in (1, 3):
        rules = limno.check("rule u: unique t(code) rule r: required t(city)", "t=data", "--threads", threads)
        assert (rules["u"]["rows"], rules["r"]["rows"]) == (2000, large["city"].null_count)


@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_snappy_with_literals_and_repeats_of_every_length(limno, pages):
    chance = random.Random(3)
    texts = [chance.randbytes(40).hex()[:period] * times for period in range(1, 80) for times in (1, 2, 3, 7, 40)]
    table = pa.table({"s": [*texts, chance.randbytes(100_000).hex(), None, *texts]})
    pq.write_table(table, limno.folder / "t.parquet", use_dictionary=False, data_page_version=pages)
    assert read_typed(limno, "t.parquet").equals(table)


def test_old_timestamps_reach_the_year_9999(limno):
    ends = pa.table({"end": [dt.datetime(9999, 12, 31)]})
    pq.write_table(ends, limno.folder / "t.parquet", use_deprecated_int96_timestamps=True)
    assert read(limno, "t.parquet").rows == [{"end": "9999-12-31 00:00:00"}]


def test_rows_after_the_end_of_a_stream_are_not_skipped(limno):
    path = limno.folder / "t.arrow"
    write_ipc(pa.table({"id": [1]}), path, pa.ipc.new_stream)
    path.write_bytes(path.read_bytes() * 2)
    assert "more data follows the end of its stream" in refusal(limno, "t.arrow")


def test_decimals_of_several_files_are_widened(limno):
    save(limno, "t/a.parquet", kg=pa.array([Decimal("99.9")], pa.decimal128(3, 1)))
    save(limno, "t/b.parquet", kg=pa.array([Decimal("12345.67")], pa.decimal128(7, 2)))
    assert limno.check("rule r: sum(x.kg for t(x)) = 12445.57", "t")["r"]["status"] == "pass"
    notes = read(limno, "t").notes
    assert "a.parquet" in notes and "kg" in notes


def test_a_partition_keeps_its_zeros(limno):
    save(limno, "sales/shop=007/a.parquet", n=[1])
    limno.write("shops.csv", "id\n007\n")
    assert limno.check("rule r: sales(shop) references shops(id)", "sales", "shops.csv")["r"]["status"] == "pass"


def test_nan_is_a_misfit_and_not_a_null(limno):
    save(limno, "t.parquet", x=[0.5, None, float("nan")])
    limno.write("rules.limno", "rule there: required t(x) rule sign: t(r) -> r.x >= 0")
    report = limno.json("check", "rules.limno", "t.parquet")
    found = [[(cell["row"], cell["line"]) for e in rule["examples"] for cell in e.values()] for rule in report["rules"]]
    assert found == [[(2, None)], [(3, None)]]
    assert report["sources"][0]["misfits"] == 1


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_no_rows(limno, name):
    save(limno, name, n=pa.array([], pa.int64()), s=pa.array([], pa.string()))
    assert read_typed(limno, name).schema == pa.schema({"n": pa.int64(), "s": pa.string()})


def test_compressed_on_standard_input(limno):
    packed = gzip.compress((limno.folder / save(limno, "t.parquet", n=[1])).read_bytes())
    assert read(limno, "-", stdin=packed).rows == [{"n": "1"}]


def test_only_the_columns_that_rules_name_are_read(limno):
    path = limno.folder / "t.parquet"
    pq.write_table(pa.table({"a": [1], "b": ["intact"]}), path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"intact", b"spoilt", 1))
    assert limno.check("rule r: required t(a)", "t.parquet")["r"]["status"] == "pass"
    assert "CRC" in refusal(limno, "t.parquet")


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_damage_is_an_error_and_never_a_crash(limno, name):
    save(limno, name, n=[1, None, 3] * 30, s=["a", "bb", None] * 30, d=[Decimal("1.5")] * 90, items=[[1]] * 90)
    whole = (limno.folder / name).read_bytes()
    limno.write(name, whole[:-20])
    assert f"cannot read {name}" in refusal(limno, name)
    chance = random.Random(2)
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[chance.randrange(8, len(whole))] = chance.randrange(256)
        limno.write(name, bytes(damaged))
        assert convert(limno, name, "out.csv").returncode in (0, 2)
