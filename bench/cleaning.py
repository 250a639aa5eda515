"""The accuracy of `discover`, `suspects` and `repair` with their defaults, from the dirty table alone."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.cleaning_data import ERRORS, Rows, independent, read, spoil, write
from bench.matching import DATA, limno
from bench.store import SEED
from bench.timing import Table

Cells = set[tuple[int, int]]  # row from 1, column from 0

# The F1 of wrong cells and of repairs.
TARGETS = {"hospital": (0.93, 0.90), "flights": (0.85, 0.70), "beers": (0.85, None)}
# Their labels are a convention of format, which nothing in the dirty table reveals.
UNSCORED = {"beers": ("ounces", "ibu")}
LAKE = [
    "baseball__AllstarFull.csv",
    "baseball__Teams.csv",
    "medsl__raw-returns__Pennsylvania.CSV",
    "oi__GeoIDs - County.csv",
    "plotly__gapminder_with_codes.csv",
    "vega__airports.csv",
    "vega__weather.csv",
]
ONE_COLUMN_KINDS = {"required", "type", "values", "range", "format"}


@dataclass(frozen=True)
class Score:
    right: int = 0
    claimed: int = 0
    wrong_cells: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.claimed + other.claimed, self.wrong_cells + other.wrong_cells)

    @property
    def precision(self) -> float:
        return self.right / max(self.claimed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.claimed + self.wrong_cells, 1)

    def __str__(self) -> str:
        return f"{self.precision:.3f}  {self.right / max(self.wrong_cells, 1):.3f}  {self.f1:.3f}"


def differences(these: Rows, those: Rows) -> Cells:
    return {
        (row, column)
        for row in range(1, len(these))
        for column, (this, that) in enumerate(zip(these[row], those[row], strict=True))
        if this != that
    }


def spans_columns(rule: dict[str, Any]) -> bool:
    if rule["kind"] == "key":
        return "," in rule["text"].rpartition("unique ")[2]
    return rule["kind"] not in ONE_COLUMN_KINDS


class Cleaning:
    """Discovers rules on a table in a folder of its own, where the truth is not."""

    def __init__(self, folder: Path, rows: Rows, unscored: tuple[str, ...] = ()) -> None:
        self.folder, self.rows = folder, rows
        self.unscored = {rows[0].index(name) for name in unscored}
        write(folder / "data.csv", rows)
        (folder / "rules.limno").unlink(missing_ok=True)
        self.rules = limno(folder, "discover", "data.csv", "-o", "rules.limno")["rules"]

    def scored(self, cells: Cells) -> Cells:
        return {cell for cell in cells if cell[1] not in self.unscored}

    def likely(self) -> Cells:
        suspects = limno(self.folder, "suspects", "rules.limno", "--all")["suspects"]
        columns = {name: at for at, name in enumerate(self.rows[0])}
        return self.scored({(it["row"], columns.get(it.get("column"), -1)) for it in suspects if it["likely"]})

    def detection(self, clean: Rows) -> Score:
        likely, wrong = self.likely(), self.scored(differences(self.rows, clean))
        return Score(len(likely & wrong), len(likely), len(wrong))

    def repairs(self, clean: Rows) -> Score:
        """A repair is right if the cell is then spelt exactly as in the clean table."""
        limno(self.folder, "repair", "rules.limno", "-o", "repaired")
        repaired = read(self.folder / "repaired" / "data.csv")
        changed = self.scored(differences(self.rows, repaired))
        right = changed - differences(repaired, clean)
        return Score(len(right), len(changed), len(self.scored(differences(self.rows, clean))))

    def rules_that_hold(self, clean: Rows, top: int = 50) -> tuple[int, int]:
        """How many of the first rules on several columns have no violation at all in the clean table, of how many."""
        names = [rule["name"] for rule in self.rules if spans_columns(rule)][:top]
        if not names:
            return 0, 0
        write(self.folder / "clean.csv", [self.rows[0], *clean[1:]])
        only = [argument for name in names for argument in ("--only", name)]
        checked = limno(self.folder, "check", "rules.limno", "data=clean.csv", *only)["rules"]
        return sum(rule.get("violations") == 0 for rule in checked), len(names)


def labelled(table: Table) -> None:
    print(f"\nTables with labelled errors\n{'':12}{'wrong cells: P, R, F1':34}{'repairs: P, R, F1':34}rules that hold")
    for name, targets in TARGETS.items():
        dirty, clean = (read(DATA.parent / "errors" / name / file) for file in ("dirty.csv", "clean.csv"))
        with tempfile.TemporaryDirectory() as scratch:
            cleaning = Cleaning(Path(scratch), dirty, UNSCORED.get(name, ()))
            scores = cleaning.detection(clean), cleaning.repairs(clean)
            hold, rules = cleaning.rules_that_hold(clean)
        line = f"  {name:10}"
        for score, target in zip(scores, targets, strict=True):
            verdict = "" if target is None else f"{target:.2f} {table.judge(score.f1 >= target)}"
            line += f"{f'{score}  {verdict}':34}"
        print(f"{line}{hold} of {rules}  90% {table.judge(hold >= 0.9 * rules > 0)}", flush=True)


def by_chance() -> None:
    print("\nTwelve independent random columns, five seeds")
    for count in (100, 1_000, 30_000):
        rules = likely = 0
        for seed in range(5):
            with tempfile.TemporaryDirectory() as scratch:
                cleaning = Cleaning(Path(scratch), independent(count, SEED + seed))
                rules += sum(map(spans_columns, cleaning.rules))
                likely += len(cleaning.likely())
        print(f"  {count:>6,} rows: {rules} rules on several columns, {likely} likely cells", flush=True)


def injected() -> None:
    print(f"\nErrors put into 1% of the cells: F1\n{'':40}{'cells':>8}{'likely if untouched':>21}", end="")
    print("".join(f"{kind:>11}" for kind in ERRORS))
    totals = dict.fromkeys(ERRORS, Score())
    for name in LAKE:
        clean = read(DATA.parent / "lake" / "tables" / name)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            line = f"  {name:38}{(len(clean) - 1) * len(clean[0]):8,}{len(Cleaning(folder, clean).likely()):21,}"
            for kind in ERRORS:
                score = Cleaning(folder, spoil(clean, kind, SEED)).detection(clean)
                totals[kind] += score
                line += f"{score.f1:11.2f}"
        print(line, flush=True)
    print(f"  {'all: F1':67}" + "".join(f"{score.f1:11.2f}" for score in totals.values()))
    print(f"  {'all: precision':67}" + "".join(f"{score.precision:11.2f}" for score in totals.values()))


def measure(table: Table) -> None:
    by_chance()
    if not DATA.parent.is_dir():
        print(f"\nNo public data at {DATA.parent}: set LIMNO_TEST_DATA")
        return
    labelled(table)
    injected()
