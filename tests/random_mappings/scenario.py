"""A random mapping with its sources and a warehouse, and many of them as one rules file."""

import random
from dataclasses import dataclass, replace
from functools import cached_property

from random_mappings import oracle
from random_mappings.oracle import Dependency, Unknown, Variable, variables

MOST_FACTS = 24
SOURCE_COLUMNS = ["a", "b", "c"]


@dataclass(frozen=True)
class Scenario:
    """Its targets and maps are named `c7_…` after its seed, so that it can share a file with others."""

    seed: int
    textual: bool
    columns: dict  # of each target
    keys: dict  # the places of a target's key columns
    dependencies: list
    sources: list  # facts of `r` and `s`
    rows: tuple = ()  # the real warehouse

    @cached_property
    def core(self):
        """None where the sources conflict."""
        try:
            return oracle.core(oracle.chase(self.dependencies, self.keys, self.sources, MOST_FACTS))
        except oracle.Conflict:
            return None

    def is_usable(self):
        try:
            return oracle.weakly_acyclic(self.dependencies) and self.core != []
        except (oracle.TooLarge, oracle.NullEquated):
            return False

    def smaller(self):
        for field in ("dependencies", "sources", "rows"):
            items = getattr(self, field)
            yield from (replace(self, **{field: items[:at] + items[at + 1 :]}) for at in range(len(items)))
        yield from (replace(self, keys={t: key for t, key in self.keys.items() if t != gone}) for gone in self.keys)

    def shrunk(self, fails):
        return next((one.shrunk(fails) for one in self.smaller() if one.is_usable() and fails(one)), self)

    def statements(self, folder):
        for target, columns in self.columns.items():
            key = ", ".join(columns[at] for at in self.keys.get(target, ()))
            yield f'target {target}({", ".join(columns)}) = "{folder}/{target}.csv"' + (key and f" with key = ({key})")
        for number, dependency in enumerate(self.dependencies):
            yield f"map c{self.seed}_m{number}: {self.body(dependency)}"

    def body(self, dependency):
        spelled = {}

        def spell(cell):
            return spelled[cell] if isinstance(cell, Variable) else f'"{cell}"' if self.textual else str(cell)

        def side(atoms, letter):
            tables, conditions = [], []
            for number, (table, *cells) in enumerate(atoms):
                row = f"{letter}{number}"
                tables.append(f"{table if table in self.columns else self.source_file()}({row})")
                if table not in self.columns:
                    conditions.append(f'{row}.part = "{table}{self.seed}"')
                for column, cell in zip(self.columns.get(table, SOURCE_COLUMNS), cells, strict=True):
                    if isinstance(cell, Variable) and cell not in spelled:
                        spelled[cell] = f"{row}.{column}"
                    else:
                        conditions.append(f"{row}.{column} = {spell(cell)}")
            return tables + conditions

        left = side(dependency.left, "l")
        if dependency.ascending:
            left.append(" < ".join(map(spell, dependency.ascending)))
        spelled |= {new: f"{spelled[old]} + 1" for new, old in dependency.successors}
        right = side(dependency.right, "n") + [" = ".join(map(spell, pair)) for pair in dependency.equations]
        return f"{', '.join(left)} -> {', '.join(right)}"

    def source_file(self):
        return "words" if self.textual else "numbers"


def as_csv(columns, rows):
    """Nulls are quoted, since a line of separators alone is skipped."""
    lines = (",".join('""' if cell is None else str(cell) for cell in row) for row in [columns, *rows])
    return "".join(f"{line}\n" for line in lines)


def source_files(scenarios, folder):
    """The rules, with the targets in `folder`, and the sources."""
    files, lines = {}, []
    for name, kind in [("numbers", "integer"), ("words", "text")]:
        if chosen := [one for one in scenarios if one.source_file() == name]:
            rows = [(f"{table}{one.seed}", *cells) for one in chosen for table, *cells in one.sources]
            files[f"{name}.csv"] = as_csv(["part", *SOURCE_COLUMNS], rows)
            lines.append(f'source {name} = "{name}.csv" with types = (part: text, a: {kind}, b: {kind}, c: {kind})')
    lines += [statement for one in scenarios for statement in one.statements(folder)]
    return {"rules.limno": "\n".join(lines) + "\n", **files}


def warehouse_files(scenarios, folder):
    return {
        f"{folder}/{target}.csv": as_csv(columns, [row[1:] for row in one.rows if row[0] == target])
        for one in scenarios
        for target, columns in one.columns.items()
    }


