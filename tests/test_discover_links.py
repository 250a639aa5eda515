"""Discovery of foreign keys, and of rules across them."""

import random
import re
from datetime import date, timedelta


def write(limno, name, header, rows):
    limno.write(f"data/{name}.csv", header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def discover(limno, *data, kinds="reference"):
    done = limno.run("discover", *data, "-o", "found.limno", "--kinds", kinds, code=0)
    assert not done.stderr
    return " ".join((limno.folder / "found.limno").read_text().split())


def references(text):
    return set(re.findall(r"\w+\([^)]*\) references \w+\([^)]*\)", text))


def write_shop(limno):
    rng = random.Random(2)
    customers = [
        (n, rng.choice(["north", "south", "east"]), date(2020, 1, 1) + timedelta(rng.randrange(1000)))
        for n in range(1, 201)
    ]
    orders, items = [], []
    for n in range(1, 601):
        customer, region, joined = rng.choice(customers)
        lines = [(n, rng.randrange(1, 9), rng.randrange(1, 150)) for _ in range(rng.randrange(1, 5))]
        total = sum(quantity * price for _, quantity, price in lines)
        orphan = 9000 if n % 200 == 0 else 0
        orders.append((n, customer + orphan, region, joined + timedelta(rng.randrange(300)), len(lines), total))
        items += lines
    write(limno, "customers", "id,region,joined", customers)
    write(limno, "orders", "id,customer_id,area,placed,lines,total", orders)
    write(limno, "items", "order_id,quantity,price", items)


def test_keys_with_orphans_are_found_and_small_numbers_are_not(limno):
    write_shop(limno)
    assert references(discover(limno, "data")) == {
        "orders(customer_id) references customers(id)",
        "items(order_id) references orders(id)",
    }


def test_rules_across_keys(limno):
    write_shop(limno)
    text = discover(limno, "data", kinds="across")
    assert "-> c.area = p.region" in text
    assert "-> c.placed >= p.joined" in text
    assert "p.lines = count(c for items(c), c.order_id = p.id)" in text
    assert "p.total = sum(c.quantity * c.price for items(c), c.order_id = p.id)" in text
    assert text.count("# across;") == 4


def test_a_table_may_refer_to_itself(limno):
    rng = random.Random(3)
    bosses = rng.sample(range(1, 301), 30)
    write(limno, "staff", "id,boss_id,age", [(n, rng.choice(bosses), rng.randrange(20, 65)) for n in range(1, 301)])
    assert references(discover(limno, "data/staff.csv")) == {"staff(boss_id) references staff(id)"}


def test_years_are_no_reference(limno):
    rng = random.Random(4)
    write(limno, "climate", "year,warmth", [(year, rng.random()) for year in range(1900, 2021)])
    write(limno, "films", "title,year", [(f"f{n}", rng.randrange(1900, 2021)) for n in range(900)])
    assert references(discover(limno, "data")) == set()


# Model-labelled, from the meaning of the columns.
OF_PEOPLE = (
    "AllstarFull AwardsManagers AwardsPlayers AwardsShareManagers AwardsSharePlayers BattingPost CollegePlaying "
    "FieldingOF Managers PitchingPost Salaries"
)
OF_TEAMS = "AllstarFull BattingPost Managers PitchingPost Salaries"
BASEBALL = {
    *(f"{table}(playerID) references People(playerID)" for table in OF_PEOPLE.split()),
    *(f"{table}(yearID, teamID) references Teams(yearID, teamID)" for table in OF_TEAMS.split()),
    *(f"SeriesPost(yearID, teamID{side}) references Teams(yearID, teamID)" for side in ("winner", "loser")),
    *(f"{table}(yearID, round) references SeriesPost(yearID, round)" for table in ("BattingPost", "PitchingPost")),
    "CollegePlaying(schoolID) references Schools(schoolID)",
    "Teams(franchID) references TeamsFranchises(franchID)",
    "TeamsFranchises(NAassoc) references TeamsFranchises(franchID)",
}


def test_baseball(limno, public_data):
    paths = sorted((public_data / "lake" / "tables").glob("baseball__*.csv"))
    found = references(discover(limno, *(f"{path.stem.removeprefix('baseball__')}={path}" for path in paths)))
    print(f"{len(found)} found; missed {sorted(BASEBALL - found)}; others {sorted(found - BASEBALL)}")
    assert found >= BASEBALL
    assert len(found & BASEBALL) >= 0.9 * len(found)


def test_a_table_of_some_states_is_not_the_list_of_them(limno):
    states = [f"S{letter}{other}" for letter in "ABCDE" for other in "FGHIJKLM"]
    write(limno, "turnout_by_state", "state,share", [(state, at) for at, state in enumerate(states)])
    write(limno, "people", "n,state", [(n, "ONT" if n % 150 == 0 else states[n % 40]) for n in range(2000)])
    assert references(discover(limno, "data")) == set()
