"""A steward goes from a raw file to cleaned data, by the page alone."""

import pytest
from playwright.sync_api import expect

from browser import visit

CITIES = ["Northport", "Westhaven", "Eastfield"]
SHOPS = [(n, 90001 + n % 3, "Weshaven" if n == 40 else CITIES[n % 3]) for n in range(1, 121)]
FILES = {
    "shops.csv": "id,zip,city\n" + "".join(f"{n},{code},{city}\n" for n, code, city in SHOPS),
    "shops.ttl": "@prefix ex: <http://example.org/> .\n"
    + "".join(f'ex:shop{n} a ex:Shop ; ex:zip "{code}" ; ex:city "{city}" .\n' for n, code, city in SHOPS),
}


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name, exact=True).click()


def go_to(page, screen):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=screen).click()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def edit_open_suspect(page, value):
    # After a step the list follows at once, and its suggestions a moment later.
    expect(page.get_by_role("button", name="Accept suggestion", exact=True)).to_be_visible()
    press(page, "Edit")
    field = page.get_by_role("dialog").get_by_label("New value")
    expect(field).to_have_value("Westhaven")
    field.fill(value)
    field.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)


def contents(limno, path):
    """A table's bytes, or a graph's triples."""
    if path.suffix == ".csv":
        return path.read_bytes()
    limno.run("query", path, "--sparql", "SELECT * { ?s ?p ?o } ORDER BY ?s ?p ?o", "-o", "triples.csv", code=0)
    return (limno.folder / "triples.csv").read_bytes()


@pytest.mark.parametrize("name", FILES, ids=["table", "graph"])
def test_upload_discover_accept_run_edit_undo_and_export(page, server, limno, name):
    visit(page, server)
    page.get_by_role("link", name="Add a source").click()
    page.get_by_label("Files to upload").set_input_files(limno.write(name, FILES[name]))
    expect(page.get_by_role("main")).to_contain_text("Northport")
    press(page, "Add source")
    expect(page.get_by_text("Added shops")).to_be_visible()

    go_to(page, "Overview")
    page.get_by_role("link", name="Discover rules").click()
    press(page, "Discover rules")
    expect(page.get_by_text("that have the same zip must have the same city")).to_be_visible()
    press(page, "Accept all")
    expect(page.get_by_text("All proposals are reviewed")).to_be_visible()

    go_to(page, "Overview")
    press(page, "Run all")
    dependency = page.get_by_role("table", name="Rules").get_by_role("row").filter(has_text="zip_determines_city")
    expect(dependency).to_contain_text("Fails")
    dependency.get_by_role("link", name="Review").click()
    first = page.get_by_role("grid", name="Suspects").get_by_role("row").nth(1)
    expect(first).to_contain_text("Weshaven")
    expect(first).to_contain_text(f"{name}:41")

    edit_open_suspect(page, "Westhavn")
    expect(first).to_contain_text("Westhavn")
    page.get_by_role("region", name="Notifications").get_by_role("button", name="Undo").last.click()
    expect(first).to_contain_text("Weshaven")
    edit_open_suspect(page, "Westhaven")
    expect(page.get_by_text("No suspects are left")).to_be_visible()

    go_to(page, "Overview")
    expect(dependency).to_contain_text("Passes")
    expect(dependency.get_by_role("img", name="From 78 to 0 violations over 4 updates")).to_be_visible()

    go_to(page, "Export")
    press(page, "Export cleaned data")
    cleaned = limno.write(f"cleaned/{name}", download(page, "shops.").read_bytes())
    wanted = limno.write(f"wanted/{name}", FILES[name].replace("Weshaven", "Westhaven"))
    assert contents(limno, cleaned) == contents(limno, wanted)
    decisions = download(page, "decisions.csv").read_text()
    assert all(value in decisions for value in ("Weshaven", "Westhavn", "Westhaven"))
    assert (server.workspace / "files" / "uploads" / name).read_text() == FILES[name]
