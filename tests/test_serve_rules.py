"""The routes that read, edit, diagnose and preview the rules file."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

PEOPLE = """id,zip,city,Unit "Price",born
1,10,Oslo,1.5,2001-02-03
2,10,Oslo,2.5,2001-02-03
3,10,Olso,-1,1999-12-31
4,20,"Bo""ston",4,
"""
RULES = """# Our rules.

source people = "people.csv" with key = (id), delimiter = ","  # from the shop

# One city a zip.
rule zip_city "Zips fix cities" warn tolerate 0.5%:
    people(zip) determines (city)  # mostly

# The basics
rule has_id: required people(id)
rule has_zip: required people(zip)
"""
GRAPH = """@prefix ex: <http://example.org/> .
ex:a a ex:City ; ex:name "A", "Ay" ; ex:in ex:x ; ex:size 5 .
ex:b a ex:City ; ex:name "B" ; ex:in ex:y .
ex:c a ex:City ; ex:size -7 .
ex:x a ex:Land ; ex:code "X" .
"""
EX = "http://example.org/"


class Desk:
    def __init__(self, server):
        self.server = server
        self.path = Path(server.get("/workspace")["rules"])

    def write(self, name, text):
        (self.path.parent / name).write_text(text)

    def text(self):
        return self.path.read_bytes().decode()

    def set(self, text):
        self.path.write_bytes(text.encode())

    def edit(self, *edits, status=200):
        return self.server.post("/rules/edits", {"edits": edits}, status=status)

    def refusal(self, *edits, status=422):
        before = self.text()
        code = self.edit(*edits, status=status)["errors"][0]["code"]
        assert self.text() == before
        return code

    def preview(self, text):
        return self.server.post("/rules/preview", {"text": text})

    def offers(self, source, *nodes, status=200):
        return self.server.post("/rules/offers", {"source": source, "nodes": nodes}, status=status)


@pytest.fixture
def desk(server):
    desk = Desk(server)
    desk.write("people.csv", PEOPLE)
    desk.write("places.ttl", GRAPH)
    desk.set(RULES)
    return desk


def by_name(items):
    return {item["name"]: item for item in items}


def marked(text, place):
    assert place["line"] == place["end_line"]
    return text.splitlines()[place["line"] - 1][place["column"] - 1 : place["end_column"] - 1]


def test_outline(desk):
    desk.write("more.limno", "rule far: unique people(id)\n")
    more = 'include "more.limno"\nview big = select p.id for people(p)\nrule v: required big(\nid)\n'
    desk.set(RULES + more + "rule bad: people(p) ->\n")
    outline = desk.server.get("/rules")
    assert outline["text"] == desk.text()
    assert outline["revision"] == desk.server.get("/workspace")["revision"]
    found = by_name(outline["statements"])
    assert list(found) == ["people", "zip_city", "has_id", "has_zip", "more.limno", "big", "v", "bad", "far"]
    assert found["people"]["location"] == "people.csv"
    assert found["people"]["options"] == {"key": "(id)", "delimiter": '","'}
    assert found["people"]["with"] == 'key = (id), delimiter = ","'
    rule = found["zip_city"]
    assert (rule["line"], rule["column"], rule["end_line"], rule["end_column"]) == (6, 1, 7, 34)
    assert (rule["description"], rule["warn"], rule["tolerate"]) == ("Zips fix cities", True, "0.5%")
    assert rule["english"] == "Rows of people that have the same zip must have the same city."
    assert (found["v"]["reads"], found["v"]["sources"]) == (["big"], ["people"])
    assert found["far"]["file"].endswith("more.limno") and rule["file"] is None
    assert [mistake["code"] for mistake in found["bad"]["diagnostics"]] == ["syntax"]
    assert outline["diagnostics"] == found["bad"]["diagnostics"]


def test_a_column_may_be_called_as_a_statement_begins(desk):
    desk.set("rule a: required t(\nsource,\nrule)\nrule b: required t(x)\n")
    desk.edit({"kind": "rule", "name": "a"})
    assert desk.text() == "rule b: required t(x)\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_keep_comments_and_layout(desk, newline):
    desk.set(RULES.replace("\n", newline))
    old = "rule has_id: required people(id)"
    desk.edit(
        {"text": 'source places = "places.ttl"  # new'},
        {"text": "rule key: unique people(id)"},
        {"kind": "rule", "name": "has_id", "expected": old, "text": "rule named: required people(city)"},
    )
    expected = RULES.replace("shop\n", 'shop\nsource places = "places.ttl"  # new\n')
    expected = expected.replace(old, "rule named: required people(city)") + "\nrule key: unique people(id)\n"
    assert desk.text() == expected.replace("\n", newline)

    desk.edit(*({"kind": "rule", "name": name} for name in ("zip_city", "named", "key")))
    assert desk.text().replace("\r", "") == expected[: expected.index("# One")] + (
        "# The basics\nrule has_zip: required people(zip)\n"
    )


def test_statements_on_one_line_stay_apart(desk):
    desk.set("rule a: required t(x) rule b: required t(y) # end")
    desk.edit({"kind": "rule", "name": "a", "expected": "rule a: required t(x)", "text": "rule a: unique t(x) # why"})
    outline = desk.edit({"text": "rule c: unique t(z)"})
    assert [one["name"] for one in outline["statements"]] == ["a", "b", "c"]


def test_what_is_there_is_not_added_again(desk):
    desk.edit({"text": "rule has_id:\n  required people( id )"})
    assert desk.text() == RULES


def test_refused_edits_change_nothing(desk):
    good = {"text": "rule fine: unique people(id)"}
    assert desk.refusal(good, {"text": "rule has_id: unique people(id)"}) == "duplicate-name"
    assert desk.refusal({"text": "view people = select p.id for other(p)"}) == "duplicate-name"
    assert desk.refusal(good, {"text": "rule half: people(p) ->"}) == "syntax"
    assert desk.refusal({"text": "where zip > 3"}) == "syntax"
    assert desk.refusal({"text": "# only a comment"}) == "syntax"
    assert desk.refusal({"text": "view v = sparql people { SELECT ?a { ?a no:p ?b } }"}) == "unknown-prefix"
    assert desk.refusal({"kind": "source", "name": "people"}) == "in-use"
    assert desk.refusal({"kind": "rule", "name": "absent"}, status=404) == "unknown-statement"
    assert desk.refusal({"text": 'include "../../outside.limno"'}, status=403) == "outside-folders"
    desk.refusal({"kind": "rule", "name": "has_id", "text": "rule has_id: unique people(id)"}, status=400)
    desk.refusal(status=400)


def test_an_old_mistake_does_not_block_edits(desk):
    desk.set("rule bad: people(p) ->\n" + RULES)
    assert len(desk.edit({"text": "rule key: unique people(id)"})["diagnostics"]) == 1
    assert desk.edit({"kind": "rule", "name": "bad"})["diagnostics"] == []


def test_a_stale_change_is_refused_with_the_current_text(desk):
    seen = desk.server.get("/rules")
    edit = {"kind": "rule", "name": "has_id", "expected": by_name(seen["statements"])["has_id"]["text"]}
    desk.edit({**edit, "text": "rule has_id: unique people(id)"})
    assert desk.refusal({**edit, "text": "rule has_id: required people(city)"}, status=409) == "stale-statement"

    stale = desk.server.put("/rules", {"text": "", "revision": seen["revision"]}, status=409)
    assert stale["text"] == desk.text() != ""
    saved = desk.server.put("/rules", {"text": "rule ünfinished", "revision": stale["revision"]})
    assert desk.text() == "rule ünfinished"
    assert marked(desk.text(), saved["diagnostics"][0]) == "ünfinished"


def test_people_who_edit_at_once_lose_nothing(desk):
    def add(number):
        desk.edit({"text": f"rule r{number}: people(p) -> p.id != {number}"})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(48)))
    assert desk.text().startswith(RULES)
    assert {f"r{number}" for number in range(48)} <= by_name(desk.server.get("/rules")["statements"]).keys()


def test_diagnostics_come_from_the_data_too(desk):
    text = RULES + (
        'rule é "é": people(p) -> p.citty = "x"\nsource gone = "gone.csv"\nview unread = select p.nope for people(p)\n'
    )
    found = desk.server.post("/rules/diagnostics", {"text": text})["diagnostics"]
    assert [marked(text, mistake) for mistake in found] == ["citty", '"gone.csv"', "nope"]
    assert "city" in found[0]["hint"]
    assert desk.text() == RULES
    assert desk.server.post("/rules/diagnostics", {"text": ""})["diagnostics"] == []


def test_preview(desk):
    desk.set("rule bad: people(p) ->\nsource other = 3\n" + RULES)
    preview = desk.preview('rule has_id: people(p), p.zip = 10 -> p.city = "Oslo"\nrule k: unique people(zip)')
    assert preview["diagnostics"] == preview["sampled"] == []
    rule, key = preview["rules"]
    assert (rule["status"], rule["violations"], rule["matches"], rule["table_rows"]) == ("fail", 1, 3, 4)
    assert "Oslo" in rule["english"]
    assert rule["examples"][0]["p"]["line"] == 4
    assert len(rule["match_examples"]) == 3
    assert (key["violations"], key["rows"], key["matches"]) == (6, 3, None)


@pytest.mark.parametrize(
    ("draft", "word"),
    [("\nrule r: people(p) -> p.nope > 1", "nope"), ("rule r: persons(p) -> p.id > 1", "persons"), ("rule r:", ":")],
)
def test_a_preview_marks_mistakes_in_the_draft(desk, draft, word):
    (mistake,) = desk.preview(draft)["diagnostics"]
    assert mistake["file"] is None and marked(draft, mistake) == word


def test_preview_of_a_graph_view(desk):
    desk.edit({"text": f'prefix ex: <{EX}>\nsource places = "places.ttl"'})
    view = "view sized = sparql places { SELECT ?c ?size { ?c ex:size ?size } }\n"
    preview = desk.preview(view + "rule positive: sized(t) -> t.size > 0")
    (shown,) = preview["views"]
    assert [(column["name"], column["type"]) for column in shown["columns"]] == [("c", "text"), ("size", "integer")]
    assert sorted(row[1] for row in shown["first"]) == ["-7", "5"]
    assert preview["rules"][0]["violations"] == 1
    assert shown["english"] in preview["rules"][0]["english"]
    assert desk.preview(view)["views"] == [shown]


@pytest.fixture
def large(desk):
    desk.write("big.csv", "id,other\n" + "".join(f"{row},{249_999 - row}\n" for row in range(250_000)))
    desk.edit({"text": 'source big = "big.csv"'})
    return desk


def test_a_sample_never_invents_a_violation(large):
    preview = large.preview("rule r: big(b) -> b.id >= 10")
    assert preview["sampled"] == [{"source": "big", "rows": 200_000, "of": 250_000}]
    assert preview["rules"][0]["violations"] == 10
    assert large.offers("big")["sampled"] == preview["sampled"]
    for body in ("big(other) references big(id)", "count(b for big(b)) = 250000"):
        preview = large.preview(f"rule r: {body}")
        assert (preview["sampled"], preview["rules"][0]["status"]) == ([], "pass")


def test_closing_the_connection_ends_a_preview(large):
    def await_cpu(busy):
        def ticks():
            fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
            return int(fields[11]) + int(fields[12])

        for _ in range(100):
            before = ticks()
            time.sleep(0.3)
            if (ticks() - before > 2) == busy:
                return True
        return False

    server = large.server
    endless = {"text": "rule r: never big(a), big(b), (a.id * b.other) % 1000003 = a.other % 7 + b.id * a.id"}
    headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
    server.connection().request("POST", "/api/v1/rules/preview", json.dumps(endless), headers)
    assert await_cpu(busy=True) and await_cpu(busy=True)
    server.connection().close()
    assert await_cpu(busy=False)


def test_drafts_see_the_workspace_and_rules_wait_for_a_sync(desk):
    def statuses():
        return {rule["name"]: rule["status"] for rule in desk.server.get("/status")["rules"]}

    def run():
        desk.server.finish(desk.server.post("/run", {}))

    desk.edit({"text": 'source places = "places.ttl"\nview all = sparql places { SELECT ?s { ?s ?p ?o } }'})
    desk.edit({"text": "rule some: required all(s)"})
    run()
    desk.write("people.csv", PEOPLE + "5,20,Rome,1,\n")
    shutil.copy(desk.path.parent / "people.csv", desk.path.parent / "later.csv")
    rule = "rule key: unique people(id)"
    assert desk.preview(rule)["rules"][0]["table_rows"] == 4
    assert desk.preview('source people = "later.csv"\n' + rule)["rules"][0]["table_rows"] == 5
    assert desk.server.post("/rules/diagnostics", {"text": desk.text()})["diagnostics"] == []
    assert desk.offers("places", {}, {"via": EX + "in"})["graph"]["nodes"] == 2
    desk.edit({"text": rule})
    assert statuses().get("key") != "pass"
    run()
    assert statuses()["key"] == "pass"


def test_offered_columns_and_values_can_be_written_as_they_are(desk):
    columns = desk.offers("people")["columns"]
    assert [column["type"] for column in columns] == ["integer", "integer", "text", "decimal", "date"]
    assert (columns[4]["nulls"], columns[4]["min"], columns[4]["max"]) == (1, "1999-12-31", "2001-02-03")
    assert [common["value"] for common in columns[2]["common"]] == ["Oslo", 'Bo"ston', "Olso"]
    pairs = [(column["quoted"], common) for column in columns for common in column["common"]]
    draft = "\n".join(f"rule r{i}: never people(p), p.{name} = {one['literal']}" for i, (name, one) in enumerate(pairs))
    assert [rule["violations"] for rule in desk.preview(draft)["rules"]] == [one["count"] for _, one in pairs]
    assert "people" in desk.offers("peeple", status=422)["errors"][0]["hint"]


def test_offers_for_a_graph(desk):
    def counts(*nodes, source="places"):
        graph = desk.offers(source, *nodes)["graph"]
        return graph["nodes"], {one["label"]: one["nodes"] for one in graph["classes"] + graph["properties"]}

    desk.write("more.nt", f'<{EX}y> <{EX}area> "3" .\n')
    desk.edit({"text": 'source places = "places.ttl"\nsource more = "more.nt"'})
    assert counts() == (4, {"ex:City": 3, "ex:Land": 1, "ex:in": 2, "ex:name": 2, "ex:size": 2, "ex:code": 1})
    city = {"class": EX + "City", "with": [EX + "name"]}
    assert counts(city) == (2, {"ex:City": 2, "ex:in": 2, "ex:name": 2, "ex:size": 1})
    assert counts(city, {"via": EX + "in"}) == (2, {"ex:Land": 1, "ex:code": 1})
    assert counts(city, {"via": EX + "in"}, source="places, more")[1]["ex:area"] == 1
    assert counts({"class": EX + "Nothing"}) == (0, {})
    name = next(one for one in desk.offers("places", city)["graph"]["properties"] if one["iri"] == EX + "name")
    assert (name["term"], name["triples"], name["several"], name["literals"]) == (f"<{EX}name>", 3, 1, 3)
    assert desk.offers("places, people", status=422)["errors"][0]["code"] == "not-a-graph"


def test_drafts_stay_within_the_folders(desk, tmp_path):
    (tmp_path / "secret.csv").write_text("word\nhush\n")
    source = f'source s = "{tmp_path / "secret.csv"}"\n'
    preview = desk.preview(source + "rule r: never s(t), t.word is not null")
    assert [mistake["code"] for mistake in preview["diagnostics"]] == ["outside-folders"]
    assert "hush" not in json.dumps(preview)
    desk.set(source)
    desk.offers("s", status=403)
