"""`augment --save` and `predict`."""

import json
import os
import random
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest

FIT = ["augment", "index", "base.csv", "--on", "shop", "--select", "full", "--splits", "0", "--save", "p.pipeline"]


@pytest.fixture
def shops(limno):
    """A folder whose base.csv has three targets, each of which depends on its own columns and on the lake."""
    rng = random.Random(1)
    base, visits = ["shop,size,kind,opened,sales,busy,grade"], ["id,spent,card"]
    for shop in range(300):
        size, kind, level, day = (
            rng.randrange(50),
            rng.choice(["01", "1", *"xxx"]),
            rng.randrange(40),
            rng.randint(1, 28),
        )
        sales = size + 12 * len(kind) + 2 * level + day + rng.gauss(0, 8)
        grade = "low" if sales < 80 else "mid" if sales < 110 else "top"
        base.append(f"{shop:04},{size},{kind},{day:02}/03/2020,{sales:.2f},{'yes' if sales > 95 else 'no'},{grade}")
        visits += [f"{shop},{level + rng.random():.2f},card {rng.randrange(3)}" for _ in range(1 + shop % 3)]
    limno.write("base.csv", "\n".join(base) + "\n")
    limno.write("lake/visits.csv", "\n".join(visits) + "\n")
    limno.run("index", "lake", "-o", "index", code=0)
    return limno


def fit(limno, *options, target="sales"):
    ignored = [f"--ignore={name}" for name in ("sales", "busy", "grade") if name != target]
    limno.run(*FIT, "--target", target, *ignored, *options, code=0)


def as_written(limno, name):
    return pd.read_csv(limno.folder / name, dtype=str, keep_default_na=False)


def predicted(limno, data="base.csv", *options, pipeline="p.pipeline"):
    limno.run("predict", pipeline, data, "-o", "out.csv", *options, code=0)
    return list(as_written(limno, "out.csv")["prediction"])


def refusal(limno, *arguments):
    """The one error of a run that must write nothing."""
    (error,) = limno.json("predict", *arguments, "-o", "none.csv", code=2)["errors"]
    assert not (limno.folder / "none.csv").exists()
    return error


@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_rows_are_kept_and_the_prediction_uses_the_lake(shops, model):
    fit(shops, "--model", model)
    prediction = np.array(predicted(shops), dtype=float)
    base = as_written(shops, "base.csv")
    pd.testing.assert_frame_equal(as_written(shops, "out.csv").drop(columns="prediction"), base)
    # The noise has a deviation of 8, and what only the lake knows one of 23.
    assert np.std(prediction - base["sales"].astype(float)) < 11


@pytest.mark.parametrize(("target", "classes"), [("busy", 2), ("grade", 3)])
@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_a_class_is_predicted_by_name_with_its_probabilities(shops, target, classes, model):
    fit(shops, "--model", model, target=target)
    prediction = predicted(shops)
    out = as_written(shops, "out.csv")
    chances = out.filter(like="probability_").astype(float)
    assert list(chances) == [f"probability_{name}" for name in sorted(set(out[target]))]
    assert chances.shape[1] == classes
    assert np.allclose(chances.sum(axis=1), 1)
    assert prediction == list(chances.idxmax(axis=1).str.removeprefix("probability_"))
    assert (out[target] == prediction).mean() > 0.75


@pytest.mark.parametrize(
    "options", [["--model", "linear", "--aggregate", "dfs"], ["--literal", "--threshold", "0"], []]
)
def test_a_prediction_does_not_depend_on_the_other_rows_or_on_the_file(shops, options):
    fit(shops, *options)
    expected = pd.Series(predicted(shops))
    base = as_written(shops, "base.csv")
    # Alone, these kinds would be read as numbers, and these dates with the month first.
    few = base[(base["kind"] != "x") & (base["opened"] < "12")][::-1]
    for rows in (few, few[:1], few[["opened", "kind", "size", "shop"]].rename(columns=str.upper)):
        rows.to_csv(shops.folder / "new.csv", index=False)
        assert predicted(shops, "new.csv") == list(expected[rows.index])
    few.to_json(shops.folder / "new.jsonl", orient="records", lines=True)
    assert predicted(shops, "new.jsonl") == list(expected[few.index])
    assert predicted(shops, "base.csv", "--threads", "1") == list(expected)


def test_what_the_fit_was_told_about_cells_holds_for_new_rows(shops):
    base = as_written(shops, "base.csv")
    base.loc[:20, "size"] = "-999"
    base.to_csv(shops.folder / "base.csv", index=False)
    fit(shops, "--model", "linear", "--with", 'nulls = ("-999"), types = (sales: float, shop: text)')
    shops.write("new.csv", "shop,size,kind,opened\n7,-999,x,01/03/2020\n7,,x,01/03/2020\n7,0,x,01/03/2020\n")
    marked, empty, zero = predicted(shops, "new.csv")
    assert marked == empty != zero


