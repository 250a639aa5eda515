"""`limno augment`, on public tasks and on small lakes where it is known what can be learnt."""

import csv
import io
import json
import math
import random
import statistics

import pytest

from conftest import Limno

KEYS = [f"shop{number:03}" for number in range(300)]
SELECTORS = ["containment", "best", "full", "greedy", "auto"]


def write(limno, name, **columns):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return limno.write(name, text.getvalue())


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def noise(seed, count=300):
    chance = random.Random(seed)
    return [round(chance.gauss(0, 1), 4) for _ in range(count)]


def repeated(values, times):
    return [value for value in values for _ in range(times)]


SIZE, SPEND = noise("size"), noise("spend")
SALES = [round(50 + 8 * a + 5 * b + 2 * c, 3) for a, b, c in zip(SIZE, SPEND, noise("error"), strict=True)]


def shops(limno, target=SALES):
    """Size explains 69% of the variance of sales, mean spend 27%, and the weather nothing."""
    write(limno, "base.csv", shop=KEYS, y=target)
    write(limno, "lake/sizes.csv", id=KEYS[:294], size=SIZE[:294])
    swings = [3 * swing for swing in noise("swing")]
    spends = [round(mean + sign * swing, 4) for mean, swing in zip(SPEND, swings, strict=True) for sign in (1, -1)]
    write(limno, "lake/visits.csv", place=repeated(KEYS, 2)[12:], spend=spends[12:])
    write(limno, "lake/weather.csv", site=KEYS, rain=noise("rain"))


def arguments(limno, *options, on="shop", target="y"):
    limno.run("index", "lake", "-o", "index", code=0)
    return ["augment", "index", "base.csv", "--on", on, "--target", target, *options]


def augment(limno, *options, **names):
    return limno.json(*arguments(limno, *options, **names), code=0)


def refusal(limno, *options, **names):
    return limno.run(*arguments(limno, *options, **names), code=2).stderr


def joined(result):
    return [join["table"] for join in result["joins"]]


def leaks(result):
    return [leak["column"] for leak in result["leaks"]]


def set_aside(result):
    return {join["table"]: join["reason"] for join in result["set_aside"]}


def untimed(value):
    if isinstance(value, dict):
        return {name: untimed(part) for name, part in value.items() if name not in ("seconds", "memory")}
    return [untimed(part) for part in value] if isinstance(value, list) else value


# The public tasks


