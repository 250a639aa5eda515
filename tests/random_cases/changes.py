"""Random changes to the rows of a random table."""

import csv
import io
import re

from random_cases.tables import DECLARED


def with_one_scale(cells):
    """So that a fresh check gives the column the workspace's type, whichever rows are left."""
    numbers = [re.fullmatch(r"(-?\d+)(?:\.(\d+))?", cell) for cell in cells]
    scale = max((len(number[2] or "") for number in numbers if number), default=0)
    return [
        f"{number[1]}.{(number[2] or '').ljust(scale, '0')}" if number and scale else cell
        for number, cell in zip(numbers, cells, strict=True)
    ]


class Source:
    """What a source of the workspace should hold. `line` tells its rows apart, and is its key if it has one."""

    def __init__(self, chance, name, table):
        self.chance, self.name = chance, name
        self.columns = [column for column in table if column in DECLARED]
        cells = [with_one_scale(table[c]) if DECLARED[c] == "decimal" else table[c] for c in self.columns]
        self.pool = [list(row) for row in zip(*cells, strict=True)]
        self.keyed = chance.random() < 0.7
        self.rows, self.next_number = {}, 1
        for row in self.pool[: chance.randint(len(self.pool) // 2, len(self.pool))]:
            self.add(row)

    def statement(self):
        types = ", ".join(["line: integer", *(f"{column}: {DECLARED[column]}" for column in self.columns)])
        return f'source {self.name} = "{self.name}.csv" with types = ({types}){", key = (line)" * self.keyed}'

    def add(self, cells):
        self.rows[self.next_number] = [str(self.next_number), *cells]
        self.next_number += 1
        return self.rows[self.next_number - 1]

    def as_csv(self, rows):
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([["line", *self.columns], *rows])
        return out.getvalue()

    def mixed(self, cells, share):
        return [
            self.chance.choice(self.pool)[place] if self.chance.random() < share else cell
            for place, cell in enumerate(cells)
        ]

    def change(self, *, upserts=True):
        """Changes some rows, and gives them by the kind of change."""
        chance = self.chance
        if not self.pool:
            return {}
        most = chance.choice([1, 1, 2, 3, len(self.pool)])
        numbers = chance.sample(list(self.rows), min(len(self.rows), chance.randint(0, most)))
        changes = {"delete": [], "upsert": [], "insert": []}
        for number in numbers:
            if upserts and self.keyed and chance.random() < 0.5:
                self.rows[number] = [str(number), *self.mixed(self.rows[number][1:], chance.choice([0.1, 0.6]))]
                changes["upsert"].append(self.rows[number])
            else:
                changes["delete"].append(self.rows.pop(number))
        for _ in range(min(chance.randint(0, most), len(self.pool) + 1 - len(self.rows))):
            changes["insert"].append(self.add(self.mixed(chance.choice(self.pool), 0.3)))
        return {kind: rows for kind, rows in changes.items() if rows}
