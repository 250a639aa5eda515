"""`check` on maps, against brute force, DuckDB, and workspaces."""

from dataclasses import replace

import duckdb
import pytest

from random_mappings import oracle
from random_mappings.scenario import Maker, source_files, warehouse_files


def random_rows(maker, scenario):
    """Few values and many nulls, so that most matches have a witness or nearly one."""
    chance = maker.chance
    rows = (
        (target, *chance.choices([*maker.constants, None], k=len(columns)))
        for target, columns in scenario.columns.items()
        for _ in range(chance.randint(3, 12))
    )
    return tuple(row for row in rows if any(row[1:]))  # a line of only commas is no row


def scenarios_of(seeds):
    """Each with two warehouses."""
    pairs = []
    for maker in map(Maker, seeds):
        scenario = maker.scenario()
        pairs.append([replace(scenario, rows=random_rows(maker, scenario)) for _ in range(2)])
    return zip(*pairs, strict=True)


def write(limno, scenarios):
    for name, text in (source_files(scenarios, "dw") | warehouse_files(scenarios, "dw")).items():
        limno.write(name, text)


def expected_violations(scenarios):
    counts = {}
    for one in scenarios:
        facts = [*one.sources, *one.rows]
        for number, dependency in enumerate(one.dependencies):
            counts[f"c{one.seed}_m{number}"] = sum(
                any(ours != theirs for ours, theirs in oracle.substituted(dependency.equations, binding))
                or not oracle.has_witness(dependency, binding, one.rows)
                for binding in oracle.matches(dependency, facts)
            )
        for target, key in one.keys.items():
            values = [[row[1 + at] for at in key] for row in one.rows if row[0] == target]
            counts[f"{target}.key"] = sum(values.count(value) - 1 for value in values if None not in value)
    return counts


def violations(document):
    assert not document.get("errors")
    return {rule["name"]: rule["violations"] for rule in document["rules"]}


@pytest.mark.parametrize("first", [0, 100])
def test_random_maps_count_as_brute_force(first, limno):
    scenarios, _ = scenarios_of(range(first, first + 100))
    write(limno, scenarios)
    assert violations(limno.json("check", "rules.limno")) == expected_violations(scenarios)


def test_random_maps_count_as_their_sql(limno):
    scenarios, _ = scenarios_of(range(200, 224))
    write(limno, scenarios)
    with duckdb.connect(config={"threads": 1}) as database:
        for path in limno.folder.rglob("*.csv"):
            database.execute(f"CREATE TABLE {path.stem} AS FROM read_csv('{path}', header = true)")
        counts = {
            rule["name"]: database.execute(f"SELECT count(*) FROM ({rule['sql']})").fetchone()[0]
            for rule in limno.json("explain", "rules.limno", "--sql", "duckdb")["rules"]
        }
    assert counts == expected_violations(scenarios)


def test_a_workspace_keeps_random_maps_up_to_date(limno):
    before, after = scenarios_of(range(300, 320))
    write(limno, before)
    assert violations(limno.json("init", "ws", "rules.limno")) == expected_violations(before)
    write(limno, after)
    limno.run("sync", "ws")
    assert violations(limno.json("status", "ws")) == expected_violations(after)


def test_linked_rows_that_repeat_their_link_are_not_multiplied_out(limno):
    """All rows have one link, so the two targets alone have 10^10 pairs. Their nulls must match too."""
    size = 100_000
    cells = [number or "" for number in range(size)]
    limno.write("s.csv", "k,v\n" + "".join(f"{k},{k}\n" for k in cells[1:]) + '"",\n-1,-1\n')
    for name in "ab":
        limno.write(f"{name}.csv", "link,k\n" + "".join(f"7,{k}\n" for k in cells))
    rules = limno.check(
        'source s = "s.csv" target a = "a.csv" target b = "b.csv"'
        "map same: s(r) -> a(x), b(y), x.link = y.link, x.k = r.k, y.k = r.k "
        "map apart: s(r) -> a(x), b(y), x.link = y.link, x.k = r.k, y.k = r.v",
        timeout=30,
    )
    assert [rule["violations"] for rule in rules.values()] == [1, 1]
