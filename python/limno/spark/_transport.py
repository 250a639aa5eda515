"""Spark as the transport: datasets are DataFrames of envelopes, and tasks run in `mapInArrow`."""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from .. import _core
from .._errors import Error, error, in_one_line
from ._cluster import Cluster
from ._envelopes import SCHEMA, unseal
from ._frames import steady
from ._tasks import FAILURE_KEY, Record, Setup
from ._trip import Trip

ENVELOPES = from_arrow_schema(SCHEMA)
CANCEL_SECONDS = 5


@dataclass
class Dataset:
    """`base`, after the trip that is still to be made. A next step can join that trip."""

    base: DataFrame
    trip: Trip | None = None
    made: DataFrame | None = None


class SparkCluster(Cluster[Dataset]):
    def __init__(self, session: SparkSession) -> None:
        super().__init__()
        self.session = session
        self.context = session.sparkContext
        self._steps = itertools.count()
        self._kept: list[DataFrame] = []
        self._steady: dict[str, tuple[list[int], DataFrame]] = {}
        self._models: Any = None
        self._tag = ""
        self._properties: Any = None
        self._waiting = threading.Lock()  # held while Spark works for a job
        self._interrupted = False

    def start(self, setup: Setup) -> None:
        super().start(replace(setup, models={}))
        self._tag, self._interrupted = f"limno-{uuid.uuid4()}", False
        # The job has a thread of its own, which should still have the user's job group and scheduler pool.
        self._properties = self.context._jsc.sc().getLocalProperties().clone()
        if setup.models and self._models is None:
            self._models = self.context.broadcast(pickled_models(setup.models))

    def interrupt(self) -> None:
        self._interrupted = True
        # A query that is still being planned has no Spark job yet, and an adaptive one starts several.
        deadline = time.monotonic() + CANCEL_SECONDS
        while self._waiting.locked() and time.monotonic() < deadline:
            self.context.cancelJobsWithTag(self._tag)
            time.sleep(0.1)

    def is_frame(self, value: Any) -> bool:
        return isinstance(value, DataFrame)

    def workers(self) -> int:
        task_cpus = float(self.context.getConf().get("spark.task.cpus", "1"))
        return max(1, int(self.context.defaultParallelism / task_cpus))

    def spread(self, records: list[Record], partitions: int) -> Dataset:
        dealt: list[list[Record]] = [[] for _ in range(partitions)]
        for record in records:
            dealt[record[0] % partitions].append(record)
        trip = Trip(self.setup, dealt=dealt, number=next(self._steps))
        return Dataset(self.session.range(0, partitions, 1, partitions), trip)

    def map(self, dataset: Dataset, task: bytes) -> Dataset:
        return Dataset(dataset.base, (dataset.trip or Trip(self.setup)).then(task, next(self._steps)))

    def shuffle(self, dataset: Dataset, partitions: int) -> Dataset:
        # Unlike a hash, this names the very partition; and adaptive execution leaves a stated number of them alone.
        place = sql.expr(f"int(pmod(key, {partitions}))")
        return Dataset(self._made(dataset).repartitionById(partitions, place))

    def unite(self, datasets: Sequence[Dataset]) -> Dataset:
        if len(datasets) == 1:
            return datasets[0]
        return Dataset(reduce(DataFrame.union, map(self._made, datasets))) if datasets else self.spread([], 1)

    def between(self, dataset: Dataset, first: int, last: int) -> Dataset:
        if dataset.trip:
            return Dataset(dataset.base, dataset.trip.then(range(first, last + 1)))
        return Dataset(dataset.base.where(f"key between {first} and {last} or key = {FAILURE_KEY}"))

    def keep(self, dataset: Dataset) -> Dataset:
        self._kept.append(self._made(dataset).persist())
        return Dataset(self._kept[-1])

    def drop(self, dataset: Dataset) -> None:
        dataset.base.unpersist()
        self._kept = [kept for kept in self._kept if kept is not dataset.base]

    def release(self) -> None:
        self._steady.clear()
        # Latest first, since Spark plans anew each cached query that reads one which is dropped.
        while self._kept:
            kept = self._kept.pop()
            if self.context._jsc is not None:
                kept.unpersist()

    def fetch(self, dataset: Dataset, step: str) -> list[Record]:
        with self._working(step):
            return unseal(self._made(dataset).collect())

    def frame_schema(self, location: str) -> pa.Schema:
        frame = self.frames[location]
        if frame.isStreaming:
            raise error(
                "bad-option",
                f"{location} is a streaming DataFrame",
                "check a static one, and call limno.spark.update from foreachBatch",
            )
        return to_arrow_schema(frame.schema, timezone="UTC")

    def frame(self, location: str, columns: list[str]) -> Dataset:
        # By place, since Spark reads dots and letter case in names.
        names = self.frames[location].columns
        places = [place for place, name in enumerate(names) if name in columns]
        held, rows = self._steady.get(location, ([], None))
        if rows is None or not set(places) <= set(held):
            numbered = self.frames[location].toDF(*(f"c{place}" for place in range(len(names))))
            with self._working(f"reading {location}"):
                rows = steady(numbered.selectExpr("0 as filler", *(f"c{place}" for place in places)))
            self._steady[location] = places, rows
        chosen = rows.selectExpr(*(f"c{place}" for place in places)) if places else rows.selectExpr("filler")
        return Dataset(chosen, Trip(self.setup, columns=[names[place] for place in places]))

    def tabulate(self, dataset: Dataset, task: bytes, schema: pa.Schema) -> Dataset:
        told = pa.schema([field.with_type(spark_type(field.type)) for field in schema])
        trip = replace(dataset.trip or Trip(self.setup), table=(task, schema, told))
        return Dataset(self._travel(dataset.base, trip, from_arrow_schema(told)))

    def table(self, number: int) -> DataFrame:
        return self.datasets[number].base

    def _made(self, dataset: Dataset) -> DataFrame:
        if dataset.made is None:
            dataset.made = self._travel(dataset.base, dataset.trip, ENVELOPES) if dataset.trip else dataset.base
        return dataset.made

    def _travel(self, base: DataFrame, trip: Trip, schema: Any) -> DataFrame:
        # TaskContext would give the partition's place in whatever union this ends up in.
        numbered = base.selectExpr("*", "spark_partition_id() as partition")
        parcel = cloudpickle.dumps(replace(trip, job=str(uuid.uuid4())))
        return numbered.mapInArrow(visitor(_core.version, parcel, self._models), schema)

    @contextlib.contextmanager
    def _working(self, step: str) -> Iterator[None]:
        with self._waiting:
            if self._interrupted:
                raise InterruptedError("the job was stopped")
            self.context._jsc.sc().setLocalProperties(self._properties)
            self.context.addJobTag(self._tag)
            self.context.setJobDescription(f"Limno: {step}")
            try:
                yield
            except Exception as failure:
                raise diagnosed(failure) from failure


