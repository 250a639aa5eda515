"""`limno index`: what it reads, what a refresh reads again, and what is left after a crash or damage."""

import fcntl
import gzip
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

INDEX = ("index", "lake", "-o", "idx")
KEYS = [f"k{number}" for number in range(40)]


def write_table(limno, name, keys):
    return limno.write(f"lake/{name}", "key,n\n" + "".join(f"{key},{row}\n" for row, key in enumerate(keys)))


def refresh(limno, *options):
    return limno.json(*INDEX, *options, code=0)


def search(limno, keys, *options, index="idx", code=0):
    limno.write("query.csv", "key\n" + "".join(f"{key}\n" for key in keys))
    return limno.json("search", index, "query.csv", "--on", "key", "--threshold", 0, "--top", 9999, *options, code=code)


def holders(limno, keys=KEYS, *options, index="idx"):
    """How many of the keys each table has."""
    candidates = search(limno, keys, *options, index=index)["candidates"]
    return {found["table"]: round(found["containment"] * len(keys)) for found in candidates}


def reasons(document, field="skipped"):
    return {entry["file"]: entry["reason"] for entry in document[field]}


def segments(limno):
    return sorted((limno.folder / "idx").glob("*.segment"))


def others(limno):
    return {file.name for file in (limno.folder / "idx").iterdir() if file.suffix != ".segment"}


@pytest.fixture
def indexed(limno):
    write_table(limno, "a.csv", KEYS[:30])
    write_table(limno, "b.csv", KEYS[:20])
    refresh(limno)
    return limno


def test_every_format_is_read(limno):
    lake = limno.folder / "lake"
    write_table(limno, "deep/er/plain.csv", ["x", "y"])
    limno.write("lake/tabs.tsv", "key\tn\nx\t1\ny\t2\n")
    limno.write("lake/packed.csv.gz", gzip.compress(b"key,n\nx,1\ny,2\n"))
    limno.write("lake/wide.csv", "key;n\nx;1\ny;2\n".encode("utf-16"))
    limno.write("lake/list.json", '[{"key": "x"}, {"key": "y"}]')
    limno.write("lake/lines.jsonl", '{"key": "x"}\n{"key": "y"}\n')
    limno.write("lake/tree.xml", "<all><row><key>x</key></row><row><key>y</key></row></all>")
    typed = pa.table({"key": ["x", "y"]})
    pq.write_table(typed, lake / "columns.parquet")
    with pa.ipc.new_file(lake / "batches.arrow", typed.schema) as writer:
        writer.write(typed)
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("More")):
        for row in (["key", "n"], ["x", 1], ["y", 2]):
            sheet.append(row)
    book.save(lake / "book.xlsx")

    tables = {str(file.relative_to(lake)) for file in lake.rglob("*.*")} - {"book.xlsx"}
    tables |= {"book.xlsx#Sheet", "book.xlsx#More"}
    document = refresh(limno)
    assert (document["tables"], document["read"], document["skipped"]) == (len(tables), len(tables), [])
    assert holders(limno, ["x", "y"]) == dict.fromkeys(tables, 2)


def test_a_name_is_never_a_pattern_a_variable_or_a_url(limno):
    names = ["a.csv", "*.csv", "[a].csv", "?.csv", "${HOME}.csv", "~/b.csv", "s3:/b/c.csv", "é #1.csv", "-.csv"]
    for number, name in enumerate(names):
        write_table(limno, name, KEYS[: number + 1])
    assert refresh(limno)["skipped"] == []
    assert holders(limno) == {name: number + 1 for number, name in enumerate(names)}


