"""Gives the columns of a user's DataFrame types that reach Limno through Arrow."""

from __future__ import annotations

from typing import Any


def conversion_of(kind: Any) -> str | None:
    """The SQL function that makes text of a type that Arrow lacks, or would show as bytes."""
    from pyspark.errors import PySparkTypeError
    from pyspark.sql.pandas.types import to_arrow_type

    if kind.typeName() == "variant":
        return "to_json"
    try:
        to_arrow_type(kind, timezone="UTC")
    except PySparkTypeError:
        return "string"
    return None


def with_arrow_types(frame: Any) -> Any:
    """Else one such column would make the whole frame unreadable, though no rule named it."""
    if not hasattr(frame, "sparkSession"):
        return frame
    conversions = [conversion_of(field.dataType) for field in frame.schema]
    if not any(conversions):
        return frame
    # By place, since names may repeat or have dots.
    names = [f"c{place}" for place in range(len(conversions))]
    columns = [f"{function}({name})" if function else name for function, name in zip(conversions, names, strict=True)]
    return frame.toDF(*names).selectExpr(*columns).toDF(*frame.columns)
