"""A simulation of large clusters: the real planner, router and kernels, for one partition after another."""

import itertools
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.product import BENCH, PROGRAM, launch
from bench.tax_data import tax
from bench.timing import Table, megabytes

WORKERS = [4, 16, 64, 256, 1000]
WAYS = {"as planned": (True, True), "no splitting": (False, True), "a shuffle a rule": (True, False)}
SIMULATOR = PROGRAM.with_name("simulate_plan")


def simulate(rules: Path, data: Path, workers: int, way: str = "as planned") -> Any:
    switches = [str(int(switch)) for switch in WAYS[way]]
    command = [str(SIMULATOR), str(rules), f"tax={data}", str(workers), *switches]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def compare(table: Table, job: str, found: Any, expected: list[int]) -> None:
    if found["violations"] != expected:
        table.disagreements.append(f"{job}: violations are {found['violations']}, against {expected}")


def violations_on_one_machine(rules: Path, data: Path) -> list[int]:
    _, _, document = launch([str(PROGRAM), "check", str(rules), f"tax={data}", "--format", "json", "--quiet"])
    return [rule["violations"] for rule in document["rules"]]


def hundred_rules() -> str:
    """Keys, dependencies, and pairs of orders with and without a key."""
    keys = ["state", "zip", "city", "area", "lname", "fname"]
    numbers = ["salary", "rate", "created", "id"]
    bodies = [f"unique tax({first}, {second}, phone)" for first, second in itertools.combinations(keys, 2)]
    bodies += [f"tax({key}) determines ({other})" for key, other in itertools.permutations(keys, 2)]
    ties = ["", *(f"a.{key} = b.{key}, " for key in keys)]
    bodies += [
        f"never tax(a), tax(b), {tie}a.{rising} > b.{rising}, a.{falling} < b.{falling}"
        for (rising, falling), tie in itertools.product(itertools.permutations(numbers, 2), ties)
    ]
    return "\n".join(f"rule r{number}: {body}" for number, body in enumerate(bodies[:100]))


def tabulate(table: Table, rows: int, pool: ThreadPoolExecutor, *, skewed: bool) -> None:
    rules, data = BENCH / "tax.limno", tax(rows, skewed) / "tax.parquet"
    expected = violations_on_one_machine(rules, data)
    print(f"\nSimulation: tax, {rows:,} rows, {'skewed' if skewed else 'even'} states")
    print(f"{'workers':>9}{'':18}{'busiest':>12}{'over mean':>11}{'copies a row':>14}{'shipped':>11}")
    runs = {case: pool.submit(simulate, rules, data, *case) for case in itertools.product(WORKERS, WAYS)}
    for (workers, way), future in runs.items():
        found = future.result()
        compare(table, f"{workers} workers, {way}", found, expected)
        print(
            f"{workers:9,}  {way:16}{found['busiest'] * 1000:9,.1f} ms"
            f"{found['busiest'] * workers / found['total']:10.2f}x{found['rows'] / rows:14.1f}"
            f"{megabytes(found['bytes']):>11}",
            flush=True,
        )


def time_the_planner(table: Table, rows: int) -> None:
    data = tax(rows) / "tax.parquet"
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder) / "hundred.limno"
        rules.write_text(hundred_rules())
        found = simulate(rules, data, WORKERS[-1])
        compare(table, "100 rules", found, violations_on_one_machine(rules, data))
    print(
        f"\nPlanning 100 rules for {WORKERS[-1]:,} workers, {rows:,} rows: {found['planning']:.2f} s, "
        f"from {megabytes(found['statistics'])} of statistics"
    )


def run(table: Table, rows: int, threads: int) -> None:
    subprocess.run(["ninja", "--quiet", "-C", str(PROGRAM.parent), SIMULATOR.name], check=True)
    with ThreadPoolExecutor(threads) as pool:
        for skewed in (False, True):
            tabulate(table, rows, pool, skewed=skewed)
    time_the_planner(table, rows // 50)
