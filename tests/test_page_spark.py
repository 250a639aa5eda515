"""The page on a real cluster of two executors."""

import shutil
import sys

from playwright.sync_api import expect

from browser import visit
from spark_cluster import settings_for_child

MASTER = "local-cluster[2,1,1024]"
PATIENCE = 300_000  # milliseconds


def test_rules_are_discovered_and_checked_on_spark(page, serve, root, tmp_path):
    server = serve("review.ws", "--spark", MASTER, env=settings_for_child(tmp_path) | {"LIMNO_PYTHON": sys.executable})
    shutil.copy(root / "examples/shop/customers.csv", server.workspace / "files")
    (server.workspace / "files/rules.limno").write_text('source customers = "customers.csv"\n')

    visit(page, server, "/rules/discover")
    page.get_by_role("button", name="Discover rules").click()
    expect(page.get_by_role("progressbar", name="Discovering rules on Spark")).to_be_visible()
    page.get_by_role("button", name="Accept all").click(timeout=PATIENCE)
    expect(page.get_by_text("All proposals are reviewed")).to_be_visible()

    page.get_by_role("navigation", name="Main").get_by_role("link", name="Spark").click()
    expect(page.get_by_role("heading", name="Nothing has been checked on Spark yet")).to_be_visible()
    page.get_by_role("button", name="Check on Spark").click()
    rule = page.get_by_role("table", name="Rules").get_by_role("row").filter(has_text="zip_determines_city")
    expect(rule).to_contain_text("Fails", timeout=PATIENCE)
    rule.get_by_role("button", name="Examples").click()
    expect(page.get_by_role("table", name="Violations of zip_determines_city")).to_contain_text("customers.csv:")
    best = server.get("/spark/check")["check"]["suspects"][0]
    expect(page.get_by_role("table", name="Top suspects").get_by_role("row").nth(1)).to_contain_text(best["value"])

    (server.workspace / "files/rules.limno").write_text("")
    expect(page.get_by_text("The rules have changed since this check")).to_be_visible()
