"""Updates of a tax workspace, beside a full check of the same rows."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.product import BENCH, PROGRAM, Workload, launch
from bench.store import connect, quoted
from bench.tax_data import tax
from bench.timing import Answers, Run, Table, in_fresh_process, median_run, shown

SHARES = [0.0001, 0.001, 0.01, 0.1, 0.5]
SPEED_UPS = {0.001: 20, 0.01: 8}
STREAMED = 10_000
EQUALITY_RULES = ["phone_key", "zip_city"]
FIELDS = ("violations", "rows", "excess", "skipped")


def answers_of(document: Any) -> Answers:
    return {(rule["name"], field): rule[field] for rule in document["rules"] for field in FIELDS}


@dataclass
class Bench:
    """A workspace of all the rows, and changes to it."""

    folder: Path
    rows: int
    rules: list[str]
    threads: int
    repeats: int

    def limno(self, *arguments: object) -> Run:
        options = ["--threads", str(self.threads), "--format", "json", "--quiet"]
        seconds, _, document = in_fresh_process(launch, [str(PROGRAM), *map(str, arguments), *options])
        return Run(seconds, answers_of(document))

    def check(self, table: Path) -> Run:
        return self.limno("check", self.folder / "tax.limno", f"tax={table}")

    def init(self) -> Run:
        self.folder.mkdir(exist_ok=True)
        bodies = Workload(BENCH / "tax.limno", {}).rules()
        statements = ["source tax with key = (id)", *(f"rule {name}{bodies[name]}" for name in self.rules)]
        (self.folder / "tax.limno").write_text("\n".join(statements))
        shutil.rmtree(self.folder / "space", ignore_errors=True)
        return self.limno("init", self.folder / "space", self.folder / "tax.limno", f"tax={tax(self.rows) / 'tax.csv'}")

    def write_change(self, changed: int) -> None:
        """Deletes half as many random rows, and inserts as many of their like. after.csv is the table afterwards."""
        with connect() as database:
            database.execute(f"CREATE VIEW tax AS FROM {quoted(tax(self.rows) / 'tax.parquet')}")
            chosen = f"pick(id, 'changed {changed}', {self.rows})"
            gone = f"{chosen} < {changed // 2}"
            # New rows are as often wrong as the others. An exchange code that starts with 1 keeps their phones apart.
            new = f"""SELECT * REPLACE (id + {self.rows} AS id, '1' || lpad((id // 10000 % 100)::VARCHAR, 2, '0') || '-'
                                        || lpad((id % 10000)::VARCHAR, 4, '0') AS phone)
                      FROM tax WHERE {chosen} >= {self.rows - changed // 2}"""
            for name, select in [
                ("delete.csv", f"FROM tax WHERE {gone}"),
                ("insert.csv", new),
                ("after.csv", f"FROM tax WHERE NOT {gone} UNION ALL {new}"),
            ]:
                database.execute(f"COPY ({select}) TO {quoted(self.folder / name)}")

    def write_stream(self) -> Path:
        """The change as JSON Lines, deletes and inserts mixed."""
        with connect() as database:
            parts = [
                f"SELECT '{op}' AS op, 'tax' AS source, t AS row "
                f"FROM read_csv({quoted(self.folder / f'{op}.csv')}, all_varchar = true) AS t"
                for op in ("delete", "insert")
            ]
            stream = self.folder / "changes.jsonl"
            database.execute(f"COPY (FROM ({' UNION ALL '.join(parts)}) ORDER BY hash(row.id)) TO {quoted(stream)}")
        return stream

    def fresh_copy(self) -> Path:
        """Stored runs never change, so the copy links to them. A workspace reads the files whose stamps are new."""
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.folder / "space", copy, copy_function=link_or_copy)
        os.sync()
        return copy

    def update(self) -> Run:
        files = [word for op in ("delete", "insert") for word in (f"--{op}", f"tax={self.folder / op}.csv")]
        return median_run(lambda: self.limno("update", self.fresh_copy(), *files), self.repeats)

    def follow(self, stream: Path) -> tuple[Run, int]:
        """Each line is written to the pipe by itself. Also gives the number of commits."""
        lines, copy = stream.read_bytes().splitlines(keepends=True), self.fresh_copy()
        command = [str(PROGRAM), "update", str(copy), "--changes", "-", "--format", "json", "--quiet"]
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            command += ["--threads", str(self.threads)]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, bufsize=0) as process:
                assert process.stdin is not None
                for line in lines:
                    process.stdin.write(line)
            seconds = time.perf_counter() - start
            output.seek(0)
            commits = sum(line.startswith(b'{"') and json.loads(line)["committed"] for line in output)
        return Run(seconds, self.limno("status", copy).answers), commits


def link_or_copy(source: str, target: str) -> None:
    (shutil.copy2 if "catalogue" in Path(source).name or Path(source).stat().st_size < 1 << 20 else os.link)(
        source, target
    )


def curve(table: Table, bench: Bench) -> None:
    init = median_run(bench.init, bench.repeats)
    check = median_run(lambda: bench.check(tax(bench.rows) / "tax.csv"), bench.repeats)
    table.faster("init", init, check, None)
    slowest = Run(0)
    for share in SHARES:
        bench.write_change(round(bench.rows * share))
        update = bench.update()
        after = Run(check.seconds, bench.check(bench.folder / "after.csv").answers)
        table.faster(f"update, {share * 100:g}% changed", update, after, SPEED_UPS.get(share))
        slowest = max(slowest, update, key=lambda run: run.seconds)
    table.at_most("the slowest update, against init", shown(slowest), shown(init), slowest.seconds / init.seconds, 1.2)

    bench.write_change(STREAMED)
    stream, commits = bench.write_stream(), []

    def follow() -> Run:
        run, count = bench.follow(stream)
        commits.append(count)
        return run

    streamed = median_run(follow, bench.repeats)
    after = Run(check.seconds, bench.check(bench.folder / "after.csv").answers)
    table.faster(f"{STREAMED:,} streamed, in {max(commits)} commits", streamed, after, 1)


def measure(table: Table, rows: int, threads: int, repeats: int) -> None:
    rules = [name for name in Workload(BENCH / "tax.limno", {}).rules() if name != "three_orders"]
    table.heading(f"tax, {rows:,} rows, all but three_orders, whole process", "workspace", "full check")
    # Beside the data, since a temporary folder may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir=tax(rows).parent) as scratch:
        curve(table, Bench(Path(scratch), rows, rules, threads, repeats))

        changed = rows // 1000
        table.heading(f"{changed:,} changed rows, equality rules", f"{rows:,} rows", f"{rows // 10:,} rows")
        runs = []
        for size in (rows, rows // 10):
            bench = Bench(Path(scratch), size, EQUALITY_RULES, threads, repeats)
            bench.init()
            bench.write_change(changed)
            runs.append(bench.update())
        table.at_most("update", shown(runs[0]), shown(runs[1]), runs[0].seconds / runs[1].seconds, 2)
