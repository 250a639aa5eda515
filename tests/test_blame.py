"""The degrees of the violation hypergraph against brute force, and who gets the blame for planted errors."""

import json
import random
from collections import Counter, defaultdict

import pytest

# Each rule as its premise and the conditions of its consequence; `never` if it has none.
RULES = [
    ("t(a), t(b), a.k = b.k", ["a.x = b.x", "a.y = b.y"]),
    ("t(a), t(b), a != b, a.k = b.k, a.x = b.x", []),
    ("t(a), t(b), a.k = b.k, a.x > b.x, a.y < b.y", []),
    ("t(a), t(b), a.x >= b.x", ["a.y > b.y"]),
    ("t(a), t(b), a.k = b.x", ["a.y <= b.y", "a.x != b.z", "b.z > 0"]),
    ("t(a), t(b), abs(a.x - b.x) <= 1, a.z != b.z", []),
    ("t(a)", ["a.x is not null", "a.y < a.z", "a.z > 0"]),
    ("t(a), u(b), a.k = b.k", ["a.x = b.x", "a.y >= b.y"]),
    ("t(a)", ["exists(u(b), b.k = a.k, b.x = a.x)"]),
    ("u(b)", ["b.y = sum(a.x for t(a), a.k = b.k)"]),
    ("t(a), t(b), u(c), a.k = c.k, b.k = c.k, a.x != b.x", ["c.y = 0"]),
    ("t(a), t(b), t(c), a.x = b.y, b.x = c.y, c.x = a.y", []),
    ("t(a), t(b), levenshtein(a.w, b.w) <= 1", ["a.k = b.k"]),
]


def write_table(limno, name, header, rows):
    lines = [header, *(",".join("" if cell is None else str(cell) for cell in row) for row in rows)]
    limno.write(f"{name}.csv", "\n".join(lines) + "\n")


def suspects(limno, rules, *arguments):
    limno.write("rules.limno", rules)
    return limno.json("suspects", "rules.limno", *arguments, code=0)["suspects"]


def bets(limno, rules):
    found = suspects(limno, rules, "--all")
    return {(it["row"], it["column"]): it["suggestion"] for it in found if it["likely"]}


@pytest.mark.parametrize("seed", range(25))
def test_counts_are_those_of_the_listed_violations(limno, seed):
    chance = random.Random(seed)
    for name in "tu":
        rows = [
            [None if row > 0 and chance.random() < 0.1 else chance.randrange(4) for _ in range(4)]
            + ["".join(chance.choices("ab", k=4))]
            for row in range(chance.randint(1, 16))
        ]
        write_table(limno, name, "k,x,y,z,w", rows)
    whole = split = 'source t = "t.csv"\nsource u = "u.csv"\n'
    for number, (premise, demands) in enumerate(chance.sample(RULES, 5)):
        whole += f"rule r{number}: " + (f"{premise} -> {', '.join(demands)}\n" if demands else f"never {premise}\n")
        for part, body in enumerate([f"{premise} -> {demand}" for demand in demands] or [f"never {premise}"]):
            split += f"rule r{number}_{part}: {body}\n"

    limno.check(split, "--violations", "all.jsonl")
    edges = defaultdict(set)
    for line in (limno.folder / "all.jsonl").read_text().splitlines():
        violation = json.loads(line)
        rows = violation["match"].values()
        edge = violation["rule"].split("_")[0], frozenset((row["source"], row["row"]) for row in rows)
        edges[edge] |= {(row["source"], row["row"], column) for row in rows for column in row["values"]}
    degrees = Counter(cell for cells in edges.values() for cell in cells)

    found = suspects(limno, whole, "--all", "--rank", "count")
    assert {(it["source"], it["row"], it["column"]): it["violations"] for it in found if it["violations"]} == degrees
    assert [it["violations"] for it in found] == sorted((it["violations"] for it in found), reverse=True)
    for it in found:
        cell = it["source"], it["row"], it["column"]
        assert not it["violations"] or it["rules"] == sorted({rule for (rule, _), of in edges.items() if cell in of})
    ranked = suspects(limno, whole, "--all", "--threads", 1)
    assert suspects(limno, whole, "--top", 3, "--threads", 3) == ranked[:3]


