"""The routes for files, uploads and sources."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STOCK = "Stock report\nitem;zip;price\nBolt;04109;1.234,50\nNut;80331;\nØre;10115;0,75\n".encode("cp1252")
PLACES = b"""@prefix ex: <http://example.org/> .
ex:oslo a ex:Town ; ex:name "Oslo"@no ; ex:people 700000 .
"""


def upload(server, name, content):
    return server.post("/uploads", content, status=201, name=name)


def draft(server, file, content, **options):
    return {"name": file.split(".")[0], "location": upload(server, file, content)["path"], "options": options}


def rules_file(server):
    return server.workspace / "files" / "rules.limno"


def uploads(server):
    return server.workspace / "files" / "uploads"


def code(answer):
    return answer["errors"][0]["code"]


def test_files_are_listed_under_the_allowed_folders(serve, tmp_path):
    lake = tmp_path.resolve() / "lake"
    (lake / "zone").mkdir(parents=True)
    (lake / "a.csv").write_text("x\n1\n")
    (lake / ".hidden").write_text("")
    (tmp_path / "private.csv").write_text("x\n")
    (lake / "out.csv").symlink_to(tmp_path / "private.csv")
    (lake / "same.csv").symlink_to(lake / "a.csv")
    (lake / "gone.csv").symlink_to(lake / "nothing")
    server = serve(tmp_path / "space", "--allow", str(lake))

    assert str(lake) in [entry["path"] for entry in server.get("/files")["entries"]]
    listing = server.get("/files", path=str(lake))
    assert [(entry["name"], entry["size"]) for entry in listing["entries"]] == [
        ("zone", None),
        ("a.csv", 4),
        ("same.csv", 4),
    ]
    assert listing["parent"] is None
    assert server.get("/files", path=f"{lake}/zone/")["parent"] == str(lake)
    server.get("/files", status=403, path=f"{lake}/..")
    server.get("/files", status=404, path=f"{lake}/a.csv")
    for location in (tmp_path / "private.csv", lake / "out.csv", lake / ".." / "*.csv"):
        for route in ("/sources", "/sources/sample", "/sources/profile"):
            server.post(route, {"name": "t", "location": str(location)}, status=403)


def test_an_upload_gets_a_safe_name(server):
    for given, stored in [
        ("Blåbær 2024.csv", "Blåbær 2024.csv"),
        ("../../rules.limno", "rules.limno"),
        ("C:\\data\\a.csv", "a.csv"),
        (".hidden", "hidden"),
        ("..", "upload"),
        ("a*[1]=${B}\n.csv", "a__1____B__.csv"),
        ("é" * 200 + "x.csv", "é" * 57 + "x.csv"),
    ]:
        answer = upload(server, given, b"x\n1\n")
        assert (answer["name"], answer["size"]) == (stored, 4)
        assert (uploads(server) / stored).read_bytes() == b"x\n1\n"


def test_uploads_of_one_name_replace_nothing(server):
    contents = [str(n).encode() * 100_000 for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda content: upload(server, "t.csv.gz", content), contents))
    assert {answer["name"] for answer in answers} == {"t.csv.gz", *(f"t-{n}.csv.gz" for n in range(2, 9))}
    assert [Path(answer["path"]).read_bytes() for answer in answers] == contents


def test_an_upload_that_is_cut_short_leaves_nothing(server):
    def wait_for(condition):
        deadline = time.monotonic() + 10
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def stored():
        return {file.name for file in (server.workspace / "files").rglob("*")}

    before = stored()
    with socket.create_connection((server.host, server.port)) as connection:
        connection.sendall(
            f"POST /api/v1/uploads?name=half.csv HTTP/1.1\r\nHost: {server.host}:{server.port}\r\n"
            f"Authorization: Bearer {server.token}\r\nContent-Type: application/octet-stream\r\n"
            "Content-Length: 1000000\r\n\r\n".encode()
            + b"x\n" * 100_000
        )
        wait_for(lambda: stored() != before)
        assert not (uploads(server) / "half.csv").exists()
    wait_for(lambda: stored() == before)


def test_a_sample_tells_what_was_worked_out(server):
    sample = server.post("/sources/sample", draft(server, "stock.csv", STOCK))
    assert (sample["kind"], sample["status"], sample["rows"]) == ("table", "pass", 3)
    dialect = sample["dialect"]
    assert (dialect["format"], dialect["delimiter"], dialect["skip"]) == ("csv", ";", 1)
    assert "1252" in dialect["encoding"]
    assert [column["type"] for column in sample["columns"]] == ["text", "text", "decimal"]
    assert [(row["line"], row["cells"]) for row in sample["first_rows"]] == [
        (3, ["Bolt", "04109", "1234.50"]),
        (4, ["Nut", "80331", None]),
        (5, ["Øre", "10115", "0.75"]),
    ]
    assert any("decimal comma" in note["text"] for note in sample["notes"])
    assert server.get("/sources")["sources"] == []


def test_a_sample_has_the_types_and_flaws_of_the_whole_source(server):
    content = b"id,kg\n1,heavy\n" + b"2,3\n" * 500 + b"3,2.5\n4,5,6\n"
    sample = server.post("/sources/sample", draft(server, "parcels.csv", content))
    assert (sample["status"], sample["rows"], len(sample["first_rows"])) == ("fail", 502, 100)
    assert sample["columns"][1]["type"] == "decimal"
    assert sample["first_rows"][0] == {"line": 2, "cells": ["1", "heavy"], "misfits": [1]}
    assert [(row["line"], row["text"].strip()) for row in sample["first_bad_rows"]] == [(504, "4,5,6")]


def test_extractors_make_rows_and_triples(server):
    log = draft(server, "calls.log", b"GET 200\nPUT 500\n", extract=r'"(?<verb>\w+) (?<status>\d+)"')
    assert server.post("/sources/sample", log)["first_rows"][1]["cells"] == ["PUT", "500"]

    orders = draft(server, "orders.json", b'[{"id": 7, "to": {"city": "Oslo"}}]', **{"as": '"graph"', "key": "(id)"})
    sample = server.post("/sources/sample", orders)
    assert (sample["kind"], len(sample["columns"])) == ("graph", 3)
    assert [":city", '"Oslo"'] in [row["cells"][1:] for row in sample["first_rows"]]


def test_profiles_of_a_table_and_of_a_graph(server):
    table = server.post("/sources/profile", draft(server, "stock.csv", STOCK))["profile"]
    assert [(column["name"], column["nulls"]) for column in table["columns"]] == [("item", 0), ("zip", 0), ("price", 1)]

    graph = server.post("/sources/profile", draft(server, "places.ttl", PLACES))
    assert graph["profile"]["graph"]["classes"][0]["name"] == "http://example.org/Town"
    assert {"name": "ex", "iri": "http://example.org/"} in graph["prefixes"]


def test_a_source_is_added_changed_and_removed(server):
    rules_file(server).write_text("# Kept as it is.\n\n")
    stock = draft(server, "stock.csv", STOCK, key="(item)")
    [added] = server.post("/sources", stock, status=201)["sources"]
    assert added["statement"] == 'source stock = "uploads/stock.csv" with key = (item)'
    assert (added["options"], added["locked"]) == ({"key": "(item)"}, None)
    assert code(server.post("/sources", {**stock, "options": {}}, status=422)) == "duplicate-name"

    change = {**added, "columns": '(a, "b (2)": text, c)', "options": {"skip": "1"}, "expected": added["statement"]}
    [changed] = server.put("/sources/stock", change)["sources"]
    assert (changed["columns"], changed["options"]) == (change["columns"], {"skip": "1"})
    assert changed["statement"] in rules_file(server).read_text()
    server.put("/sources/stock", {**change, "options": {}}, status=409)

    server.delete("/sources/stock", {"expected": added["statement"]}, status=409)
    assert server.delete("/sources/stock", {"expected": changed["statement"]})["sources"] == []
    server.delete("/sources/stock", status=404)
    assert rules_file(server).read_text().strip() == "# Kept as it is."
    assert (uploads(server) / "stock.csv").read_bytes() == STOCK


def test_what_cannot_be_read_stays_out_of_the_rules(server):
    stock = draft(server, "stock.csv", STOCK)
    before = rules_file(server).read_text()
    for change, status, expected in [
        ({"name": "two words"}, 400, "bad-name"),
        ({"location": ""}, 422, "no-path"),
        ({"options": {"delimeter": '";"'}}, 422, "unknown-option"),
        ({"options": {"extract": '"("'}}, 422, "bad-regex"),
        ({"options": {"key": "(iten)"}}, 422, "unknown-column"),
        ({"options": {"skip": "1 rule more: required stock(item)"}}, 422, "syntax"),
    ]:
        assert code(server.post("/sources", {**stock, **change}, status=status)) == expected
    assert rules_file(server).read_text() == before


def test_the_list_tells_who_reads_a_source_and_which_are_best_left_to_the_text(server):
    upload(server, "stock.csv", STOCK)
    (uploads(server) / "more.limno").write_text('source far = "stock.csv"\n')
    rules_file(server).write_text(
        'include "uploads/more.limno"\n'
        'source plain = "uploads/stock.csv" with nulls = ("#")\n'
        'source noted = "uploads/stock.csv"  # the title\n    with skip = 1\n'
        "rule known: plain(item) references absent(item)\n"
    )
    sources = {source["name"]: source for source in server.get("/sources")["sources"]}
    assert {name for name, source in sources.items() if source["locked"]} == {"far", "noted", "absent"}
    assert sources["plain"]["used_by"] == ["known"]
    assert server.post("/sources/sample", sources["far"])["rows"] == 3
    assert code(server.delete("/sources/plain", status=422)) == "in-use"


def test_a_change_that_would_lose_a_comment_is_refused(server):
    rules = rules_file(server)
    (rules.parent / "a.csv").write_text("id\n1\n")
    text = 'source a = "a.csv"  # from sales\n    with key = (id)\n'
    rules.write_text(text)
    change = {"name": "a", "location": "a.csv", "expected": server.get("/sources")["sources"][0]["statement"]}
    assert code(server.put("/sources/a", change, status=422)) == "has-comment"
    assert rules.read_text() == text
