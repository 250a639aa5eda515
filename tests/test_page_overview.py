"""The page's frame and its overview."""

import pytest
from playwright.sync_api import expect

from browser import visit, watched_page

STAFF = "id,zip,city\n1,60601,Chicago\n2,60601,Chicago\n3,60601,Chicgo\n4,10001,New York\n"
RULES = """source staff = "staff.csv" with key = (id)
rule one_id: unique staff(id)
rule zip_city: staff(zip) determines (city)
"""


@pytest.fixture
def files(server):
    folder = server.workspace / "files"
    (folder / "staff.csv").write_text(STAFF)
    (folder / "rules.limno").write_text(RULES)
    return folder


def row(page, rule):
    return page.get_by_role("table", name="Rules").get_by_role("row").filter(has_text=rule)


def test_every_screen_opens_on_an_empty_workspace(page, server):
    visit(page, server)
    expect(page.locator("[aria-current=step]")).to_contain_text("Add your data")
    links = page.get_by_role("navigation", name="Main").get_by_role("link")
    expect(links).to_have_count(8)
    for link in links.all():
        link.click()
        expect(page.get_by_role("main", name=link.inner_text()).get_by_role("heading", level=1)).to_be_visible()
        expect(link).to_have_attribute("aria-current", "page")
        expect(page.get_by_role("status").filter(has_text="Loading")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
    page.goto(f"{server.origin}/#/nowhere")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()


def test_chosen_rules_run_and_the_rest_wait(page, server, files):
    visit(page, server)
    expect(row(page, "zip_city")).to_contain_text("Not run")
    page.get_by_role("button", name="Choose…").click()
    page.get_by_role("checkbox", name="zip_city").uncheck()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(row(page, "one_id")).to_contain_text("Passes")
    expect(row(page, "zip_city")).to_contain_text("Not run")
    expect(page.get_by_text("Changed since the last run: 1 rule.")).to_be_visible()

    page.get_by_role("button", name="Run all").click()
    expect(row(page, "zip_city")).to_contain_text("Fails")
    expect(page.get_by_text("Changed since the last run")).to_have_count(0)
    page.get_by_role("radio", name="Passing").click()
    expect(page.get_by_role("table", name="Rules").get_by_role("rowheader")).to_contain_text(["one_id"])
    expect(row(page, "zip_city")).to_have_count(0)


def test_the_trend_follows_another_persons_run(page, server, files):
    server.finish(server.post("/run", {}))
    visit(page, server)
    expect(row(page, "zip_city")).to_contain_text("Fails")
    (files / "staff.csv").write_text(STAFF.replace("Chicgo", "Chicago"))
    server.finish(server.post("/run", {}))
    expect(row(page, "zip_city")).to_contain_text("Passes")
    expect(row(page, "zip_city").get_by_role("img", name="From 4 to 0 violations over 2 updates")).to_be_visible()
    chart = page.get_by_role("slider")
    chart.press("Home")
    assert chart.get_attribute("aria-valuetext").startswith("4 violations")


def test_a_failed_run_says_why(page, server, files):
    (files / "rules.limno").write_text(RULES.replace("(city)", '("<b>cty</b>")'))
    visit(page, server)
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_role("alert")).to_contain_text("<b>cty</b>")
    expect(page.get_by_role("alert")).to_contain_text("rules.limno, line 3")


def test_a_job_shows_its_progress_on_every_screen_and_is_cancelled(page, server, files):
    # No real job of a quick test lasts long enough to be seen.
    job = {"id": 7, "kind": "run", "state": "running", "progress": {"step": "reading", "done": 1, "total": 4}}

    def answer(route):
        if route.request.method == "DELETE":
            job["state"] = "cancelled"
        route.fulfill(json=job)

    page.route("**/api/v1/run", lambda route: route.fulfill(status=202, json={"job": 7}))
    page.route("**/api/v1/jobs", lambda route: route.fulfill(json={"jobs": [job]}))
    page.route("**/api/v1/jobs/7", answer)
    visit(page, server)
    page.get_by_role("button", name="Run all").click()
    expect(page.get_by_role("main").get_by_role("progressbar")).to_have_attribute("aria-valuenow", "25")
    page.get_by_role("link", name="Sources").click()
    page.get_by_role("region", name="Notifications").get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("The run was cancelled")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(browser, server):
    with watched_page(browser, color_scheme="dark") as page:
        visit(page, server)
        expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 23)")
        page.get_by_role("radio", name="System theme").press("ArrowRight")
        expect(page.get_by_role("radio", name="Light theme")).to_be_checked()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", "rgb(251, 252, 253)")


def test_a_lost_token_and_a_stopped_server_are_told(page, server):
    visit(page, server)
    expect(page.get_by_role("link", name="Add a source")).to_be_visible()
    page.context.clear_cookies()
    expect(page.get_by_text("This page is no longer signed in")).to_be_visible()
    server.stop()
    expect(page.get_by_text("The page keeps trying")).to_be_visible()


def test_a_small_screen_keeps_the_names_of_its_links(page, server):
    page.set_viewport_size({"width": 1024, "height": 768})
    visit(page, server)
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Sources").click()
    expect(page.get_by_role("main", name="Sources")).to_be_visible()
    assert page.get_by_role("main").bounding_box()["width"] > 950
    expect(page.get_by_role("button").last).to_have_css("font-variant-ligatures", "none")