@pytest.fixture(scope="module")
def public_index(program, public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    Limno(program, folder).run("index", public_data / "lake" / "tables", "-o", "index", code=0)
    return folder / "index"


def on_public_lake(limno, index, task):
    key, *_, target = read(task)[0]
    return limno.json("augment", index, task, "--on", key, "--target", target, code=0)


@pytest.mark.parametrize(
    ("task", "metric", "least"),
    [
        ("county_vote_2024", "r2", 0.89),
        ("hall_of_fame", "auc", 0.78),
        ("country_hdi", "r2", 0.91),
        ("nba_draft", "r2", 0.35),
    ],
)
def test_public_tasks_reach_their_scores(limno, public_data, public_index, task, metric, least):
    result = on_public_lake(limno, public_index, public_data / "lake" / "tasks" / f"{task}.csv")
    assert result["metric"] == metric
    assert result["score"] >= least
    assert result["score"] > result["base_score"] + 0.2
    assert result["leaks"] == []


@pytest.mark.parametrize(("task", "most"), [("nba_draft", 0.02), ("hall_of_fame", 0.55)])
def test_a_shuffled_target_scores_no_better_than_chance(limno, public_data, public_index, task, most):
    rows = read(public_data / "lake" / "tasks" / f"{task}.csv")
    keys, targets = ([row[name] for row in rows] for name in rows[0])
    random.Random(1).shuffle(targets)
    result = on_public_lake(limno, public_index, write(limno, "base.csv", key=keys, y=targets))
    assert result["score"] < most
    assert result["leaks"] == []


# Selectors, models and kinds of target


@pytest.mark.parametrize("model", ["linear", "boosted"])
@pytest.mark.parametrize(
    ("selector", "wanted", "unwanted", "low", "high"),
    [
        ("none", [], ["sizes", "visits", "weather"], -0.1, 0.01),
        ("containment", ["weather"], ["sizes", "visits"], -0.2, 0.03),
        ("best", ["sizes"], ["visits", "weather"], 0.5, 0.75),
        ("full", ["sizes", "visits", "weather"], [], 0.8, 0.97),
        ("greedy", ["sizes", "visits"], [], 0.8, 0.97),
        ("auto", ["sizes", "visits"], [], 0.8, 0.97),
    ],
)
def test_each_selector_joins_what_it_should(limno, model, selector, wanted, unwanted, low, high):
    shops(limno)
    result = augment(limno, "--select", selector, "--model", model)
    tables = {table.removesuffix(".csv") for table in joined(result)}
    assert tables >= set(wanted)
    assert tables.isdisjoint(unwanted)
    assert low < result["score"] < high
    assert -0.1 < result["base_score"] <= 0


def test_tables_are_ranked_by_what_they_contribute(limno):
    shops(limno)
    result = augment(limno)
    size, visits = result["joins"][:2]
    assert (size["table"], size["column"], size["containment"]) == ("sizes.csv", "id", pytest.approx(0.98))
    assert size["importance"] > visits["importance"] > 0.1
    assert sum(join["importance"] for join in result["joins"]) == pytest.approx(1, abs=0.001)
    assert 0 < result["score_std"] < 0.1


def test_richer_aggregates_see_more(limno):
    chance = random.Random(1)
    spreads = [chance.uniform(1, 5) for _ in KEYS]
    readings = [value for spread in spreads for value in (0, spread, -spread)]
    write(limno, "lake/readings.csv", id=repeated(KEYS, 3), value=readings)
    write(limno, "base.csv", shop=KEYS, y=[spread + chance.gauss(0, 0.4) for spread in spreads])
    first, mean, dfs = (augment(limno, "--aggregate", way)["score"] for way in ("first", "mean", "dfs"))
    assert max(first, mean) < 0.02
    assert dfs > 0.8


@pytest.mark.parametrize("model", ["linear", "boosted"])
@pytest.mark.parametrize("names", [["no", "yes"], [0, 1], ["true", "false"], ["low", "middle", "high"]], ids=str)
def test_classes_are_scored_by_auc(limno, model, names):
    cuts = statistics.quantiles(SALES, n=len(names))
    shops(limno, [names[sum(sales > cut for cut in cuts)] for sales in SALES])
    result = augment(limno, "--model", model)
    assert result["metric"] == "auc"
    assert result["base_score"] == pytest.approx(0.5)
    assert 0.85 < result["score"] < 1
    assert result["leaks"] == []


@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_text_columns_are_learnt_from(limno, model):
    effects = {"mall": 3, "street": -2, "airport": 7, "station": 0}
    kinds = random.Random(1).choices(list(effects), k=len(KEYS))
    write(limno, "lake/kinds.csv", id=KEYS, kind=kinds)
    write(limno, "base.csv", shop=KEYS, y=[effects[kind] + error for kind, error in zip(kinds, SIZE, strict=True)])
    assert augment(limno, "--model", model)["score"] > 0.85


@pytest.mark.parametrize("model", ["linear", "boosted"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e60, 0), (1, 1.7e12)])
def test_the_units_of_the_target_do_not_matter(limno, model, scale, shift):
    shops(limno, [sales * scale + shift for sales in SALES])
    assert augment(limno, "--model", model)["score"] > 0.8


def test_a_class_of_one_row_does_not_spoil_the_score(limno):
    shops(limno, ["odd", *("high" if sales > 50 else "low" for sales in SALES[1:])])
    assert augment(limno)["score"] > 0.75


def test_the_base_tables_own_columns_count_in_both_scores(limno):
    shops(limno)
    write(limno, "base.csv", shop=KEYS, floor=SIZE, y=SALES)
    result = augment(limno)
    assert 0.5 < result["base_score"] < result["score"] - 0.1
    assert augment(limno, "--ignore", "floor")["base_score"] <= 0


