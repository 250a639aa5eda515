"""One trip of a partition through an executor's Python."""

from __future__ import annotations

import functools
import gc
import itertools
import pickle
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from .._errors import error, in_one_line
from ._envelopes import envelopes_in, seal, unseal
from ._tasks import FAILURE_KEY, Record, Rows, Setup, make_batches, make_records

ANY_LONG = pa.decimal128(19, 0)


@dataclass(frozen=True)
class Route:
    """Neighbouring steps with no shuffle between them."""

    steps: tuple[bytes | range, ...] = ()  # tasks, and keys to select
    number: int = 0  # of the last step, which tells its records from all others

    def follow(self, setup: Setup, threads: int, given: Any) -> Any:
        for step in self.steps:
            if isinstance(step, range):
                given = [record for record in given if record[0] in step or record[0] == FAILURE_KEY]
            else:
                given = make_records(setup, threads, step, given)
        return given


@dataclass(frozen=True)
class Trip:
    """What is done with a partition. The last column of its input is the partition's number."""

    setup: Setup
    route: Route = Route()
    others: tuple[Route, ...] = ()  # more that start from the same records, which so cross from the JVM once
    dealt: list[list[Record]] | None = None  # the records of each partition, if they come from the driver
    columns: list[str] | None = None  # the names of a user's columns, if those are the input
    decimals: dict[int, pa.DataType] = field(default_factory=dict)  # by place, those of them that come as longs
    table: tuple[bytes, pa.Schema, pa.Schema] | None = None  # a last task, its schema, and the one that Spark is told
    job: str = ""  # Spark's cache would take a plan that reads the same paths for the same rows

    def then(self, step: bytes | range, number: int) -> Trip:
        return replace(self, route=Route((*self.route.steps, step), number))


def travel(trip: Trip, models: bytes | None, threads: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    settle_in()
    batches = (batch for batch in batches if batch.num_rows)
    if (first := next(batches, None)) is None:
        return
    partition = first.columns[-1][0].as_py()
    batches = itertools.chain([first], batches)
    setup = replace(trip.setup, models=unpickled(models)) if models else trip.setup

    given: Any
    if trip.columns is not None:
        given = Rows(stream_of(first.schema, batches, trip.columns, trip.decimals), partition)
    elif trip.dealt is not None:
        given = trip.dealt[partition]
    else:
        given = unseal(envelope for batch in batches for envelope in envelopes_in(batch))
    del first
    for route in trip.others:
        yield from seal(route.follow(setup, threads, given), route.number, partition)
    given = trip.route.follow(setup, threads, given)
    if trip.table:
        task, schema, told = trip.table
        for batch in make_batches(setup, threads, task, given, schema):
            yield batch if schema == told else batch.cast(told, safe=False)
    else:
        yield from seal(given, trip.route.number, partition)
    # Spark starts a new Python in place of one that leaves input unread.
    for _ in batches:
        pass


def stream_of(
    schema: pa.Schema, batches: Iterator[pa.RecordBatch], names: list[str], decimals: dict[int, pa.DataType]
) -> pa.RecordBatchReader:
    """With no names, the partition's number stays, so that the batches have a length."""
    names = names or ["limno_partition"]
    fields = [schema.field(place).with_name(name) for place, name in enumerate(names)]
    named = pa.schema([one.with_type(decimals.get(place, one.type)) for place, one in enumerate(fields)])

    def restored(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.columns[: len(names)]
        for place, kind in decimals.items():
            columns[place] = columns[place].cast(ANY_LONG).view(kind)
        return pa.RecordBatch.from_arrays(columns, schema=named)

    return pa.RecordBatchReader.from_batches(named, map(restored, batches))


@functools.cache
def settle_in() -> None:
    """Spark collects garbage after every task. This spares it a walk over all that was imported."""
    gc.collect()
    gc.freeze()


@functools.lru_cache(maxsize=1)
def unpickled(models: bytes) -> Any:
    try:
        return pickle.loads(models)
    except Exception as failure:
        raise error(
            "executor-model",
            f"an executor on {socket.gethostname()} cannot load the models: {in_one_line(failure)}",
            "install their packages on every executor, or send your own modules with --py-files",
        ) from failure
