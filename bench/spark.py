"""limno.spark against Spark SQL running the detection queries, on the same executors and files."""

import os
import re
import sys
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench import product
from bench.product import BENCH, Workload
from bench.spark_session import PACKAGES, running
from bench.tax_data import tax
from bench.timing import Answers, Run, Table, median_run, shown

ORDER_RULES = ["rate_order", "three_orders"]
KEYED_RULES = ["phone_key", "zip_city"]
EXECUTOR_MEGABYTES = 4096


@dataclass
class Contest:
    session: Any
    table: Table
    repeats: int
    limit: float
    workload: Workload
    rows_shipped: int = 0  # by the latest check

    def check(self, rules: list[str], *, frames: bool = False, **tactics: bool) -> Run:
        """From the call to the report with its examples. Nothing is cached beforehand."""
        from limno.spark import check
        from limno.spark._transport import SparkCluster

        cluster = SparkCluster(self.session)
        cluster.tactics = tactics
        files = self.workload.files
        data = {name: self.session.read.parquet(str(path)) for name, path in files.items()} if frames else files
        start = time.perf_counter()
        with check(self.workload.rules_file, data, spark=cluster, only=rules) as found:
            seconds = time.perf_counter() - start
        self.rows_shipped = found.figures.rows_shipped
        return Run(seconds, {(rule["name"], "violations"): rule["violations"] for rule in found["rules"]})

    def ours(self, rules: list[str], **options: bool) -> Run:
        return median_run(partial(self.check, rules, **options), self.repeats)

    def ask(self, queries: dict[str, str], limit: float) -> Run:
        context, tag = self.session.sparkContext, str(uuid.uuid4())
        context.addJobTag(tag)
        alarm = threading.Timer(limit, context.cancelJobsWithTag, [tag])
        answers: Answers = {}
        start = time.perf_counter()
        alarm.start()
        try:
            for name, query in queries.items():
                answers[name, "violations"] = self.session.sql(f"SELECT count(*) FROM ({query})").collect()[0][0]
            return Run(time.perf_counter() - start, answers)
        except Exception:
            if time.perf_counter() - start < limit:
                raise
            # A cancelled task goes on to the end of its batch, and would slow the next run.
            while any(executor.numRunningTasks() for executor in context._jsc.statusTracker().getExecutorInfos()):
                time.sleep(0.2)
            return Run(limit, answers, stopped=True)
        finally:
            alarm.cancel()
            context.removeJobTag(tag)

    def queries(self, rules: list[str]) -> dict[str, str]:
        """It names the files for them, too."""
        for name, path in self.workload.files.items():
            self.session.read.parquet(str(path)).createOrReplaceTempView(name)
        explained = product.run("explain", self.workload, rules, "--sql", "spark")[2]["rules"]
        return {rule["name"]: rule["sql"] for rule in explained}

    def against_sql(self, jobs: dict[str, list[str]]) -> None:
        queries = self.queries([])
        for job, rules in jobs.items():
            target = 10 if set(rules) <= set(ORDER_RULES) else 1
            ours, from_frames = self.ours(rules), self.ours(rules, frames=True)
            self.table.agree(job, ours, self.alone(rules))
            # Long enough to settle whether the target is met.
            limit = max(self.limit, 1.05 * target * max(ours.seconds, from_frames.seconds))
            theirs = median_run(partial(self.ask, {name: queries[name] for name in rules}, limit), self.repeats)
            self.table.faster(job, ours, theirs, target)
            self.table.faster("  from a DataFrame", from_frames, theirs, target)
            if not set(rules) & {*ORDER_RULES, *KEYED_RULES}:
                handing = median_run(partial(self.hand_over, rules), self.repeats)
                self.table.line("  an idle mapInArrow", shown(handing), "")

    def hand_over(self, rules: list[str]) -> Run:
        """Spark gives the rules' columns to a Python function that does nothing with them."""
        words = set(re.findall(r"\w+", " ".join(self.workload.rules()[name] for name in rules)))
        frame = self.session.read.parquet(str(self.workload.files["tax"]))
        columns = frame.select(*(name for name in frame.columns if name in words))
        start = time.perf_counter()
        columns.mapInArrow(lambda batches: (batch for batch in batches if not batch.num_rows), columns.schema).collect()
        return Run(time.perf_counter() - start)

    def alone(self, rules: list[str]) -> Run:
        """One machine's counts, since a peer that is stopped has none."""
        answers = product.check(self.workload, rules, os.cpu_count() or 1).answers
        return Run(0, {key: count for key, count in answers.items() if key[1] == "violations"})

    def without(self, tactic: str, job: str, rules: list[str]) -> None:
        usual, shipped = self.ours(rules), self.rows_shipped
        self.table.faster(job, usual, self.ours(rules, **{tactic: False}), None)
        self.table.line("  rows shipped", f"{shipped:,}", f"{self.rows_shipped:,}")


def workload_of(rows: int, *, skewed: bool = False) -> Workload:
    return Workload(BENCH / "tax.limno", {"tax": tax(rows, skewed) / "tax.parquet"})


def measure(table: Table, rows: int, executors: int, repeats: int, limit: float, pattern: str) -> None:
    """`pattern` picks lines by their names."""
    sys.path.insert(0, PACKAGES)
    workload = workload_of(rows)
    one_row = [name for name in workload.rules() if name not in ORDER_RULES + KEYED_RULES]
    jobs = {name: [name] for name in [*KEYED_RULES, *ORDER_RULES, "salary_range"]}
    jobs |= {"ten one-row rules": one_row, "all but the order rules": KEYED_RULES + one_row}
    with (
        tempfile.TemporaryDirectory() as folder,
        running(Path(folder), executors, EXECUTOR_MEGABYTES, brief=False) as session,
    ):
        contest = partial(Contest, session, table, repeats, limit)
        warm_up(contest(workload_of(min(rows, 200_000))), KEYED_RULES + one_row)

        title = f"tax, {rows:,} rows of Parquet, Spark {session.version} with {executors} executors of one core"
        table.heading(title, right="Spark SQL")
        contest(workload).against_sql({job: rules for job, rules in jobs.items() if re.search(pattern, job)})
        if re.search(pattern, "splitting"):
            table.heading("Splitting heavy blocks", "split", "whole")
            contest(workload).without("split", "three_orders, which has no key", ["three_orders"])
            contest(workload_of(rows, skewed=True)).without("split", "rate_order, skewed", ["rate_order"])
        if re.search(pattern, "shuffles"):
            table.heading("One shuffle for all rules", "one", "one for each")
            contest(workload).without("single_shuffle", "three rules with keys", [*KEYED_RULES, "rate_order"])


def warm_up(contest: Contest, rules: list[str]) -> None:
    """For both sides: the JVMs compile their hot code, and the executors start Python."""
    queries = contest.queries(rules)
    for frames in (False, True):
        contest.check(rules, frames=frames)
        contest.ask(queries, threading.TIMEOUT_MAX)
