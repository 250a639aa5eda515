"""Limno finds, explains and mends errors in tables and graphs. Each command of `limno` is a function here."""

import importlib
from typing import Any

from . import _core
from ._errors import Diagnostic, Error
from ._result import Result

__version__ = _core.version
__all__ = ["Diagnostic", "Error", "Result"]


def __getattr__(name: str) -> Any:
    # These need other packages, so they are loaded on first use.
    if name == "Augmenter":
        return importlib.import_module(".augmenter", __name__).Augmenter
    if name == "spark":
        return importlib.import_module(".spark", __name__)
    raise AttributeError(f"module 'limno' has no attribute '{name}'")
