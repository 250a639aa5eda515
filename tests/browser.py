"""Chromium, driven by Playwright, on the page of a server that a test has started."""

import contextlib
import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE = 30_000  # milliseconds


def find_chromium():
    names = [os.environ["LIMNO_CHROMIUM"]] if "LIMNO_CHROMIUM" in os.environ else ["chromium", "chromium-browser"]
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def launched(executable):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=executable, args=QUIET, chromium_sandbox=os.geteuid() != 0)


def origin_of(url):
    return "{0.scheme}://{0.netloc}".format(urlsplit(url.removeprefix("blob:")))


def is_refusal(message):
    """Chromium logs each answer of 4xx and each lost connection, though the page deals with those."""
    expected = re.match(r"Failed to load resource: (.* status of 4\d\d|net::ERR_)", message.text)
    return expected and "/api/" in message.location["url"]


def is_from_a_stopping_server(message):
    """After the test, a server may stop while the page is still open, and then answers what is under way with 503."""
    return os.environ.get("PYTEST_CURRENT_TEST", "").endswith("(teardown)") and "status of 503" in message.text


@contextlib.contextmanager
def watched_page(browser, **options):
    """A page in a profile of its own. An error on its console fails the test, as does a request to another origin."""
    defaults = {"viewport": {"width": 1360, "height": 860}, "locale": "en-GB", "timezone_id": "UTC"}
    with browser.new_context(**defaults | options) as context:
        context.set_default_timeout(PATIENCE)
        requests, messages, crashes = [], [], []
        context.on("request", lambda request: requests.append(request.url))
        context.on("console", lambda message: is_from_a_stopping_server(message) or messages.append(message))
        context.on("weberror", lambda error: crashes.append(str(error.error)))
        yield context.new_page()
    servers = {origin_of(url) for url in requests if re.match(r"http://127\.0\.0\.1:\d+/(\?token=\w|$)", url)}
    assert [url for url in requests if origin_of(url) not in servers] == []
    assert crashes + [message.text for message in messages if message.type == "error" and not is_refusal(message)] == []


def visit(page, server, route="/"):
    """Opens the address that the server printed, at a route such as `/rules/discover`."""
    if "LIMNO_TEST_WEB" not in os.environ:
        page.goto(f"{server.url}#{route}")
        return
    built = Path(os.environ["LIMNO_TEST_WEB"]).resolve()
    page.route(f"{server.origin}/assets/*", lambda r: r.fulfill(path=built / urlsplit(r.request.url).path[1:]))
    page.route(f"{server.origin}/", lambda r: r.fulfill(response=r.fetch(), status=200, path=built / "index.html"))
    page.request.get(server.url, max_redirects=0)
    page.goto(f"{server.origin}/#{route}")


@pytest.fixture(scope="module")
def browser():
    with launched(find_chromium() or pytest.skip("no chromium on the PATH: install it, or set LIMNO_CHROMIUM")) as one:
        yield one


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page
