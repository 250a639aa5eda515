"""What a job found."""

from __future__ import annotations

import json
from typing import Any

from . import _core
from ._errors import Diagnostic


class Result:
    """What a job found: the fields of its JSON, and its text."""

    def __init__(self, native: _core.Result) -> None:
        self._json = native.json().decode(errors="replace")
        self._fields: dict[str, Any] = json.loads(self._json)
        self.text = native.text().decode(errors="replace")
        self.messages = native.messages().decode(errors="replace")
        self.ok: bool = self._fields["ok"]
        self.errors = [Diagnostic(**error) for error in self._fields["errors"]]

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return self.text
