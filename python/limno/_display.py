"""Tables and results as text, and as HTML for notebooks. Every value passes through `escaped`."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

MOST_ROWS = 20
MOST_LISTED = 100
LONGEST_CELL = 120
LONGEST_TEXT_CELL = 40

# Control codes, and those that change the direction of the text that follows.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

# Styles are inline, since viewers of notebooks drop style sheets. The colours suit light and dark themes alike.
COLOURS = {"pass": "#1a7f37", "warn": "#9a6700", "fail": "#cf222e", "error": "#8250df", "not_run": "#6e7781"}
CELL = "padding:3px 10px;vertical-align:top;text-align:{}"


def spelling(value: Any, longest: int) -> str:
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    text = f"{value:.6g}" if isinstance(value, float) else text
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return UNPRINTABLE.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def escaped(value: Any) -> str:
    return html.escape(spelling(value, LONGEST_CELL))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_of(shown: int, total: int) -> str:
    return counted(total, "row") if shown == total else f"{shown} of {counted(total, 'row')}"


def table_as_text(names: Sequence[str], rows: Sequence[Mapping[str, Any]], total: int) -> str:
    lines = [names, *([row[name] for name in names] for row in rows)]
    cells = [[spelling(value, LONGEST_TEXT_CELL) for value in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    texts = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    return "\n".join([*texts, f"({size_of(len(rows), total)})"])


def page(*parts: str) -> str:
    # The classes keep MathJax from reading "$5 to $9" as a formula.
    return f'<div class="limno tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{"".join(parts)}</div>'


def badge(status: str) -> str:
    look = f"background:{COLOURS.get(status, 'gray')};color:#fff;border-radius:3px;padding:1px 6px;font-weight:600"
    return f'<span style="{look};font-size:85%">{escaped("SKIP" if status == "not_run" else status.upper())}</span>'


def faint(text: str) -> str:
    return f'<div style="opacity:.7;margin:4px 0">{html.escape(spelling(text, 10 * LONGEST_CELL))}</div>'


def preformatted(text: str) -> str:
    return f'<pre style="white-space:pre-wrap">{html.escape(text.rstrip())}</pre>' if text.strip() else ""


def folded(summary: str, markup: str) -> str:
    return f'<details><summary style="cursor:pointer;opacity:.7">{escaped(summary)}</summary>{markup}</details>'


def marked_cell(markup: str, side: str = "left") -> str:
    return f'<td style="{CELL.format(side)}">{markup}</td>'


def cell(value: Any) -> str:
    return marked_cell(escaped(value), "right" if type(value) in (int, float) else "left")


def grid(names: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f'<th style="{CELL.format("left")}">{escaped(name)}</th>' for name in names)
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f'<table style="margin-left:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def table_as_html(names: Sequence[str], rows: Sequence[Mapping[str, Any]], total: int) -> str:
    return grid(names, ([cell(row.get(name)) for name in names] for row in rows)) + faint(size_of(len(rows), total))


def examples_as_html(examples: Sequence[Mapping[str, Any]]) -> str:
    """A line for each row of each violation."""
    bound = [(number, *pair) for number, example in enumerate(examples, 1) for pair in example.items()]
    bound = [(number, name, row) for number, name, row in bound if isinstance(row, dict)]
    names = list(dict.fromkeys(name for *_, row in bound for name in row["values"]))
    lines = [
        [number, f"{row['source']}({variable})", row["row"], *map(row["values"].get, names)]
        for number, variable, row in bound
    ]
    markup = grid(["", "source", "row", *names], (map(cell, line) for line in lines))
    return folded(counted(len(examples), "example"), markup) if lines else ""


def rules_as_html(rules: Sequence[Mapping[str, Any]], sources: Sequence[Mapping[str, Any]]) -> str:
    """The gravest first, and then what there is to say of the sources."""
    order = ["error", "fail", "warn", "pass", "not_run"]
    counts = [name for name in ("violations", "rows", "new", "added", "removed") if any(name in rule for rule in rules)]

    def line(rule: Mapping[str, Any]) -> list[str]:
        remarks = [rule["error"]] if isinstance(rule.get("error"), str) else []
        about = html.escape(spelling(rule["description"], 10 * LONGEST_CELL))
        about += "".join(map(faint, remarks + rule["notes"])) + examples_as_html(rule["examples"])
        has_run = rule["status"] not in ("error", "not_run")
        numbers = [marked_cell(f"{rule[name]:,}" if has_run and name in rule else "", "right") for name in counts]
        return [marked_cell(badge(rule["status"])), cell(rule["name"]), *numbers, marked_cell(about)]

    markup = grid(["", "rule", *counts, "says"], map(line, sorted(rules, key=lambda rule: order.index(rule["status"]))))
    for source in sources:
        if source["status"] != "pass":
            markup += f"<div>{badge(source['status'])} source {escaped(source['name'])}</div>"
        markup += "".join(faint(f"{source['name']}: {note}") for note in source["notes"])
    return markup
