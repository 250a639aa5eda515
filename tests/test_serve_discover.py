"""Discovery as a job of the server, and the verdicts on what it proposes."""

import shutil
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent / "fixtures/proposals_v1/proposals.json"
SOURCES = 'source people = "people.csv"\nsource places = "places.ttl"\n'


@pytest.fixture
def files(server):
    folder = server.workspace / "files"
    rows = (f"{row},{1000 + row % 30},{'Typo' if row == 7 else f'City{row % 30 // 2}'}\n" for row in range(600))
    (folder / "people.csv").write_text("id,zip,city\n" + "".join(rows))
    cities = (f'ex:c{row} a ex:City ; ex:name "N{row}" ; ex:size {row % 40} .\n' for row in range(300))
    (folder / "places.ttl").write_text("@prefix ex: <http://example.org/> .\n" + "".join(cities))
    (folder / "rules.limno").write_text(SOURCES)
    return folder


def discover(server, *sources, **options):
    started = server.post("/discover", {"sources": sources, **options})
    return server.finish(started, schema="RuleProposals")["proposals"]


def decide(server, action, *proposals, status=200, **more):
    decisions = [{"id": proposal["id"], "action": action, **more} for proposal in proposals]
    return server.post("/discover/decisions", {"decisions": decisions}, status=status)


def states(server):
    return {proposal["id"]: proposal["state"] for proposal in server.get("/discover")["proposals"]}


def of_kind(proposals, kind):
    return next(proposal for proposal in proposals if proposal["kind"] == kind)


def test_accepted_rules_run_and_are_not_proposed_again(server, files):
    assert server.get("/discover")["last_run"] is None
    found = discover(server)
    assert {proposal["source"] for proposal in found} == {"people", "places"}
    dependency = of_kind(found, "dependency")
    assert "people(zip) determines (city)" in dependency["text"]
    assert (dependency["support"], dependency["exceptions"]) == (600, 1)
    assert any(need.startswith("view ") for need in of_kind(found, "graph")["needs"])
    assert (files / "rules.limno").read_text() == SOURCES

    for proposal in found:
        decide(server, "accept", proposal)
    decide(server, "accept", *found)
    result = server.finish(server.post("/run", {}))
    assert {rule["name"]: rule["violations"] for rule in result["rules"]} == {
        proposal["name"]: proposal["violations"] for proposal in found
    }
    assert {proposal["state"] for proposal in discover(server)} == {"accepted"}
    (files / "proposals.json").unlink()
    assert discover(server) == []


def test_verdicts_survive_a_restart_and_another_run(server, files, serve):
    found = discover(server, "people")
    assert {proposal["source"] for proposal in found} == {"people"}
    key, dependency = of_kind(found, "key"), of_kind(found, "dependency")
    decide(server, "reject", key)
    edited = "rule mine warn: people(zip) determines (city) where id > 10"
    decide(server, "accept", dependency, text=edited)
    before = states(server)
    assert (before[key["id"]], before[dependency["id"]]) == ("rejected", "accepted")
    server.stop()

    server = serve("review.ws")
    assert states(server) == before
    discover(server, "people")
    assert states(server) == before
    discover(server, "places")
    assert states(server).items() > before.items()
    assert (files / "rules.limno").read_text() == f"{SOURCES}\n{edited}\n"


def test_states_follow_the_rules_file(server, files):
    key = of_kind(discover(server, "people"), "key")
    server.post("/rules/edits", {"edits": [{"text": f"rule {key['name']}: required people(zip)"}]})
    before = (files / "rules.limno").read_text()
    decide(server, "accept", key)
    assert f"rule {key['name']}_2: unique people(id)" in (files / "rules.limno").read_text()
    decide(server, "reopen", key)
    assert (files / "rules.limno").read_text() == before

    (files / "rules.limno").write_text(SOURCES + "rule by_hand: unique people(id)")
    assert states(server)[key["id"]] == "accepted"
    (files / "rules.limno").write_text(SOURCES)
    assert states(server)[key["id"]] == "open"


def test_undoing_an_acceptance_spares_a_later_edit(server, files):
    key = of_kind(discover(server, "people"), "key")
    decide(server, "accept", key)
    text = (files / "rules.limno").read_text().replace("people(id)", "people(id, zip)")
    (files / "rules.limno").write_text(text)
    decide(server, "reject", key, status=409)
    assert (files / "rules.limno").read_text() == text


def test_bad_requests_change_nothing(server, files):
    found = discover(server, "people", top=2)
    assert len(found) == 2
    decide(server, "accept", found[0], {"id": "unknown"}, status=409)
    decide(server, "accept", found[0], text="rule half:", status=422)
    decide(server, "accept", found[0], text='source s = "s.csv"', status=422)
    decide(server, "shelve", found[0], status=400)
    for options in ({"sources": ["peeple"]}, {"kinds": ["odd"]}, {"min_confidence": 2}):
        assert server.finish(server.post("/discover", options), "failed")["errors"][0]["hint"]
    assert server.get("/discover")["proposals"] == found
    assert (files / "rules.limno").read_text() == SOURCES


def test_the_first_format_is_still_read(server, files):
    shutil.copy(FIXTURE, files)
    rejected, waiting = server.get("/discover")["proposals"]
    decide(server, "accept", waiting)
    assert waiting["text"] in (files / "rules.limno").read_text()
    assert [one for one in discover(server, "people") if one["kind"] == "key"] == [rejected]


@pytest.mark.parametrize(("text", "code"), [('{"version": 2}', "newer-format"), ('{"version": 1', "damaged-proposals")])
def test_a_file_that_cannot_be_read_is_kept(server, files, text, code):
    (files / "proposals.json").write_text(text)
    assert server.get("/discover", status=422)["errors"][0]["code"] == code
    server.finish(server.post("/discover", {}), "failed")
    assert (files / "proposals.json").read_text() == text