def test_unknown_keys_new_categories_and_unreadable_cells_still_get_a_prediction(shops):
    fit(shops)
    shops.write("new.csv", "shop,size,kind,opened\n7,5,x,01/03/2020\n9999,big,new,\n,,,\n,5,,\n")
    done = shops.run("predict", "p.pipeline", "new.csv", "-o", "out.csv", "--format", "json", code=0)
    report = json.loads(done.stdout)
    assert (report["rows"], report["matched"]) == (3, 1)
    assert "1 row left blank (line 4), skipped" in done.stderr
    assert "1 cell of 'size' could not be read" in done.stderr
    assert np.isfinite(as_written(shops, "out.csv")["prediction"].astype(float)).all()


def test_no_rows_give_a_file_with_no_rows(shops):
    fit(shops)
    shops.write("new.csv", "shop,size,kind,opened\n")
    assert predicted(shops, "new.csv") == []


def test_fuzzy_and_composite_keys_are_applied_as_they_were_fitted(limno):
    rng = random.Random(2)
    towns = ["".join(rng.choices("bcdfghlmnoprstu", k=12)) for _ in range(60)]
    levels = {(town, year): rng.randrange(100) for town in towns for year in range(2020, 2024)}
    limno.write("lake/t.csv", "name,year,level\n" + "".join(f"{t},{y},{level}\n" for (t, y), level in levels.items()))
    limno.write(
        "base.csv", "town,year,y\n" + "".join(f"{t},{y},{v + rng.gauss(0, 9)}\n" for (t, y), v in levels.items())
    )
    limno.run("index", "lake", "-o", "index", code=0)
    options = ["--on", "town,year", "--target", "y", "--fuzzy", "--model", "linear", "--splits", "0"]
    limno.run("augment", "index", "base.csv", *options, "--save", "p.pipeline", code=0)
    expected = predicted(limno)
    assert np.corrcoef(np.array(expected, dtype=float), list(levels.values()))[0, 1] > 0.99
    limno.write("new.csv", "town,year\n" + "".join(f"{town[:5]}{town[6:]},{year}\n" for town, year in levels))
    assert predicted(limno, "new.csv") == expected


def test_a_changed_table_is_named_and_a_touched_one_is_not(shops):
    fit(shops)
    before = predicted(shops)
    visits = shops.folder / "lake/visits.csv"
    os.utime(visits, (1, 1))
    done = shops.run("predict", "p.pipeline", "base.csv", "-o", "out.csv", code=0)
    assert "changed" not in done.stdout + done.stderr

    header, first, *rest = visits.read_text().splitlines(keepends=True)
    _, spent, card = first.split(",")
    visits.write_text("".join([header, f"0,{'9' * (len(spent) - 3)}.99,{card}", *rest]))  # of the same size
    done = shops.run("predict", "p.pipeline", "base.csv", "-o", "out.csv", "--format", "json", code=0)
    assert [(join["table"], join["changed"]) for join in json.loads(done.stdout)["joins"]] == [("visits.csv", True)]
    assert "visits.csv has changed since the pipeline was fitted" in done.stderr
    assert predicted(shops)[1:] == before[1:]


def test_a_table_that_is_gone_or_has_lost_a_column_is_an_error(shops):
    fit(shops)
    shops.write("lake/visits.csv", "id,card\n1,card 1\n")
    assert (
        "visits.csv: the lake's table no longer has a column 'spent'"
        in refusal(shops, "p.pipeline", "base.csv")["message"]
    )
    (shops.folder / "lake/visits.csv").unlink()
    error = refusal(shops, "p.pipeline", "base.csv")
    assert "visits.csv: the pipeline joins this table, but it is gone" in error["message"]
    assert "--lake" in error["hint"]


def test_a_pipeline_finds_its_lake_after_a_move(shops):
    fit(shops)
    expected = predicted(shops)
    shutil.rmtree(shops.folder / "index")
    (shops.folder / "elsewhere").mkdir()
    shutil.move(shops.folder / "p.pipeline", shops.folder / "elsewhere")
    assert predicted(shops, pipeline="elsewhere/p.pipeline") == expected
    shutil.move(shops.folder / "lake", shops.folder / "elsewhere")
    assert predicted(shops, pipeline="elsewhere/p.pipeline") == expected
    shutil.move(shops.folder / "elsewhere/lake", shops.folder / "pond")
    assert predicted(shops, "base.csv", "--lake", "pond", pipeline="elsewhere/p.pipeline") == expected


