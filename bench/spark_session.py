"""A Spark cluster of executor processes on this machine, which listens only on loopback."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.product import PROGRAM

LOOPBACK = "127.0.0.1"
PACKAGES = str(PROGRAM.resolve().parent / "python")


def environment(folder: Path) -> dict[str, str]:
    """Workers write into Spark's home, so it gets one in `folder`, made of links."""
    import pyspark

    home = folder / "spark-home"
    home.mkdir(exist_ok=True)
    for name in ("bin", "jars", "python"):
        if not (home / name).exists():
            (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    return {
        "JAVA_HOME": str(Path(sys.prefix) / "lib" / "jvm"),
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": PACKAGES,
    }


def settings(folder: Path, executors: int = 2, megabytes: int = 1024, *, brief: bool = True) -> dict[str, str]:
    """Its files go into `folder`. A `brief` session would not repay the JVM's better compiler."""
    java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData" if brief else "-XX:+UseParallelGC"
    return {
        "spark.master": f"local-cluster[{executors},1,{megabytes}]",
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.extraJavaOptions": java,
        "spark.executor.extraJavaOptions": java,
        "spark.executor.memory": f"{megabytes}m",
        "spark.executorEnv.PYTHONPATH": PACKAGES,
        "spark.local.dir": str(folder),
        "spark.log.level": "OFF",
        "spark.master.rest.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": str(2 * executors),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


@contextlib.contextmanager
def running(folder: Path, executors: int = 2, megabytes: int = 1024, *, brief: bool = True) -> Iterator[Any]:
    from pyspark.sql import SparkSession

    os.environ.update(environment(folder))
    session = SparkSession.builder.config(map=settings(folder, executors, megabytes, brief=brief)).getOrCreate()
    try:
        yield session
    finally:
        session.stop()
