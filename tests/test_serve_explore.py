"""The routes and the screens for reconciliations and lakes."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from browser import visit


@pytest.fixture
def data(root, tmp_path):
    for name in ("warehouse", "lake"):
        shutil.copytree(root / "examples" / name, tmp_path / "data" / name)
    return tmp_path / "data"


@pytest.fixture
def explorer(serve, data, tmp_path):
    return serve(tmp_path / "ws", "--allow", data)


def question(folder, **more):
    return {"lake": str(folder / "lake/tables"), "data": str(folder / "lake/flats.csv"), **more}


def test_findings_are_paged_by_root_cause(explorer, data):
    assert explorer.get("/reconcile")["reconciliation"] is None
    explorer.get("/reconcile/findings", status=404)
    started = explorer.post("/reconcile", {"mapping": str(data / "warehouse/load.limno")})
    result = explorer.finish(started, schema="Reconciliation")
    assert explorer.get("/reconcile")["reconciliation"] == result

    everything = [json.loads(line) for line in explorer.get("/reconcile/findings.jsonl").splitlines()]
    roots = sorted((it for it in everything if it["cause"] is None), key=lambda it: -it["blocks"])
    assert sum(group["count"] for group in result["groups"]) == len(roots) == 5
    assert [
        it for at in (0, 2, 4) for it in explorer.get("/reconcile/findings", offset=at, limit=2)["findings"]
    ] == roots
    chosen = explorer.get("/reconcile/findings", target="line", finding="missing")
    assert (chosen["total"], chosen["findings"][0]["key"]["product"]) == (1, "butter")
    blocked = explorer.get("/reconcile/findings", cause=roots[0]["id"])["findings"]
    assert [it["key"]["product"] for it in blocked] == ["oats", "milk"]
    assert b"<html" in explorer.get("/reconcile/report.html")


def test_a_failed_reconciliation_leaves_the_last_one_whole(explorer, data):
    explorer.finish(explorer.post("/reconcile", {"mapping": str(data / "warehouse/load.limno")}))
    before = explorer.get("/reconcile/findings"), explorer.get("/reconcile/findings.jsonl")
    assert "no target" in explorer.finish(explorer.post("/reconcile"), "failed")["errors"][0]["message"]
    assert (explorer.get("/reconcile/findings"), explorer.get("/reconcile/findings.jsonl")) == before


def test_a_search_sees_the_lake_as_it_is_now(explorer, data):
    def tables():
        found = explorer.finish(explorer.post("/lake/search", question(data, on="postcode")))
        return {it["table"] for it in found["candidates"]}, found["index"]["read"]

    first, _ = tables()
    assert "census/districts.csv" in first
    (data / "lake/tables/census/districts.csv").rename(data / "lake/tables/census/areas.csv")
    assert tables() == (first - {"census/districts.csv"} | {"census/areas.csv"}, 1)


def test_an_augmentation_has_files_of_its_own(explorer, data):
    asked = question(data, on="postcode", model="linear")
    failed = explorer.finish(explorer.post("/lake/augment", asked | {"target": "rant"}), "failed")
    assert "rent" in failed["errors"][0]["hint"]
    results = [explorer.finish(explorer.post("/lake/augment", asked | {"target": "rent"})) for _ in range(2)]
    assert [it["augmentation"] for it in results] == [1, 2]
    assert results[0]["score"] > results[0]["base_score"] + 0.3
    assert b"districts.median_income" in explorer.get("/lake/augmentations/1/augmented.csv")
    explorer.get("/lake/augmentations/3/augmented.csv", status=404)


def test_paths_outside_the_folders_are_refused(explorer, data, tmp_path):
    explorer.post("/reconcile", {"mapping": str(tmp_path / "load.limno")}, status=403)
    explorer.post("/lake/search", question(data, lake=str(data / "..")), status=403)
    explorer.post("/lake/augment", question(data, on="a", target="b") | {"data": str(tmp_path / "a.csv")}, status=403)


def test_the_page_browses_root_causes(page, explorer, data):
    visit(page, explorer, "/reconcile")
    expect(page.get_by_text("Nothing has been reconciled yet")).to_be_visible()
    page.get_by_label("Rules file with the maps").fill(str(data / "warehouse/load.limno"))
    page.get_by_role("button", name="Reconcile").click()
    expect(page.get_by_role("list", name="Blocked rows")).to_contain_text("oats")
    page.get_by_role("button", name="line: wrong values").click()
    expect(page.get_by_role("row", name="The sources say")).to_contain_text("57.00")
    expect(page.get_by_role("row", name="The warehouse has")).to_contain_text("9.50")


def test_the_page_searches_and_augments(page, explorer, data):
    visit(page, explorer, "/lake")
    page.get_by_label("Folder of tables").fill(str(data / "lake/tables"))
    page.get_by_label("Your table").fill(str(data / "lake/flats.csv"))
    page.get_by_role("button", name="Search").click()
    page.get_by_role("button", name="Join on postcode").click()
    page.get_by_label("Column to predict").select_option("rent")
    page.get_by_role("button", name="Augment").click()
    expect(page.get_by_role("table", name="Contributions")).to_contain_text("districts.median_income")
    with page.expect_download() as download:
        page.get_by_role("link", name="Joined table").click()
    assert "districts.median_income" in download.value.path().read_text()
