"""Reconciles a warehouse with its sources, by Limno and by joins written for this one schema in DuckDB."""

import csv
import json
import resource
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from bench import product
from bench.product import BENCH, Workload
from bench.store import quoted
from bench.timing import Answers, Run, Table, in_fresh_process, median_run, shown
from bench.warehouse_data import warehouse

FINDINGS = [
    "matched",
    "missing",
    "mismatched",
    "duplicate",
    "conflict",
    "blocked",
    "broken_link",
    "undecided",
    "unexpected",
]

SCHEMAS = {
    "orders": "order_no INT, customer TEXT, placed DATE",
    "lines": "order_no INT, line_no INT, sku TEXT, quantity INT, price DECIMAL(9,2)",
    "customers": "code TEXT, name TEXT, street TEXT, city TEXT",
    "products": "sku TEXT, name TEXT, category TEXT",
    "sale": "id INT, order_no INT, line_no INT, sold DATE, customer_id INT, product_id INT, quantity INT, "
    "amount DECIMAL(12,2)",
    "customer": "id INT, code TEXT, name TEXT, address_id INT",
    "address": "id INT, street TEXT, city TEXT",
    "product": "id INT, sku TEXT, name TEXT, category_id INT, tax_class INT",
    "category": "id INT, name TEXT",
}
READ_ONCE = ["orders", "lines"]


@dataclass(frozen=True)
class Check:
    """It relies on the sources' keys being unique, which Limno finds out for itself."""

    expected: str
    actual: str  # with its references resolved
    key: str
    compared: str
    blocked: str = "false"
    conflict: str = "false"


CHECKS = {
    "sale": Check(
        "SELECT order_no, line_no, placed AS sold, c.id AS customer_id, sku, quantity, quantity * price AS amount "
        "FROM lines JOIN orders USING (order_no) LEFT JOIN sole_customers c ON code = customer",
        "SELECT s.*, sku FROM sale s LEFT JOIN product p ON p.id = product_id",
        key="order_no, line_no",
        compared="sold, customer_id, sku, quantity, amount",
        blocked="e.customer_id IS NULL",
    ),
    "customer": Check("FROM customers", "FROM customer", key="code", compared="name"),
    "address": Check(
        "SELECT address_id AS id, street, city FROM customers LEFT JOIN sole_customers USING (code)",
        "FROM address WHERE id NOT IN (SELECT address_id FROM customer ANTI JOIN sole_customers USING (code))",
        key="id",
        compared="street, city",
        blocked="e.id IS NULL",
    ),
    "product": Check(
        "SELECT s.*, mode(tax_class) OVER kind AS usual, min(tax_class) OVER kind != max(tax_class) OVER kind AS mixed "
        "FROM products s LEFT JOIN product USING (sku) WINDOW kind AS (PARTITION BY category)",
        "SELECT p.*, c.name AS category FROM product p LEFT JOIN category c ON c.id = category_id",
        key="sku",
        compared="name, category",
        blocked="mixed",
        conflict="tax_class != usual",
    ),
    "category": Check("SELECT DISTINCT category AS name FROM products", "FROM category", key="name", compared="name"),
}


def check_query(target: str) -> str:
    """One full join, which gives the count of each finding."""
    check = CHECKS[target]
    differs = " OR ".join(f"e.{column} IS DISTINCT FROM a.{column}" for column in check.compared.split(", "))
    return f"""
        WITH repeated AS MATERIALIZED (SELECT {check.key}, count(*) AS n FROM {target} GROUP BY ALL HAVING n > 1)
        SELECT CASE WHEN wanted IS NULL THEN 'unexpected' WHEN {check.conflict} THEN 'conflict'
                    WHEN {check.blocked} THEN 'blocked' WHEN held IS NULL THEN 'missing' WHEN n > 1 THEN 'duplicate'
                    WHEN {differs} THEN 'mismatched' ELSE 'matched' END::finding,
               round(sum(1 / coalesce(n, 1)))::BIGINT
        FROM (SELECT *, true AS wanted FROM ({check.expected})) e
        FULL JOIN (SELECT *, true AS held FROM ({check.actual})) a USING ({check.key})
        LEFT JOIN repeated USING ({check.key})
        GROUP BY ALL"""


