"""Tells the text of rules from the path of a file of them."""

from __future__ import annotations

import re

STATEMENT = re.compile(r'\s*(?:include|prefix|source|target|model|view|rule|map)\s.*[:="]')


class Rules(str):
    """The text of rules, which is never taken for a path."""

    __module__ = "limno"
    __slots__ = ()


def is_text(rules: object) -> bool:
    """It never asks the disk, so a string means the same in every folder."""
    if not isinstance(rules, str):
        return False
    return isinstance(rules, Rules) or "\n" in rules or "->" in rules or bool(STATEMENT.match(rules))
