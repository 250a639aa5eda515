"""Draws docs/benchmarks.svg from the first table of docs/benchmarks.md: `python -m bench.chart`."""

import re
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
MET, MISSED, INK = "#2a7f9e", "#d9822b", "#24292f"


@dataclass(frozen=True)
class Bar:
    label: str
    shown: str
    ratio: float
    target: float


def number_in(cell: str) -> float:
    return float(re.findall(r"\d[\d,]*\.?\d*", cell)[0].replace(",", ""))


def bars(page: str) -> list[Bar]:
    lines = dropwhile(lambda line: not line.startswith("|"), page.splitlines())
    table = takewhile(lambda line: line.startswith("|"), lines)
    header, _, *rows = ([cell.strip().replace("`", "") for cell in line.strip("|").split("|")] for line in table)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    return [
        Bar(f"{row['Job']} · {row['Peer']}", row["Faster"], number_in(row["Faster"]), number_in(row["Target"]))
        for row in records
    ]


def draw(rows: list[Bar], path: Path) -> None:
    figure = Figure(figsize=(10, 0.9 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    colours = [MET if row.ratio >= row.target else MISSED for row in rows]
    axes.barh(places, [row.ratio - 1 for row in rows], left=1, height=0.62, color=colours)
    axes.scatter([row.target for row in rows], places, marker="|", s=170, color=INK, zorder=3)
    for place, row in enumerate(rows):
        axes.text(1.12 * max(row.ratio, row.target, 1), place, row.shown, va="center")
    axes.set_xscale("log")
    axes.set_xlim(0.7 * min(1, *(min(row.ratio, row.target) for row in rows)), 3 * max(row.ratio for row in rows))
    axes.xaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")
    axes.set_xlabel("Times as fast as the peer. A tick is the target, and orange misses it.")
    axes.set_yticks(places, [row.label for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(which="minor", length=0)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "limno"}):
        figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    draw(bars(PAGE.read_text()), PAGE.with_suffix(".svg"))
