"""The screens for suspects, duplicates and export, as a steward uses them."""

import json
import re

import pytest
from playwright.sync_api import expect

from browser import visit, watched_page

STAFF = """id,zip,city,salary
1,60601,Chicago,52000
2,60601,Chicago,61000
3,60601,Chicago,58000
4,60601,<b>Chicgo</b>,75000
5,10001,New York,64000
6,10001,New York,-1
"""
STAFF_RULES = """source staff = "staff.csv" with key = (id)
rule zip_city: staff(zip) determines (city)
rule paid: staff(a) -> a.salary > 0
"""
ATLAS = """@prefix ex: <http://example.org/> .
ex:a ex:same ex:b .
ex:a ex:name "Nord"@de .
ex:b ex:name "North"@de .
"""
ATLAS_RULES = """prefix ex: <http://example.org/>
source atlas = "atlas.ttl"
view linked = sparql atlas { SELECT * { ?a ex:same ?b ; ex:name ?x . ?b ex:name ?y } }
rule one_name: linked(t) -> t.x = t.y
"""
PEOPLE = "name,town\nAsh Example,Northport\nAsh Exemple,Northport\nBirch Sample,Eastbrook\nBirch Samples,Eastbrook\n"
PEOPLE_RULES = 'source people = "people.csv"\nrule one_town: people(a), people(b), a.town = b.town -> same(a, b)\n'


@pytest.fixture
def start(tmp_path, serve, page):
    """Serves one file under some rules, and opens a screen."""

    def start(name, data, rules, route="/review"):
        server = serve("review.ws")
        (server.workspace / "files" / name).write_text(data)
        (server.workspace / "files/rules.limno").write_text(rules)
        server.finish(server.post("/run", {}))
        server.get("/suspects", settled=True)
        visit(page, server, route)
        return server

    yield start
    page.close()  # before the server stops, which would fail the requests under way


def listed(page):
    return page.get_by_role("grid", name="Suspects").locator("tbody tr")


def selected(page):
    return listed(page).and_(page.get_by_role("row", selected=True))


def opened(page):
    return page.get_by_role("region", name="Open suspect")


def notified(page, text):
    expect(page.get_by_label("Notifications")).to_contain_text(text)


def steps(server):
    """Oldest first."""
    return [
        [(one["action"], one["row"], one["column"]) for one in step["decisions"]]
        for step in reversed(server.get("/decisions")["steps"])
        if not step["undoes"] and not step["undone_by"]
    ]


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return download.value.path().read_text()


def test_a_cell_opens_to_its_evidence_and_is_decided_by_keys(page, start):
    server = start("staff.csv", STAFF, STAFF_RULES, "/review?rank=count&column=city")
    expect(selected(page)).to_contain_text("<b>Chicgo</b>")
    expect(opened(page)).to_contain_text("staff.csv, line 5")
    expect(opened(page)).to_contain_text('3 other rows with zip 60601 say "Chicago"')
    partners = page.get_by_role("table", name="Rows of staff that break zip_city").get_by_role("rowheader")
    expect(partners).to_have_text([f"staff.csv:{line}" for line in (5, 2, 3, 4)])
    expect(page.locator(".review-lane")).to_have_count(3)
    heats = [int(row.get_attribute("data-heat")) for row in listed(page).all()]
    assert heats[0] > heats[1] == heats[3]

    page.get_by_role("button", name=re.compile("^city: Chicago")).first.click()
    expect(opened(page)).to_contain_text("staff.csv, line 2")
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    notified(page, "Edited city at staff.csv:5")
    expect(page.get_by_text("No suspect matches")).to_be_visible()
    page.keyboard.press("u")
    expect(selected(page)).to_contain_text("<b>Chicgo</b>")
    assert steps(server) == []

    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("d")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Keep").click()
    notified(page, "Kept city")
    assert steps(server) == [[("keep", 4, "city")]]


def test_quick_keys_and_bulk_steps_reach_every_page(page, start):
    debts = "id,amount\n" + "".join(f"{n},-{n}\n" for n in range(1, 61))
    server = start("debts.csv", debts, 'source debts = "debts.csv"\nrule owed: debts(d) -> d.amount > 0\n')
    pages = page.get_by_role("navigation", name="Pages")
    expect(listed(page)).to_have_count(50)
    rows = [one["row"] for one in server.get("/suspects")["suspects"]]
    page.keyboard.type("jccd")
    expect(pages).to_contain_text("1–50 of 57")
    assert steps(server) == [[("keep", rows[1], "amount")], [("keep", rows[2], "amount")], [("delete", rows[3], None)]]
    expect(selected(page)).to_contain_text(f"debts.csv:{rows[4] + 1}")
    page.keyboard.type("cu")
    notified(page, "Undid step 4")
    expect(selected(page)).to_contain_text(f"debts.csv:{rows[4] + 1}")
    expect(pages).to_contain_text("1–50 of 57")

    page.keyboard.press("]")
    expect(listed(page)).to_have_count(7)
    page.keyboard.type("xjjX")
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.keyboard.type("*c")
    expect(pages).to_contain_text("1–50 of 50")
    page.keyboard.press("u")
    expect(pages).to_contain_text("1–50 of 57")

    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Select all 57").click()
    page.keyboard.press("d")
    page.get_by_role("dialog", name="Delete the records of 57 suspects?").get_by_text("Delete all").click()
    expect(page.get_by_text("No suspects are left")).to_be_visible()
    assert len(steps(server)[-1]) == 57


