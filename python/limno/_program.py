"""Finds the program `limno` that belongs to this package."""

from pathlib import Path

from ._errors import error


def path() -> Path:
    program = Path(__file__).parent / "bin" / "limno"
    if not program.exists():
        raise error("no-program", f"this package lacks its program, {program}", "install Limno again")
    return program