def by_duckdb(folder: Path, threads: int) -> Run:
    """From opening the database to the last answer. It is told the types, and loads only what it reads twice."""
    start = time.perf_counter()
    answers: Answers = {}
    config: dict[str, str | bool | int | float | list[str]] = {
        "threads": threads,
        "preserve_insertion_order": False,
        "temp_directory": f"{tempfile.gettempdir()}/limno-bench",
    }
    with duckdb.connect(config=config) as database:
        database.execute("SET enable_progress_bar = false")
        for name, schema in SCHEMAS.items():
            types = ", ".join("{}: '{}'".format(*column.split()) for column in schema.split(", "))
            reader = (
                f"read_csv({quoted(folder / f'{name}.csv')}, header = true, auto_detect = false, columns = {{{types}}})"
            )
            database.execute(f"CREATE {'VIEW' if name in READ_ONCE else 'TABLE'} {name} AS FROM {reader}")
        database.execute("""
            CREATE TABLE sole_customers AS
            SELECT code, min(id) AS id, min(address_id) AS address_id
            FROM customer GROUP BY code HAVING count(*) = 1""")
        database.execute(f"CREATE TYPE finding AS ENUM ({', '.join(map(quoted, FINDINGS))})")
        for target in CHECKS:
            counts = dict(database.execute(check_query(target)).fetchall())
            answers |= {(target, finding): counts.get(finding, 0) for finding in FINDINGS}
            if database.execute(f"SELECT count(*) - count(DISTINCT id) FROM {target}").fetchall() != [(0,)]:
                raise RuntimeError(f"the ids of {target} are not unique, so the joins above cannot be trusted")
        seconds = time.perf_counter() - start
    return Run(seconds, answers, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


def workload(folder: Path) -> Workload:
    return Workload(BENCH / "warehouse.limno", {name: folder / f"{name}.csv" for name in SCHEMAS})


def by_limno(folder: Path, threads: int, *options: str) -> Run:
    seconds, peak_bytes, document = product.run("reconcile", workload(folder), [], "--threads", str(threads), *options)
    targets = document["targets"]
    answers = {(target["name"], finding): target[finding] for target in targets for finding in FINDINGS}
    return Run(seconds, answers, peak_bytes)


def found_faults(folder: Path, threads: int) -> Counter[tuple[str, ...]]:
    """Each finding's target, kind and key. A blocked fact has the key of its cause."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch) / "findings.jsonl"
        by_limno(folder, threads, "--findings", str(listing))
        findings = [json.loads(line) for line in listing.read_text().splitlines()]
    keys = {one["id"]: " ".join(map(str, one["key"].values())) for one in findings}
    return Counter((one["target"], one["finding"], keys.get(one["cause"], keys[one["id"]])) for one in findings)


def compare_with_planted(table: Table, folder: Path, threads: int, direct: Run) -> None:
    with (folder / "planted.csv").open() as file:
        planted = Counter(map(tuple, list(csv.reader(file))[1:]))
    found = found_faults(folder, threads)
    print(f"  {planted.total():,} faults were planted, and there are {found.total():,} findings")
    for what, faults in [("planted and not found", planted - found), ("found and not planted", found - planted)]:
        if faults:
            table.disagreements.append(f"warehouse: {faults.total()} {what}, such as {' '.join(min(faults))}")

    # A direct check finds the sales that are missing, differ or lack their customer, and cannot tell these apart.
    unwitnessed = sum(
        count
        for (target, finding, key), count in planted.items()
        if target == "sale" and (finding in ("missing", "mismatched") or ("customer", "missing", key) in planted)
    )
    table.agree("check", direct, Run(0, {("load_sales", "violations"): unwitnessed}))


def measure(table: Table, rows: int, threads: int, repeats: int) -> None:
    """On a tenth of `rows`, and on all."""
    times = []
    for size in (rows // 10, rows):
        folder = warehouse(size)
        table.heading(f"warehouse, {size:,} source rows, whole process")
        ours = median_run(partial(by_limno, folder, threads), repeats)
        theirs = median_run(partial(in_fresh_process, by_duckdb, folder, threads), repeats)
        table.agree("reconcile", ours, theirs)
        table.at_most("reconcile", shown(ours), shown(theirs), ours.seconds / theirs.seconds, 1.5)
        direct = median_run(partial(product.check, workload(folder), [], threads), repeats)
        table.line("check, each map as a rule", shown(direct), shown(theirs), f"{direct.seconds / theirs.seconds:.2f}x")
        compare_with_planted(table, folder, threads, direct)
        times.append(ours)
    few, many = times
    table.heading("Growth on warehouse, whole process", f"{rows // 10:,} rows", f"{rows:,} rows")
    table.at_most("reconcile", shown(few), shown(many), many.seconds / few.seconds, 13)