def test_an_edit_that_crosses_another_persons_loses_neither(page, browser, start):
    server = start("staff.csv", STAFF, STAFF_RULES, "/review?rule=paid")
    opened(page).get_by_role("button", name="Edit", exact=True).click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("New value").fill("a lot")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("a lot")
    dialog.get_by_label("New value").fill("70000")

    with watched_page(browser) as other:
        visit(other, server, "/review?rule=paid")
        expect(selected(other)).to_contain_text("salary")
        other.keyboard.type("e65000\n")
        notified(other, "Edited salary")

    notified(page, "salary at staff.csv:7 has left")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text("Someone else changed this")
    expect(dialog).to_contain_text("65000")
    expect(dialog.get_by_label("New value")).to_have_value("70000")
    dialog.get_by_role("button", name="Replace with mine").click()
    expect(dialog).to_be_hidden()
    edits = [step["decisions"][0] for step in server.get("/decisions")["steps"]]
    assert [(one["before"]["salary"], one["after"]["salary"]) for one in edits] == [("65000", "70000"), ("-1", "65000")]


def test_a_key_pressed_on_a_stale_value_changes_nothing(page, start):
    server = start("staff.csv", STAFF, STAFF_RULES, "/review?text=Chicgo")
    expect(selected(page)).to_contain_text("Chicgo")
    theirs = {"action": "edit", "source": "staff", "row": 4, "column": "city", "value": "Chicgo Loop"}

    def overtake(route):
        server.post("/decisions", {"decisions": [theirs]})
        route.continue_()

    page.route("**/api/v1/decisions", overtake, times=1)
    page.keyboard.press("a")
    notified(page, "Someone else changed this first")
    expect(selected(page)).to_contain_text("Chicgo Loop")
    page.keyboard.press("u")
    notified(page, "Nothing to undo")
    assert len(steps(server)) == 1


def test_a_null_that_the_file_spells_out_is_no_conflict(page, start):
    rules = 'source staff = "staff.csv"\nrule paid: required staff(salary)\n'
    start("staff.csv", STAFF.replace("-1", "NA"), rules, "/review?rule=paid")
    expect(selected(page)).to_contain_text("null")
    page.keyboard.type("e65000\n")
    notified(page, "Edited salary at staff.csv:7")


def test_a_triple_keeps_its_language_through_an_edit_and_is_exported(page, start):
    start("atlas.ttl", ATLAS, ATLAS_RULES)
    listed(page).filter(has_text="atlas.ttl:4").click()
    expect(page.get_by_role("table", name="Triples that break one_name")).to_contain_text("ex:same")
    expect(page.locator(".review-node")).to_have_count(3)
    page.keyboard.press("e")
    expect(page.get_by_label("New value")).to_have_value("Nord")
    page.keyboard.type('Der "Norden" \\\n')
    notified(page, "Edited atlas.ttl:4")
    listed(page).filter(has_text="ex:same").click()
    page.get_by_role("button", name="Delete triple").click()
    page.get_by_role("link", name="Export the cleaned data").click()
    page.get_by_role("button", name="Export cleaned data").click()
    assert downloaded(page, "atlas.nt").splitlines() == [
        '<http://example.org/a> <http://example.org/name> "Nord"@de .',
        r'<http://example.org/b> <http://example.org/name> "Der \"Norden\" \\"@de .',
    ]


def test_duplicates_are_compared_and_decided(page, start):
    server = start("people.csv", PEOPLE, PEOPLE_RULES, "/duplicates")
    pairs = page.get_by_role("article")
    expect(pairs.first.locator("mark")).to_have_text(["a", "e"])
    page.keyboard.type("yn")
    expect(page.get_by_text("No pair is waiting")).to_be_visible()
    assert steps(server) == [[("confirm", 1, None)], [("reject", 3, None)]]
    page.keyboard.press("u")
    expect(pairs).to_contain_text(["Birch"])
    page.get_by_role("radio", name="Confirmed").click()
    page.get_by_role("button", name="Delete people.csv:3").click()
    notified(page, "Deleted people.csv:3")
    assert steps(server) == [[("confirm", 1, None)], [("delete", 2, None)]]


def test_the_history_undoes_any_step_and_the_export_follows(page, start):
    server = start("staff.csv", STAFF, STAFF_RULES, "/export")
    expect(page.get_by_text("No decisions yet")).to_be_visible()
    server.post("/decisions", {"decisions": [{"action": "delete", "row": 1}]})
    edit = {"action": "edit", "row": 6, "column": "salary", "value": "98000"}
    server.post("/decisions", {"decisions": [edit], "note": "asked payroll"})
    page.get_by_role("button", name="Undo step 1").click()
    expect(page.get_by_role("table", name="Steps")).to_contain_text("Undone by 3")
    page.get_by_role("button", name="Export cleaned data").click()
    assert downloaded(page, "staff.csv") == STAFF.replace("-1", "98000")
    assert "asked payroll" in downloaded(page, "decisions.csv")
    assert len(json.loads(downloaded(page, "decisions.json"))["steps"]) == 3


def test_an_empty_workspace_says_what_to_do(page, server):
    visit(page, server, "/review")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_text("No rule looks for duplicates")).to_be_visible()