class Maker:
    def __init__(self, seed):
        self.seed = seed
        self.chance = random.Random(seed)
        self.textual = seed % 4 == 3
        self.constants = ["ash", "birch", "a longer name than most"] if self.textual else [1, 2, 3]

    def scenario(self):
        chance = self.chance
        self.columns = {
            f"c{self.seed}_t{number}": [chance.choice(["id", "w"]), "x", "y"][: chance.randint(2, 3)]
            for number in range(chance.randint(1, 3))
        }
        keyed = chance.choice([0, 0.5, 1])
        keys = {
            target: tuple(sorted(chance.sample(range(len(columns)), chance.randint(1, len(columns) - 1))))
            for target, columns in self.columns.items()
            if chance.random() < keyed
        }
        dependencies = [self.load() for _ in range(chance.randint(1, 3))]
        dependencies += [self.inclusion() for _ in range(chance.choice([0, 0, 1, 2]))]
        dependencies += [self.equality() for _ in range(chance.choice([0, 0, 1, 2]))]
        cells = self.constants * 2 + [None] * (chance.random() < 0.3)
        sources = [(table, *chance.choices(cells, k=3)) for table in "rs" for _ in range(chance.randint(1, 5))]
        used = {atom[0] for one in dependencies for atom in one.left + one.right}
        columns = {target: names for target, names in self.columns.items() if target in used}
        keys = {target: key for target, key in keys.items() if target in used}
        return Scenario(self.seed, self.textual, columns, keys, dependencies, sources)

    def left(self, tables, count):
        """Atoms whose cells are mostly new variables. Each but the first is usually joined to one before it."""
        atoms, names = [], []
        for table in self.chance.choices(tables, k=count):
            cells = [Variable(f"?v{len(atoms)}{at}") for at in range(len(self.columns.get(table, SOURCE_COLUMNS)))]
            for share, others in [(0.9, names), (0.15, names), (0.08, cells[:1]), (0.1, self.constants)]:
                if others and self.chance.random() < share:
                    cells[self.chance.randrange(others is self.constants, len(cells))] = self.chance.choice(others)
            atoms.append((table, *cells))
            names = variables(atoms)
        return tuple(atoms)

    def right(self, known):
        chance = self.chance
        unknowns = [Variable(f"?u{number}") for number in range(chance.randint(1, 4))]
        openness = chance.choice([1, 3, 3, 8])

        def cell(column):
            weights = [3, 20 if column == "id" else openness, 0.5]
            return chance.choice(chance.choices([known, unknowns, self.constants], weights)[0])

        targets = chance.choices(list(self.columns), k=chance.choice([1, 1, 2, 2, 3, 4]))
        return tuple((target, *map(cell, self.columns[target])) for target in targets)

    def load(self):
        left = self.left("rs", self.chance.choice([1, 1, 2]))
        names = sorted(set(variables(left)))
        ascending = tuple(self.chance.sample(names, 2)) if len(names) > 1 and self.chance.random() < 0.15 else ()
        computes = not self.textual and self.chance.random() < 0.15
        successors = ((Variable("?next"), self.chance.choice(names)),) if computes else ()
        right = self.right(names + [new for new, _ in successors])
        return Dependency(left, right, ascending=ascending, successors=successors)

    def inclusion(self):
        left = self.left([*self.columns] * 4 + ["r"], self.chance.choice([1, 1, 2]))
        return Dependency(left, self.right(variables(left))[:2])

    def equality(self):
        left = self.left(list(self.columns), self.chance.choice([1, 2, 2]))
        one = self.chance.choice(variables(left))
        others = [name for name in variables(left) * 4 if name != one] + self.constants[:1]
        return Dependency(left, equations=((one, self.chance.choice(others)),))

    def warehouse(self, core):
        """The core with values for its unknowns, which may coincide, and up to two changes."""
        chance = self.chance
        unknowns = sorted({cell for fact in core for cell in fact if isinstance(cell, Unknown)})
        fresh = [f"w{number}" if self.textual else number for number in range(100, 102 + len(unknowns))]
        values = chance.choices(fresh[:3] + self.constants, k=len(unknowns)) if chance.random() < 0.2 else fresh
        rows = oracle.substituted(core, dict(zip(unknowns, values, strict=False)))
        for change in chance.choices(["drop", "edit", "edit", "near copy", "copy"], k=chance.choice([0, 1, 1, 2])):
            if not rows:
                break
            row = list(chance.choice(rows))
            if change in ("drop", "edit"):
                rows.remove(tuple(row))
            if change in ("edit", "near copy"):
                row[chance.randrange(1, len(row))] = chance.choice([*fresh, *self.constants, None])
            if change != "drop":
                rows.append(tuple(row))
        chance.shuffle(rows)
        return tuple(rows)


def random_scenario(seed):
    """Most of those whose sources conflict are passed over."""
    maker = Maker(seed)
    while not (scenario := maker.scenario()).is_usable() or (scenario.core is None and maker.chance.random() < 0.85):
        pass
    return scenario if scenario.core is None else replace(scenario, rows=maker.warehouse(scenario.core))
