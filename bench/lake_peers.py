"""Retrieval as "Retrieve, Merge, Predict" does it: datasketch's LSH Ensemble, and a scan with Polars.

Each needs a fresh process, in which Polars has yet to start its threads. Starting and importing are not timed.
"""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from datasketch import LeanMinHash, MinHash, MinHashLSHEnsemble

from bench.timing import Answers, Run

THRESHOLD = 0.2
BLANK = MinHash(num_perm=128)  # its copies share its permutations, which are slow to make


def sketch_columns(file: Path) -> list[tuple[str, LeanMinHash, int]]:
    sketches = []
    for column in pl.read_csv(file, infer_schema=False):
        keys = column.drop_nulls().unique().cast(pl.Binary).to_list()
        sketch = BLANK.copy()
        sketch.update_batch(keys)
        sketches.append((f"{file}:{column.name}", LeanMinHash(sketch), len(keys)))
    return sketches


def index_by_datasketch(files: list[Path], threads: int) -> tuple[Run, float]:
    """Also gives the seconds that reading and sketching took. The ensemble is not saved."""
    os.environ["POLARS_MAX_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(threads) as pool:
        pool.map(sketch_columns, files[:1] * threads, chunksize=1)
        start = time.perf_counter()
        tables = pool.map(sketch_columns, files, chunksize=8)
        sketching = time.perf_counter() - start
        sketches = [sketch for table in tables for sketch in table]
        MinHashLSHEnsemble(threshold=THRESHOLD, num_perm=128, num_part=32).index(sketches)
        seconds = time.perf_counter() - start
    return Run(seconds, {("lake", "tables"): len(tables), ("lake", "columns"): len(sketches)}), sketching


def search_by_polars(lake: Path, query: Path, threads: int) -> Run:
    """The number of the query's keys in each column that has enough of them."""
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    start = time.perf_counter()
    keys = pl.read_csv(query, infer_schema=False)["key"].unique()
    shared = pl.col("value").is_in(keys.implode())

    def scan(file: Path) -> Answers:
        cells = pl.read_csv(file, infer_schema=False).unpivot()
        found = cells.filter(shared).unique()["variable"].value_counts()
        table = str(file.relative_to(lake))
        return {(table, column): count for column, count in found.iter_rows() if count / len(keys) >= THRESHOLD}

    with ThreadPoolExecutor(threads) as pool:
        answers = {key: count for found in pool.map(scan, lake.rglob("*.csv")) for key, count in found.items()}
    return Run(time.perf_counter() - start, answers | {("lake", "candidates"): len(answers)})
