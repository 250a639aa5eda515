"""A running `limno serve` on loopback, and a client that checks each answer against the server's description."""

import http.client
import json
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from openapi import Description

PATIENCE = 120  # seconds


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def code(self):
        """That of its first error."""
        return json.loads(self.body)["errors"][0]["code"]


class Server:
    """Any number of threads may call it; each keeps a connection of its own."""

    def __init__(self, program, workspace, *flags, cwd, env=None):
        self.workspace = Path(cwd, workspace).resolve()
        self.local = threading.local()
        self.connections = []
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, "serve", workspace, *map(str, flags), *([] if "--port" in flags else ["--port", "0"])],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self.errors,
        )

    def wait_until_ready(self):
        with self.process.stdout as output:
            self.url = output.readline().decode().strip()
        assert self.url, self.messages()
        address = urlsplit(self.url)
        self.host, self.port, self.token = address.hostname, address.port, address.query.removeprefix("token=")
        self.origin = f"http://{address.netloc}"
        self.description = Description(json.loads(self.send("GET", "/api/v1/openapi.json").body))

    def messages(self):
        """Its standard error so far."""
        return os.pread(self.errors.fileno(), 1 << 20, 0).decode()

    def stop(self, how=signal.SIGINT):
        """Gives the exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            for connection in self.connections:
                connection.close()

    def connection(self):
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
            self.connections.append(self.local.connection)
        connection = self.local.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # the server has let it go
        return connection

    def send(self, method, target, body=None, headers=None):
        """One unchecked request, with the token. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        connection = self.connection()
        connection.request(method, target, body, {name: value for name, value in headers.items() if value is not None})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())

    def call(self, method, path, body=None, status=200, /, **query):
        """Gives the JSON, or a download's bytes. `body` is JSON or bytes; `status` is one, several or None for any."""
        words = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in query.items()}
        target = "/api/v1" + path + ("?" + urlencode(words, doseq=True) if words else "")
        headers = {"Content-Type": "application/octet-stream" if isinstance(body, bytes) else "application/json"}
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        answer = self.send(method, target, sent, headers)
        allowed = (status,) if isinstance(status, int) else status
        assert allowed is None or answer.status in allowed, f"{method} {path}: {answer.status} {answer.body[:2000]!r}"
        content = self.description.content(method, path.partition("?")[0], answer.status)
        if "Content-Disposition" in answer.headers:
            assert content.keys() != {"application/json"}, f"{method} {path} is not described as a download"
            return answer.body
        document = json.loads(answer.body)
        mistakes = self.description.mistakes(document, content[answer.headers["Content-Type"]]["schema"])
        assert not mistakes, f"{method} {path}:\n" + "\n".join(mistakes[:10])
        return document

    def get(self, route, /, status=200, **query):
        return self.call("GET", route, None, status, **query)

    def post(self, route, body=None, /, status=(200, 201, 202), **query):
        return self.call("POST", route, body, status, **query)

    def put(self, route, body=None, /, status=(200, 201, 202), **query):
        return self.call("PUT", route, body, status, **query)

    def delete(self, route, body=None, /, status=200, **query):
        return self.call("DELETE", route, body, status, **query)

    def finish(self, started, state="done", schema=None):
        """Waits for the job of a 202, and gives its result, which must fit the schema of that name."""
        limit = time.monotonic() + PATIENCE
        while (job := self.get(f"/jobs/{started['job']}"))["state"] in ("queued", "running"):
            assert time.monotonic() < limit, job
            time.sleep(0.01)
        assert state in (None, job["state"]), job
        if schema:
            assert not self.description.mistakes(job["result"], {"$ref": f"#/components/schemas/{schema}"})
        return job["result"]
