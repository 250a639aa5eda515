"""A table of a result."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from . import _columns, _core, _display
from ._errors import package

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = dict[str, Any]


class Table:
    """Rows in memory, which any Arrow library reads with no copy, and any job takes as data.

    It is also a sequence of dicts, and `table["name"]` lists a column. A cell that is a list or a dict here is JSON
    text in Arrow.
    """

    __module__ = "limno"

    def __init__(self, batches: _core.Batches, rows: list[Row] | None = None) -> None:
        self._batches = batches
        self._rows = rows  # if it is from JSON, whose lists and dicts the batches have only as text
        self._last_read: tuple[range, list[Row]] = range(0), []

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return [name for name, _ in self._batches.fields()]

    def to_dicts(self) -> list[Row]:
        """The rows, as Python's own values."""
        return list(self)

    def to_arrow(self) -> pyarrow.Table:
        """A PyArrow table."""
        return package("pyarrow", "to_arrow()").table(self._batches)

    def to_polars(self) -> polars.DataFrame:
        """A Polars data frame."""
        return package("polars", "to_polars()").DataFrame(self._batches)

    def to_pandas(self) -> pandas.DataFrame:
        """A pandas data frame. Integers and booleans with nulls get pandas' nullable types, and so stay exact."""
        pandas = package("pandas", "to_pandas()")
        table = package("pyarrow", "to_pandas()").table(self._batches)
        frame = table.to_pandas()
        for position, column in enumerate(table.columns):
            nullable = {"int64": pandas.Int64Dtype(), "bool": pandas.BooleanDtype()}.get(str(column.type))
            if nullable and column.null_count:
                frame.isetitem(position, nullable.__from_arrow__(column))
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._batches.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return sum(self._batches.sizes())

    def __iter__(self) -> Iterator[Row]:
        if self._rows is not None:
            yield from map(dict, self._rows)
            return
        for batch in range(len(self._batches.sizes())):
            yield from self._rows_of(batch)

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> list[Row]: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, str):
            return self._column(key)
        if not isinstance(key, slice | SupportsIndex):
            raise TypeError("a Table takes a column's name, a row's place or a slice; to_pandas() gives a data frame")
        places = range(len(self))
        return list(map(self._row, places[key])) if isinstance(key, slice) else self._row(places[key])

    def __reduce__(self) -> tuple[Any, ...]:
        batches = [self._batches.buffers(batch) for batch in range(len(self._batches.sizes()))]
        return table_of_buffers, (self._batches.fields(), batches, self._rows)

    def __repr__(self) -> str:
        return _display.table_as_text(self.columns, self._first_rows(), len(self))

    def _repr_html_(self) -> str:
        return _display.page(_display.table_as_html(self.columns, self._first_rows(), len(self)))

    def _first_rows(self) -> list[Row]:
        return list(itertools.islice(self, _display.MOST_ROWS))

    def _column(self, name: str) -> list[Any]:
        if name not in self.columns:
            raise KeyError(f"there is no column {name!r}, only {', '.join(self.columns)}")
        if self._rows is not None:
            return [row[name] for row in self._rows]
        place = self.columns.index(name)
        _, form = self._batches.fields()[place]
        batches = map(self._batches.buffers, range(len(self._batches.sizes())))
        return [value for rows, columns in batches for value in _columns.decode(form, columns[place], rows)]

    def _row(self, place: int) -> Row:
        """Only its batch is decoded, since a table may be far too large for Python's values."""
        if self._rows is not None:
            return dict(self._rows[place])
        places, rows = self._last_read
        if place not in places:
            starts = [0, *itertools.accumulate(self._batches.sizes())]
            batch = bisect.bisect_right(starts, place) - 1
            self._last_read = places, rows = range(starts[batch], starts[batch + 1]), list(self._rows_of(batch))
        return dict(rows[place - places.start])

    def _rows_of(self, batch: int) -> Iterator[Row]:
        fields, names = self._batches.fields(), self.columns
        rows, columns = self._batches.buffers(batch)
        values = [_columns.decode(form, column, rows) for (_, form), column in zip(fields, columns, strict=True)]
        return (dict(zip(names, cells, strict=True)) for cells in zip(*values, strict=True))


def table_of_buffers(fields: list[tuple[str, str]], batches: list[Any], rows: list[Row] | None) -> Table:
    return Table(_core.Batches(fields, batches), rows)


def table_of_objects(objects: Sequence[Row], declared: Mapping[str, type]) -> Table:
    """A list of JSON objects. It has the `declared` columns even if it is empty, and then any others."""
    names = list(dict.fromkeys(itertools.chain(declared, *objects)))
    rows = [{name: item.get(name) for name in names} for item in objects]
    columns = [[row[name] for row in rows] for name in names]
    forms = [_columns.form_for(values, declared.get(name)) for name, values in zip(names, columns, strict=True)]
    batch = len(rows), list(map(_columns.encode, forms, columns))
    return table_of_buffers(list(zip(names, forms, strict=True)), [batch], rows)