def test_what_cannot_be_read_is_listed_and_stops_nothing(limno):
    lake = write_table(limno, "good.csv", KEYS).parent
    limno.write("lake/empty.csv", "")
    limno.write("lake/cut.parquet", b"PAR1 and no more")
    limno.write("lake/cut.csv.gz", gzip.compress(b"key,n\nx,1\n" * 99)[:-20])
    limno.write("lake/binary.csv", bytes(range(32)) * 40)
    limno.write("lake/photo.png", b"\x89PNG")
    limno.write("lake/graph.nt", "<a:a> <a:b> <a:c> .\n")
    limno.write("lake/.git/x.csv", "key\nk1\n")
    limno.write("lake/ragged.csv", "key,n\n" + "k1,1\n" * 9 + "k2,2,2,2\n")
    (lake / "dangling.csv").symlink_to("nothing")
    (lake / "loop").symlink_to(".")
    os.mkfifo(lake / "pipe.csv")

    first, again = refresh(limno), refresh(limno)
    skipped = reasons(first)
    assert set(skipped) == {
        *("empty.csv", "cut.parquet", "cut.csv.gz", "binary.csv", "photo.png", "graph.nt"),
        *(".git/", "dangling.csv", "loop/", "pipe.csv"),
    }
    assert "empty" in skipped["empty.csv"] and "limno tabulate" in skipped["graph.nt"]
    assert "line 11" in reasons(first, "partial")["ragged.csv"]
    assert (again["read"], again["skipped"], again["partial"]) == (0, first["skipped"], first["partial"])
    assert holders(limno) == {"good.csv": 40, "ragged.csv": 1}
    assert "Skipped 10 files:" in limno.run(*INDEX, code=0).stdout

    write_table(limno, "empty.csv", KEYS[:3])
    assert "empty.csv" not in reasons(refresh(limno))
    assert holders(limno)["empty.csv"] == 3


def test_a_file_is_tried_again_when_the_fault_was_not_its_own(limno):
    pq.write_table(pa.table({"key": KEYS}), limno.write("lake/a.parquet", b""))
    alone = limno.write("bin/limno", limno.program.read_bytes())
    alone.chmod(0o700)
    # The module is looked for beside the library, so the program must take a copy of that which has none.
    library = (limno.program.parent / "liblimno.so").resolve()
    name = subprocess.check_output(["patchelf", "--print-soname", library], text=True).strip()
    copy = limno.write(f"bin/{name}", library.read_bytes())
    subprocess.run(["patchelf", "--replace-needed", name, copy, alone], check=True)
    done = subprocess.run([alone, *INDEX], cwd=limno.folder, capture_output=True, text=True, check=True)
    assert "cannot load the module" in done.stdout
    assert refresh(limno)["read"] == 1


def test_a_refresh_reads_what_was_added_or_changed_and_forgets_what_is_gone(indexed):
    write_table(indexed, "kept.csv", KEYS[:7])
    assert refresh(indexed)["read"] == 1
    write_table(indexed, "a.csv", KEYS[:5])
    write_table(indexed, "new.csv", KEYS[:9])
    (indexed.folder / "lake/b.csv").unlink()
    document = refresh(indexed)
    assert (document["tables"], document["columns"], document["read"], document["removed"]) == (3, 6, 2, 1)
    assert holders(indexed) == {"a.csv": 5, "kept.csv": 7, "new.csv": 9}

    for file in (indexed.folder / "lake").iterdir():
        file.unlink()
    assert refresh(indexed)["tables"] == 0
    assert segments(indexed) == []


