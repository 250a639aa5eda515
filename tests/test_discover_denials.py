"""Order and denial constraints: planted ones are found through dirt, and accidents are not."""

import datetime
import random

import pytest


def found(limno, header, rows):
    limno.write("t.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    document = limno.json("discover", "t.csv", "-o", "t.limno", "--kinds", "order,denial")
    return sorted(" ".join(rule["text"].split()).rpartition(": ")[2] for rule in document["rules"])


@pytest.mark.parametrize("size", [600, 30_000])
def test_an_order_within_groups_is_found_once_through_dirt(limno, size):
    chance = random.Random(1)
    rows = []
    for row in range(size):
        state, salary = chance.randrange(8), chance.randrange(10_000, 900_000)
        rate = chance.randrange(1200) if chance.random() < 0.02 else state * 40 + salary // 1000
        rows.append((row, f"s{state}", f"s{state}-{chance.randrange(4)}", salary, rate))
    assert found(limno, "id,state,county,salary,rate", rows) == [
        "t(a), t(b), a.state = b.state, a.salary > b.salary -> a.rate >= b.rate"
    ]


def test_a_column_may_rise_with_two_others_together(limno):
    chance = random.Random(4)
    rows = []
    for row in range(1500):
        weight, distance = chance.randrange(100, 90_000), chance.randrange(100, 90_000)
        fee = weight * distance // 50_000 + max(weight, distance)
        rows.append((weight, distance, chance.randrange(180_000) if row % 200 == 0 else fee))
    assert [rule for rule in found(limno, "weight,distance,fee", rows) if "t(b)" in rule] == [
        "t(a), t(b), a.weight > b.weight, a.distance > b.distance -> a.fee >= b.fee"
    ]


def test_rows_of_a_group_may_have_to_share_one_of_two_columns(limno):
    chance = random.Random(5)
    rows = []
    for batch in range(150):
        maker, buyer = chance.randrange(30), chance.randrange(30)
        for other in chance.choices(range(30), k=10):
            rows.append((f"g{batch}", f"m{maker if batch % 2 else other}", f"b{other if batch % 2 else buyer}"))
    assert found(limno, "batch,maker,buyer", rows) == [
        "t(a), t(b), a.batch = b.batch, a.maker != b.maker -> a.buyer = b.buyer"
    ]


def test_arithmetic_is_found_without_the_orders_that_follow_from_it(limno):
    chance = random.Random(2)
    rows = []
    for row in range(500):
        price, quantity, fee = chance.randrange(5, 900), chance.randrange(1, 30), chance.randrange(5000)
        rows.append((price, quantity, price * quantity, fee, price * quantity + fee + (700 if row % 100 == 0 else 0)))
    assert found(limno, "price,quantity,net,fee,total", rows) == [
        "t(t) -> t.net = t.price * t.quantity",
        "t(t) -> t.total = t.net + t.fee",
    ]


def test_spans_have_an_order_and_do_not_overlap(limno):
    chance = random.Random(3)
    rows = []
    for room in range(20):
        day = datetime.date(2024, 1, 1)
        for _ in range(30):
            start = day + datetime.timedelta(chance.randrange(3))
            day = start + datetime.timedelta(chance.randrange(1, 12))
            rows.append((f"r{room}", start, day))
    rules = found(limno, "room,arrives,leaves", rows)
    assert "t(t) -> t.arrives <= t.leaves" in rules
    assert "never t(a), t(b), a != b, a.room = b.room, a.arrives < b.leaves, b.arrives < a.leaves" in rules


@pytest.mark.parametrize("size", [12, 100, 3000])
def test_independent_and_merely_correlated_columns_give_nothing(limno, size):
    chance = random.Random(size)
    rows = []
    for _ in range(size):
        base = chance.gauss(0, 1000)
        loose = [chance.randrange(10**digits) for digits in (1, 1, 2, 2, 5, 5)]
        rows.append([*loose, *chance.choices("pqrstu", k=3), round(base), round(base + chance.gauss(0, 300))])
    assert found(limno, ",".join(f"c{column}" for column in range(11)), rows) == []


def test_serial_numbers_and_codes_have_no_order(limno):
    rows = [(row, 100 + row // 20, f"shop {row // 20}", row * row // 7) for row in range(400)]
    assert found(limno, "id,shop,name,amount", rows) == []
