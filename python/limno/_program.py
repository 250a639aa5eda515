"""Finds the program `limno` that belongs to this package."""

import os
import sys
from pathlib import Path

from ._errors import error


def path() -> Path:
    program = Path(__file__).parent / "bin" / "limno"
    if not program.exists():
        raise error("no-program", f"this package lacks its program, {program}", "install Limno again")
    return program


def environment() -> dict[str, str]:
    """`serve --spark` needs a Python that has this package, which the one on the PATH may not be."""
    return {"LIMNO_PYTHON": sys.executable, **os.environ}
