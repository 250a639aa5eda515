"""Work on a result's frame, where its rows lie."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def each_partition(frame: Any, work: Callable[[int, Iterator[Any]], T]) -> tuple[Any, list[T]]:
    """The frame's Arrow schema, and the small answer of `work` to each partition's number and batches."""
    import pyarrow as pa

    if isinstance(frame, pa.Table):
        return frame.schema, [work(index, iter([batch])) for index, batch in enumerate(frame.to_batches())]

    from pyspark import TaskContext
    from pyspark.sql.pandas.types import to_arrow_schema

    from ._transport import diagnosed

    def answer(batches: Iterator[Any]) -> Iterator[Any]:
        task: Any = TaskContext.get()
        yield pa.record_batch({"answer": [pickle.dumps(work(task.partitionId(), batches))]})

    try:
        rows = frame.mapInArrow(answer, "answer binary").collect()
    except Exception as failure:
        raise diagnosed(failure) from failure
    return to_arrow_schema(frame.schema), [pickle.loads(row.answer) for row in rows]
