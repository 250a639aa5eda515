"""Fixtures that all tests share, and the rule that in CI nothing may be skipped."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from served import Server

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LIMNO_BUILD", ROOT / "build" / "release")).resolve()

# The built package `limno`, for the tests and for the processes that they start.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
# The interpreter has no sanitizer, and so could not load a module that has.
SANITIZED = BUILD.name in ("sanitize", "thread")
collect_ignore_glob = ["test_python*.py", "test_*spark*.py", "test_cluster*.py"] if SANITIZED else []


def pytest_configure():
    # A background job ignores Ctrl-C and hands that on to the programs it starts, which the tests of Ctrl-C wait for.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--accept", action="store_true", help="rewrite the expected output of text cases and docs")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def root():
    """The top of the repository."""
    return ROOT


@pytest.fixture(scope="session")
def program():
    """The path of the built `limno`."""
    path = BUILD / "limno"
    if not path.exists():
        pytest.fail(f"{path} is missing: run `make build`", pytrace=False)
    return path


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. A test that asks for it is skipped where there is none."""
    path = Path(os.environ.get("LIMNO_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not path.is_dir():
        pytest.skip(f"no public data at {path}: set LIMNO_TEST_DATA")
    return path


class Limno:
    """Runs the program in a scratch folder."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def write(self, name, content):
        """Writes text (as UTF-8, line ends untouched) or bytes into the folder, and gives the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *arguments, code=None, stdin=b"", env=None, timeout=120):
        """Gives the finished process, with its output as text. It must exit with `code`, by default 0, 1 or 2."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode in ((0, 1, 2) if code is None else (code,)), done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        """Runs with `--format json`, and gives the document."""
        done = self.run(*arguments, "--format", "json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def check(self, rules, *arguments, **options):
        """Checks the text `rules`, and gives each rule's result by its name."""
        self.write("rules.limno", rules)
        return {rule["name"]: rule for rule in self.json("check", "rules.limno", *arguments, **options)["rules"]}


@pytest.fixture
def limno(program, tmp_path):
    return Limno(program, tmp_path)


@pytest.fixture
def serve(program, tmp_path):
    """Starts `limno serve DIR FLAGS…` in the scratch folder, and stops it after the test."""
    started = []

    def start(workspace, *flags, env=None):
        started.append(Server(program, workspace, *flags, cwd=tmp_path, env=env))
        started[-1].wait_until_ready()
        return started[-1]

    yield start
    codes = [one.stop() for one in started]
    for one, code in zip(started, codes, strict=True):
        assert -code in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL), f"the server died: {one.messages()}"


@pytest.fixture
def server(serve):
    """A server on a new, empty workspace."""
    return serve("review.ws")
