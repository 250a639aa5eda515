"""`limno augment` with its defaults on four public tasks, against the paper's pipeline in pandas and CatBoost."""

import os
import re
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bench import retrieve_merge_predict as paper
from bench.product import BENCH, PROGRAM, launch
from bench.timing import Run, Table, in_fresh_process

DATA = Path(os.environ.get("LIMNO_TEST_DATA", BENCH.parent.parent / "shared" / "data")).resolve() / "lake"
TARGETS = {"county_vote_2024": 0.89, "hall_of_fame": 0.78, "country_hdi": 0.91, "nba_draft": 0.35}

Scored = tuple[Run, float]


def limno(threads: int, *arguments: object) -> tuple[float, int, Any]:
    command = [str(PROGRAM), *map(str, arguments), "--threads", str(threads), "--format", "json", "--quiet"]
    return in_fresh_process(launch, command)


def augment(index: Path, task: Path, threads: int, *options: object) -> tuple[float, int, Any]:
    key, *_, target = pd.read_csv(task, nrows=0).columns
    return limno(threads, "augment", index, task, "--on", key, "--target", target, *options)


def by_limno(index: Path, task: Path, threads: int) -> Scored:
    seconds, peak_bytes, document = augment(index, task, threads)
    return Run(seconds, peak_bytes=peak_bytes), document["score"]


def on_peer_splits(index: Path, task: Path, threads: int) -> float:
    """Limno's score on the peer's splits, by scikit-learn. `predict` is not given the test rows' targets."""
    base, as_written = pd.read_csv(task), pd.read_csv(task, dtype=str, keep_default_na=False)
    labels = paper.labels_of(base.iloc[:, -1])
    known, new, pipeline, predicted = (index.with_name(name) for name in ("a.csv", "b.csv", "pipeline", "c.csv"))
    scores = []
    for train, test in paper.splits(paper.normal_keys(base.iloc[:, 0])):
        as_written.iloc[train].to_csv(known, index=False)
        as_written.iloc[test, :-1].to_csv(new, index=False)
        augment(index, known, threads, "--splits", 0, "--save", pipeline)
        limno(threads, "predict", pipeline, new, "-o", predicted)
        rows = pd.read_csv(predicted)
        column = f"probability_{base.iloc[:, -1].max()}" if labels.dtype == bool else "prediction"
        scores.append(paper.score(labels.iloc[test], rows[column]))
    return statistics.mean(scores)


def median(trials: list[Scored]) -> Scored:
    run, score = trials[0]
    return replace(run, seconds=statistics.median(run.seconds for run, _ in trials)), score


def measure(table: Table, threads: int, repeats: int, chosen: str) -> None:
    if not DATA.is_dir():
        print(f"\nAugmentation is skipped, as there is no data at {DATA}: set LIMNO_TEST_DATA")
        return
    table.heading("Augmentation over five grouped splits, with the lake indexed", right="pandas, CatBoost")
    lake = DATA / "tables"
    with tempfile.TemporaryDirectory() as scratch:
        index, vocabulary = Path(scratch) / "index", Path(scratch) / "vocabulary.parquet"
        limno(threads, "index", lake, "-o", index)
        in_fresh_process(paper.write_vocabulary, lake, vocabulary)
        for name in (name for name in TARGETS if re.search(chosen, name)):
            task = DATA / "tasks" / f"{name}.csv"
            ours, reported = median([by_limno(index, task, threads) for _ in range(repeats)])
            theirs, their_score = median(
                [in_fresh_process(paper.whole_job, task, lake, vocabulary, threads) for _ in range(repeats)]
            )
            table.faster(name, ours, theirs, 5)
            verdict = f">= {TARGETS[name]:g} {table.judge(reported >= TARGETS[name])}"
            table.line("  score, as reported", f"{reported:.3f}", "", verdict=verdict)
            our_score = on_peer_splits(index, task, threads)
            verdict = f"no lower {table.judge(our_score >= their_score)}"
            table.line("  score on the same splits", f"{our_score:.3f}", f"{their_score:.3f}", verdict=verdict)
