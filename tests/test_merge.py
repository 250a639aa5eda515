"""The joins that `augment -o` writes, against pandas."""

import csv
import io
import random
import re
import unicodedata
from decimal import Decimal

import pandas as pd
import pytest
from rapidfuzz.distance import OSA

EVERY_JOIN = ["--target", "y", "--select", "full", "--model", "linear", "--splits", "0"]


def as_csv(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def as_written(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def joined(limno, *options):
    """The columns that were added to base.csv, once its own rows are seen to be untouched."""
    limno.run("index", "lake", "-o", "index", code=0)
    limno.run("augment", "index", "base.csv", *EVERY_JOIN, *options, "-o", "out.csv", code=0)
    base, out = as_written(limno.folder / "base.csv"), as_written(limno.folder / "out.csv")
    pd.testing.assert_frame_equal(out[list(base)], base)
    return out.drop(columns=list(base))


def normal(key):
    key = " ".join(key.split()).lower()
    return format(Decimal(key).normalize(), "f") if re.fullmatch(r"-?\d+(\.\d*)?", key) else key


def commonest(texts):
    return min(texts.dropna().mode(), default=None)


def oracle(limno, on, aggregate, form=normal, respell=lambda keys, known: keys):
    """What lake/t.csv brings. `on` maps the base's key columns to its own."""
    base, table = as_written(limno.folder / "base.csv"), as_written(limno.folder / "lake/t.csv")
    keys = list(on.values())
    table[keys] = table[keys].map(form)
    wanted = pd.DataFrame({theirs: respell(base[ours].map(form), set(table[theirs])) for ours, theirs in on.items()})
    table = table[(table[keys] != "").all(axis=1)].replace("", None)
    numbers = [name for name in ("count", "price") if name in table]
    table[numbers] = table[numbers].apply(pd.to_numeric)
    groups = table.groupby(keys)

    if aggregate == "first" or not table.duplicated(keys).any():
        brought = table.drop_duplicates(keys).set_index(keys)
    else:
        columns = {f"{name}_mean": groups[name].mean() for name in numbers}
        columns["colour_mode"] = groups["colour"].agg(commonest)
        if aggregate == "dfs":
            for name in numbers:
                columns |= {f"{name}_{how}": groups[name].agg(how) for how in ("min", "max", "median", "sum")}
                columns[f"{name}_deviation"] = groups[name].std()
            columns["colour_distinct"] = groups["colour"].nunique()
            columns |= {f"{name}_count": groups[name].count() for name in [*numbers, "colour"] if table[name].hasnans}
        brought = pd.DataFrame(columns)
    if aggregate != "first":
        brought["rows"] = groups.size()
    result = wanted.merge(brought.reset_index(), how="left", on=keys, validate="many_to_one").drop(columns=keys)
    return result.fillna({"rows": 0}).add_prefix("t.")


def assert_agree(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, values in expected.items():
        if "colour" in name and not name.endswith(("_distinct", "_count")):
            assert list(actual[name]) == list(values.fillna("")), name
        else:
            found = [float(cell or "nan") for cell in actual[name]]
            assert found == pytest.approx(list(values.astype(float)), rel=1e-12, abs=1e-12, nan_ok=True), name


def cells(rng):
    count = rng.choice(["", *[rng.randint(-50, 50)] * 4])
    return [count, f"{rng.uniform(0, 99):.2f}", rng.choice(["", "red", "Red", "green", "blue, dark"])]


def write_scene(limno, rng, ours, theirs, base_keys, lake_keys):
    rows = [[*key, f"{rng.random():.3f}", rng.choice(["", *[f"{rng.gauss(0, 9):.2f}"] * 9])] for key in base_keys]
    limno.write("base.csv", as_csv([*ours, "x", "y"], rows + rows[:3]))
    limno.write("lake/t.csv", as_csv([*theirs, "count", "price", "colour"], [[*key, *cells(rng)] for key in lake_keys]))


def spelt(rng, number, texts):
    """One of the ways to write the key with this number, or now and then none."""
    if rng.random() < 0.04:
        return ""
    if texts:
        return rng.choice([f"port é{number}", f"PORT É{number}", f"Port  é{number}"])
    return rng.choice([f"{number}", f"{number:06}", f"{number}.0"])


@pytest.mark.parametrize("aggregate", ["first", "mean", "dfs"])
@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize("texts", [False, True])
def test_a_join_agrees_with_pandas(limno, aggregate, literal, texts):
    rng = random.Random(f"{aggregate} {literal} {texts}")
    base_keys = [[spelt(rng, 1000 + rng.randrange(150), texts)] for _ in range(300)]
    lake_keys = [[spelt(rng, 1030 + rng.randrange(200), texts)] for _ in range(900)]
    write_scene(limno, rng, ["key"], ["id"], base_keys, lake_keys)
    actual = joined(limno, "--on", "key", "--aggregate", aggregate, *["--literal"] * literal)
    assert_agree(actual, oracle(limno, {"key": "id"}, aggregate, str if literal else normal))


@pytest.mark.parametrize("aggregate", ["first", "mean", "dfs"])
def test_a_table_whose_keys_never_repeat_brings_its_columns_as_they_are(limno, aggregate):
    keys = [[f"k{number}"] for number in range(200)]
    write_scene(limno, random.Random(1), ["key"], ["id"], keys[:150], keys[:30:-1])
    actual = joined(limno, "--on", "key", "--aggregate", aggregate)
    assert {"t.count", "t.price", "t.colour"} <= set(actual)
    assert_agree(actual, oracle(limno, {"key": "id"}, aggregate))


@pytest.mark.parametrize("aggregate", ["first", "mean", "dfs"])
def test_a_composite_key_matches_in_all_its_parts(limno, aggregate):
    rng = random.Random(aggregate)

    def keys(count):
        return [
            [spelt(rng, rng.randrange(40), True), spelt(rng, rng.randrange(2000, 2012), False)] for _ in range(count)
        ]

    write_scene(limno, rng, ["geo", "time"], ["year", "place"], keys(300), [key[::-1] for key in keys(800)])
    actual = joined(limno, "--on", "geo,time", "--aggregate", aggregate)
    assert_agree(actual, oracle(limno, {"geo": "place", "time": "year"}, aggregate))


def test_a_table_that_lacks_the_second_part_is_joined_on_the_first(limno):
    rng = random.Random(2)
    base_keys = [[f"place {rng.randrange(60)}", rng.randrange(2000, 2012)] for _ in range(300)]
    write_scene(limno, rng, ["geo", "time"], ["place"], base_keys, [[f"place {rng.randrange(50)}"] for _ in range(150)])
    assert_agree(joined(limno, "--on", "geo,time"), oracle(limno, {"geo": "place"}, "mean"))


def letters_of(key):
    return "".join(character for character in unicodedata.normalize("NFD", key) if character.isalpha())


def nearest_by_brute_force(keys, known):
    """The rule for names of 4 to 19 letters that have no number or numeral."""

    def partner(key):
        edits = {other: OSA.distance(letters_of(key), letters_of(other)) for other in known}
        near = [other for other in known if edits[other] <= (max(map(len, map(letters_of, (key, other)))) >= 8)]
        nearest = [other for other in near if edits[other] == min(map(edits.get, near))]
        return nearest[0] if key not in known and len(nearest) == 1 else key

    return keys.map(partner)


def misspelt(rng, name):
    at = rng.randrange(2, len(name) - 3)
    start, here, following, rest = name[:at], name[at], name[at + 1], name[at + 2 :]
    middles = [here + following] * 3 + [following, following + here, "q" + following, "qq", f"{here}-{following}"]
    return start + rng.choice(middles) + rest.replace("e", rng.choice("eé"))


@pytest.mark.parametrize(("seed", "composite"), [(1, False), (2, False), (3, True)])
def test_fuzzy_keys_agree_with_brute_force(limno, seed, composite):
    rng = random.Random(seed)
    names = ["".join(rng.choice("bdklmn") + rng.choice("aeo") for _ in range(rng.randint(3, 7))) for _ in range(120)]
    names += [name[:3] + "u" + name[4:] for name in names[:30]]  # so that some misspellings are near two names
    on = {"town": "name", "time": "year"} if composite else {"town": "name"}
    base_keys = [[misspelt(rng, rng.choice(names)), rng.randrange(2000, 2003)][: len(on)] for _ in range(300)]
    lake_keys = [[rng.choice(names), rng.randrange(2000, 2003)][: len(on)] for _ in range(700)]
    write_scene(limno, rng, list(on), list(on.values()), base_keys, lake_keys)

    expected = oracle(limno, on, "mean", respell=nearest_by_brute_force)
    assert_agree(joined(limno, "--on", ",".join(on), "--fuzzy"), expected)
    assert (expected["t.rows"] > 0).sum() > (oracle(limno, on, "mean")["t.rows"] > 0).sum() + 50


def brought_to(limno, keys, lake_rows, header, *options):
    """What each of `keys` gets, among enough other rows for a fit."""
    rng = random.Random(4)
    others = [f"k{number}" for number in range(80)]
    limno.write("base.csv", as_csv(["key", "y"], [[key, f"{rng.random():.3f}"] for key in [*keys, *others]]))
    fillers = {"n": lambda: rng.randrange(99), "day": lambda: f"2020-01-{rng.randint(1, 28):02}"}
    lake_rows = [*lake_rows, *([key, *(fillers[name]() for name in header)] for key in others)]
    limno.write("lake/t.csv", as_csv(["id", *header], lake_rows))
    return joined(limno, "--on", "key", *options)[: len(keys)]


def test_fuzzy_keys_leave_numbers_numerals_and_short_names_alone(limno):
    pairs = {
        "Sao Paulo": ("São Paulo", True),
        "Phildelphia": ("Philadelphia", True),
        "St. Louis": ("St Louis", True),
        "Internatonal Busines Machines": ("International Business Machines", True),
        "Iceland": ("Ireland", False),
        "District 12": ("District 13", False),
        "Henry of England VII": ("Henry of England VIII", False),
        "Terminal Building A": ("Terminal Building B", False),
        "123456789": ("123456780", False),
    }
    rows = [[theirs, 7] for theirs, _ in pairs.values()]
    brought = brought_to(limno, list(pairs), rows, ["n"], "--fuzzy")
    assert list(brought["t.n"] == "7") == [matches for _, matches in pairs.values()]


def test_dates_are_summarised_as_dates_and_a_cell_that_is_no_number_is_passed_over(limno):
    rows = [["a", 1, "2020-02-27"], ["a", "twelve", "2020-03-02"], ["a", 5, ""], ["b", "twelve", ""]]
    brought = brought_to(limno, ["a", "b", "c"], rows, ["n", "day"], "--aggregate", "dfs")
    assert list(brought["t.rows"]) == ["3", "1", "0"]
    assert [cell and float(cell) for cell in brought["t.n_mean"]] == [3, "", ""]
    assert list(brought["t.day_mean"]) == ["2020-02-29", "", ""]
    assert list(brought["t.day_max"]) == ["2020-03-02", "", ""]


def test_tables_of_one_name_bring_columns_of_different_names(limno):
    rng = random.Random(5)
    keys = [f"k{number}" for number in range(80)]
    limno.write("base.csv", as_csv(["key", "t.n", "y"], [[key, rng.random(), rng.random()] for key in keys]))
    values = [[str(rng.randrange(999)) for _ in keys] for _ in range(2)]
    for folder, numbers in zip("ab", values, strict=True):
        limno.write(f"lake/{folder}/t.csv", as_csv(["id", "n"], zip(keys, numbers, strict=True)))
    brought = joined(limno, "--on", "key")
    assert sorted(list(brought[name]) for name in ("t.n_2", "t.n_3")) == sorted(values)
