"""`exchange` and `reconcile` against brute force, on many small scenarios in each run."""

import csv
import json
import shutil
from dataclasses import replace

import pytest

from random_cases.case import seeds
from random_mappings import oracle
from random_mappings.scenario import Maker, random_scenario, source_files, warehouse_files

PACK = 125
FAULTS = ["missing", "mismatched", "duplicate", "conflict", "blocked", "broken_link", "undecided"]


def run(limno, scenarios, command, *options, folder="dw"):
    files = source_files(scenarios, folder) | (warehouse_files(scenarios, folder) if folder == "dw" else {})
    for name, text in files.items():
        limno.write(name, text)
    if command == "exchange":
        shutil.rmtree(limno.folder / "out", ignore_errors=True)
        options += ("-o", "out")
    done = limno.run(command, "rules.limno", *options, "--format", "json", "--threads", 1 + scenarios[0].seed % 2)
    assert done.returncode != 2, done.stderr + done.stdout
    return json.loads(done.stdout) | {"code": done.returncode}


def written(scenario, folder):
    def cell(text):
        if text.startswith("_:"):
            return oracle.Unknown(text)
        return None if not text else text if scenario.textual else int(text)

    tables = {target: (folder / f"{target}.csv").read_text().splitlines()[1:] for target in scenario.columns}
    return [(target, *map(cell, row)) for target, lines in tables.items() for row in csv.reader(lines)]


def is_solution(scenario):
    return oracle.satisfies(scenario.dependencies, scenario.keys, scenario.sources, list(scenario.rows))


def is_tidy(scenario):
    """A solution has findings too if it repeats a row or an id, or lacks an id."""
    ids = [row[:2] for row in scenario.rows if scenario.columns[row[0]][0] == "id"]
    return all(len(set(items)) == len(items) for items in (scenario.rows, ids)) and all(None not in one for one in ids)


def tallies(scenarios, document):
    """For each scenario: how many facts have a fault, how many rows are unexpected, and the maps that fail."""
    targets = {target["name"]: target for target in document["targets"]}
    failed = [rule["name"] for rule in document["rules"] if rule["status"] == "fail"]
    for one in scenarios:
        faults = {fault: count for fault in FAULTS if (count := sum(targets[name][fault] for name in one.columns))}
        unexpected = sum(targets[name]["unexpected"] for name in one.columns)
        yield one, faults, unexpected, [name for name in failed if name.startswith(f"c{one.seed}_")]


# Each of these yields the scenarios on which Limno is wrong, with a complaint; None where it cannot tell which.


def wrong_cores(limno, scenarios):
    for options, chosen in [((), scenarios), (("--no-core",), scenarios[:25])]:
        document = run(limno, chosen, "exchange", *options, folder="absent")
        if document["code"] or not (options or document["minimal"]):
            yield None, f"exchange {options} gives {document}"
        for one in chosen:
            facts = written(one, limno.folder / "out")
            equivalent = oracle.embeds(facts, one.core) and oracle.embeds(one.core, facts)
            if not equivalent or (not options and len(facts) != len(one.core)):
                yield one, f"exchange {options} wrote {facts}, and the core is {one.core}"


def unclean_loads(limno, scenarios):
    run(limno, scenarios, "exchange", "--surrogate-keys", folder="absent")
    document = run(limno, scenarios, "reconcile", folder="out")
    for one, faults, unexpected, failed in tallies(scenarios, document):
        loaded = replace(one, rows=written(one, limno.folder / "out"))
        if faults or unexpected or failed or len(loaded.rows) != len(one.core) or not is_solution(loaded):
            yield one, f"the loaded rows {loaded.rows} give {faults}, {unexpected} unexpected, and fail {failed}"
    if document["code"] or not document["solution"]:
        yield None, "the loaded rows are not clean"


def wrong_verdicts(limno, scenarios):
    """The solutions run together, and must be one together. Each of the others must show a reason why it is none."""
    solutions = [one for one in scenarios if is_solution(one)]
    others = [one for one in scenarios if not is_solution(one)]
    if solutions:
        document = run(limno, solutions, "reconcile")
        for one, faults, unexpected, failed in tallies(solutions, document):
            if is_tidy(one) and (faults or failed):
                yield one, f"a solution gives {faults}, and fails {failed}"
            if not (faults or unexpected or oracle.covers(one.core, one.rows)):
                yield one, "it is called clean, but no homomorphism reaches every row"
        if document["solution"] is not True:
            yield None, f"a solution gives solution = {document['solution']}"
    if others:
        document = run(limno, others, "reconcile")
        for one, faults, _, failed in tallies(others, document):
            if not (faults or failed) and run(limno, [one], "reconcile")["solution"] is not False:
                yield one, "it is no solution, and nothing says so"
        if document["solution"] is not False or document["code"] != 1:
            yield None, "it is no solution, and is called one"


def wrong_lone_verdicts(limno, scenarios):
    """`solution` is said of a whole run, so a few scenarios get one each."""
    for one in scenarios[:4]:
        if (said := run(limno, [one], "reconcile")["solution"]) != is_solution(one):
            yield one, f"solution = {said}"


def missed_conflicts(limno, scenarios):
    for one in scenarios[:4]:
        document = run(limno, [one], "exchange", folder="absent")
        if document["code"] != 1 or not document["source_conflicts"]:
            yield one, "its sources conflict, and exchange does not say so"


def hold(limno, scenarios, wrong):
    def complaints(chosen):
        try:
            return list(wrong(limno, chosen))
        except AssertionError as error:
            return [(None, str(error))]

    if not (found := complaints(scenarios)):
        return
    suspects = [one for one, _ in found if one] or scenarios
    culprit = next((one for one in suspects if complaints([one])), None)
    assert culprit, f"only in company: {found[0][1]}"
    conflicting = culprit.core is None
    culprit = culprit.shrunk(lambda one: (one.core is None) == conflicting and complaints([one]))
    files = source_files([culprit], "dw") | warehouse_files([culprit], "dw")
    case = "".join(f"--- {name}\n{text}" for name, text in files.items())
    pytest.fail(f"{complaints([culprit])[0][1]}\n{case}", pytrace=False)


@pytest.mark.parametrize("seed", seeds(16))
def test_limno_agrees_with_brute_force(limno, seed):
    scenarios = [random_scenario(number) for number in range(seed * PACK, (seed + 1) * PACK)]
    consistent = [one for one in scenarios if one.core is not None]
    for wrong in (wrong_cores, wrong_verdicts, wrong_lone_verdicts):
        hold(limno, consistent, wrong)
    hold(limno, consistent[: PACK // 2], unclean_loads)  # making files is most of this test's time
    hold(limno, [one for one in scenarios if one.core is None], missed_conflicts)


def test_a_mapping_with_a_cycle_is_refused_or_ends(limno):
    """Limno admits a few more than the weakly acyclic ones, since it knows which cells can only be constants."""
    scenarios = (Maker(seed).scenario() for seed in range(200))
    refused = 0
    for one in scenarios:
        if not oracle.weakly_acyclic(one.dependencies):
            for name, text in source_files([one], "absent").items():
                limno.write(name, text)
            done = limno.run("exchange", "rules.limno", "-o", "out", timeout=20)
            assert (done.returncode == 2) == ("--max-steps" in done.stderr), done.stderr
            refused += done.returncode == 2
    assert refused > 10
