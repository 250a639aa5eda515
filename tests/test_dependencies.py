"""Which keys and dependencies `discover` finds, and which look-alikes it leaves."""

import random
import re

import pytest

from bench.cleaning_data import independent, write
from bench.store import connect, quoted
from bench.tax_data import query


def found(limno, *arguments):
    """The rules' bodies, with a line for each dependent."""
    bodies = set()
    for rule in limno.json("discover", "t.csv", "-o", "found.limno", *arguments)["rules"]:
        if rule["kind"] not in ("key", "dependency", "conditional"):
            continue
        body = re.search(r"(unique )?\bt\(.*", " ".join(rule["text"].split()))[0]
        if merged := re.fullmatch(r"t\((.*)\) determines \((.*?)\)(.*)", body):
            bodies |= {f"{merged[1]} -> {right}{merged[3]}" for right in merged[2].split(", ")}
        else:
            bodies.add(body)
    return bodies


def mine(limno, header, rows):
    write(limno.folder / "t.csv", [header.split(), *rows])
    return found(limno)


@pytest.fixture
def chance():
    return random.Random(6)


def test_the_planted_rules_of_tax(limno):
    with connect() as database:
        database.execute(f"COPY ({query(100_000, skewed=False)}) TO {quoted(limno.folder / 't.csv')}")
    rules = found(limno)
    # At this size phone numbers repeat only in the planted errors, so the area adds nothing to the key.
    assert {"unique t(id)", "unique t(phone)", "zip -> city", "zip -> state", "area -> state"} <= rules
    assert not [rule for rule in rules if re.search("name|created|-> zip|-> area", rule)]


def test_a_key_of_two_columns_with_a_few_repeats(limno, chance):
    rows = [(200 + n // 2000, 1000 + n % 2000, chance.randrange(10**6)) for n in chance.sample(range(40_000), 30_000)]
    rows += [(area, phone, 7) for area, phone, _ in rows[:30]]
    # The salary tells most rows apart too, but no more than chance does.
    assert mine(limno, "area phone salary", rows) == {"unique t(area, phone)"}


def test_a_key_of_three_columns(limno):
    rows = [(shop, item, week) for shop in range(8) for item in range(12) for week in range(10)]
    assert mine(limno, "shop item week", rows) == {"unique t(shop, item, week)"}


@pytest.mark.parametrize("width", [2, 3])
def test_several_columns_on_the_left(limno, chance, width):
    prices = {}
    rows = []
    for _ in range(3000):
        left = [chance.randrange(6) for _ in range(3)]
        price = prices.setdefault(tuple(left[:width]), chance.randrange(500))
        rows.append([*left, price if chance.random() > 0.02 else chance.randrange(500)])
    assert mine(limno, "a b c price", rows) == {", ".join("abc"[:width]) + " -> price"}


def test_a_dependency_that_holds_under_a_condition(limno, chance):
    rows = []
    for _ in range(2000):
        country, code = chance.choice(["UK", "US", "FR"]), chance.randrange(100)
        rows.append((country, code, f"street {code if country == 'UK' else chance.randrange(100)}"))
    assert 'code -> street where t.country = "UK"' in mine(limno, "country code street", rows)


def test_a_constant_pattern(limno, chance):
    plans = chance.choices(["free", "team", "firm"], k=900)
    rows = [(plan, "none" if plan == "free" else chance.choice(["card", "bank", "cheque"])) for plan in plans]
    assert mine(limno, "plan payment", rows) == {
        't(t), t.plan = "free" -> t.payment = "none"',
        't(t), t.payment = "none" -> t.plan = "free"',
    }


def test_sources_that_are_wrong_half_the_time(limno, chance):
    def report(source, train):
        return f"{train} late by {chance.randint(1, 3)}" if chance.random() < source / 20 else f"{train} on time"

    rows = [(source, train, report(source, train)) for source in range(20) for train in range(60)]
    chance.shuffle(rows)
    assert "train -> arrival" in mine(limno, "source train arrival", rows)


def test_a_typo_in_every_fourth_cell(limno, chance):
    rows = [
        (n, f"name {n}" + "".join(chance.choices("abcdefgh", k=2)) * (chance.random() < 0.25))
        for n in [*range(80)] * 12
    ]
    assert "number -> name" in mine(limno, "number name", rows)


def test_a_whole_does_not_determine_its_largest_part(limno, chance):
    rows = [(town, 10 * town + chance.choices(range(4), [7, 1, 1, 1])[0]) for town in chance.choices(range(80), k=3000)]
    assert mine(limno, "town postcode", rows) == {"postcode -> town"}


def test_a_tendency_is_no_dependency(limno, chance):
    shoppers = chance.choices(range(100), k=3000)
    rows = [(who, f"shop {who % 30 if chance.random() < 0.75 else chance.randrange(30)}") for who in shoppers]
    assert mine(limno, "shopper shop", rows) == set()


def test_namesakes_are_no_errors(limno, chance):
    towns = chance.choices(range(100), k=3000)
    rows = [(f"town {town}", f"state {(town + (town < 5 and chance.random() < 0.4)) % 20}") for town in towns]
    assert "town -> state" not in mine(limno, "town state", rows)


def test_a_change_over_time_is_no_error(limno):
    rows = [(year, team, f"park {team} {year >= 27}") for year in range(30) for team in range(40)]
    assert "team -> park" not in mine(limno, "year team park", rows)


def test_rows_entered_twice_make_no_dependencies(limno, chance):
    rows = [[chance.randrange(300) for _ in range(6)] for _ in range(1000)]
    assert mine(limno, "a b c d e f", rows + rows[:600]) == set()


@pytest.mark.parametrize("count", [30, 2000])
def test_independent_columns_have_none(limno, count):
    write(limno.folder / "t.csv", independent(count, seed=count))
    assert found(limno) == set()


def test_an_exception_is_named_though_typos_outnumber_it(limno, chance):
    rows = []
    for n in range(2000):
        country, item = "CH" if n < 40 else chance.choice(["DE", "DE", "DE", "FR"]), n % 40
        rows.append((country, item, f"tariff {item} {country == 'CH'}" + str(n) * (chance.random() < 0.04)))
    chance.shuffle(rows)
    assert 'item -> tariff where t.country != "CH"' in mine(limno, "country item tariff", rows)