def test_a_composite_key_joins_each_year_to_its_own(limno):
    keys, years = repeated(KEYS[:60], 5), [2020, 2021, 2022, 2023, 2024] * 60
    write(limno, "lake/yearly.csv", year=years[::-1], id=keys[::-1], size=SIZE[::-1], spend=SPEND[::-1])
    write(limno, "base.csv", shop=keys, year=years, y=SALES)
    assert augment(limno, on="shop,year")["score"] > 0.8
    assert augment(limno)["score"] < 0.4


def test_compare_scores_the_other_methods_on_the_same_splits(limno):
    shops(limno)
    result = augment(limno, "--compare", "--splits", 2)
    trials = {(t["method"], t["select"], t["aggregate"], t["model"]): t["score"] for t in result["comparison"]}
    assert len(trials) == len(result["comparison"])
    assert [set(values) for values in zip(*trials, strict=True)] == [
        {"exact", "minhash", "hybrid"},
        {"none", *SELECTORS},
        {"first", "mean", "dfs"},
        {"linear", "boosted"},
    ]
    assert result["score"] == augment(limno, "--splits", 2)["score"]
    for (method, selector, aggregate, model), score in random.Random(1).sample(sorted(trials.items()), 6):
        options = ["--method", method, "--select", selector, "--aggregate", aggregate, "--model", model]
        assert augment(limno, *options, "--splits", 2)["score"] == score, options


# Honest scores


@pytest.mark.parametrize("selector", ["best", "greedy", "auto"])
def test_nothing_is_chosen_on_test_rows(limno, selector):
    """Of 300 columns of noise, some fit any 60 targets well, and would score if they were picked on all rows."""
    for table in range(30):
        write(limno, f"lake/{table}.csv", id=KEYS[:60], **{f"c{n}": noise(f"{table} {n}", 60) for n in range(10)})
    write(limno, "base.csv", shop=KEYS[:60], y=SALES[:60])
    result = augment(limno, "--select", selector, "--model", "linear")
    assert result["score"] < 0.03
    assert result["leaks"] == []


SPELLINGS = {
    "alike": lambda number, _: f"shop{number}",
    "case and spaces": lambda number, turn: ["shop {}", "SHOP {}", "Shop  {}", " shop {} "][turn % 4].format(number),
    "zeros": lambda number, turn: ["{}", "0{}", "00{}", "{}.0"][turn % 4].format(number),
}


@pytest.mark.parametrize("options", [[], ["--select", "full"]], ids=["auto", "full"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_repeated_keys_cannot_be_memorised(limno, spelling, options):
    """Each key has one random target, and the lake tells keys apart. A key on both sides of a split would score."""
    spell = SPELLINGS[spelling]
    write(limno, "lake/marks.csv", id=[spell(37 * n, 0) for n in range(100)], a=noise(1, 100), b=noise(2, 100))
    keys = [spell(37 * n, turn) for n in range(100) for turn in range(12)]
    write(limno, "base.csv", shop=keys, y=repeated(SALES[:100], 12))
    # Were the inner splits not grouped, boosting would go on memorising and score far below zero.
    assert -0.3 < augment(limno, *options)["score"] < 0.05


def test_fuzzy_spellings_of_one_key_cannot_be_memorised(limno):
    chance = random.Random(1)
    names = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=20)) for _ in range(60)]
    write(limno, "lake/marks.csv", id=names, a=noise(1, 60), b=noise(2, 60))
    keys = [name + letter for name in names for letter in "abcdefghijkl"]
    write(limno, "base.csv", shop=keys, y=repeated(SALES[:60], 12))
    assert augment(limno, "--fuzzy", "--select", "full")["score"] < 0.1


def test_the_score_holds_for_new_keys(limno):
    shops(limno)
    write(limno, "base.csv", shop=KEYS[::2], y=SALES[::2])
    write(limno, "new.csv", shop=KEYS[1::2])
    reported = augment(limno, "--save", "pipeline")["score"]
    limno.run("predict", "pipeline", "new.csv", "-o", "out.csv", code=0)
    predictions = [float(row["prediction"]) for row in read(limno.folder / "out.csv")]
    errors = statistics.mean((a - b) ** 2 for a, b in zip(predictions, SALES[1::2], strict=True))
    assert 1 - errors / statistics.pvariance(SALES[1::2]) == pytest.approx(reported, abs=0.1)


