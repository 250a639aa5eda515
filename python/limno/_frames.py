"""Other libraries' tables as Arrow batches."""

from __future__ import annotations

import decimal
import numbers
import re
import sys
from typing import Any

from . import _core
from ._errors import error, in_one_line, package


def is_a(value: object, library: str, *kinds: str) -> bool:
    """Imports nothing, since a value can only come from a library that is loaded."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, kind) for kind in kinds))


def is_frame(value: object) -> bool:
    return (
        hasattr(type(value), "__arrow_c_stream__")
        or is_a(value, "pandas", "DataFrame", "Series")
        or is_a(value, "polars", "LazyFrame")
        or is_a(value, "pyarrow.dataset", "Dataset", "Scanner")
    )


def batches_of(frame: Any, name: str = "the table") -> _core.Batches:
    """Reads the frame to its end, here and now.

    A job may read a table twice, from another thread, and between reads of others. A one-shot stream cannot take the
    first, and the queries of one database connection cannot take the others.
    """
    if is_a(frame, "pandas", "DataFrame", "Series"):
        package("pyarrow", "reading a pandas data frame")
    try:
        return _core.read_stream(as_stream(frame).__arrow_c_stream__())
    except Exception as cause:
        if tells_of_ctrl_c(cause):
            raise KeyboardInterrupt from None
        raise error("cannot-read", f"cannot read {name}: {in_one_line(cause)}") from cause


def tells_of_ctrl_c(failure: Exception) -> bool:
    """DuckDB handles the signal itself, and a stream or a query hands on an exception of Python's only as text."""
    if type(failure) is RuntimeError:
        return str(failure) == "Query interrupted"
    return bool(re.search(r"\bKeyboardInterrupt:?\s*$", str(failure), re.MULTILINE))


def as_stream(frame: Any) -> Any:
    if is_a(frame, "pandas", "Series") or is_a(frame, "polars", "Series"):
        frame = frame.to_frame()
    if is_a(frame, "pandas", "DataFrame"):
        return from_pandas(frame)
    if is_a(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if is_a(frame, "polars", "DataFrame"):
        return from_polars(frame)
    if is_a(frame, "pyarrow.dataset", "Dataset", "Scanner"):
        return frame.to_table()
    return frame


def from_polars(frame: Any) -> Any:
    """Polars would export a 128-bit integer as a type of its own, and an object as its address."""
    import polars

    columns = []
    for name, kind in frame.schema.items():
        if kind == polars.Object:
            texts = [None if value is None else str(value) for value in frame[name]]
            columns.append(polars.Series(name, texts, polars.String))
        elif str(kind) in ("Int128", "UInt128"):
            columns.append(frame[name].cast(polars.Decimal(38, 0)))
    return frame.with_columns(columns) if columns else frame


def from_pandas(frame: Any) -> Any:
    """The levels of the index that have a name of their own are its first columns."""
    import pyarrow

    columns = [(column_name(label), column) for label, column in frame.items()]
    taken = {name for name, _ in columns}
    levels = [
        (column_name(label), frame.index.get_level_values(level).to_series())
        for level, label in enumerate(frame.index.names)
        if label is not None and column_name(label) not in taken
    ]
    columns = levels + columns
    return pyarrow.table([arrow_column(column) for _, column in columns], names=[name for name, _ in columns])


def column_name(label: object) -> str:
    return ".".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def arrow_column(column: Any) -> Any:
    """A column whose values have no Arrow type in common is text, with each spelt as Python prints it."""
    import pandas
    import pyarrow

    if isinstance(column.dtype, pandas.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pandas.DatetimeTZDtype):
        # PyArrow would ask for its `values`, which pandas deprecates.
        return pyarrow.array(column.dt.tz_convert(None)).cast(pyarrow.timestamp(column.dtype.unit, "UTC"))
    if has_one_type(column):
        try:
            return pyarrow.array(column, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError, TypeError, ValueError):
            pass
    values = [None if absent else value for value, absent in zip(column, column.isna(), strict=True)]
    if all(value is None or (type(value) is int and abs(value) < 10**38) for value in values):
        return pyarrow.array(values, pyarrow.decimal128(38))
    texts = [None if value is None else str(value).encode(errors="backslashreplace") for value in values]
    return pyarrow.array(texts, pyarrow.large_string())


def has_one_type(column: Any) -> bool:
    """PyArrow would go by the first value, and so cut a timestamp to a date or read a number as a time."""
    import pandas

    if isinstance(column.dtype, pandas.CategoricalDtype):
        return has_one_type(column.cat.categories)
    # Arrow holds these as ordinals and pairs, which nobody would know for what they are.
    if isinstance(column.dtype, pandas.PeriodDtype | pandas.IntervalDtype):
        return False
    if column.dtype != object or pandas.api.types.infer_dtype(column, skipna=True) == "string":
        return True
    kinds = set(map(type, column.dropna()))
    numeric = bool not in kinds and all(issubclass(kind, numbers.Real | decimal.Decimal) for kind in kinds)
    return len(kinds) <= 1 or numeric or all(kind.__name__ in ("datetime", "Timestamp") for kind in kinds)
