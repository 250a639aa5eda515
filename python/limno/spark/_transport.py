"""Spark as the transport: datasets are DataFrames of envelopes, and tasks run in `mapInArrow`."""

from __future__ import annotations

import contextlib
import copy
import functools
import itertools
import re
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema, to_arrow_type

from .. import _core
from .._errors import Error, error, in_one_line
from ._cluster import Cluster
from ._envelopes import SCHEMA, unseal
from ._frames import pinned, steady
from ._handover import COUNTED_BATCHES, WEIGHED_BATCHES, has_small_rows, is_short_decimal, unscaled
from ._tasks import FAILURE_KEY, Record, Setup
from ._trip import Route, Trip

ENVELOPES = from_arrow_schema(SCHEMA)
CANCEL_SECONDS = 5

# Limno's own queries are planned already. Adaptive execution would only add Spark jobs, and could fill a cache twice.
OWN_SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.unionOutputPartitioning": "false",
}


@dataclass(eq=False)
class Dataset:
    """The `keys` of `base`, after a trip that is yet to be made, which a next step can join. Or a union of `parts`."""

    base: DataFrame = None
    keys: range | None = None
    trip: Trip | None = None
    parts: tuple[Dataset, ...] = ()
    made: DataFrame = None
    small_rows: bool = False  # only such go to Python on the way here, and so no envelopes


@functools.lru_cache(maxsize=4)
def own_session(users: SparkSession) -> SparkSession:
    """A copy with other settings. It is kept, because each session has Python workers of its own to start."""
    # The constructor would make it the session of every RDD.toDF().
    session = copy.copy(users)
    session._jsparkSession = users._jsparkSession.cloneSession()
    for name, value in OWN_SETTINGS.items():
        session._jsparkSession.conf().set(name, value)
    # Each Spark job has its own, as properties, which the session's would override.
    for name in WEIGHED_BATCHES:
        session._jsparkSession.conf().unset(name)
    return session


