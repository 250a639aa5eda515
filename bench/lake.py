"""Indexing a lake, refreshing the index and searching it."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench import lake_data
from bench.product import PROGRAM, launch
from bench.timing import Run, Table, in_fresh_process, median_run, megabytes, shown

INDEX_TARGET, REFRESH_TARGET, SEARCH_TARGET = 10, 0.05, 100


@dataclass(frozen=True)
class Product:
    lake: Path
    index: Path
    threads: int

    def run(self, *arguments: object) -> tuple[float, int, Any]:
        options = ["--threads", self.threads, "--format", "json", "--quiet"]
        return in_fresh_process(launch, [str(word) for word in (PROGRAM, *arguments, *options)])

    def refresh(self, *options: str) -> Run:
        seconds, peak_bytes, document = self.run("index", self.lake, "-o", self.index, *options)
        return Run(seconds, {("lake", field): document[field] for field in ("tables", "columns", "read")}, peak_bytes)

    def build(self, *options: str) -> Run:
        shutil.rmtree(self.index, ignore_errors=True)
        return self.refresh(*options)

    def change_and_refresh(self, file: Path) -> Run:
        text = file.read_text()
        file.unlink()  # it is a link to the cache's file
        file.write_text(text + text.splitlines(keepends=True)[-1])
        return self.refresh()

    def search(self, query: Path) -> Run:
        """For every candidate, with keys as they are written, which is how the peer compares them."""
        seconds, peak_bytes, document = self.run(
            "search", self.index, query, "--on", "key", "--literal", "--top", 10**6
        )
        answers = {
            (found["table"], found["column"]): round(found["containment"] * lake_data.QUERY_KEYS)
            for found in document["candidates"]
        }
        return Run(seconds, answers | {("lake", "candidates"): len(answers)}, peak_bytes)


def size_of(folder: Path) -> str:
    return megabytes(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()))


def measure(table: Table, tables: int, threads: int, repeats: int, limit: float) -> None:
    from bench import lake_peers  # slow to import

    folder = lake_data.lake(tables)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        product = Product(Path(scratch) / "lake", Path(scratch) / "index", threads)
        shutil.copytree(folder / "lake", product.lake, copy_function=os.link)
        files = sorted(product.lake.rglob("*.csv"))

        table.heading(f"lake, {tables:,} tables, {size_of(product.lake)}, whole process", right="datasketch")
        tight = product.build("--memory", "256MB")
        build = median_run(product.build, repeats)
        # Long enough to settle whether the target is met.
        limit = max(limit, 1.05 * INDEX_TARGET * build.seconds)
        theirs, sketching = in_fresh_process(lake_peers.index_by_datasketch, files, threads, limit)
        table.faster("index", build, theirs, INDEX_TARGET)
        table.agree("index --memory 256MB", tight, build)
        table.line("index --memory 256MB, one run", shown(tight), "")
        print(f"  datasketch ran once, and took {sketching:.1f} s to read and sketch")
        print(f"  the index has {build.answers['lake', 'columns']:,} columns in {size_of(product.index)}")

        table.heading("After one file has changed", "refresh", "build")
        refresh = median_run(partial(product.change_and_refresh, files[len(files) // 2]), repeats)
        table.agree("refresh", refresh, Run(0, build.answers | {("lake", "read"): 1}))
        table.at_most("index", shown(refresh), shown(build), refresh.seconds / build.seconds, REFRESH_TARGET)

        table.heading(f"Exact search for {lake_data.QUERY_KEYS:,} keys, whole process", right="Polars")
        ours = median_run(partial(product.search, folder / "query.csv"), repeats)
        scan = in_fresh_process(lake_peers.search_by_polars, product.lake, folder / "query.csv", threads)
        table.faster("search", ours, scan, SEARCH_TARGET)
        print(f"  Polars ran once, and found {scan.answers['lake', 'candidates']:,} candidates")
