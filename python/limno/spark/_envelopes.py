"""How records lie in the rows of a DataFrame.

Spark holds no value or Arrow batch of 2 GB, and promises no order after a shuffle. So a record is cut into parts, and
each row says where it belongs.
"""

from __future__ import annotations

import array
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ._tasks import Record

PART_BYTES = 8 << 20

# The step that made the record, that step's partition, the record's place among that one's, the part, and the record.
Envelope = tuple[int, int, int, int, int, Any]
NAMES = ["step", "sender", "serial", "part", "key", "bytes"]
SCHEMA = pa.schema(zip(NAMES, [pa.int32()] * 4 + [pa.int64(), pa.binary()], strict=True))


def seal(records: list[Record], step: int, sender: int) -> Iterator[pa.RecordBatch]:
    """Empties the list as it goes, so that the records are not held twice."""
    waiting: list[Envelope] = []
    size = 0
    records.reverse()
    for serial in range(len(records)):
        key, content = records.pop()
        whole = memoryview(content)
        for part, start in enumerate(range(0, max(len(whole), 1), PART_BYTES)):
            waiting.append((step, sender, serial, part, key, whole[start : start + PART_BYTES]))
            size += len(waiting[-1][-1])
            if size >= PART_BYTES:
                yield batch_of(waiting)
                waiting, size = [], 0
    if waiting:
        yield batch_of(waiting)


def batch_of(envelopes: Sequence[Envelope]) -> pa.RecordBatch:
    # From buffers, since pyarrow.array imports pandas, which would cost each new Python worker a second.
    *numbers, contents = zip(*envelopes, strict=True)
    count = len(envelopes)
    columns = [
        pa.Array.from_buffers(kind, count, [None, packed(kind, values)])
        for kind, values in zip(SCHEMA.types, numbers, strict=False)
    ]
    ends = packed(pa.int32(), itertools.accumulate(map(len, contents), initial=0))
    joined = pa.py_buffer(contents[0] if count == 1 else b"".join(contents))
    return pa.RecordBatch.from_arrays(
        [*columns, pa.Array.from_buffers(pa.binary(), count, [None, ends, joined])], schema=SCHEMA
    )


def packed(kind: pa.DataType, values: Iterable[int]) -> pa.Buffer:
    return pa.py_buffer(array.array("q" if kind == pa.int64() else "i", values))


def envelopes_in(batch: pa.RecordBatch) -> Iterator[Envelope]:
    """Their bytes are not copied."""
    *numbers, contents = batch.columns[: len(NAMES)]
    return zip(*(column.to_pylist() for column in numbers), (cell.as_buffer() for cell in contents), strict=True)


def unseal(envelopes: Iterable[Envelope]) -> list[Record]:
    records: list[Record] = []
    for _, group in itertools.groupby(sorted(envelopes, key=lambda one: one[:4]), key=lambda one: one[:3]):
        parts = list(group)
        # A dataset that is united with itself has each part more than once.
        copies = sum(part[3] == 0 for part in parts)
        contents = [part[5] for part in parts[::copies]]
        records += [(parts[0][4], contents[0] if len(contents) == 1 else b"".join(contents))] * copies
    return records
