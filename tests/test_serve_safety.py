"""The guards of `limno serve`, each tried on a server and files that the test sets up."""

import json
import re
import signal
import socket
import time
from urllib.parse import urlencode

import pytest

JSON = {"Content-Type": "application/json"}
NO_TOKEN = {"Authorization": None}
SECRET = "kept-outside"


def wait_for(condition):
    limit = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.01)


def stored_files(server):
    return sorted(path.name for path in (server.workspace / "files").rglob("*") if path.is_file())


def test_it_listens_only_on_the_address_that_it_prints(server):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port)).close()


def test_every_route_and_the_page_need_the_token(server):
    targets = [("GET", "/"), ("GET", "/index.html"), ("GET", "/absent")]
    for path, operations in server.description.document["paths"].items():
        methods = operations.keys() - {"parameters"}
        targets += [(method.upper(), "/api/v1" + re.sub(r"\{\w+\}", "1", path)) for method in methods]
    for method, target in targets:
        answer = server.send(method, target, headers=NO_TOKEN)
        assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), (method, target)
    assert b"limno serve" in server.send("GET", "/", headers=NO_TOKEN).body


def test_only_the_whole_token_will_do(server):
    token = server.token
    for wrong in ("", token[:-1], token + "0", "g" + token[1:], token[:-1] + "g"):
        for headers in ({"Authorization": f"Bearer {wrong}"}, {**NO_TOKEN, "Cookie": f"limno-{server.port}={wrong}"}):
            assert server.send("GET", "/api/v1/jobs", headers=headers).code == "no-token"
        answer = server.send("GET", f"/?token={wrong}", headers=NO_TOKEN)
        assert answer.status == 401 and "Set-Cookie" not in answer.headers
    assert server.send("GET", f"/api/v1/jobs?token={token}", headers=NO_TOKEN).status == 401
    assert token not in server.messages()


def test_the_token_moves_from_the_address_to_a_cookie(server):
    answer = server.send("GET", f"/?token={server.token}", headers=NO_TOKEN)
    assert (answer.status, answer.headers["Location"]) == (303, "/")
    cookie = f"limno-{server.port}={server.token}"
    assert answer.headers["Set-Cookie"] == f"{cookie}; Path=/; HttpOnly; SameSite=Lax"
    page = server.send("GET", "/", headers={**NO_TOKEN, "Cookie": f"limno-1=other; {cookie}; last=1"})
    assert page.status == 200 and page.headers["Content-Type"].startswith("text/html")
    assert server.token.encode() not in page.body


@pytest.mark.parametrize("flags", [[], ["--host", "127.0.0.2"], ["--host", "localhost"]])
def test_other_names_and_other_sites_are_refused_even_with_the_token(serve, flags):
    server = serve("ws", *flags)

    def upload(**headers):
        return server.send("POST", "/api/v1/uploads?name=a.csv", b"a\n", headers)

    for host in ("", f"other.test:{server.port}", "localhost.other.test"):
        assert upload(Host=host, Origin=f"http://{host}").code == "other-host"
        assert server.send("GET", f"/?token={server.token}", headers={"Host": host}).status == 403
    for origin in ("", "null", "http://other.test", f"http://{server.host}:1", f"{server.origin}.other.test"):
        answer = upload(Origin=origin)
        assert answer.code == "other-origin" and "Access-Control-Allow-Origin" not in answer.headers
    assert stored_files(server) == ["rules.limno"]
    assert upload(Origin=server.origin).status == 201


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_another_site_may_link_to_the_page_and_do_nothing_else(server, site):
    def status(target, use):
        return server.send("GET", target, headers={"Sec-Fetch-Site": site, "Sec-Fetch-Dest": use}).status

    assert status("/", "document") == 200
    assert status("/", "iframe") == status("/api/v1/jobs", "script") == status("/api/v1/jobs", "document") == 403


def test_every_answer_has_the_protective_headers(server):
    assets = re.findall(r'(?:src|href)="(/assets/[^"]+)"', server.send("GET", "/").body.decode())
    answers = [server.send("GET", target) for target in (*assets, "/", "/api/v1/jobs")]
    assert assets and {answer.status for answer in answers} == {200}
    assert "application/octet-stream" not in {answer.headers["Content-Type"] for answer in answers}
    answers += [server.send("GET", "/<b>"), server.send("GET", "/", headers=NO_TOKEN), server.send("BREW", "/")]
    for answer in answers:
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert answers[-1].code == "bad-request"


def test_the_page_is_never_read_from_the_disk(server):
    for target in ("/assets/../../files/rules.limno", "/%2e%2e/catalogue.sqlite", str(server.workspace / "files")):
        assert server.send("GET", target).status == 404


@pytest.fixture
def outside(server, limno):
    """A folder beside the workspace, whose name starts as the workspace's does, and links to it from within."""
    folder = limno.write("review.ws2/secret.csv", f"a\n{SECRET}\n").parent
    files = server.workspace / "files"
    (files / "folder").symlink_to(folder)
    (files / "file.csv").symlink_to(folder / "secret.csv")
    (files / "dangling").symlink_to(folder / "absent")
    return folder


