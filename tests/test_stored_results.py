"""What a workspace keeps of a rule, on tables too large for the random tests."""

import re

import pytest


@pytest.fixture
def updated(limno):
    """Gives the reports of an update that inserts some rows, and of a check of all the rows."""

    def run(rules, header, rows, inserted, *arguments):
        limno.write("t.csv", "\n".join([header, *rows]) + "\n")
        limno.write("new.csv", "\n".join([header, *inserted]) + "\n")
        limno.write("all.csv", "\n".join([header, *rows, *inserted]) + "\n")
        limno.write("rules.limno", rules)
        limno.run("init", "space", "rules.limno", "t=t.csv")
        update = limno.run("update", "space", "--insert", "t=new.csv", *arguments)
        return update.stdout, limno.run("check", "rules.limno", "t=all.csv", *arguments).stdout

    return run


def figures(pattern, report):
    return re.findall(pattern, " ".join(report.split()))


@pytest.mark.parametrize("body", ["a.x > b.x, a.y < b.y", "abs(a.y - b.y) > 30000", "a.x >= b.x, a.y <= b.y - 30000"])
def test_rows_with_many_partners_lead_the_examples(updated, body):
    rows = [f"{i},{i}" for i in range(20_000)]
    update, check = updated(f"rule r: never t(a), t(b), {body}", "x,y", rows, ["5000,45000", "12000,46000"])
    leads = r"\(in ([\d,]+) pairs\)"
    assert len(figures(leads, check)) == 2
    assert figures(leads, update) == figures(leads, check)


def test_a_row_that_joins_a_large_group_changes_its_commonest_value(updated):
    rows = [f"{i % 2},{'ab'[i % 4 // 2]}" for i in range(20_000)]
    update, check = updated("rule r: t(k) determines (v)", "k,v", rows, ["0,b", "0,b", "1,c"])
    for pattern in (r"[\d,]+ rows against [\d,]+", r'k = \d: [\d,]+ rows say "\w"'):
        assert figures(pattern, update) == figures(pattern, check) != []


def test_counts_pass_64_bits(updated):
    rule = "rule r: never t(a), t(b), t(c), t(d), t(e), t(f), a.x <= b.x"
    update, check = updated(rule, "x", ["1"] * 8000, ["1"], "--examples", "0")
    tally = f"{8001**6:,} violations among 8,001 rows"
    assert figures(tally, update) == figures(tally, check) == [tally]


@pytest.mark.parametrize(
    "rules",
    [
        "rule r: sum(a.x for t(a), a.day <= today()) >= 0",
        "view v = select a.day for t(a), a.day <= today(), a.x < 0\nrule r: never v(b)",
    ],
)
def test_the_clock_brings_a_misfit_into_view(limno, rules):
    limno.write("t.csv", "day,x\n2024-01-01,1\n2024-03-01,?\n")
    limno.write("new.csv", "day,x\n2024-01-02,1\n")
    limno.write("rules.limno", f'source t = "t.csv" with types = (day: date, x: integer)\n{rules}')
    assert limno.json("init", "space", "rules.limno", "--now", "2024-02-01")["rules"][0]["status"] == "pass"
    later = limno.json("update", "space", "--insert", "t=new.csv", "--now", "2024-04-01")
    assert later["rules"][0]["status"] == "warn"
