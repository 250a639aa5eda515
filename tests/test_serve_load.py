"""Fifty people review at once. No request fails, and no decision that was answered is lost."""

import http.client
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

CLIENTS, EDITS = 50, 4
ROWS = CLIENTS * EDITS


@pytest.fixture
def workspace(limno):
    limno.write("t.csv", "id,amount\n" + "".join(f"{row},-{row}\n" for row in range(1, ROWS + 1)))
    limno.write("t.limno", 'source t = "t.csv" with key = (id)\nrule paid: t(a) -> a.amount > 0\n')
    limno.run("init", "ws", "t.limno", code=1)
    return "ws"


def together(server, work):
    """Runs work(client) once every client has a connection that is open and has been answered."""
    barrier = threading.Barrier(CLIENTS, timeout=60)

    def client(number):
        server.get("/workspace")
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(client, range(CLIENTS)))


def edit(server, row, value, status=200):
    decision = {"action": "edit", "row": row, "column": "amount", "value": str(value), "expected": f"-{row}"}
    return server.post("/decisions", {"decisions": [decision]}, status=status)


def rows_of(client):
    return range(client * EDITS + 1, (client + 1) * EDITS + 1)


def stored_edits(server):
    """By step, the row and its new amount. The history, the counts and the suspects must all agree."""
    steps = server.get("/decisions", limit=1000)["steps"]
    edits = {step["step"]: (one["row"], int(one["after"]["amount"])) for step in steps for one in step["decisions"]}
    assert sorted(edits) == list(range(1, len(steps) + 1))
    assert server.get("/status")["rules"][0]["violations"] == ROWS - len(edits)
    left = {suspect["row"] for suspect in server.get("/suspects", limit=ROWS)["suspects"]}
    assert left == set(range(1, ROWS + 1)) - {row for row, _ in edits.values()}
    return edits


def test_fifty_clients_meet_no_error_and_a_restart_keeps_every_decision(workspace, serve):
    server = serve(workspace)
    answered = {}

    def review(client):
        connection = server.connection().sock
        for row in rows_of(client):
            server.get("/suspects", limit=10)
            answered[edit(server, row, row)["step"]["step"]] = (row, row)
            server.get(("/workspace", "/status", "/decisions", "/jobs")[row % 4])
        if client % 10 == 0:
            server.finish(server.post("/run", {}))
        assert server.connection().sock is connection

    together(server, review)
    assert len(answered) == ROWS
    assert stored_edits(server) == answered
    server.stop()
    assert stored_edits(serve(workspace)) == answered


def test_of_fifty_who_edit_one_cell_one_wins_and_the_rest_are_told(workspace, serve):
    server = serve(workspace)
    answers = together(server, lambda client: edit(server, 1, 100 + client, status=(200, 409)))
    (winner,) = [client for client, answer in enumerate(answers) if "step" in answer]
    assert stored_edits(server) == {1: (1, 100 + winner)}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stop_in_the_midst_loses_no_decision_that_was_answered(workspace, serve, how):
    server = serve(workspace)
    answered = {}

    def review(client):
        for row in rows_of(client):
            try:
                answer = edit(server, row, row, status=(200, 503))
            except (OSError, http.client.HTTPException):
                return
            if "step" not in answer:
                return
            answered[answer["step"]["step"]] = (row, row)
            if answer["step"]["step"] == CLIENTS:
                server.process.send_signal(how)

    together(server, review)
    assert server.process.wait(60) == -how
    again = serve(workspace)
    stored = stored_edits(again)
    assert CLIENTS in answered and answered.items() <= stored.items()
    kept = again.post("/decisions", {"decisions": [{"action": "keep", "row": 1}]})
    assert kept["step"]["step"] == len(stored) + 1