class SparkCluster(Cluster[Dataset]):
    def __init__(self, session: SparkSession) -> None:
        super().__init__()
        self.session = session
        self.context = session.sparkContext
        self._own = own_session(session)
        self._steps = itertools.count()
        self._kept: list[DataFrame] = []
        self._unions: dict[tuple[Dataset, ...], Dataset] = {}
        self._steady: dict[str, tuple[list[int], DataFrame, bool]] = {}
        self._workers = 0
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
        # A query that is still being planned has no Spark job yet.
        deadline = time.monotonic() + CANCEL_SECONDS
        while self._waiting.locked() and time.monotonic() < deadline:
            self.context.cancelJobsWithTag(self._tag)
            time.sleep(0.1)

    def is_frame(self, value: Any) -> bool:
        return isinstance(value, DataFrame)

    def workers(self) -> int:
        """The same throughout, though executors come and go."""
        if not self._workers:
            task_cpus = float(self.context._jsc.sc().conf().get("spark.task.cpus", "1"))
            self._workers = max(1, int(self.context.defaultParallelism / task_cpus))
        return self._workers

    def spread(self, records: list[Record], partitions: int) -> Dataset:
        dealt: list[list[Record]] = [[] for _ in range(partitions)]
        for record in records:
            dealt[record[0] % partitions].append(record)
        trip = Trip(self.setup, Route(number=next(self._steps)), dealt=dealt)
        return Dataset(self._own.range(0, partitions, 1, partitions), trip=trip, small_rows=True)

    def map(self, dataset: Dataset, task: bytes) -> Dataset:
        dataset = self._single(dataset)
        trip = (dataset.trip or Trip(self.setup)).then(task, next(self._steps))
        return Dataset(dataset.base, dataset.keys, trip, small_rows=dataset.small_rows and dataset.trip is not None)

    def shuffle(self, dataset: Dataset, partitions: int) -> Dataset:
        # Unlike a hash, this names the very partition.
        place = sql.expr(f"int(pmod(key, {partitions}))")
        return Dataset(pinned(self._mingled(dataset).repartitionById(partitions, place), self._own))

    def unite(self, datasets: Sequence[Dataset]) -> Dataset:
        parts = tuple(part for dataset in datasets for part in dataset.parts or [dataset])
        if len(parts) < 2:
            return parts[0] if parts else self.spread([], 1)
        return self._unions.setdefault(parts, Dataset(parts=parts, small_rows=all(part.small_rows for part in parts)))

    def between(self, dataset: Dataset, first: int, last: int) -> Dataset:
        dataset, keys = self._single(dataset), range(first, last + 1)
        if dataset.trip:
            return replace(dataset, trip=dataset.trip.then(keys, next(self._steps)), made=None)
        return Dataset(self._made(dataset), keys, small_rows=dataset.small_rows)

    def keep(self, dataset: Dataset) -> Dataset:
        self._kept.append(self._made(dataset).persist())
        return Dataset(self._kept[-1], small_rows=dataset.small_rows)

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
        with self._working(step, COUNTED_BATCHES if dataset.small_rows else WEIGHED_BATCHES):
            return unseal(self._mingled(dataset).collect())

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
        fields = self.frames[location].schema.fields
        names = [field.name for field in fields]
        places = [place for place, name in enumerate(names) if name in columns]
        held, rows, small_rows = self._steady.get(location, ([], None, False))
        if rows is None or not set(places) <= set(held):
            numbered = self.frames[location].toDF(*(f"c{place}" for place in range(len(names))))
            with self._working(f"reading {location}", dict.fromkeys(WEIGHED_BATCHES)):
                users = steady(numbered.selectExpr("0 as filler", *(f"c{place}" for place in places)))
                rows, small_rows = pinned(users, self._own, unscaled(users.schema)), has_small_rows(users)
            self._steady[location] = places, rows, small_rows
        chosen = rows.selectExpr(*(f"c{place}" for place in places)) if places else rows.selectExpr("filler")
        kinds = enumerate(fields[place].dataType for place in places)
        decimals = {at: to_arrow_type(kind) for at, kind in kinds if is_short_decimal(kind)}
        trip = Trip(self.setup, columns=[names[place] for place in places], decimals=decimals)
        return Dataset(chosen, trip=trip, small_rows=small_rows)

    def tabulate(self, dataset: Dataset, task: bytes, schema: pa.Schema) -> Dataset:
        told = pa.schema([field.with_type(spark_type(field.type)) for field in schema])
        dataset = self._single(dataset)
        trip = replace(dataset.trip or Trip(self.setup), table=(task, schema, told))
        return Dataset(self._travel(selected(dataset), trip, from_arrow_schema(told)))

    def table(self, number: int) -> DataFrame:
        return pinned(self._made(self.datasets[number]), self.session)

    def _single(self, dataset: Dataset) -> Dataset:
        return Dataset(self._made(dataset)) if dataset.parts else dataset

    def _made(self, dataset: Dataset) -> DataFrame:
        if dataset.made is None:
            if dataset.parts:
                dataset.made = functools.reduce(DataFrame.union, map(self._made, dataset.parts))
            else:
                rows = selected(dataset)
                dataset.made = self._travel(rows, dataset.trip, ENVELOPES) if dataset.trip else rows
        return dataset.made

    def _mingled(self, dataset: Dataset) -> DataFrame:
        """Its records, where their partitions do not matter. Trips that start from the same records are then one."""
        alike: dict[Any, list[Any]] = {}
        for place, part in enumerate(dataset.parts or [dataset]):
            from_records = part.trip and part.trip.dealt is None and part.trip.columns is None
            alike.setdefault((id(part.base), part.keys) if from_records else place, []).append(part)
        parts = [
            Dataset(first.base, first.keys, replace(first.trip, others=tuple(other.trip.route for other in others)))
            if others
            else first
            for first, *others in alike.values()
        ]
        return functools.reduce(DataFrame.union, map(self._made, parts))

    def _travel(self, base: DataFrame, trip: Trip, schema: Any) -> DataFrame:
        # TaskContext would give the partition's place in whatever union this ends up in.
        numbered = base.selectExpr("*", "spark_partition_id() as partition")
        parcel = cloudpickle.dumps(replace(trip, job=str(uuid.uuid4())))
        return numbered.mapInArrow(visitor(_core.version, parcel, self._models), schema)

    @contextlib.contextmanager
    def _working(self, step: str, settings: Mapping[str, str | None]) -> Iterator[None]:
        with self._waiting:
            if self._interrupted:
                raise InterruptedError("the job was stopped")
            self.context._jsc.sc().setLocalProperties(self._properties)
            for name, value in settings.items():
                self.context._jsc.setLocalProperty(name, value)
            self.context.addJobTag(self._tag)
            self.context.setJobDescription(f"Limno: {step}")
            try:
                yield
            except Exception as failure:
                raise diagnosed(failure) from failure


def selected(dataset: Dataset) -> DataFrame:
    if dataset.keys is None:
        return dataset.base
    return dataset.base.where(f"key between {dataset.keys.start} and {dataset.keys.stop - 1} or key = {FAILURE_KEY}")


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
