"""Makes it cheaper for the JVM to turn a user's rows into Arrow batches, which it does cell by cell."""

from __future__ import annotations

from pyspark.sql import DataFrame, types

BYTES_SETTING = "spark.sql.execution.arrow.maxBytesPerBatch"
ROWS_SETTING = "spark.sql.execution.arrow.maxRecordsPerBatch"
READER_SETTINGS = ("spark.sql.parquet.columnarReaderBatchSize", "spark.sql.orc.columnarReaderBatchSize")

# Under any limit of bytes but the largest int, Spark weighs the whole batch again after each row.
COUNTED_ROWS = 4096
WEIGHED_BATCHES = {BYTES_SETTING: "64m", ROWS_SETTING: "65536"}
COUNTED_BATCHES = {BYTES_SETTING: str(2**31 - 1), ROWS_SETTING: str(COUNTED_ROWS)}

FIXED_WIDTH = (types.NumericType, types.BooleanType, types.DateType, types.TimestampType, types.TimestampNTZType)
LONG_DIGITS = 18


def has_small_rows(frame: DataFrame) -> bool:
    """Whether COUNTED_ROWS of them fit in memory: their width is fixed, or Spark reads as many at a time itself."""
    if all(isinstance(field.dataType, FIXED_WIDTH) for field in frame.schema):
        return True
    scans = frame._jdf.queryExecution().executedPlan().collectLeaves()
    return all(scans.apply(place).supportsColumnar() for place in range(scans.size())) and all(
        int(frame.sparkSession.conf.get(name) or 0) >= COUNTED_ROWS for name in READER_SETTINGS
    )


def is_short_decimal(kind: types.DataType) -> bool:
    return isinstance(kind, types.DecimalType) and kind.precision <= LONG_DIGITS


def unscaled(schema: types.StructType) -> types.StructType:
    """A row holds a short decimal as the long of its digits. Read as that, it needs no BigDecimal on its way."""
    return types.StructType(
        [types.StructField(one.name, types.LongType()) if is_short_decimal(one.dataType) else one for one in schema]
    )
