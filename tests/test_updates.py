"""Random changes to a workspace with random rules, against a fresh check after each step."""

import json
import random
from collections import Counter, namedtuple

import pytest

from random_cases.case import random_case, seeds
from random_cases.changes import Source

STEPS = 6
RULE_FIELDS = ("status", "violations", "rows", "excess", "skipped")
SOURCE_FIELDS = ("rows", "misfits")
CLOCKS = ["2024-02-01 12:00:00", "2024-01-30 00:00:00", "2025-01-01 00:00:00"]


def read_violations(path, number_of):
    """By change and rule, how often each tuple of row numbers is listed."""
    found = {}
    for line in map(json.loads, path.read_text().splitlines()):
        rows = tuple(number_of(row["source"], row["row"]) for row in line["match"].values())
        found.setdefault((line.get("change"), line["rule"]), Counter())[rows] += 1
    return found


def fresh_check(limno, sources, now):
    for source in sources.values():
        limno.write(f"fresh/{source.name}.csv", source.as_csv(source.rows.values()))
    document = limno.json("check", "fresh/rules.limno", "--now", now, "--violations", "all.jsonl")
    numbers = {name: list(source.rows) for name, source in sources.items()}
    # The rows of a view have no numbers that a fresh check could know.
    listed = read_violations(limno.folder / "all.jsonl", lambda name, row: name in numbers and numbers[name][row - 1])
    return document, {rule: rows for (_, rule), rows in listed.items()}


def totals(document):
    rules = {rule["name"]: [rule[field] for field in RULE_FIELDS] for rule in document["rules"]}
    return rules | {source["name"]: [source[field] for field in SOURCE_FIELDS] for source in document["sources"]}


@pytest.mark.parametrize("seed", seeds(32))
def test_updates_agree_with_a_fresh_check(seed, limno):
    chance = random.Random(seed)
    case = random_case(seed, portable=False, inferred=False, rules=24)
    sources = {name: Source(chance, name, table) for name, table in case.tables.items()}
    text = "\n".join([*(source.statement() for source in sources.values()), *case.statements.values()])
    # A workspace freezes the weights of tfidf, so there it differs from a fresh check by design.
    limno.write("fresh/rules.limno", text.replace("tfidf(", "jaccard("))
    now = CLOCKS[0]
    expected, before = fresh_check(limno, sources, now)
    assert totals(limno.json("init", "space", "fresh/rules.limno", "--now", now)) == totals(expected)
    stored = {source["name"] for source in expected["sources"]}

    for step in range(STEPS):
        arguments = []
        for source in sources.values():
            for kind, rows in source.change().items() if source.name in stored and chance.random() < 0.6 else ():
                path = limno.write(f"{kind}-{source.name}.csv", source.as_csv(rows))
                arguments += [f"--{kind}", f"{source.name}={path.name}"]
        if not arguments:
            continue
        now = chance.choice([now] * 3 + CLOCKS)
        # Counting and listing are separate paths.
        listing = ["--violations", "changed.jsonl"] * (step % 2)
        updated = limno.json("update", "space", *arguments, "--now", now, *listing)
        assert updated["committed"], updated["errors"]
        expected, after = fresh_check(limno, sources, now)
        changed = (
            read_violations(limno.folder / "changed.jsonl", lambda name, row: name in sources and row)
            if listing
            else {}
        )

        got, wanted = totals(updated), totals(expected)
        for rule in updated["rules"]:
            name = rule["name"]
            where = f"step {step}: {case.statements[name]}"
            assert got[name] == wanted[name], where
            old, new = before.get(name, Counter()), after.get(name, Counter())
            assert rule["added"] - rule["removed"] == new.total() - old.total(), where
            if all(all(rows) for rows in old + new):
                assert (rule["added"], rule["removed"]) == ((new - old).total(), (old - new).total()), where
                for change, rows in [("added", new - old), ("removed", old - new)] if listing else ():
                    assert changed.get((change, name), Counter()) == rows, where
        assert got == wanted
        before = after

    assert totals(limno.json("status", "space")) == totals(expected)


