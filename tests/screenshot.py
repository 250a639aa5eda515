"""Takes the README's screenshot, on examples/shop. It runs only when named: `pytest tests/screenshot.py`."""

import shutil

from playwright.sync_api import expect

from browser import visit, watched_page


def test_take_the_screenshot(browser, serve, limno, root):
    shutil.copytree(root / "examples" / "shop", limno.folder, dirs_exist_ok=True)
    limno.run("discover", "customers.csv", "orders.csv", "-o", "shop.limno", code=0)
    limno.run("init", "shop.ws", "shop.limno", code=1)
    server = serve("shop.ws")
    with watched_page(browser, viewport={"width": 1400, "height": 900}, device_scale_factor=1.5) as page:
        visit(page, server, "/review")
        page.get_by_role("grid", name="Suspects").get_by_text("Weshaven").click()
        expect(page.get_by_role("region", name="Open suspect")).to_contain_text("17 other rows with zip 90004")
        expect(page.locator(".review-graph")).to_be_visible()
        page.mouse.move(0, 0)
        page.screenshot(path=root / "docs" / "review.png", animations="disabled")