def test_a_change_is_judged_by_the_bytes_and_not_by_the_time(indexed):
    touched, changed = indexed.folder / "lake/a.csv", indexed.folder / "lake/b.csv"
    os.utime(touched, (1, 1))
    assert refresh(indexed)["read"] == 0

    before = changed.stat()
    changed.write_text(changed.read_text().replace("k1,", "z1,"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert refresh(indexed)["read"] == 1
    assert holders(indexed) == {"a.csv": 30, "b.csv": 19}


def test_any_history_of_changes_gives_the_answers_of_a_fresh_index(limno):
    luck, tables = random.Random(9), {}
    for _ in range(40):
        for name in luck.sample([f"t{number}.csv" for number in range(25)], luck.choice([1, 1, 1, 6])):
            if name in tables and luck.random() < 0.4:
                (limno.folder / "lake" / name).unlink()
                del tables[name]
            else:
                keys = luck.choices(KEYS, k=luck.choice([2, 20, 400]))
                tables[name] = [luck.choice([key, key.upper()]) for key in keys]
                write_table(limno, name, tables[name])
        refresh(limno, "--threads", luck.choice([1, 4]))
        assert holders(limno) == {name: len({key.lower() for key in keys}) for name, keys in tables.items()}
        assert len(segments(limno)) <= 8

    limno.run("index", "lake", "-o", "fresh", code=0)
    for options in [(), ("--literal",), ("--method", "minhash")]:
        assert search(limno, KEYS, *options)["candidates"] == search(limno, KEYS, *options, index="fresh")["candidates"]


@pytest.mark.parametrize("index", ["idx", "lake/idx"])
def test_a_lake_can_be_moved_with_its_index(limno, index):
    limno.write("old/lake/a.csv", "key\nk1\n")
    limno.run("index", "old/lake", "-o", f"old/{index}", code=0)
    (limno.folder / "old").rename(limno.folder / "new")
    assert [found["changed"] for found in search(limno, KEYS, index=f"new/{index}")["candidates"]] == [False]
    document = limno.json("index", "new/lake", "-o", f"new/{index}", code=0)
    assert (document["tables"], document["read"], document["skipped"]) == (1, 0, [])


def test_a_copy_of_both_uses_its_own_lake_and_a_copy_of_the_index_alone_the_first(limno):
    limno.write("first/lake/a.csv", "key\nk1\n")
    limno.run("index", "first/lake", "-o", "first/idx", code=0)
    shutil.copytree(limno.folder / "first", limno.folder / "both")
    limno.write("both/lake/a.csv", "key\nk1\nk2\n")
    shutil.copytree(limno.folder / "first/idx", limno.folder / "alone/idx")
    limno.write("alone/lake/other.csv", "key\nk1\n")
    found = [search(limno, KEYS, index=f"{place}/idx")["candidates"][0] for place in ("first", "both", "alone")]
    assert [candidate["changed"] for candidate in found] == [False, True, False]


@pytest.mark.parametrize(
    ("lake", "output", "cause"),
    [
        ("absent", "idx", "there is no such folder"),
        ("lake/a.csv", "idx", "it is not a folder"),
        ("lake", "lake", "both the lake and its index"),
        ("lake", "lake/a.csv", "it is a file"),
        ("lake", "mine", "it holds other files"),
    ],
)
def test_a_wrong_place_is_refused_and_left_alone(limno, lake, output, cause):
    write_table(limno, "a.csv", KEYS)
    limno.write("mine/1.segment", "not the index's")
    before = {path: path.is_file() and path.read_bytes() for path in limno.folder.rglob("*")}
    assert cause in limno.json("index", lake, "-o", output, code=2)["errors"][0]["message"]
    assert {path: path.is_file() and path.read_bytes() for path in limno.folder.rglob("*")} == before


def test_a_lake_larger_than_the_budget_stays_within_it(limno):
    """The peak is taken by a small process, since a child's starts from its parent's."""
    rows = "".join(f"@-{row:08}-abcdefghijklmnopqrstuvwxyz,{row}\n" for row in range(20_000))
    for number in range(100):
        limno.write(f"lake/{number}.csv", "key,n\n" + rows.replace("@", str(number)))
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, limno.program, *INDEX, "--memory", "64MB", "--threads", "2"]
    kilobytes = int(subprocess.run(command, cwd=limno.folder, capture_output=True, check=True).stdout)
    keys = [f"{number}-{row:08}-abcdefghijklmnopqrstuvwxyz" for number in range(100) for row in (0, 777, 19_999)]
    assert holders(limno, keys) == {f"{number}.csv": 3 for number in range(100)}
    assert others(limno) == {"manifest", "index.lock"}
    if limno.program.parent.name == "release":  # sanitizers take memory of their own
        assert kilobytes <= 64 * 1024


def refresh_with_fault(limno, fault, at):
    """The finished process, and its calls that changed the index's folder."""
    log = limno.write("calls.log", "")
    settings = {
        "LD_PRELOAD": str(limno.program.parent / "libfile_faults.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAULT_FOLDER": str((limno.folder / "idx").resolve()),
        "FAULT_LOG": str(log),
        "FAULT": fault,
        "FAULT_AT": str(at),
    }
    done = subprocess.run(
        [limno.program, *INDEX], cwd=limno.folder, env=os.environ | settings, capture_output=True, text=True, timeout=60
    )
    calls = log.read_text().splitlines()
    assert calls, "libfile_faults.so is missing: run `make all`"
    return done, calls


@pytest.mark.parametrize("fault", ["kill", "error", "full"])
@pytest.mark.parametrize("first_build", [False, True])
def test_a_fault_at_any_call_leaves_the_old_index_or_the_new(indexed, fault, first_build):
    index, saved = indexed.folder / "idx", indexed.folder / "saved"
    old, new = None if first_build else holders(indexed), {"a.csv": 40, "b.csv": 20}
    index.rename(saved)
    write_table(indexed, "a.csv", KEYS)

    def attempt(fault, at):
        shutil.rmtree(index, ignore_errors=True)
        if not first_build:
            shutil.copytree(saved, index)
        return refresh_with_fault(indexed, fault, at)

    states = []
    for at in range(1, len(attempt("", 0)[1]) + 1):
        done, _ = attempt(fault, at)
        states.append(holders(indexed) if (index / "manifest").exists() else None)
        assert states[-1] in ([new] if done.returncode == 0 else [old, new])
        if done.returncode != 0 and fault != "kill":
            assert done.returncode == 2 and "idx" in done.stderr and "hint" in done.stderr
        refresh(indexed)
        assert (holders(indexed), others(indexed), len(segments(indexed))) == (new, {"manifest", "index.lock"}, 1)
    assert old in states and new in states


def test_all_is_durable_before_the_manifest_names_it_and_nothing_is_removed_until_then(indexed):
    write_table(indexed, "a.csv", KEYS)
    calls = [call for call in refresh_with_fault(indexed, "", 0)[1] if not call.startswith(("create", "write"))]
    calls = ["sync file" if call.endswith(".tmp") else call for call in calls]
    commit = calls.index("rename ./manifest")
    assert calls[commit - 4 : commit] == ["sync file", "rename ./2.segment", "sync .", "sync file"]
    assert (calls[commit + 1], calls[-1]) == ("sync .", "unlink ./1.segment")


def test_a_second_writer_is_refused_and_readers_are_not(indexed):
    write_table(indexed, "a.csv", KEYS)
    with (indexed.folder / "idx/index.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert indexed.json(*INDEX, code=2)["errors"][0]["code"] == "index-locked"
        assert holders(indexed)["a.csv"] == 30
    assert refresh(indexed)["read"] == 1


def test_writers_that_race_and_are_killed_never_show_a_reader_a_mixture(limno):
    luck, command = random.Random(4), [limno.program, *INDEX, "--format", "json"]
    padding = [f"pad{number}" for number in range(3_000)]
    for version in range(1, 16):
        for number in range(8):
            write_table(limno, f"{number}.csv", KEYS[:version] + padding)
        writers = [subprocess.Popen(command, cwd=limno.folder, stdout=subprocess.PIPE) for _ in range(3)]
        if version > 1:
            time.sleep(luck.random() / 50)
            writers[0].kill()
            found = holders(limno)
            assert len(found) == 8 and set(found.values()) in ({version - 1}, {version})
        for writer in writers:
            output = writer.communicate()[0]
            assert writer.returncode in (0, -9) or json.loads(output)["errors"][0]["code"] == "index-locked"
        refresh(limno)
        assert set(holders(limno).values()) == {version}


@pytest.mark.parametrize("name", ["manifest", "1.segment"])
def test_damage_is_an_error_or_changes_no_answer(indexed, name):
    file, luck = indexed.folder / "idx" / name, random.Random(2)
    sound, noticed = file.read_bytes(), 0
    expected = {method: search(indexed, KEYS, "--method", method)["candidates"] for method in ("exact", "minhash")}
    places = [*luck.sample(range(min(len(sound), 600)), 12), *luck.sample(range(len(sound)), 12), len(sound) - 1]
    versions = [sound[:at] + bytes([sound[at] ^ 1 << luck.randrange(8)]) + sound[at + 1 :] for at in places]
    for damaged in [*versions, b"", sound[:-1], sound + b"\0", bytes(len(sound))]:
        file.write_bytes(damaged)
        for method, candidates in expected.items():
            document = search(indexed, KEYS, "--method", method, code=None)
            if not document["errors"]:
                assert document["candidates"] == candidates
                continue
            [error] = document["errors"]
            assert error["code"] == "damaged-index" and name in error["message"] and "limno index" in error["hint"]
            noticed += 1
    assert noticed >= 20


@pytest.mark.parametrize("name", ["manifest", "1.segment"])
@pytest.mark.parametrize("harm", ["cut", "deleted"])
def test_a_refresh_makes_up_for_a_damaged_file(indexed, name, harm):
    file, expected = indexed.folder / "idx" / name, holders(indexed)
    if harm == "cut":
        file.write_bytes(file.read_bytes()[:5])
    else:
        file.unlink()
    assert "limno index" in search(indexed, KEYS, code=2)["errors"][0]["hint"]
    assert refresh(indexed)["read"] == 2
    assert holders(indexed) == expected


@pytest.fixture
def version_1(limno, root):
    shutil.copytree(root / "tests/fixtures/index_v1", limno.folder, dirs_exist_ok=True)
    return limno


def test_an_index_of_version_1_is_searched_and_refreshed(version_1):
    def found(keys, *options):
        return holders(version_1, keys, *options, index="lake/index")

    towns = ["aton", "bury", "élan", "gone"]
    assert found(towns) == {"places/towns.csv": 3, "later.jsonl": 1}
    assert found(towns, "--literal") == {"later.jsonl": 1}
    assert found([7, 12]) == {"places/towns.csv": 2, "numbers.csv": 2}
    assert found(["aton", "bury", "cove", "élan"], "--method", "minhash")["places/towns.csv"] == 4
    assert found(range(1, 1501), "--method", "minhash")["numbers.csv"] == 1500

    document = version_1.json("index", "lake", "-o", "lake/index", code=0)
    assert (document["tables"], document["read"], list(reasons(document))) == (3, 0, ["empty.csv"])
    write_table(version_1, "large.csv", KEYS * 100)
    version_1.run("index", "lake", "-o", "lake/index", code=0)
    assert len(list(version_1.folder.glob("lake/index/*.segment"))) == 1
    assert found(towns) == {"places/towns.csv": 3, "later.jsonl": 1}


def test_a_later_version_is_refused_and_left_alone(version_1):
    manifest = version_1.folder / "lake/index/manifest"
    later = b"LIMNOIDX" + struct.pack("<IQ", 2, 0xAFA11BAA57EB6CA4)  # the XXH3 of the twelve bytes before it
    manifest.write_bytes(later)
    for document in (
        search(version_1, KEYS, index="lake/index", code=2),
        version_1.json("index", "lake", "-o", "lake/index", code=2),
    ):
        assert "format version 2" in document["errors"][0]["message"]
    assert manifest.read_bytes() == later and len(list(manifest.parent.glob("*.segment"))) == 2


def test_a_long_list_of_skipped_files_names_the_flag_that_gives_all(limno):
    for number in range(23):
        limno.write(f"lake/.hidden{number}.csv", "a\n1\n")
    assert "and 3 more, which --format json lists" in limno.run("index", "lake", "-o", "index", code=0).stdout
    assert len(limno.json("index", "lake", "-o", "index", code=0)["skipped"]) == 23