def visitor(version: str, parcel: bytes, models: Any) -> Any:
    """The function that Spark sends. It names nothing of Limno's, so it runs where Limno is missing and can say so."""

    def visit(batches: Any) -> Any:
        import importlib
        import pickle
        import socket
        import sys

        from pyspark import TaskContext

        try:
            found = importlib.import_module("limno").__version__
            problem = "" if found == version else f"has Limno {found}, and the driver has {version}"
        except (ImportError, AttributeError) as failure:
            problem = f"cannot import limno: {failure}"
        if problem:
            raise RuntimeError(
                f"error[executor-limno]: {sys.executable} on {socket.gethostname()} {problem}\n"
                f"  hint: install Limno {version} in the executors' Python, or name another with PYSPARK_PYTHON"
            )
        travel = importlib.import_module("limno.spark._trip").travel
        threads = max(1, int(TaskContext.get().cpus()))
        yield from travel(pickle.loads(parcel), models and models.value, threads, batches)

    return visit


def pickled_models(models: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(dict(models)))
    except Exception as failure:
        raise error(
            "bad-option",
            f"the models cannot be sent to the executors: {in_one_line(failure)}",
            "let a model open its connections and files when it is first called",
        ) from failure


def spark_type(kind: pa.DataType) -> pa.DataType:
    """Spark's timestamps end at microseconds, and its times of day are not yet in general use."""
    if pa.types.is_large_string(kind) or pa.types.is_time(kind):
        return pa.string()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC")
    return pa.duration("us") if pa.types.is_duration(kind) else kind


def diagnosed(failure: Exception) -> Error:
    """An executor's exception comes as text, among pages of stack."""
    text = str(getattr(failure, "java_exception", "") or failure)
    if ours := re.search(r"(?m)^[\w.]+: error\[([\w-]+)\]: (.*)(?:\n\s*hint: (.*))?", text):
        return error(ours[1], ours[2], ours[3] or "")
    if "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND" in text:
        return error(
            "rows-lost",
            "an executor was lost with rows of a DataFrame that Spark may not compute the same way twice",
            "run it again; with SparkContext.setCheckpointDir such rows outlast an executor",
        )
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("at ")]
    raised = [line for line in lines if re.match(r"[\w.]+(Error|Exception): ", line)]
    words = (raised[-1:] or lines[:1] or [type(failure).__name__])[0]
    return error("spark", f"Spark failed: {words}", "the exception's cause and Spark's logs have the details")
