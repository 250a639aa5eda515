"""The Sources screen, in Chromium."""

from playwright.sync_api import expect

from browser import visit

STOCK = "item;zip;note\nBolt;04109;<b>new</b>\nNut;80331;n/k\n"


def upload(page, *files):
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files]
    page.get_by_label("Files to upload").set_input_files(chosen)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def cells(page):
    return page.get_by_role("table", name="Sample").locator("td")


def statements(server):
    return [source["statement"] for source in server.get("/sources")["sources"]]


def test_a_table_is_uploaded_tuned_added_and_removed(page, server):
    visit(page, server, "/sources")
    expect(page.get_by_text("Drop your first files here")).to_be_visible()
    upload(page, ("Stock 2024.csv", STOCK))
    expect(cells(page)).to_have_text(["Bolt", "04109", "<b>new</b>", "Nut", "80331", "n/k"])
    expect(page.get_by_label("Delimiter")).to_contain_text("Auto: Semicolon")
    expect(page.get_by_role("list", name="Notes")).to_contain_text("leading zero")

    page.get_by_label("Type of zip").select_option("integer")
    page.get_by_label("Key", exact=True).select_option("item")
    page.get_by_text("Values and flaws").click()
    page.get_by_label("Also means null").fill("n/k")
    page.keyboard.press("Enter")
    expect(cells(page)).to_have_text(["Bolt", "4109", "<b>new</b>", "Nut", "80331", "null"])
    page.get_by_role("tab", name="Profile").click()
    expect(page.get_by_role("table", name="Profile").get_by_role("row", name="note")).to_contain_text("1 null")

    press(page, "Add source")
    expect(page.get_by_role("link", name="stock_2024")).to_be_visible()
    [source] = server.get("/sources")["sources"]
    assert source["location"] == "uploads/Stock 2024.csv"
    assert source["options"] == {"types": "(zip: integer)", "key": "(item)", "nulls": '("n/k")'}

    press(page, "Remove stock_2024")
    press(page, "Remove")
    expect(page.get_by_text("Drop your first files here")).to_be_visible()
    assert statements(server) == []


def test_dropped_files_become_a_graph_and_rows_of_a_log(page, server):
    visit(page, server, "/sources")
    files = {"orders.json": '[{"id": 7, "to": {"city": "Oslo"}}]', "app.log": 'GET "200"\nPUT "500"\nrestarted\n'}
    transfer = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        files,
    )
    page.get_by_text("Drop your first files here").dispatch_event("drop", {"dataTransfer": transfer})

    page.get_by_role("link", name="Set up orders.json").click()
    page.get_by_role("radio", name="As a graph").click()
    page.get_by_label("Key", exact=True).select_option("id")
    expect(cells(page).first).to_have_text("orders:7")
    page.get_by_role("tab", name="Profile").click()
    expect(page.get_by_role("table", name="Classes").get_by_role("row", name=":city")).to_contain_text(":to")
    press(page, "Add source")

    page.get_by_role("link", name="Set up app.log").click()
    page.get_by_label("Format").select_option("extract")
    page.get_by_label("Pattern").fill("(?<verb>")
    expect(page.get_by_role("alert")).to_contain_text("regular expression is not valid")
    expect(page.get_by_role("button", name="Add source")).to_be_disabled()
    page.get_by_label("Pattern").fill(r'(?<verb>\w+) "(?<status>\d+)"')
    expect(cells(page)).to_have_text(["GET", "200", "PUT", "500"])
    page.get_by_role("tab", name="Broken rows").click()
    expect(page.get_by_role("table", name="Broken rows")).to_contain_text("restarted")
    press(page, "Add source")
    expect(page.get_by_role("link", name="app", exact=True)).to_be_visible()
    assert statements(server) == [
        'source orders = "uploads/orders.json" with as = "graph", key = (id)',
        r'source app = "uploads/app.log" with extract = "(?<verb>\w+) ""(?<status>\d+)"""',
    ]


def test_a_picked_file_is_added_and_an_edit_meets_that_of_someone_else(page, serve, tmp_path):
    lake = tmp_path / "lake"
    lake.mkdir()
    (lake / "${HOME}.csv").write_text(STOCK)
    server = serve(tmp_path / "space", "--allow", lake)
    visit(page, server, "/sources")
    press(page, "Choose from a folder")
    page.get_by_role("dialog").get_by_role("button", name=str(lake.resolve())).click()
    page.get_by_role("button", name="${HOME}.csv").click()
    page.get_by_label("Name", exact=True).fill("stock")
    press(page, "Add source")

    page.get_by_role("link", name="stock", exact=True).click()
    page.get_by_label("Header").select_option("false")
    expect(cells(page).first).to_have_text("item")
    [theirs] = server.get("/sources")["sources"]
    server.put("/sources/stock", {**theirs, "options": {"trim": "false"}, "expected": theirs["statement"]})
    expect(page.get_by_text("Someone else has changed this source")).to_be_visible()
    press(page, "Keep mine")
    press(page, "Save changes")
    expect(page.get_by_text("Saved stock")).to_be_visible()
    assert server.get("/sources")["sources"][0]["options"] == {"header": "false"}


def test_other_peoples_changes_do_not_have_the_source_read_again(page, server):
    visit(page, server, "/sources")
    upload(page, ("stock.csv", STOCK))
    expect(cells(page)).to_have_count(6)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_response("**/api/v1/sources"):
        server.post("/rules/edits", {"edits": [{"text": 'source other = "uploads/stock.csv"'}]})
    assert not [url for url in asked if url.endswith("/sources/sample")]


def test_a_sample_shows_the_end_of_a_long_iri(page, server, limno):
    town = "http://example.org/countries/AL/provinces/Berat/cities/Berat/"
    visit(page, server, "/sources")
    page.get_by_label("Files to upload").set_input_files(limno.write("towns.nt", f'<{town}> <urn:seen> "{town}" .\n'))
    cells = page.get_by_role("table", name="Sample").get_by_role("cell")
    expect(cells).to_contain_text(["<…/cities/Berat/>", "<urn:seen>", f'"{town}"'])
    expect(cells.first).to_have_attribute("title", f"<{town}>")


def test_an_error_keeps_the_spelling_of_a_file_and_sets_options_as_code(page, server, tmp_path):
    (tmp_path / "scan.csv").write_bytes(bytes(range(256)) * 8)
    visit(page, server, "/sources")
    page.get_by_label("Files to upload").set_input_files(tmp_path / "scan.csv")
    expect(page.get_by_role("alert")).to_contain_text("uploads/scan.csv: the file is not text")
    expect(page.get_by_role("alert").locator("code")).to_have_text(["encoding", "delimiter"])