def test_wrong_rates_are_found_among_millions_of_violations(limno):
    chance = random.Random(1)
    rows = [[chance.randrange(2), pay := chance.randrange(100_000), pay // 100] for _ in range(70_000)]
    wrong = set(chance.sample(range(len(rows)), 200))
    for row in wrong:
        rows[row][2] = (rows[row][2] + chance.randrange(20, 980)) % 1000
    write_table(limno, "t", "state,pay,rate", rows)
    limno.write("rules.limno", "rule r: t(a), t(b), a.state = b.state, a.pay > b.pay -> a.rate >= b.rate")
    found = limno.json("suspects", "rules.limno", "t.csv", "--top", 400)["suspects"]
    assert {(it["row"] - 1, it["column"]) for it in found if it["likely"]} == {(row, "rate") for row in wrong}


def test_a_rule_that_the_data_does_not_follow_blames_nobody(limno):
    chance = random.Random(2)
    write_table(limno, "t", "k,x,y", [[chance.randrange(n) for n in (20, 3, 500)] for _ in range(400)])
    rules = """source t = "t.csv"
        rule fixed: t(k) determines (x)
        rule rises: t(a), t(b), a.k > b.k -> a.y >= b.y
        rule small: t(a) -> a.y < 100"""
    assert bets(limno, rules) == {}


def test_nulls_are_gaps_only_in_a_column_that_is_mostly_filled(limno):
    rows = [
        [row // 10, None if row % 50 == 7 else f"c{row // 10}", None if row % 10 else f"n{row // 10}"]
        for row in range(100)
    ]
    write_table(limno, "t", "k,city,note", rows)
    rules = 'source t = "t.csv"\nrule r: t(k) determines (city, note)'
    assert bets(limno, rules) == {(8, "city"): "c0", (58, "city"): "c5"}


def test_one_careful_source_outvotes_two_careless_ones(limno):
    rows, wrong = [], {}
    for item in range(60):
        truth = 1000 + 10 * item
        if item < 5:
            reports = {"a": truth, "d": truth + 1, "e": truth + 1}
        else:
            reports = {"a": truth, "b": truth, "c": truth, "d": truth + 1, "e": truth + 2}
        for source, price in reports.items():
            rows.append([source, item, price])
            if price != truth:
                wrong[len(rows), "price"] = str(truth)
    write_table(limno, "t", "source,item,price", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(item) determines (price)') == wrong


def test_the_key_is_blamed_when_the_row_belongs_elsewhere(limno):
    towns = [f"{a}{b}" for a in ("North", "South", "East", "West") for b in ("port", "field", "wick", "ham", "ton")]
    rows = [[f"{10007 + 4111 * at}", town, f"county {at}"] for at, town in enumerate(towns) for _ in range(6)]
    rows[0][0] = rows[60][0]
    rows[6][0] = "14718"
    rows[12][1] = "Northwik"
    write_table(limno, "t", "zip,city,county", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(zip) determines (city, county)') == {
        (1, "zip"): "10007",
        (7, "zip"): "14118",
        (13, "city"): "Northwick",
    }


def test_a_rare_spelling_needs_no_rule_unless_common_values_are_as_close(limno):
    rows = [[row, ("retail", "wholesale")[row % 2], f"grade {'ABC'[row % 3]}"] for row in range(120)]
    rows[5][1] = "Wholesale"
    rows[7][1] = "wholsale"
    rows[8][1] = "online"
    rows[9][2] = "grade D"
    write_table(limno, "t", "id,channel,grade", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: unique t(id)') == {
        (6, "channel"): "wholesale",
        (8, "channel"): "wholesale",
    }


def test_a_common_null_among_a_few_classes_is_no_gap(limno):
    rows = [[row % 8, None if row < 80 else "NY"[row % 8 == 0]] for row in range(400)]
    write_table(limno, "t", "place,won", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(place) determines (won)') == {}


def test_a_rule_on_a_nearly_constant_column_still_blames(limno):
    write_table(limno, "t", "zip,city", [[row % 50, "Boston" if row < 3 else "Chicago"] for row in range(5000)])
    assert bets(limno, 'source t = "t.csv"\nrule r: t(zip) determines (city)') == {
        (row, "city"): "Chicago" for row in (1, 2, 3)
    }


def test_no_number_is_made_out_of_a_message(limno):
    cells = ["#DIV/0!", "see note 3", "<1000", "$1005.5", *(1000.5 + row for row in range(60))]
    write_table(limno, "t", "id,amount", enumerate(cells))
    found = bets(limno, 'source t = "t.csv"\nrule r: unique t(id)')
    assert [found[row, "amount"] for row in (1, 2, 3, 4)] == [None, None, None, "1005.5"]


def test_a_unit_stands_out_in_text_that_is_mostly_numbers(limno):
    cells = ["2.5 kg", "3.25 kg", "varies", *(row + 0.5 for row in range(9))]
    write_table(limno, "t", "id,weight", enumerate(cells))
    assert bets(limno, 'source t = "t.csv"\nrule r: unique t(id)') == {(1, "weight"): "2.5", (2, "weight"): "3.25"}


UNIQUE = 'source t = "t.csv"\nrule r: unique t(id)'


def test_neighbours_that_changed_places_are_changed_back(limno):
    rows = [[row, f"2020-03-{row % 28 + 1:02}", ("rain", "sun")[row % 2], f"N{row}", row * 7] for row in range(300)]
    rows[4][1:3] = rows[4][2], rows[4][1]
    rows[9][3:5] = rows[9][4], rows[9][3]
    write_table(limno, "t", "id,day,sky,code,count", rows)
    assert bets(limno, UNIQUE) == {
        (5, "day"): "2020-03-05",
        (5, "sky"): "rain",
        (10, "code"): "N9",
        (10, "count"): "63",
    }


def test_two_dependents_that_changed_places_are_no_other_thing(limno):
    places = [("Oslo", "Norway"), ("Lyon", "France"), ("Graz", "Austria")]
    rows = [[places[row % 3][0], row % 3, places[row % 3][1]] for row in range(60)]
    rows[0].reverse()
    write_table(limno, "t", "city,zip,country", rows)
    found = bets(limno, 'source t = "t.csv"\nrule r: t(zip) determines (city, country)')
    assert found == {(1, "city"): "Oslo", (1, "country"): "Norway"}


def test_among_many_rare_names_a_near_one_may_be_right(limno):
    chance = random.Random(1)
    rare = ["".join(chance.choices("bcdfghklmnp", k=7)) for _ in range(20)]
    write_table(limno, "t", "id,name", enumerate(["Cortland", "PORTLAND", *rare, *["Portland", "Austin"] * 200]))
    assert bets(limno, UNIQUE) == {(2, "name"): "Portland"}


def test_a_rare_answer_that_recurs_is_no_slip(limno):
    cells = ["Very unfavorably"] * 4 + ["Very favorably", "Neutral"] * 200
    write_table(limno, "t", "id,view", enumerate(cells))
    assert bets(limno, UNIQUE) == {}


def test_a_stray_among_a_few_classes_is_listed_but_not_likely(limno):
    write_table(limno, "t", "id,paid", enumerate(["?", *"YN" * 200]))
    [stray] = suspects(limno, UNIQUE)
    assert (stray["value"], stray["likely"], stray["suggestion"]) == ("?", False, None)


def test_a_class_that_is_mostly_unrecorded_is_not_filled_in(limno):
    rows = [[row % 8, row % 8 if row % 8 < 3 or row % 5 == 0 else None] for row in range(800)]
    write_table(limno, "t", "zone,seen", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(zone) determines (seen)') == {}


def test_players_who_changed_league_are_no_errors(limno):
    rows = [[who, ("AL", "NL")[(who + (who < 45 and year < 2)) % 2]] for who in range(300) for year in range(8)]
    write_table(limno, "t", "player,league", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(player) determines (league)') == {}


def test_an_orphan_that_recurs_gets_no_other_parent(limno):
    write_table(limno, "ports", "code", [["ROA"], ["SFX"], ["JFK"]])
    write_table(limno, "t", "port", [[code] for code in ["SFFX", *["KOA"] * 4, *["ROA", "SFX", "JFK"] * 30]])
    found = bets(limno, 'source t = "t.csv"\nsource ports = "ports.csv"\nrule r: t(port) references ports(code)')
    assert found == {(1, "port"): "SFX"} | {(row, "port"): None for row in range(2, 6)}


def test_other_columns_tell_a_wrong_key_from_a_wrong_dependent(limno):
    rows = [[row % 101, f"town {row % 101}", f"mayor {row % 101}"] for row in range(808)]
    rows[3][0] = 50
    rows[4][1] = "town 60"
    write_table(limno, "t", "zip,town,mayor", rows)
    assert bets(limno, 'source t = "t.csv"\nrule r: t(zip) determines (town)') == {
        (4, "zip"): "3",
        (5, "town"): "town 4",
    }


def test_equal_cells_have_not_changed_places(limno):
    rows = [[row, "Sonora" if row < 30 else "TX", f"Town{'abc'[row % 3]}"] for row in range(900)]
    rows[0][2] = "Sonora"
    write_table(limno, "t", "id,state,town", rows)
    assert bets(limno, UNIQUE) == {}


def test_a_name_of_two_words_has_not_changed_places(limno):
    rows = [[row, f"Last{'abcdef'[row % 6]}", f"Ann {'BCDEFG'[row % 6]}ea"] for row in range(300)]
    rows[5][1:] = "De Vries", "Jan"
    write_table(limno, "t", "id,family,given", rows)
    assert bets(limno, UNIQUE) == {}


def test_strangers_that_meet_by_chance_have_not_changed_places(limno):
    chance = random.Random(2)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(100)]
    rows = [[row, chance.choice(words), words[int(chance.paretovariate(1)) % 100]] for row in range(15_000)]
    write_table(limno, "t", "id,even,skewed", rows)
    assert bets(limno, UNIQUE) == {}


@pytest.mark.parametrize(
    ("odd", "mended"),
    [(["12 kg", "15 kg"], ["12", "15"]), (["12 kg", "15 lb"], [None, None]), (["2 million"], [None])],
    ids=["one unit", "two units", "another scale"],
)
def test_a_unit_goes_only_if_it_tells_nothing(limno, odd, mended):
    write_table(limno, "t", "id,weight", enumerate([*odd, *range(10, 50)]))
    assert bets(limno, UNIQUE) == {(row, "weight"): value for row, value in enumerate(mended, 1)}


def test_a_rare_class_is_told_from_a_slip_that_recurs(limno):
    rows = [[team, *[("AL", "NL")[team % 2]] * 2] for team in range(20) for _ in range(10)]
    for row in (0, 20, 21, 40):
        rows[row][1] = "AA"
    rows[60][2], rows[80][1], rows[100][1], rows[120][1] = "AA", "NL", "XL", "XL"
    rows += [[20, "AA", "AL"], [21, "AA", "NL"]]
    write_table(limno, "t", "team,league,rival", rows)
    rules = 'source t = "t.csv"\nrule r: t(team) determines (league, rival)\n'
    rules += 'rule leagues: t(a) -> a.league in ("AA", "AL", "NL", "XL"), a.rival in ("AL", "NL")'
    assert bets(limno, rules) == {(61, "rival"): None, **{(row, "league"): "AL" for row in (81, 101, 121)}}


@pytest.mark.parametrize(
    ("odd", "usual", "suggestion"),
    [
        (["AA"], "AL", None),
        (["al"], "AL", "AL"),
        (["inactive"] * 3, "active", None),
        (["activ"] * 3, "active", "active"),
    ],
)
def test_a_short_or_repeated_value_is_not_respelt_for_a_mere_likeness(limno, odd, usual, suggestion):
    write_table(limno, "t", "id,kind", enumerate([*odd, *[usual] * 40]))
    assert bets(limno, f'source t = "t.csv"\nrule r: t(a) -> a.kind in ("{usual}", "other")')[1, "kind"] == suggestion


def test_the_page_lists_what_the_terminal_does(limno):
    write_table(limno, "t", "zip,city", [[1, "Chicago"]] * 5 + [[1, "Chicgo"]] + [[2, "Austin"]] * 5)
    limno.write("rules.limno", 'source t = "t.csv"\nrule place: t(zip) determines (city)')
    text = limno.run("suspects", "rules.limno", "--report", "s.html").stdout
    page = (limno.folder / "s.html").read_text()
    assert page.count('class="badge"') == text.count("LIKELY") + text.count("MAYBE") == 1
    assert "<b>5 violations</b> of place" in page