def test_a_large_change_to_rules_on_pairs_counts_as_it_lists(limno):
    """Large enough to be cut into slices, with rows that leave, come, change in place and move to another key."""
    chance = random.Random(1)

    def row(number):
        pay = chance.randrange(1000)
        return f"{number},k{chance.randrange(2000)},{pay},{pay if chance.random() < 0.98 else chance.randrange(1000)}"

    def write(name, lines):
        limno.write(name, "\n".join(["id,team,pay,rate", *lines]))

    rows = {number: row(number) for number in range(50_000)}
    write("t.csv", rows.values())
    limno.write(
        "rules.limno",
        """source t = "t.csv" with key = (id)
        rule ordered: never t(a), t(b), a.team = b.team, a.pay > b.pay, a.rate < b.rate
        rule with_itself: never t(a), t(b), a.team = b.team, a.pay >= b.rate + 500""",
    )
    for space in ("counted", "listed"):
        limno.json("init", space, "rules.limno")
    chosen = chance.sample(sorted(rows), 20_000)
    write("delete.csv", [rows.pop(number) for number in chosen[:10_000]])
    edits = {number: rows[number] + "0" for number in chosen[10_000:15_000]}
    edits |= {number: row(number) for number in [*chosen[15_000:], *range(50_000, 60_000)]}
    write("upsert.csv", edits.values())
    change = ["--delete", "t=delete.csv", "--upsert", "t=upsert.csv"]
    counted = limno.json("update", "counted", *change)
    listed = limno.json("update", "listed", *change, "--violations", "changed.parquet")
    write("t.csv", (rows | edits).values())
    assert totals(counted) == totals(listed) == totals(limno.json("check", "rules.limno"))
    for ours, theirs in zip(counted["rules"], listed["rules"], strict=True):
        assert (ours["added"], ours["removed"]) == (theirs["added"], theirs["removed"]) != (0, 0)


def test_a_change_to_most_rows_is_counted_afresh_and_rightly(limno):
    """Rows leave, come and change in place. The small change that follows relies on the counts that this one stored."""
    chance = random.Random(2)
    breaches = {
        "key": lambda a, b: a.id != b.id and a.pay == b.pay,
        "city": lambda a, b: a.city != b.city,
        "ordered": lambda a, b: a.pay > b.pay and a.rate < b.rate,
        "with_itself": lambda a, b: a.pay >= b.rate + 50,
    }
    Row = namedtuple("Row", "id team city pay rate")

    def row(number):
        team, pay = chance.randrange(40_000), chance.randrange(100)
        rate = pay if chance.random() < 0.9 else chance.randrange(100)
        return Row(number, team, team + (chance.random() < 0.05), pay, rate)

    def write(name, some):
        limno.write(name, "\n".join(",".join(map(str, one)) for one in [Row._fields, *some]))

    def violations():
        teams = {}
        for one in rows.values():
            teams.setdefault(one.team, []).append(one)
        pairs = [(a, b) for team in teams.values() for a in team for b in team]
        return {name: {(a.id, b.id) for a, b in pairs if breach(a, b)} for name, breach in breaches.items()}

    rows = {number: row(number) for number in range(80_000)}
    write("t.csv", rows.values())
    limno.write(
        "rules.limno",
        """source t = "t.csv" with key = (id)
        rule key: unique t(team, pay)
        rule city: t(team) determines (city)
        rule ordered: t(a), t(b), a.team = b.team, a.pay > b.pay -> a.rate >= b.rate
        rule with_itself: never t(a), t(b), a.team = b.team, a.pay >= b.rate + 50""",
    )
    limno.json("init", "space", "rules.limno")
    before = violations()
    for size, first in [(30_000, 100_000), (500, 200_000)]:
        chosen = chance.sample(sorted(rows), size + size // 3)
        write("delete.csv", [rows.pop(number) for number in chosen[:size]])
        edits = {number: row(number) for number in [*chosen[size:], *range(first, first + size)]}
        write("upsert.csv", edits.values())
        updated = limno.json("update", "space", "--delete", "t=delete.csv", "--upsert", "t=upsert.csv")
        rows |= edits
        write("t.csv", rows.values())
        assert totals(updated) == totals(limno.json("check", "rules.limno"))
        after = violations()
        for rule in updated["rules"]:
            old, new = before[rule["name"]], after[rule["name"]]
            assert (rule["added"], rule["removed"]) == (len(new - old), len(old - new)) != (0, 0)
        before = after


def test_a_changed_row_may_be_in_billions_of_violations(limno):
    rows = [f"{number},1" for number in range(50_000)]
    limno.write("t.csv", "\n".join(["id,k", *rows]))
    limno.write("more.csv", "id,k\n50000,1\n50001,2")
    limno.write("fewer.csv", "\n".join(["id,k", *rows]))
    limno.write(
        "rules.limno", 'source t = "t.csv" with key = (id)\nrule r: never t(a), t(b), t(c), a.k = b.k, b.k = c.k'
    )
    limno.json("init", "space", "rules.limno")
    (rule,) = limno.json("update", "space", "--insert", "t=more.csv")["rules"]
    assert (rule["violations"], rule["rows"]) == (50_001**3 + 1, 50_002)
    (rule,) = limno.json("update", "space", "--delete", "t=fewer.csv")["rules"]
    assert (rule["violations"], rule["rows"]) == (2, 2)