def test_a_path_cannot_leave_the_folders(server, outside):
    inside = str(server.workspace)
    paths = [outside, "../../review.ws2", f"{inside}/../review.ws2", "folder", "absent/../folder", "dangling", "/"]
    for path in paths:
        assert server.get("/files", status=403, path=str(path))["errors"][0]["code"] == "outside-folders"
    server.get("/files", status=400, path=f"{inside}\0/../review.ws2")
    assert server.get("/files", path="uploads/..")["path"] == f"{inside}/files"


@pytest.mark.parametrize(
    "statement",
    [
        'source t = "{outside}/secret.csv"',
        'source t = "../../review.ws2/secret.csv"',
        'source t = "file.csv"',
        'source t = "folder/*.csv"',
        'source t = "file://{outside}/secret.csv"',
        'source t = "http://127.0.0.1:{port}/secret.csv"',
        'source t = "${{NEARBY}}/a.csv"',
        'include "{outside}/more.limno"',
    ],
)
def test_rules_cannot_leave_the_folders(serve, server, outside, limno, statement):
    limno.write("review.ws/files/uploads/a.csv", f"a\n{SECRET}\n")
    limno.write("review.ws2/more.limno", 'source t = "../review.ws/files/uploads/a.csv"\n')
    server.stop()
    server = serve("review.ws", env={"NEARBY": str(server.workspace / "files" / "uploads")})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = statement.format(outside=outside, port=listener.getsockname()[1])
        limno.write("review.ws/files/rules.limno", text + '\nrule r: t(x) -> x.a = "none"\n')
        result = server.finish(server.post("/run", {}), "failed")
        assert result["errors"][0]["code"] == "outside-folders"
        assert SECRET not in json.dumps([result, server.get("/status", examples=5)])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("chunked", [False, True])
def test_sizes_are_limited(serve, chunked):
    server = serve("ws", "--max-upload", 1)

    def send(path, body, headers=None):
        if not chunked:
            return server.send("POST", "/api/v1" + path, body, headers)
        pieces = (body[start : start + 65536] for start in range(0, len(body), 65536))
        return server.send("POST", "/api/v1" + path, pieces, headers)

    assert send("/uploads?name=a.csv", b"x" * (2**20 + 1)).code == "too-large"
    assert send("/run", b" " * (8 * 2**20 + 1), JSON).code == "too-large"
    assert stored_files(server) == ["rules.limno"]
    assert send("/uploads?name=a.csv", b"x" * 2**20).status == 201
    assert (server.workspace / "files" / "uploads" / "a.csv").read_bytes() == b"x" * 2**20
    assert server.send("GET", "/api/v1/jobs?" + "a" * 9000).status == 414


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        (b"{", JSON, 400, "not a JSON object"),
        (b"[]", JSON, 400, "not a JSON object"),
        (b'{"rules": ["\xff"]}', JSON, 400, "UTF-8"),
        (b'{"rules": ' + b"[" * 100_000, JSON, 400, "too deeply"),
        (json.dumps({"a": {n: {"b": ":"} for n in range(101)}}).encode(), JSON, 400, "too many fields"),
        (b'{"rules": "a"}', JSON, 400, "`rules` must be a list"),
        (b'{"rules": ["a", 1]}', JSON, 400, "`rules[1]` must be text"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "not marked as JSON"),
        (b"{}", {"Content-Type": "multipart/form-data; boundary=x"}, 415, "is a form"),
        (b"{}", {**JSON, "Content-Encoding": "gzip"}, 415, "compressed"),
    ],
    ids=range(10),
)
def test_a_malformed_body_is_refused(server, body, headers, status, words):
    answer = server.send("POST", "/api/v1/run", body, headers)
    assert answer.status == status and words in answer.body.decode()
    assert server.get("/jobs")["jobs"] == []


@pytest.mark.parametrize("killed", [False, True])
def test_an_upload_that_is_cut_short_leaves_nothing(server, serve, killed):
    head = f"POST /api/v1/uploads?name=a.csv HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
    with socket.create_connection((server.host, server.port)) as connection:
        connection.sendall(f"{head}Content-Length: 1000\r\n\r\na,b\n".encode())
        wait_for(lambda: len(stored_files(server)) == 2)
        assert "a.csv" not in stored_files(server)
        if killed:
            server.stop(signal.SIGKILL)
            serve("review.ws")
    wait_for(lambda: stored_files(server) == ["rules.limno"])


def test_data_is_downloaded_and_never_shown_as_a_page(limno, serve):
    rows = "zip,city\n1,<script>alert(1)</script>\n" + "2,b\n" * 50_000
    limno.write('a "b"; é.csv', rows)
    limno.write("r.limno", 'source t = "*.csv"\nrule r: t(zip) determines (city)\n')
    limno.run("init", "ws", "r.limno", code=0)
    server = serve("ws")
    server.finish(server.post("/export", {}))
    (export,) = server.get("/export")["exports"]
    (name,) = [file["name"] for file in export["files"] if file["name"].endswith("é.csv")]
    answer = server.send("GET", "/api/v1/export/file?" + urlencode({"export": export["name"], "name": name}))
    assert answer.body.decode() == rows
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert answer.headers["Content-Disposition"] == (
        "attachment; filename=\"a__b_____.csv\"; filename*=UTF-8''a%20%22b%22%3B%20%C3%A9.csv"
    )
