"""The review routes of `limno serve` on a workspace with many suspects, as a client on loopback sees them."""

import http.client
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from bench.product import PROGRAM, launch
from bench.store import cached, connect, quoted
from bench.timing import Run, Table

RULES = """
source shops
rule zip_city: shops(zip) determines (city)
rule staffed: shops(a) -> a.staff > 0
"""
# Ten rows share a zip. In every other group one city is misspelt, which makes twenty cells suspects.
SHOPS = """
SELECT id, 100000 + id // 10 AS zip,
       'Town ' || (id // 10 % 5000) || CASE WHEN id % 20 = 3 THEN 'x' ELSE '' END AS city,
       1 + pick(id, 'staff', 50) AS staff
FROM range({rows}) AS numbers(id)
"""
SAMPLES = 20


def shops(rows: int) -> Path:
    def generate(folder: Path) -> None:
        with connect() as database:
            database.execute(f"COPY ({SHOPS.format(rows=rows)}) TO {quoted(folder / 'shops.csv')}")

    return cached(f"shops-{rows}", SHOPS, generate) / "shops.csv"


class Client:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self.connection = http.client.HTTPConnection(address.netloc)
        token = address.query.removeprefix("token=")
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, path: str, body: object = None, **query: object) -> Any:
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, f"/api/v1{path}?{urlencode(query)}", sent, self.headers)
        response = self.connection.getresponse()
        document = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"{path}: {document}")
        return document


def timed(table: Table, job: str, actions: list[Callable[[], object]]) -> None:
    times = []
    for action in actions:
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    table.line(job, f"{statistics.median(times):,.1f} ms", f"{max(times):,.1f} ms")


def drive(table: Table, client: Client) -> Any:
    """Gives the first page as it is in the end."""
    page = partial(client.call, "/suspects")
    timed(table, "first page, with the ranking", [partial(page, settled="true")])
    first = page(limit=SAMPLES + 100)
    total, suspects = first["total"], first["suspects"]
    timed(table, "a later page", [partial(page, offset=total * i // SAMPLES) for i in range(SAMPLES)])
    filters = [{"rank": "count"}, {"likely": "true"}, {"rule": "zip_city"}, {"column": "city"}, {"source": "shops"}]
    timed(table, "another filter or order", [partial(page, **query) for query in filters])
    timed(table, "a search for text", [partial(page, text=f"town {i}") for i in range(SAMPLES)])
    places = [{key: suspect[key] for key in ("source", "row", "column")} for suspect in suspects]
    timed(table, "a suspect's detail", [partial(client.call, "/suspects/detail", **at) for at in places[:SAMPLES]])

    edits = [{**at, "action": "edit", "value": one["suggestion"]} for at, one in zip(places, suspects, strict=True)]
    totals = []

    def decide(decisions: list[dict[str, object]]) -> None:
        client.call("/decisions", {"decisions": decisions})
        totals.append(page()["total"])

    timed(table, "one edit, and the new first page", [partial(decide, [edit]) for edit in edits[:SAMPLES]])
    timed(table, "100 edits, and the new first page", [partial(decide, edits[SAMPLES:])])
    timed(table, "from then until it is settled", [partial(page, settled="true")])
    last = page()
    table.agree("the list at once", Run(0, {("suspects", "total"): totals[-1]}), counts_of(last))
    print(f"  {total:,} suspects at first, and {last['total']:,} in the end")
    return last


def counts_of(document: Any) -> Run:
    return Run(0, {("suspects", "total"): document["total"]})


def measure(table: Table, rows: int, threads: int) -> None:
    data = shops(rows)
    table.heading(f"Review of {rows:,} rows, over HTTP", "median", "slowest")
    options = ["--threads", str(threads)]
    # Beside the data, since a temporary folder may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir=data.parent.parent) as scratch:
        rules, workspace = Path(scratch, "shops.limno"), str(Path(scratch, "space"))
        rules.write_text(RULES)
        launch([str(PROGRAM), "init", workspace, str(rules), f"shops={data}", *options, "--format", "json"])
        command = [str(PROGRAM), "serve", workspace, "--port", "0", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout is not None
                last = drive(table, Client(server.stdout.readline().strip()))
            finally:
                server.terminate()
        seconds, _, fresh = launch([str(PROGRAM), "suspects", workspace, "--top", "50", *options, "--format", "json"])
    table.line("limno suspects DIR, whole process", f"{1000 * seconds:,.1f} ms", "")
    table.agree("the settled list", counts_of(last), counts_of(fresh))
    if last["suspects"] != fresh["suspects"]:
        table.disagreements.append("the settled first page is not that of limno suspects")
