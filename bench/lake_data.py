"""A made-up lake of CSV files. Each table is about one kind of thing, and its other columns are what open data has."""

import datetime
import multiprocessing
import os
import random
from pathlib import Path

import numpy as np
import polars as pl

from bench.store import SEED, cached
from bench.tax_data import words

DOMAINS = 200
MEDIAN_ROWS = 1_800  # which makes a table 190 kB on average
QUERY_KEYS = 3_000
QUERIED_DOMAIN = 4
ATTRIBUTES = ["reference", "category", "year", "day", "count", "amount", "remark"]


class Generator:
    def __init__(self) -> None:
        self.chance = np.random.default_rng(SEED)
        self.words = pl.Series(words(random.Random(SEED), 20_000, (2, 4)))
        self.days = pl.date_range(datetime.date(1990, 1, 1), datetime.date(2025, 1, 1), eager=True).cast(pl.String)
        self.domains = [self.domain(number) for number in range(DOMAINS)]

    def common(self, size: int, rows: int) -> "np.typing.NDArray[np.int64]":
        """Numbers below `size`, the first ones far more often than the last."""
        return (size * self.chance.random(rows) ** 2).astype(np.int64)

    def phrases(self, rows: int) -> pl.Series:
        first, second = (self.words.gather(self.common(len(self.words), rows)) for _ in range(2))
        return first + " " + second

    def domain(self, number: int) -> pl.Series:
        """The keys of one kind of thing: names, codes, numbers or numbers with leading zeros."""
        size = int(10 ** self.chance.uniform(3.5, 5.3))
        numbers = pl.Series(self.chance.choice(20 * size, size, replace=False)).cast(pl.String)
        if number % 4 == 0:
            return self.phrases(size).unique(maintain_order=True)
        return [f"{self.words[number][:3].upper()}-" + numbers, numbers, numbers.str.zfill(8)][number % 4 - 1]

    def keys(self, rows: int) -> pl.Series:
        domain = self.domains[int(self.common(DOMAINS, 1)[0])]
        if rows <= len(domain) and self.chance.random() < 0.5:
            return domain.gather(self.chance.permutation(min(len(domain), 2 * rows))[:rows])
        return domain.gather(self.common(len(domain), rows))

    def attribute(self, kind: str, rows: int) -> pl.Series:
        match kind:
            case "reference":
                return self.keys(rows)
            case "category":
                return self.words.gather(self.chance.integers(19_000) + self.common(50, rows))
            case "year":
                return pl.Series(2025 - self.common(60, rows))
            case "day":
                return self.days.gather(self.chance.integers(9_000) + self.chance.integers(3_650, size=rows))
            case "count":
                return pl.Series(self.chance.lognormal(self.chance.uniform(2, 9), 1.5, rows).astype(np.int64))
            case "amount":
                return pl.Series(self.chance.lognormal(self.chance.uniform(2, 9), 1, rows))
            case _:
                return self.phrases(rows)

    def table(self, number: int) -> pl.DataFrame:
        self.chance = np.random.default_rng([SEED, 1, number])
        rows = int(np.clip(self.chance.lognormal(np.log(MEDIAN_ROWS), 1.1), 10, 500_000))
        columns = {"key": self.keys(rows)}
        for place, kind in enumerate(self.chance.choice(ATTRIBUTES, self.chance.integers(1, 11))):
            cells = self.attribute(kind, rows)
            if self.chance.random() < 0.3:
                cells = cells.scatter(np.flatnonzero(self.chance.random(rows) < 0.1), None)
            columns[f"{kind}_{place}"] = cells
        return pl.DataFrame(columns)


def write_tables(lake: Path, numbers: range) -> None:
    generator = Generator()
    for number in numbers:
        path = lake / f"{number // 100:03}" / f"{number:05}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        generator.table(number).write_csv(path, float_precision=2)


def lake(tables: int) -> Path:
    """A folder with `lake`, which has a hundred tables in each of its folders, and `query.csv`, which has a `key`."""

    def generate(folder: Path) -> None:
        Generator().domains[QUERIED_DOMAIN].head(QUERY_KEYS).to_frame("key").write_csv(folder / "query.csv")
        workers = min(os.cpu_count() or 1, tables // 1_000 + 1)
        with multiprocessing.get_context("spawn").Pool(workers) as pool:
            pool.starmap(write_tables, [(folder / "lake", range(first, tables, workers)) for first in range(workers)])

    return cached(f"lake-{tables}", Path(__file__).read_text(), generate)
