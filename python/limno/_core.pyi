"""The types of the native module, in a part for each file of python/native."""

from collections.abc import Callable
from typing import Any, TypeAlias

# module.cpp
version: str

def abandon_outputs() -> None: ...

# job.cpp
class Job:
    def __init__(self, threads: int, memory: str, now: str, /) -> None: ...
    def cancel(self) -> None: ...
    def progress(self) -> tuple[bytes, int, int]: ...

class Result:
    def json(self) -> bytes: ...
    def text(self, quiet: bool = False) -> bytes: ...
    def messages(self, quiet: bool = False) -> bytes: ...

# batches.cpp
_Buffers: TypeAlias = tuple[int, list[tuple[int, list[bytes]]]]

class Batches:
    def __init__(self, fields: list[tuple[str, str]], batches: list[_Buffers], /) -> None: ...
    def fields(self) -> list[tuple[str, str]]: ...
    def sizes(self) -> list[int]: ...
    def buffers(self, batch: int, /) -> _Buffers: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

def read_stream(capsule: object, /) -> Batches: ...

# streams.cpp
def lend_table(job: Job, name: str, table: Batches, /) -> None: ...
def lend_text(job: Job, name: str, text: bytes, /) -> None: ...
def lend_classifier(
    job: Job,
    name: str,
    score: Callable[[Batches, Batches], bytes],
    threshold: float | None,
    symmetric: bool,
    version: str,
    /,
) -> None: ...
def table_names(job: Job, /) -> list[str]: ...
def written_table(job: Job, name: str, /) -> Batches: ...
def written_text(job: Job, name: str, /) -> bytes | None: ...

# cluster_discover.cpp
def cluster_discover(job: Job, cluster: object, options: dict[str, Any], /) -> Result: ...
def cluster_propose(job: Job, cluster: object, options: dict[str, Any], /) -> Result: ...
def guard_results(job: Job, folder: bytes, rules: bytes, data: list[tuple[bytes, bytes]], /) -> Result: ...
def data_from_argument(argument: bytes, /) -> tuple[bytes, bytes]: ...

# commands.cpp
_Command: TypeAlias = Callable[[Job, dict[str, Any]], Result]

augment: _Command
check: _Command
convert: _Command
decide: _Command
discover: _Command
entities: _Command
exchange: _Command
explain: _Command
import_: _Command
index: _Command
init: _Command
predict: _Command
profile: _Command
query: _Command
reconcile: _Command
repair: _Command
search: _Command
status: _Command
suspects: _Command
sync: _Command
tabulate: _Command
train: _Command
update: _Command

# cluster.cpp
def run_task(
    job: Job,
    task: bytes,
    records: list[tuple[int, Any]],
    stream: object,
    partition: int,
    take_batch: Callable[[object], bool] | None,
    /,
) -> list[tuple[int, bytes]]: ...
def read_failure(record: bytes, /) -> tuple[str, str, str]: ...
def confine(job: Job, folders: list[bytes], /) -> None: ...

# cluster_jobs.cpp
class ClusterRun:
    def result(self) -> Result: ...
    def has_findings(self) -> bool: ...
    def figures(self) -> tuple[int, int, int]: ...

def cluster_check(
    job: Job,
    cluster: object,
    rules: bytes,
    data: list[tuple[bytes, bytes]],
    only: list[str],
    examples: int | None,
    reports: list[bytes],
    switches: dict[str, bool],
    /,
) -> ClusterRun: ...
def cluster_update(
    job: Job,
    cluster: object,
    earlier: ClusterRun,
    inserts: list[tuple[bytes, bytes]],
    deletes: list[tuple[bytes, bytes]],
    examples: int | None,
    reports: list[bytes],
    /,
) -> ClusterRun: ...
def cluster_violations(job: Job, cluster: object, run: ClusterRun, /) -> tuple[Result, int]: ...
def cluster_suspects(job: Job, cluster: object, run: ClusterRun, /) -> tuple[Result, int]: ...
