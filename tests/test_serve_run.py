"""GET /status and POST /run."""

import pytest

RULES = 'source t = "uploads/t.csv"\nrule a: t(r) -> r.n > 1\nrule b: t(r) -> r.n > 2\n'


def write(server, name, text):
    (server.workspace / "files" / name).write_text(text)


def run(server, state="done", **choice):
    return server.finish(server.post("/run", choice, status=202), state, "RunResult" if state == "done" else None)


def counts(result):
    return {rule["name"]: rule["violations"] for rule in result["rules"]}


def test_chosen_rules_run_on_chosen_sources(server):
    assert server.get("/status")["pending"] == {"rules": [], "sources": [], "rules_file": "same"}
    write(server, "uploads/t.csv", "n\n1\n2\n3\n")
    write(server, "rules.limno", RULES)
    assert counts(run(server, rules=["b"])) == {"b": 2}

    write(server, "uploads/t.csv", "n\n0\n0\n0\n0\n")
    assert server.get("/status")["pending"] == {
        "rules": [{"name": "a", "change": "new"}],
        "sources": [{"name": "t", "change": "data"}],
        "rules_file": "edited",
    }
    assert counts(run(server, sources=[])) == {"a": 1, "b": 2}
    assert counts(run(server)) == {"a": 4, "b": 4}
    status = server.get("/status", examples=1)
    assert [entry["violations"].get("b") for entry in status["history"]] == [None, 2, 2, 4]
    assert len(status["rules"][0]["examples"]) == 1


def test_a_bad_choice_is_refused(server):
    server.post("/run", {"rules": "a"}, status=400)
    assert run(server, "failed", rules=["a"])["errors"][0]["code"] == "unknown-rule"


@pytest.mark.parametrize("location", ["../../secret.csv", "${HOME}/t.csv", "-"])
def test_a_run_reads_only_the_served_folders(server, location):
    (server.workspace.parent / "secret.csv").write_text("n\n1\n")
    write(server, "rules.limno", RULES.replace("uploads/t.csv", location))
    assert run(server, "failed")["errors"][0]["code"] == "outside-folders"
    assert server.get("/status")["rules"] == []
