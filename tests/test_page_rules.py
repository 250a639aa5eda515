"""The rules screen: its list, discovery and the text editor."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import visit

CUSTOMERS = Path(__file__).parent.parent / "examples/shop/customers.csv"
SOURCE = 'source customers = "customers.csv"\n'
RULES = f"""{SOURCE}
# Checked by sales.
rule one_id: unique customers(id)

rule zip_city "<b>One</b> city": customers(zip) determines (city)

rule has_email: required customers(email)
"""


@pytest.fixture
def rules(server):
    folder = server.workspace / "files"
    shutil.copy(CUSTOMERS, folder)
    (folder / "rules.limno").write_text(RULES)
    return folder / "rules.limno"


def row(page, name):
    return page.get_by_role("listitem", name=name, exact=True)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def retype(editor, text):
    """Not `fill`: typing over coloured text makes Chromium log an inline style of its own, which the page refuses."""
    editor.press("Control+a")
    editor.press("Backspace")
    editor.page.keyboard.insert_text(text)


def test_the_list_is_in_english_and_a_removal_can_be_undone(page, server, rules):
    visit(page, server, "/rules")
    expect(row(page, "zip_city")).to_contain_text("<b>One</b> city")
    row(page, "zip_city").get_by_role("button", name="<b>One</b> city").click()
    expect(row(page, "zip_city")).to_contain_text("must have the same city")
    expect(row(page, "zip_city").get_by_role("table", name="Violations")).to_contain_text("Weshaven")

    press(row(page, "one_id"), "Remove")
    expect(row(page, "one_id")).to_have_count(0)
    assert "one_id" not in rules.read_text()
    expect(row(page, "zip_city").get_by_role("button").first).to_be_focused()
    press(page, "Undo")
    expect(row(page, "one_id")).to_be_visible()
    assert rules.read_text() == RULES


def test_undoing_a_removal_keeps_what_another_saved_just_before_it(page, server, rules):
    def after_a_colleague(route):
        rules.write_text(RULES.replace("customers(email)", "customers(city)"))
        route.continue_()

    visit(page, server, "/rules")
    page.route("**/api/v1/rules/edits", after_a_colleague, times=1)
    press(row(page, "one_id"), "Remove")
    expect(row(page, "one_id")).to_have_count(0)
    press(page, "Undo")
    expect(row(page, "one_id")).to_be_visible()
    assert "required customers(city)" in rules.read_text()


def test_an_edited_rule_shows_another_persons_change_before_it_replaces_it(page, server, rules):
    visit(page, server, "/rules")
    press(row(page, "has_email"), "Edit")
    dialog = page.get_by_role("dialog")
    retype(dialog.get_by_label("What must hold"), "required customers(emial)")
    expect(dialog.locator(".cm-lintRange-error")).to_have_text("emial")
    expect(dialog.get_by_role("button", name="Save")).to_be_disabled()
    retype(dialog.get_by_label("What must hold"), "required customers(email, zip)")
    dialog.get_by_label("When it is broken").select_option("warn")

    rules.write_text(RULES.replace("(email)", "(email, city)"))
    expect(dialog.get_by_role("status").filter(has_text="Someone else")).to_contain_text("(email, city)")
    press(dialog, "Replace theirs with mine")
    expect(row(page, "has_email")).to_contain_text("only warns")
    assert rules.read_text() == RULES.replace(": required customers(email)", " warn: required customers(email, zip)")


def test_proposals_are_accepted_edited_and_rejected(page, server, rules):
    rules.write_text(SOURCE)
    visit(page, server, "/rules/discover")
    press(page, "Discover rules")
    dependency = row(page, "zip_determines_city")
    expect(dependency).to_contain_text("1 exception")
    press(dependency, "Accept")
    expect(dependency).to_have_count(0)
    assert "customers(zip) determines (city)" in rules.read_text()
    press(page, "Undo")
    expect(dependency).to_be_visible()
    assert "determines" not in rules.read_text()

    press(row(page, "zip_range"), "Edit")
    retype(page.get_by_label("What must hold"), "customers(t) -> t.zip >= 90000")
    press(page, "Accept as edited")
    expect(row(page, "zip_range")).to_have_count(0)

    page.get_by_label("Select id_format").check()
    page.get_by_label("Select zip_type").check()
    press(page, "Reject selected")
    expect(row(page, "id_format")).to_have_count(0)
    press(page, "Accept all")
    expect(page.get_by_text("All proposals are reviewed")).to_be_visible()
    text = rules.read_text()
    assert "t.zip >= 90000" in text and "determines" in text and "id_format" not in text

    page.reload()
    page.get_by_role("radio", name="Rejected").click()
    expect(page.get_by_role("region", name="Proposals").get_by_role("listitem")).to_have_count(2)


def test_the_proposals_of_one_source_are_accepted_alone(page, server, rules):
    rules.write_text(SOURCE + 'source others = "customers.csv"\n')
    visit(page, server, "/rules/discover")
    press(page, "Discover rules")
    page.get_by_role("combobox", name="Source").select_option("others")
    press(page, "Accept all")
    expect(page.get_by_text("No such proposals")).to_be_visible()
    assert "others(zip) determines" in rules.read_text() and "customers(zip) determines" not in rules.read_text()


def test_the_editor_marks_a_mistake_and_keeps_unsaved_text(page, server, rules):
    visit(page, server, "/rules/text")
    editor = page.get_by_role("textbox", name="Rules file")
    retype(editor, RULES + 'rule odd "𝄞𝄞": required customers(ctiy)\n')
    expect(page.locator(".cm-lintRange-error")).to_have_text("ctiy")
    expect(page.get_by_role("list", name="Mistakes")).to_contain_text("did you mean 'city'")

    page.on("dialog", lambda asked: asked.accept())
    page.reload()
    expect(editor).to_contain_text("ctiy")
    assert rules.read_text() == RULES
    editor.press("Control+s")
    expect(page.get_by_role("tab", name="Text", exact=True)).to_be_visible()
    assert "ctiy" in rules.read_text()


def test_saving_merges_another_persons_changes_and_asks_where_they_clash(page, server, rules):
    mine, theirs = "rule mine: required customers(zip)\n", "rule theirs: required customers(city)\n"
    visit(page, server, "/rules/text")
    editor = page.get_by_role("textbox", name="Rules file")
    retype(editor, RULES + mine)
    rules.write_text(RULES + theirs)
    press(page, "Save")
    expect(page.get_by_text("together with someone else's changes")).to_be_visible()
    both = RULES + theirs + mine
    assert rules.read_text() == both

    retype(editor, both.replace("(id)", "(email)").replace("rule mine", "rule ours"))
    rules.write_text("# Ours.\n" + both.replace("(id)", "(id, zip)"))
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("unique customers(id, zip)")
    expect(page.get_by_role("button", name="Merge and save")).to_be_disabled()
    page.get_by_role("radio", name="Keep theirs").click()
    press(page, "Merge and save")
    expect(page.get_by_role("tab", name="Text", exact=True)).to_be_visible()
    assert rules.read_text() == "# Ours.\n" + both.replace("(id)", "(id, zip)").replace("rule mine", "rule ours")
