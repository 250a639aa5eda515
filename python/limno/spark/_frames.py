"""Makes a user's DataFrame give the same rows in the same order, however often Spark computes it.

A row is known by its number, so a task that is repeated must number the rows as it did before.
"""

from __future__ import annotations

from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

# They keep the order of their input, or have an order of their own.
ORDERLY_STEPS = {"Project", "Filter", "Union", "Generate", "Range", "LocalRelation", "OneRowRelation"}


def is_orderly(plan: Any) -> bool:
    kind = plan.getClass().getSimpleName()
    if kind == "LogicalRelation":
        # Files, as against a database, which need not repeat its order.
        return bool(plan.relation().getClass().getSimpleName() == "HadoopFsRelation")
    children = plan.children()
    return kind in ORDERLY_STEPS and all(is_orderly(children.apply(place)) for place in range(children.size()))


def is_repeatable(frame: DataFrame) -> bool:
    """Whether it only scans files or constants, and computes on each row."""
    plan = frame._jdf.queryExecution().optimizedPlan()
    return bool(plan.deterministic()) and is_orderly(plan)


def pinned(frame: DataFrame, session: SparkSession, schema: StructType | None = None) -> DataFrame:
    """The frame in `session`, planned once and for all, and read as `schema` if one is given.

    Else each query would cut its files anew, by the cores that there then are, and would repeat its shuffles.
    """
    rows = frame._jdf.queryExecution().toRdd()
    told = frame._jdf.schema()
    if schema is not None and schema != frame.schema:
        told = session._jsparkSession.parseDataType(schema.json())
    return DataFrame(session._jsparkSession.internalCreateDataFrame(rows, told, False), session)


def steady(frame: DataFrame) -> DataFrame:
    """What cannot be repeated, such as a shuffle's order, `rand()` or a query to a database, is computed just once."""
    if is_repeatable(frame):
        return frame
    return frame.checkpoint() if frame.sparkSession.sparkContext.getCheckpointDir() else frame.localCheckpoint()