DISGUISES = {
    "copy": lambda sales: sales,
    "other units": lambda sales: 32 - 1.8 * sales,
    "logarithm": math.log,
    "rounded": round,
    "percent": lambda sales: f"{sales:.1f}%",
    "partial": lambda sales: sales if int(sales * 1000) % 3 else "",
    "band": lambda sales: f"band {chr(ord('a') + int(sales // 8))}",
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_leak_is_named_and_left_out(limno, disguise):
    shops(limno)
    honest = augment(limno)["score"]
    write(limno, "lake/books.csv", id=KEYS, takings=[DISGUISES[disguise](sales) for sales in SALES])
    result = augment(limno, "-o", "out.csv")
    assert [(leak["table"], leak["column"]) for leak in result["leaks"]] == [("books.csv", "takings")]
    assert result["score"] == pytest.approx(honest, abs=0.02)
    assert not any("takings" in name for name in read(limno.folder / "out.csv")[0])


@pytest.mark.parametrize("selector", SELECTORS)
def test_every_selector_leaves_out_a_leak_and_keeps_the_rest_of_its_table(limno, selector):
    write(limno, "base.csv", shop=KEYS, y=SALES)
    write(limno, "lake/books.csv", id=KEYS, takings=SALES, size=SIZE)
    result = augment(limno, "--select", selector)
    assert leaks(result) == ["takings"]
    assert 0.5 < result["score"] < 0.75


def test_a_leak_in_the_base_table_is_left_out_of_both_scores(limno):
    shops(limno)
    write(limno, "base.csv", shop=KEYS, tax=[sales / 5 for sales in SALES], y=SALES)
    result = augment(limno)
    assert leaks(result) == ["tax"]
    assert result["base_score"] <= 0
    assert "tax" in limno.run(*arguments(limno), code=0).stdout


@pytest.mark.parametrize("words", [("open", "shut"), (1, 0), ("x", "")], ids=str)
def test_a_class_by_another_name_is_a_leak(limno, words):
    write(limno, "base.csv", shop=KEYS, y=["yes" if sales > 55 else "no" for sales in SALES])
    write(limno, "lake/status.csv", id=KEYS, state=[words[sales <= 55] for sales in SALES])
    result = augment(limno)
    assert leaks(result) == ["state"]
    assert result["score"] == pytest.approx(0.5)


def test_a_table_that_lists_just_one_class_is_a_leak(limno):
    winners = [key for key, sales in zip(KEYS, SALES, strict=True) if sales > 50]
    write(limno, "base.csv", shop=KEYS, y=["yes" if key in winners else "no" for key in KEYS])
    write(limno, "lake/winners.csv", id=winners, year=noise(1, len(winners)))
    result = augment(limno)
    assert {leak["table"] for leak in result["leaks"]} == {"winners.csv"}
    assert result["score"] < 0.6


@pytest.mark.parametrize("aggregate", ["first", "mean", "dfs"])
def test_the_base_table_in_the_lake_is_a_leak_though_its_keys_repeat(limno, aggregate):
    targets = [level + error / 2 for level, error in zip(repeated(SIZE[:75], 4), SPEND, strict=True)]
    for name in ("base.csv", "lake/copy.csv"):
        write(limno, name, shop=repeated(KEYS[:75], 4), y=targets)
    result = augment(limno, "--aggregate", aggregate)
    assert {leak["table"] for leak in result["leaks"]} == {"copy.csv"}
    assert result["score"] <= 0


def test_a_strong_predictor_is_not_a_leak(limno):
    write(limno, "base.csv", shop=KEYS, y=SALES)
    write(limno, "lake/last_year.csv", id=KEYS, sales=[a + 1.5 * b for a, b in zip(SALES, noise(1), strict=True)])
    result = augment(limno)
    assert result["leaks"] == []
    assert result["score"] > 0.9


# What `auto` sets aside


def test_integers_that_meet_the_keys_by_accident_are_set_aside(limno):
    chance = random.Random(1)
    codes = chance.sample(range(1000, 4000), len(KEYS))
    write(limno, "base.csv", shop=[f"{code:05}" for code in codes], y=SALES)
    write(limno, "lake/sizes.csv", code=codes[:240], size=SIZE[:240])
    write(limno, "lake/orders.csv", number=range(5000), weight=noise(1, 5000))
    write(limno, "lake/towns.csv", people=chance.choices(range(6000), k=4000), area=noise(2, 4000))
    result = augment(limno)
    assert joined(result) == ["sizes.csv"]
    assert set_aside(result) == {"orders.csv": "accidental_overlap", "towns.csv": "accidental_overlap"}


def test_keys_that_count_from_one_still_join(limno):
    write(limno, "base.csv", shop=range(1, 301), y=SALES)
    write(limno, "lake/sizes.csv", id=range(1, 301), size=SIZE)
    write(limno, "lake/orders.csv", number=range(1, 1001), weight=noise(1, 1000))
    assert joined(augment(limno)) == ["sizes.csv"]


def test_near_copies_are_joined_once(limno):
    shops(limno)
    write(limno, "lake/sizes_old.csv", id=KEYS[:280], size=[0, 0, *SIZE[2:280]])
    write(limno, "lake/sizes_feet.csv", shop=KEYS[:290], feet=[10.76 * size for size in SIZE[:290]])
    result = augment(limno)
    assert [table for table in joined(result) if table.startswith("sizes")] == ["sizes.csv"]
    assert set_aside(result) == {"sizes_old.csv": "near_copy", "sizes_feet.csv": "near_copy"}


def test_empty_and_constant_columns_are_not_brought(limno):
    write(limno, "base.csv", shop=KEYS, y=SALES)
    blank = {"blank": [""] * 300, "same": ["x"] * 300, "rare": [1, 2, *[""] * 298]}
    write(limno, "lake/sizes.csv", id=KEYS, size=SIZE, **blank)
    write(limno, "lake/nothing.csv", id=KEYS, **blank)
    assert joined(augment(limno, "-o", "out.csv")) == ["sizes.csv"]
    assert list(read(limno.folder / "out.csv")[0]) == ["shop", "y", "sizes.size"]


# What it writes


def test_the_output_keeps_the_base_rows_exactly(limno):
    shops(limno)
    base = write(limno, "base.csv", shop=["", "nowhere", "SHOP007", *KEYS[::-1]], y=["1.50", "2", "", *SALES[::-1]])
    augment(limno, "-o", "out.csv")
    rows = read(limno.folder / "out.csv")
    assert [{"shop": row["shop"], "y": row["y"]} for row in rows] == read(base)
    sizes = [float(row["sizes.size"]) if row["sizes.size"] else None for row in rows]
    assert sizes == [None, None, SIZE[7], *[None] * 6, *SIZE[:294][::-1]]


def test_reports_hold_the_result_and_keep_names_as_text(limno):
    write(limno, "base.csv", shop=KEYS, y=SALES)
    write(limno, "lake/<i>.csv", id=KEYS, **{"<img src=x>": SIZE, "<u>": SALES})
    result = augment(limno, "--report", "report.json", "--report", "report.html")
    assert untimed(json.loads((limno.folder / "report.json").read_text())) == untimed(result)
    assert {"retrieve", "merge", "select", "train", "predict"} <= set(result["seconds"])
    page = (limno.folder / "report.html").read_text()
    assert "<svg" in page
    assert "&lt;i&gt;.csv" in page
    assert not any(markup in page for markup in ("<i>.csv", "<img", "<u>"))


@pytest.mark.parametrize("options", [[], ["--model", "linear"], ["--select", "greedy", "--aggregate", "dfs"]], ids=str)
def test_the_number_of_threads_changes_nothing(limno, options):
    shops(limno)
    outcomes = []
    for threads in (1, 2, 7):
        result = augment(limno, *options, "--threads", threads, "-o", "out.csv", "--save", "pipeline")
        outcomes.append([untimed(result), *((limno.folder / name).read_bytes() for name in ("out.csv", "pipeline"))])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_the_seed_picks_the_splits(limno):
    shops(limno)
    assert augment(limno, "--seed", 1)["score"] != augment(limno, "--seed", 2)["score"]


@pytest.mark.parametrize("flag", ["-o", "--save"])
@pytest.mark.parametrize("name", ["base.csv", "lake/sizes.csv"])
def test_inputs_are_never_overwritten(limno, flag, name):
    shops(limno)
    before = (limno.folder / name).read_bytes()
    assert name in refusal(limno, flag, name)
    assert (limno.folder / name).read_bytes() == before


# Bad input. The wording is in cases/lake/augment_mistakes.case.


def test_with_no_candidates_the_base_table_is_scored_alone(limno):
    write(limno, "base.csv", shop=KEYS, size=SIZE, y=SALES)
    write(limno, "lake/other.csv", id=["a", "b"], value=[1, 2])
    result = augment(limno)
    assert result["joins"] == []
    assert result["score"] == result["base_score"] > 0.5
    assert result["candidates"] == 0


@pytest.mark.parametrize("gap", ["", "NA", "NaN"])
def test_rows_without_a_target_are_counted_and_not_learnt_from(limno, gap):
    shops(limno, [gap if at % 10 == 0 else sales for at, sales in enumerate(SALES)])
    result = augment(limno)
    assert (result["metric"], result["rows"], result["rows_without_target"]) == ("r2", 270, 30)
    done = limno.run(*arguments(limno, "--splits", 0), code=0)
    assert "is missing in 30 rows" in " ".join((done.stdout + done.stderr).split())
    assert result["score"] > 0.8


@pytest.mark.parametrize(
    ("keys", "targets", "cause"),
    [
        pytest.param(KEYS, [7] * 300, "constant", id="constant"),
        pytest.param(KEYS, ["yes", ""] * 150, "constant", id="one class"),
        pytest.param(KEYS, [""] * 300, "no values", id="no targets"),
        pytest.param(KEYS, KEYS[::-1], "class", id="identifiers"),
        pytest.param([], [], "no ", id="no rows"),
        pytest.param(KEYS[:3], SALES[:3], "few", id="three rows"),
        pytest.param(repeated(KEYS[:2], 150), SALES, "few", id="two keys"),
    ],
)
def test_a_task_that_cannot_be_learnt_is_refused_and_nothing_is_written(limno, keys, targets, cause):
    shops(limno)
    write(limno, "base.csv", shop=keys, y=targets)
    message = refusal(limno, "-o", "out.csv", "--save", "pipeline")
    assert cause in message
    assert "base" in message
    assert sorted(path.name for path in limno.folder.iterdir()) == ["base.csv", "index", "lake"]


@pytest.mark.parametrize("names", [{"on": "shopp"}, {"on": "shop,shopp"}, {"target": "shopp"}], ids=str)
def test_an_unknown_column_is_named(limno, names):
    shops(limno)
    assert "shopp" in refusal(limno, **names)


def test_a_lake_table_that_has_gone_is_named(limno):
    shops(limno)
    command = arguments(limno)
    (limno.folder / "lake" / "sizes.csv").unlink()
    done = limno.run(*command)
    assert "sizes.csv" in done.stdout + done.stderr


@pytest.mark.parametrize("rows_for_each_key", [1, 2])
def test_an_ignored_column_does_not_return_through_a_copy_of_the_base_table(limno, rows_for_each_key):
    chance = random.Random(1)
    base, sizes = "shop,hindsight,y\n", "shop,hindsight\n"
    for shop in range(300):
        hindsight, size = chance.gauss(0, 1), chance.gauss(0, 1)
        sizes += f"shop{shop},{size:.3f}\n"
        for _ in range(rows_for_each_key):
            base += f"shop{shop},{hindsight:.3f},{hindsight + size + chance.gauss(0, 0.4):.3f}\n"
    limno.write("lake/base.csv", base)
    limno.write("lake/sizes.csv", sizes)
    limno.run("index", "lake", "-o", "index", code=0)
    options = ["--on", "shop", "--target", "y", "--ignore", "hindsight", "--splits", "2"]
    result = limno.json("augment", "index", "lake/base.csv", *options, code=0)
    # An unrelated table's column of that name is still used.
    assert [join["table"] for join in result["joins"]] == ["sizes.csv"]
    assert 0.3 < result["score"] < 0.6
