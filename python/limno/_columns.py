"""Arrow columns to and from Python's values, for the types that Limno writes. It needs no Arrow library."""

from __future__ import annotations

import array
import datetime
import decimal
import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Column = tuple[int, list[bytes]]  # the count of nulls, and the buffers

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
WIDE_INTEGER = "d:38,0"
MICROSECONDS_A_DAY = 86_400 * 10**6
DAYS_IN_400_YEARS = 146_097


def bits_of(bitmap: bytes, rows: int) -> list[bool]:
    return [bool(bitmap[row // 8] >> row % 8 & 1) for row in range(rows)]


def bitmap_of(bits: Sequence[bool]) -> bytes:
    bitmap = bytearray((len(bits) + 7) // 8)
    for row, bit in enumerate(bits):
        bitmap[row // 8] |= bit << row % 8
    return bytes(bitmap)


def moment_of(microseconds: int, view: Callable[[datetime.datetime], datetime.date]) -> datetime.date | str:
    """Text in a year that Python lacks. The calendar repeats every 400 years."""
    cycles, rest = divmod(microseconds, DAYS_IN_400_YEARS * MICROSECONDS_A_DAY)
    near = view(EPOCH + datetime.timedelta(microseconds=rest))
    year = near.year + 400 * cycles
    if datetime.MINYEAR <= year <= datetime.MAXYEAR:
        return near.replace(year=year)
    return f"{'-' if year < 0 else ''}{abs(year):04}{str(near)[4:]}"


def reader_of(form: str, buffers: list[bytes], rows: int) -> Callable[[int], Any]:
    """Gives a row's value. Python's times end at the microsecond."""
    data = buffers[1]
    if form == "b":
        return bits_of(data, rows).__getitem__
    if form == "g":
        return array.array("d", data).__getitem__
    if form.startswith("d:"):
        scale = int(form.split(",")[1])

        def exact(row: int) -> int | decimal.Decimal:
            units = int.from_bytes(data[16 * row : 16 * row + 16], "little", signed=True)
            return decimal.Decimal(f"{units}e-{scale}") if scale else units

        return exact
    numbers = array.array("i" if form == "tdD" else "q", data)
    if form == "l":
        return numbers.__getitem__
    if form == "U":
        return lambda row: buffers[2][numbers[row] : numbers[row + 1]].decode(errors="replace")
    if form == "tdD":
        return lambda row: moment_of(numbers[row] * MICROSECONDS_A_DAY, datetime.datetime.date)
    per_microsecond = 1000 if form[2] == "n" else 1
    if form.startswith("ts"):
        return lambda row: moment_of(numbers[row] // per_microsecond, lambda moment: moment)

    def span(row: int) -> datetime.timedelta:
        return datetime.timedelta(microseconds=numbers[row] // per_microsecond)

    return span if form.startswith("tD") else lambda row: (EPOCH + span(row)).time()


def decode(form: str, column: Column, rows: int) -> list[Any]:
    nulls, buffers = column
    read = reader_of(form, buffers, rows)
    present = bits_of(buffers[0], rows) if nulls else itertools.repeat(True, rows)
    return [read(row) if is_present else None for row, is_present in enumerate(present)]


def form_for(values: Iterable[Any], declared: type | None) -> str:
    """The Arrow format for values from JSON. Whatever has no type in common is text."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present)) | ({declared} if declared else set())
    if kinds == {bool}:
        return "b"
    if kinds == {int}:
        largest = max(map(abs, present), default=0)
        return "l" if largest < 2**63 else WIDE_INTEGER if largest < 10**38 else "U"
    return "g" if kinds and kinds <= {int, float} else "U"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def encode(form: str, values: Sequence[Any]) -> Column:
    present = [value is not None for value in values]
    if form == "U":
        texts = [b"" if value is None else as_text(value).encode(errors="replace") for value in values]
        data = [array.array("q", itertools.accumulate(map(len, texts), initial=0)).tobytes(), b"".join(texts)]
    elif form == "b":
        data = [bitmap_of([bool(value) for value in values])]
    elif form == WIDE_INTEGER:
        data = [b"".join((value or 0).to_bytes(16, "little", signed=True) for value in values)]
    else:
        data = [array.array("d" if form == "g" else "q", [value or 0 for value in values]).tobytes()]
    return present.count(False), [b"" if all(present) else bitmap_of(present), *data]
