"""What a cluster and one machine found, in forms that can be compared."""

import json
import random
import re
from collections import Counter

import pyarrow.parquet as pq

from clusters import NOW, LocalCluster

COUNTS = ("status", "violations", "rows", "excess", "skipped")


def random_cluster(seed):
    chance = random.Random(seed)
    return LocalCluster(
        chance.choice([1, 2, 3, 4, 7, 16, 50]),
        force_split=chance.random() < 0.6,
        single_shuffle=chance.random() < 0.9,
        twice=seed % 8 == 0,
        copy_small=seed % 2 == 0,
    )


def counts(document, *more):
    """By rule. Only one machine tells of keys that nearly match."""
    return {
        rule["name"]: (
            *(rule[field] for field in (*COUNTS, *more)),
            [note for note in rule["notes"] if "would match but for" not in note],
        )
        for rule in document["rules"]
    }


def refused(document):
    """The rules that a cluster refused, or whose views it did."""
    messages = [error["message"] for error in document["errors"] if error["code"] == "cannot-distribute"]
    names = {name for message in messages for name in re.findall(r"(?:rule|view) '\w+'", message)}
    return {rule["name"] for rule in document["rules"] if any(name in rule.get("error", "") for name in names)}


def violations(table, sources):
    """By rule, how often each violation is listed. A view's rows are numbered otherwise, so they go by their values."""
    rows, found = {}, {}
    for row in table.to_pylist():
        place = (row["row"], row["line"]) if row["source"] in sources else None
        values = None if row["source"] not in sources else row["values"]
        rows.setdefault((row["violation"], row["rule"], row.get("change")), []).append((row["variable"], place, values))
    assert [number for number, _, _ in sorted(rows)] == list(range(1, len(rows) + 1))
    for (_, rule, change), violation in rows.items():
        found.setdefault(rule, Counter())[change, *violation] += 1
    return found


def suspects(table):
    fields = ("source", "row", "line", "column", "value", "violations", "rules", "triple")
    rows = [row for row in table.to_pylist() if row["violations"]]
    return Counter(tuple(row.get(field) for field in fields) for row in rows)


def check_alone(limno, rules, *arguments):
    document = limno.json("check", rules, "--now", NOW, "--violations", "all.parquet", *arguments)
    return document, pq.read_table(limno.folder / "all.parquet")


def suspects_alone(limno, rules, *arguments):
    limno.run("suspects", rules, "--now", NOW, "--rank", "count", "--output", "suspects.parquet", *arguments)
    return suspects(pq.read_table(limno.folder / "suspects.parquet"))


def assert_true_examples(document, listed, sources):
    for rule in document["rules"]:
        known = {tuple((variable, place) for variable, place, _ in rows) for _, *rows in listed.get(rule["name"], ())}
        for example in filter(None, rule["examples"]):
            rows = example.items()
            found = tuple((name, (row["row"], row["line"]) if row["source"] in sources else None) for name, row in rows)
            assert found in known, rule["name"]


def document_of(result):
    return json.loads(result.to_json())
