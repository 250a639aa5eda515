"""Runs Limno's tasks where the data is. Nothing here needs Spark."""

from __future__ import annotations

import contextlib
import os
import queue
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _core
from .._errors import error
from .._job import POLL_SECONDS, Job
from .._loans import Loans

Record = tuple[int, Any]  # a key, and bytes or any other buffer

FAILURE_KEY = -1


@dataclass(frozen=True)
class Setup:
    """What every task of a job takes from the driver."""

    folder: Path  # where relative paths start
    memory: str | int | None = None
    confine_to: tuple[bytes, ...] = ()
    models: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rows:
    """One partition of a user's frame."""

    stream: Any  # it has __arrow_c_stream__
    partition: int


@dataclass(frozen=True)
class ExportedSchema:
    capsule: Any

    def __arrow_c_schema__(self) -> Any:
        return self.capsule


@dataclass(frozen=True)
class ExportedBatch:
    schema: Any
    capsule: Any

    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[Any, Any]:
        return self.schema.__arrow_c_schema__(), self.capsule


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Where the executor has no such folder, paths start from its own, which is where `--files` puts them."""
    own = Path.cwd()
    if folder == own or not os.access(folder, os.X_OK):
        yield
        return
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(own)


def job_for(setup: Setup, threads: int) -> Job:
    job = Job(threads=threads, memory=setup.memory)
    _core.confine(job.native, list(setup.confine_to))
    Loans(job).models(setup.models)
    return job


def run_on(job: Job, task: bytes, given: Sequence[Record] | Rows, take_batch: Any = None) -> list[Record]:
    try:
        if isinstance(given, Rows):
            return job.run(_core.run_task, task, [], given.stream.__arrow_c_stream__(), given.partition, take_batch)
        return job.run(_core.run_task, task, list(given), None, 0, take_batch)
    finally:
        job.kept.clear()


def make_records(setup: Setup, threads: int, task: bytes, given: Sequence[Record] | Rows) -> list[Record]:
    """Runs a task of `map`. If it fails, so does whatever collects its records."""
    if not given:
        return []
    with working_in(setup.folder):
        records = run_on(job_for(setup, threads), task, given)
    return records[-1:] if records and records[-1][0] == FAILURE_KEY else records


def make_batches(setup: Setup, threads: int, task: bytes, given: Sequence[Record] | Rows, schema: Any) -> Iterator[Any]:
    """Runs a task of `tabulate`, a batch or two ahead of its reader, since it may list more than memory holds."""
    import pyarrow as pa

    if not given:
        return
    ready: queue.Queue[Any] = queue.Queue(maxsize=1)
    abandoned = threading.Event()

    def hand_over(capsule: Any) -> bool:
        while not abandoned.is_set():
            with contextlib.suppress(queue.Full):
                ready.put(capsule, timeout=POLL_SECONDS)
                return True
        return False

    job = job_for(setup, threads)

    def work() -> list[Record]:
        try:
            return run_on(job, task, given, hand_over)
        finally:
            hand_over(None)

    with working_in(setup.folder), ThreadPoolExecutor(1, "limno-task") as pool:
        whole = pool.submit(work)
        try:
            while (capsule := ready.get()) is not None:
                yield pa.record_batch(ExportedBatch(schema, capsule))
        finally:
            abandoned.set()
            job.native.cancel()
    for _, failure in whole.result():
        raise error(*_core.read_failure(failure))