def test_missing_columns_are_named_together(shops):
    fit(shops)
    shops.write("new.csv", "shop,sizes,opened\n1,2,01/03/2020\n")
    error = refusal(shops, "p.pipeline", "new.csv")
    assert error["message"] == "new: the pipeline needs the columns 'size', 'kind'"
    assert "sizes" in error["hint"]


def test_nothing_is_dropped_or_written_over(shops):
    fit(shops)
    shops.write("taken.csv", "shop,size,kind,opened,prediction\n1,2,x,,3\n")
    assert "already has a column 'prediction'" in refusal(shops, "p.pipeline", "taken.csv")["message"]
    shops.write("ragged.csv", (shops.folder / "base.csv").read_text() + "1,2,3,4,5,6,7,8,9\n")
    assert "nothing was predicted" in refusal(shops, "p.pipeline", "ragged.csv")["message"]
    shutil.copy(shops.folder / "p.pipeline", shops.folder / "p.csv")
    for name in ("base.csv", "lake/visits.csv", "p.csv"):
        before = (shops.folder / name).read_bytes()
        shops.run("predict", "p.csv", "base.csv", "-o", name, code=2)
        assert (shops.folder / name).read_bytes() == before


def test_a_damaged_file_is_refused(shops):
    fit(shops)
    whole = (shops.folder / "p.pipeline").read_bytes()
    rng = random.Random(3)
    places = [15, 16, 18, 25, len(whole) - 1, *rng.sample(range(26, len(whole)), 6)]
    for damaged in [whole[:at] for at in places] + [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places
    ]:
        shops.write("bad.pipeline", damaged)
        assert refusal(shops, "bad.pipeline", "base.csv")["message"] == "bad.pipeline: this pipeline is damaged"

    shops.write("later.pipeline", whole.replace(b"limno pipeline 1 ", b"limno pipeline 2 ", 1))
    assert "is of version 2" in refusal(shops, "later.pipeline", "base.csv")["message"]
    shops.write("empty", "")
    for name in ("base.csv", "empty", "index"):
        assert "not a pipeline" in refusal(shops, name, "base.csv")["message"]
    assert "absent" in refusal(shops, "absent", "base.csv")["message"]


@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_a_file_whose_parts_disagree_is_refused_despite_its_checksum(shops, model):
    fit(shops, "--model", model)
    sound = json.loads((shops.folder / "p.pipeline").read_text().split("\n", 1)[1])
    (join,) = sound["joins"]
    for change in (
        {"key": []},
        {"key": ["shop", "size"]},
        {"joins": []},
        {"joins": [join | {"table": "../base.csv"}]},
        {"classes": ["a", "b", "c"]},
        {"features": sound["features"][1:]},
        {"features": None},
        {"reading": "reading"},
        {"model": sound["model"][: len(sound["model"]) // 2]},
    ):
        body = json.dumps(sound | change).encode()
        shops.write("bad.pipeline", b"limno pipeline 1 %08x\n%s" % (zlib.crc32(body), body))
        assert refusal(shops, "bad.pipeline", "base.csv")["message"] == "bad.pipeline: this pipeline is damaged", change


@pytest.mark.parametrize("name", ["linear", "boosted"])
def test_pipelines_of_version_1_predict_as_they_did(limno, root, name):
    folder = root / "tests/fixtures/pipeline_v1"
    report = limno.json("predict", folder / f"{name}.pipeline", folder / "new.csv", "-o", "out.csv", code=0)
    assert [join["changed"] for join in report["joins"]] == [False]
    pd.testing.assert_frame_equal(pd.read_csv(limno.folder / "out.csv"), pd.read_csv(folder / f"{name}.csv"), rtol=1e-9)


def test_features_are_the_models_inputs_with_or_without_predictions(shops):
    fit(shops)
    shops.write("new.csv", "shop,size,kind,opened,prediction\n0001,7,x,02/01/1970,1\nnone,,new,,2\n")
    report = shops.json("predict", "p.pipeline", "new.csv", "--features", "inputs.csv", code=0)
    assert (report["output"], report["features"]) == (None, "inputs.csv")
    known, unknown = as_written(shops, "inputs.csv").to_dict("records")
    assert (float(known["size"]), known["kind"], float(known["opened"])) == (7, "x", 1)
    assert float(known["visits.rows"]) == 2
    assert {unknown[name] for name in ("size", "kind", "opened", "visits.spent_mean")} == {""}
    assert "-o FILE" in shops.json("predict", "p.pipeline", "new.csv", code=2)["errors"][0]["hint"]
