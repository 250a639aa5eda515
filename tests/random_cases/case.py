"""A whole random case, and how to cut a failing one down."""

import os
import random
import re
from dataclasses import dataclass, replace

from random_cases.expressions import Relation
from random_cases.statements import Statements
from random_cases.tables import COLUMNS, DECLARED, INFERRED, as_csv, random_table

# Few rows allow many variables, and many rows fill the engine's batches.
SIZES = [[(0, 3), (2, 6), (4, 7)], [(5, 9)] * 3, [(8, 14), (8, 30), (0, 30)], [(40, 90), (20, 170), (3, 10)]]
LONG = [(1100, 2600), (3, 10), (1, 4)]


def seeds(usual):
    """LIMNO_SEEDS is how many to run, or FIRST:END."""
    return range(*map(int, os.environ.get("LIMNO_SEEDS", str(usual)).split(":")))


@dataclass(frozen=True)
class Case:
    tables: dict[str, dict[str, list[str]]]
    statements: dict[str, str]

    def text(self):
        def types(table):
            return ", ".join(["line: integer", *(f"{name}: {DECLARED[name]}" for name in table if name in DECLARED)])

        sources = [f'source {name} = "{name}.csv" with types = ({types(table)})' for name, table in self.tables.items()]
        return "\n".join([*sources, *self.statements.values()]) + "\n"

    def write(self, folder):
        for name, table in self.tables.items():
            (folder / f"{name}.csv").write_text(as_csv(table))
        (folder / "rules.limno").write_text(self.text())
        return folder / "rules.limno"

    def __str__(self):
        files = [("rules.limno", self.text()), *((f"{name}.csv", as_csv(table)) for name, table in self.tables.items())]
        return "".join(f"--- {name}\n{text}" for name, text in files)

    def only(self, name):
        """One statement, with just the views, tables and columns that it reads."""
        words = {name}
        if self.statements[name].startswith("view"):
            # A view is computed only for a rule, and the next statement is one that reads it.
            names = list(self.statements)
            words.add(names[names.index(name) + 1])
        for other, text in reversed(self.statements.items()):
            if other in words:
                words |= set(re.findall(r"\w+", text))
        tables = {
            name: {column: cells for column, cells in table.items() if column in words or column == "k"}
            for name, table in self.tables.items()
            if name in words
        }
        return Case(tables, {name: text for name, text in self.statements.items() if name in words})

    def shrunk(self, fails):
        """Without the rows that it does not need in order to fail."""
        case = self
        for name in self.tables:
            step = len(case.tables[name]["k"])
            while step := step // 2:
                for start in reversed(range(0, len(case.tables[name]["k"]), step)):
                    table = {
                        column: cells[:start] + cells[start + step :] for column, cells in case.tables[name].items()
                    }
                    if fails(smaller := replace(case, tables=case.tables | {name: table})):
                        case = smaller
        return case


def random_case(seed, *, portable, rules=40, inferred=True):
    """A portable case holds only what SQL can say too. Without `inferred`, rules read only declared columns."""
    chance = random.Random(seed)
    sizes = LONG if seed % 16 == 15 else SIZES[seed % len(SIZES)]
    rows = {name: chance.randint(*size) for name, size in zip(("ta", "tb", "tc"), sizes, strict=True)}
    columns = COLUMNS | INFERRED if inferred and not portable else COLUMNS
    make = Statements(chance, [Relation(name, count, columns) for name, count in rows.items()], portable)

    statements = {}
    for number in range(rules):
        if number % 10 == 0 and not portable:
            statements[f"probe{number}"] = f"view probe{number} = {make.probe()}"
            statements[f"filled{number}"] = f"rule filled{number}: required probe{number}(c)"
        if number in (rules * 3 // 4, rules * 7 // 8):
            statements[f"view{number}"] = f"view view{number} = {make.view(f'view{number}')}"
            statements[f"whole{number}"] = f"rule whole{number}: required view{number}(k, s)"
        leniency = chance.choice([""] * 10 + [" warn", " tolerate 2", " tolerate 50%", " tolerate 87.5%"])
        statements[f"rule{number}"] = f"rule rule{number}{leniency}: {make.rule()}"
    dense = chance.random() < 0.5
    tables = {name: random_table(chance, count, portable=portable, dense=dense) for name, count in rows.items()}
    return Case(tables, statements)
