"""Discovery on the tax workload, by Limno and by Desbordante's FastADC."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.product import BENCH, PROGRAM, launch
from bench.store import connect, quoted
from bench.tax_data import tax
from bench.timing import Run, Table, in_fresh_process, median_run, shown

# A rule is known by its columns. The rule of three orders in tax.limno is a load for the engine, and does not hold.
PLANTED = {"phone_key": {"area", "phone"}, "zip_city": {"zip", "city"}, "rate_order": {"state", "salary", "rate"}}
COLUMN = re.compile(r"\b(id|fname|lname|area|phone|city|state|zip|salary|rate|created)\b")


def findings(rules: list[str]) -> dict[tuple[str, str], int]:
    columns = [set(COLUMN.findall(rule)) for rule in rules]
    for rule in rules:
        left, _, right = rule.partition(" determines ")
        columns += [{*COLUMN.findall(left), dependent} for dependent in COLUMN.findall(right)]
    # The generated numbers do not repeat across areas, and that stronger key implies the planted one.
    if any(re.search(r"unique tax\(phone\)|\{ t\.phone == s\.phone \}", rule) for rule in rules):
        columns.append(PLANTED["phone_key"])
    return {("all", "rules"): len(rules)} | {(name, "found"): wanted in columns for name, wanted in PLANTED.items()}


def by_limno(path: Path, threads: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(PROGRAM), "discover", str(path), "-o", f"{scratch}/tax.limno", "--threads", str(threads)]
        seconds, _, document = in_fresh_process(launch, [*command, "--format", "json", "--quiet"])
    return Run(seconds, findings([rule["text"].partition(":")[2] for rule in document["rules"]]))


def by_fastadc(path: Path, threads: int, limit: float) -> Run:
    """FastADC refuses dates and nulls, so it gets a copy with day numbers and a placeholder, made outside its time."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "tax.csv"
        with connect() as database:
            changes = "created - DATE '1970-01-01' AS created, coalesce(lname, 'unknown') AS lname"
            select = f"SELECT * REPLACE ({changes}) FROM {quoted(path)}"
            database.execute(f"COPY ({select}) TO {quoted(copy)}")
        command = [sys.executable, "-m", "bench.fastadc", str(copy), str(threads)]
        start = time.perf_counter()
        try:
            done = subprocess.run(command, cwd=BENCH.parent, stdout=subprocess.PIPE, timeout=limit, check=True)
        except subprocess.TimeoutExpired:
            return Run(limit, stopped=True)
        return Run(time.perf_counter() - start, findings(json.loads(done.stdout.splitlines()[-1])))


def summary(run: Run) -> str:
    if run.stopped:
        return "was stopped before it gave any rule"
    found = ", ".join(name for name in PLANTED if run.answers[name, "found"]) or "none"
    return f"gives {run.answers['all', 'rules']:,} rules; of those planted: {found}"


def measure(table: Table, rows: int, threads: int, repeats: int, limit: float) -> None:
    def ours(size: int) -> Run:
        path = tax(size) / "tax.csv"
        return median_run(lambda: by_limno(path, threads), repeats)

    table.heading("Discovery on tax, whole process", right="FastADC")
    # The smaller table is there for the peer to finish.
    for size, target in [(rows // 20, None), (rows, 10)]:
        limno, peer = ours(size), by_fastadc(tax(size) / "tax.csv", threads, limit)
        table.faster(f"{size:,} rows", Run(limno.seconds), Run(peer.seconds, stopped=peer.stopped), target)
        print(f"    Limno {summary(limno)}\n    FastADC {summary(peer)}")
    found = sum(limno.answers[name, "found"] for name in PLANTED)
    table.line("planted rules found", str(found), "", verdict=f"{len(PLANTED)} {table.judge(found == len(PLANTED))}")
    large = ours(10 * rows)
    table.at_most(f"{10 * rows:,} rows against {rows:,}", shown(large), shown(limno), large.seconds / limno.seconds, 13)
    print(f"    Limno {summary(large)}")
