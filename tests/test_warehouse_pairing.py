"""Pairing where neither a key nor an id guides it."""

import json
import random
from datetime import date, datetime, timedelta

import pytest


def reconcile(limno, rules, **tables):
    limno.write("rules.limno", rules)
    for name, lines in tables.items():
        limno.write(f"{name}.csv", "\n".join(lines) + "\n")
    return json.loads(limno.run("reconcile", "rules.limno", "--format", "json").stdout)


@pytest.mark.parametrize(
    ("tolerance", "spell", "rows"),
    [
        ("0.01", lambda n: f"{n / 100:.2f}", 100_000),  # a scan for each row would take minutes
        ("1", lambda n: f"{n}e0", 200),
        ("1", lambda n: str(n - 500), 200),
        ("1 day", lambda n: str(date(2020, 1, 1) + timedelta(days=n)), 200),
        ("0.001 seconds", lambda n: f"{datetime(2020, 1, 1) + timedelta(milliseconds=n):%F %T.%f}", 200),
    ],
)
def test_rows_that_only_a_tolerant_column_tells_apart_are_paired(limno, tolerance, spell, rows):
    chance = random.Random(1)
    real = [f"x,{spell(5 * n + (2 if n % 100 == 7 else chance.choice([-1, 1])))}" for n in range(rows)] + ["x,"]
    chance.shuffle(real)
    rules = f"""source s = "s.csv"
        target t = "t.csv" with tolerance = (a = {tolerance})
        map load: s(x) -> t(y), y.c = x.c, y.a = x.a"""
    source = [f"x,{spell(5 * n)}" for n in range(rows)]
    [target] = reconcile(limno, rules, s=["c,a", "x,", *source], t=["c,a", *real])["targets"]
    wrong = rows // 100
    assert (target["matched"], target["missing"], target["unexpected"]) == (rows + 1 - wrong, wrong, wrong)


def test_a_null_links_nothing_even_where_no_column_is_an_id(limno):
    rules = """source orders = "orders.csv"
        target customer = "customer.csv" with key = (name)
        target sale = "sale.csv" with key = (no)
        map load: orders(o) -> customer(c), sale(s), c.name = o.name, s.no = o.no, s.sk = c.sk"""
    document = reconcile(
        limno,
        rules,
        orders=["no,name", "1,a", "2,b"],
        customer=["sk,name,note", "7,a,", ",b,"],
        sale=["no,sk", "1,7", "2,"],
    )
    assert (document["ok"], document["solution"]) == (False, False)
    assert [(target["matched"], target["mismatched"]) for target in document["targets"]] == [(1, 1), (1, 1)]
    assert [one["column"] for finding in document["findings"] for one in finding["differences"]] == ["sk", "sk"]

    keyless = reconcile(limno, rules.replace("with key = (name)", "").replace("with key = (no)", ""))
    assert keyless["solution"] is False
    assert [(target["matched"], target["missing"]) for target in keyless["targets"]] == [(1, 1), (1, 1)]
