"""Indexing a lake, refreshing the index and searching it."""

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
DATASKETCH_TABLES = 1_000  # it takes two minutes for these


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


def linked(files: list[Path], source: Path, folder: Path, threads: int) -> Product:
    """A lake of these files, which can be changed without harm to the cache."""
    for file in files:
        link = folder / "lake" / file.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(file)
    return Product(folder / "lake", folder / "index", threads)


def measure(table: Table, tables: int, threads: int, repeats: int) -> None:
    from bench import lake_peers  # slow to import

    folder = lake_data.lake(tables)
    source, query = folder / "lake", folder / "query.csv"
    files = sorted(source.rglob("*.csv"))
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        product = linked(files, source, Path(scratch) / "all", threads)
        table.heading(f"lake, {tables:,} tables, {size_of(product.lake)}, whole process", right="a build")
        tight = product.build("--memory", "256MB")
        build = median_run(product.build, repeats)
        table.agree("index --memory 256MB", tight, build)
        table.line("index --memory 256MB, one run", shown(tight), shown(build))
        refresh = median_run(partial(product.change_and_refresh, max(product.lake.rglob("*.csv"))), repeats)
        table.agree("refresh", refresh, Run(0, build.answers | {("lake", "read"): 1}))
        ratio = refresh.seconds / build.seconds
        table.at_most("refresh after one changed file", shown(refresh), shown(build), ratio, REFRESH_TARGET)
        print(f"  the index has {build.answers['lake', 'columns']:,} columns in {size_of(product.index)}")

        table.heading(f"Exact search for {lake_data.QUERY_KEYS:,} keys", right="Polars, one run")
        ours = median_run(partial(product.search, query), repeats)
        scan = in_fresh_process(lake_peers.search_by_polars, product.lake, query, threads)
        table.faster("search", ours, scan, SEARCH_TARGET)
        print(f"  Polars found {scan.answers['lake', 'candidates']:,} candidates")

        files = files[:DATASKETCH_TABLES]
        sample = linked(files, source, Path(scratch) / "sample", threads)
        table.heading(f"The first {len(files):,} tables, {size_of(sample.lake)}", right="datasketch, one run")
        ours = median_run(sample.build, repeats)
        theirs, sketching = in_fresh_process(lake_peers.index_by_datasketch, files, threads)
        table.faster("index", ours, theirs, INDEX_TARGET)
        print(f"  datasketch took {sketching:.1f} s to read and sketch, and the rest to build its ensemble")
