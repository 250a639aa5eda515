"""A Spark session for a program that runs one job, with plain errors for whatever is missing."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._errors import error

CONNECT_SECONDS = 10
JVM_EXIT_SECONDS = 10


def is_submitted() -> bool:
    """Whether spark-submit started this process, and so has a JVM and a master."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def require_packages() -> None:
    if missing := [name for name in ("pyspark", "pyarrow", "pandas") if not importlib.util.find_spec(name)]:
        raise error(
            "no-pyspark",
            f"{sys.executable} lacks {' and '.join(missing)}",
            "install limno[spark] for it, with the cluster's version of pyspark",
        )


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(Path(home, "bin", "java") if home else "java"):
        raise error(
            "no-java",
            f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no java on the PATH",
            "Spark needs Java 17 or later; install it, and set JAVA_HOME",
        )


def require_master(master: str) -> None:
    """Spark itself tries a standalone master for a minute, and then names no cause."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        try:
            place = urlsplit(f"//{address}")
            if not place.hostname or not place.port:
                raise ValueError("it takes the form spark://HOST:PORT")
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        except (OSError, ValueError) as failure:
            cause = getattr(failure, "strerror", None) or failure
        else:
            return
    raise error("no-master", f"cannot reach the Spark master {master}: {cause}", "start it, or give another")


def first_cause(failure: Exception) -> str:
    java = getattr(failure, "java_exception", None)
    return str(java.getMessage() if java is not None else failure).strip().partition("\n")[0]


def end_jvm() -> None:
    """It would otherwise outlive this process for a moment, with its executors and temporary files."""
    from pyspark import SparkContext

    if jvm := getattr(SparkContext._gateway, "proc", None):
        jvm.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            jvm.wait(JVM_EXIT_SECONDS)


@contextlib.contextmanager
def session(job: str, master: str | None) -> Iterator[Any]:
    """With no `master`, Spark's own settings choose one."""
    require_packages()
    if not is_submitted():
        require_java()
        require_master(master or "")
    if not master or master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.appName(f"limno {job}").config("spark.ui.showConsoleProgress", "false")
    with contextlib.ExitStack() as stack:
        stack.callback(end_jvm)
        try:
            spark = (builder.master(master) if master else builder).getOrCreate()
        except Exception as failure:
            raise error(
                "no-master",
                f"Spark did not start{f' on {master}' if master else ''}: {first_cause(failure)}",
                "a master is such as spark://HOST:7077, yarn or local[4]; Spark's own messages may say more",
            ) from failure
        try:
            yield spark
        finally:
            with contextlib.suppress(Exception):  # a signal may have ended the JVM already
                spark.stop()
