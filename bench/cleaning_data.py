"""Tables as lists of rows with the header first: seeded errors put into real ones, and columns of pure chance."""

import csv
import random
import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

Rows = list[list[str]]

KEYBOARD = ["1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"]
NEIGHBOURS = {
    key: keys[max(at - 1, 0) : at] + keys[at + 1 : at + 2] for keys in KEYBOARD for at, key in enumerate(keys)
}
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def read(path: Path) -> Rows:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        return list(csv.reader(file))


def write(path: Path, rows: Rows) -> Path:
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def typo(rows: Rows, row: int, column: int, chance: random.Random) -> None:
    """A key is missed, struck twice, or its neighbour is struck."""
    text = rows[row][column]
    if places := [at for at, letter in enumerate(text) if letter.lower() in NEIGHBOURS]:
        at = chance.choice(places)
        near = chance.choice(NEIGHBOURS[text[at].lower()])
        typed = chance.choice(["", text[at] * 2, near.upper() if text[at].isupper() else near])
        rows[row][column] = text[:at] + typed + text[at + 1 :]


def swap(rows: Rows, row: int, column: int, _: random.Random) -> None:
    """The cell changes places with the one to its left."""
    if column > 0:
        rows[row][column - 1], rows[row][column] = rows[row][column], rows[row][column - 1]


def null(rows: Rows, row: int, column: int, _: random.Random) -> None:
    rows[row][column] = ""


def unit(rows: Rows, row: int, column: int, _: random.Random) -> None:
    """A number is a thousand times too large."""
    if NUMBER.fullmatch(rows[row][column]) and Decimal(rows[row][column]):
        rows[row][column] = str(Decimal(rows[row][column]) * 1000)


def other_row(rows: Rows, row: int, column: int, chance: random.Random) -> None:
    rows[row][column] = rows[chance.randrange(1, len(rows))][column]


ERRORS: dict[str, Callable[[Rows, int, int, random.Random], None]] = {
    "typos": typo,
    "swaps": swap,
    "nulls": null,
    "units": unit,
    "other row": other_row,
}


def spoil(clean: Rows, kind: str, seed: int, share: float = 0.01) -> Rows:
    """A copy in which that share of the cells has met an error, whether or not anything could reveal it."""
    chance = random.Random(seed)
    rows = [list(row) for row in clean]
    for row in range(1, len(rows)):
        for column in range(len(rows[row])):
            if chance.random() < share:
                ERRORS[kind](rows, row, column, chance)
    return rows


def independent(count: int, seed: int) -> Rows:
    """Twelve columns of different types, sizes of domain and skews, none of which has to do with another."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(4, 9))) for _ in range(300)]
    draws: dict[str, Callable[[], object]] = {
        "flag": lambda: chance.choice(["yes", "no"]),
        "rare": lambda: int(chance.random() < 0.03),
        "grade": lambda: chance.choices("ABCDE", [60, 25, 10, 4, 1])[0],
        "word": lambda: chance.choice(words),
        "skewed": lambda: words[int(chance.paretovariate(1)) % len(words)],
        "small": lambda: chance.randrange(10),
        "medium": lambda: chance.randrange(100),
        "large": lambda: chance.randrange(count),
        "huge": lambda: chance.randrange(count * count),
        "amount": lambda: f"{chance.lognormvariate(3, 1):.2f}",
        "day": lambda: date(2020, 1, 1) + timedelta(chance.randrange(1000)),
        "sparse": lambda: chance.randrange(50) if chance.random() < 0.2 else "",
    }
    return [list(draws), *([str(draw()) for draw in draws.values()] for _ in range(count))]
