"""Discovery of rules on one column: each accuses the planted cells and no other."""

import random

import pytest

ROWS = 600


def discover(limno, cells):
    """The rules file for one column, and the numbers of rows that its broken rules accuse."""
    limno.write("t.csv", "n,x\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells)))
    done = limno.run("discover", "t.csv", "-o", "t.limno", "--kinds", "required,type,values,range,format", code=0)
    assert not done.stderr
    counts = [rule["violations"] for rule in limno.json("check", "t.limno")["rules"]]
    return (limno.folder / "t.limno").read_text(), [count for count in counts if count]


def column(make, dirt=()):
    rng = random.Random(1)
    cells = [make(rng) for _ in range(ROWS)]
    for at, cell in enumerate(dirt):
        cells[17 + 41 * at] = cell
    return cells


@pytest.mark.parametrize(
    ("make", "dirt", "rule"),
    [
        (lambda r: r.randrange(10**4), ["", ""], "required t(x)"),
        (lambda r: r.randrange(500), ["4O", "twelve"], "t.x is integer"),
        (lambda r: r.choice(["open", "closed"]), ["opne", "Closed", "clsed"], 't.x in ("closed", "open")'),
        (lambda r: r.choice(["AL", "NL"]), ["AK", "N"], 't.x in ("AL", "NL")'),
        (lambda r: r.randrange(2), [1000, 11], "t.x in (0, 1)"),
        (lambda r: round(r.gauss(172, 9)), [2], "t.x >= "),
        (lambda r: f"{r.randrange(2005, 2025)}-03-1{r.randrange(10)}", ["2121-03-14"], '<= date "2060-01-01"'),
        (lambda r: f"{r.randrange(2005, 2025)}-03-1{r.randrange(10)}", ["03/04/2010"], r'"\d{4}-\d{2}-\d{2}"'),
        (lambda r: "metric", ["metrik"], 't.x = "metric"'),
        (lambda r: r.randrange(18, 90), [-35, -1], "t.x >= 0"),
        (lambda r: r.randrange(18, 90), [999], "t.x between 0 and "),
        (lambda r: r.randrange(1, 13), [14], "t.x between 1 and 12"),
        (lambda r: f"INV-{r.randrange(10**5):05}", ["INV-123", "INW-00412", "INV00977"], r'"INV-\d{5}"'),
        (lambda r: f"{r.randrange(900)} beds" if r.random() < 0.8 else "none", ["3 bads"], r'"\d+ beds|none"'),
        (lambda r: f"u{r.randrange(10**6)}@example.org", ["u7.example.org"], "an e-mail address"),
        (lambda r: r.randrange(2 * 10**9, 9 * 10**9), [205325810], r'"\d{10}"'),
    ],
)
def test_dirt_is_accused(limno, make, dirt, rule):
    text, accused = discover(limno, column(make, dirt))
    assert rule in text
    assert accused == [len(dirt)]


def test_a_third_of_the_numbers_may_carry_a_unit(limno):
    cells = column(lambda r: f"{r.randrange(1, 999) / 10}" + ("kg" if r.random() < 0.33 else ""))
    text, accused = discover(limno, cells)
    assert "t.x is decimal" in text
    assert accused == [sum(cell.endswith("kg") for cell in cells)]


@pytest.mark.parametrize(
    ("make", "rare"),
    [
        (lambda r: r.choice(["open", "closed"]), ["disputed"]),
        (lambda r: r.choice(["likely", "certain"]), ["unlikely"]),
        (lambda r: r.choice(["grade 1", "grade 2"]), ["grade 7"]),
        (lambda r: round(r.paretovariate(1) * 100), []),
        (lambda r: r.randrange(2), [2, 3, 40]),
        (lambda r: 0, [500]),
        (lambda r: round(r.gauss(25, 10), 1), []),
        (lambda r: r.randrange(100) if r.random() < 0.7 else "", []),
        (lambda r: r.randrange(100) if r.random() < 0.95 else "pending", []),
        (lambda r: "".join(r.choices("abcdef", k=r.randrange(3, 9))).title(), ["O'Neil", "De Vries"]),
    ],
)
def test_right_cells_are_left_alone(limno, make, rare):
    assert discover(limno, column(make, rare))[1] == []


def test_a_value_that_the_sample_misses_is_listed(limno):
    cells = ["open", "closed"] * 100_000
    cells[123_456] = "disputed"
    text, accused = discover(limno, cells)
    assert 't.x in ("closed", "disputed", "open")' in text
    assert accused == []


def test_a_value_that_a_dependency_accuses_is_not_listed(limno):
    rows = [(row % 60, "ZZ" if row % 601 == 7 else ("north", "south", "east")[row % 3]) for row in range(3000)]
    limno.write("t.csv", "shop,region\n" + "".join(f"{shop},{region}\n" for shop, region in rows))
    limno.run("discover", "t.csv", "-o", "t.limno", code=0)
    assert 't.region in ("east", "north", "south")' in (limno.folder / "t.limno").read_text()


def test_a_garbled_code_that_the_sample_misses_is_not_listed(limno):
    cells = ["AZ", "NY", "TX"] * 70_000
    cells[123_456] = "ZZ"
    text, accused = discover(limno, cells)
    assert 't.x in ("AZ", "NY", "TX")' in text
    assert accused == [1]
