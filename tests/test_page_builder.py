"""The guided builder of rules, for tables and for graphs."""

import pytest
from playwright.sync_api import expect

from browser import visit

PRICE = 'Unit "Price", #1'
ITEMS = """id,name,"Unit ""Price"", #1",cost,rule,code,shop
1,Martha Jones,5,4,"a ""b"" \\",AB-12,1
2,Marhta Jones,-1,3,"a ""b"" \\",AB-13,1
2,Peter Ball,7,2,50% <i>,ab13,9
4,,8,1,50 <i>,CD-14,2
"""
PREFIXES = "@prefix ex: <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
ATLAS = """ex:a a ex:Town ; ex:lat 1.5 ; ex:mayor "A" ; owl:sameAs ex:x .
ex:b a ex:Town ; ex:lat 2.5 ; owl:sameAs ex:y .
ex:c a ex:Town ; ex:lat 3.5 ; ex:motto "Alone" .
ex:r a ex:River ; ex:length 9 .
"""
SOURCES = """source items = "items.csv"
source shops = "shops.csv"
source atlas = "atlas.ttl"
source guide = "guide.ttl"
"""


class Builder:
    def __init__(self, page, rules):
        self.page = page
        self.rules = rules
        self.preview = page.get_by_role("region", name="Preview")

    def kind(self, title):
        self.page.get_by_role("radio", name=title, exact=True).check()

    def tick(self, group, *names):
        for name in names:
            self.page.get_by_role("group", name=group, exact=True).get_by_label(name, exact=True).check()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).select_option(label=option)

    def condition(self, group, column, test, other=None, value=None):
        line = self.page.get_by_role("group", name=group, exact=True)
        line.get_by_label("Column").select_option(label=column)
        line.get_by_label("Test").select_option(label=test)
        if other:
            line.get_by_label("Compared with").select_option(label=other)
        if value:
            line.get_by_label("Value", exact=True).fill(value)

    def add(self, outcome, body):
        expect(self.preview.locator("[aria-busy=false]")).to_contain_text(outcome)
        self.page.get_by_role("button", name="Add rule").click()
        expect(self.page.get_by_label("Kind of rule").get_by_role("radio", checked=True)).to_have_count(0)
        assert self.rules.read_text().rstrip().endswith(body)


@pytest.fixture
def builder(page, server):
    files = {
        "items.csv": ITEMS,
        "shops.csv": "number\n1\n2\n",
        "atlas.ttl": PREFIXES + ATLAS,
        "guide.ttl": PREFIXES + 'ex:x ex:lat "1.50" . ex:y ex:lat "5.2" .\n',
        "rules.limno": SOURCES,
    }
    for name, text in files.items():
        (server.workspace / "files" / name).write_text(text)
    visit(page, server, "/rules/build")
    return Builder(page, server.workspace / "files/rules.limno")


def test_rules_on_columns_quote_names_and_values(page, builder):
    builder.choose("Source or view", "items")
    builder.kind("Required")
    builder.tick("Must have a value", "name")
    builder.add("1 of 4 rows", "rule name_required: required items(name)")

    builder.kind("Unique")
    builder.tick("Must not repeat", "id")
    page.get_by_role("button", name="Add a condition").click()
    builder.condition("Only for rows where", PRICE, "is more than", value="0")
    builder.add("Nothing breaks it", 'unique items(id) where items."Unit ""Price"", #1" > 0')

    builder.kind("Range")
    builder.choose("Column", PRICE)
    page.get_by_label("At least").fill("0 or true")
    expect(builder.preview).to_contain_text("holds numbers")
    page.get_by_label("At least").fill("0")
    builder.add("1 of 4 rows", 'items(t) -> t."Unit ""Price"", #1" >= 0')

    builder.kind("Allowed values")
    builder.choose("Column", "rule")
    builder.tick("Allowed", 'a "b" \\')
    page.get_by_label("Another value").fill("50% <i>")
    page.get_by_label("Another value").press("Enter")
    builder.add("1 of 4 rows", 'in ("a ""b"" \\", "50% <i>")')

    builder.kind("Pattern")
    builder.choose("Column", "code")
    page.get_by_label("A good value").fill("XY-99")
    builder.add("1 of 4 rows", r'items(t) -> t.code matches "[A-Z]{2}-\d{2}"')

    builder.kind("Reference")
    builder.tick("The values of", "shop")
    builder.choose("Must be found in", "shops")
    builder.choose("Look for shop under", "number")
    builder.add("1 of 4 rows", "items(shop) references shops(number)")


def test_rules_that_compare(builder):
    builder.choose("Source or view", "items")
    builder.kind("Determines")
    builder.tick("Where these are the same", "id")
    builder.tick("These must be the same too", "shop")
    builder.add("2 of 4 rows", "items(id) determines (shop)")

    builder.kind("Comparison")
    builder.condition("It must be that", "cost", "is less than", other=PRICE)
    builder.add("1 of 4 rows", 't.cost < t."Unit ""Price"", #1"')

    builder.kind("Conditions on one")
    builder.condition("If", "rule", "starts with", value="50%")
    builder.condition("Then it must be that", "cost", "is", value="0")
    builder.add("1 of 4 rows", 'matches "50%(?s:.*)" -> t.cost = 0')

    builder.kind("Conditions on pairs")
    builder.condition("If, for two rows A and B", "shop of A", "is")
    builder.condition("Then it must be that", "cost of A", "is")
    builder.add("2 of 4 rows", "items(a), items(b), a != b, a.shop = b.shop -> a.cost = b.cost")

    builder.kind("Near-duplicates")
    builder.tick("Look alike in", "name")
    builder.add("Marhta Jones", "jaro_winkler(a.name, b.name) >= 0.9 -> same(a, b)")


def test_rules_on_a_pattern_across_two_graphs(page, server, builder):
    builder.choose("Source or view", "atlas")
    page.get_by_label("Together with guide").check()
    builder.choose("Class", "ex:Town (3)")
    expect(page.get_by_label("ex:motto")).to_be_visible()
    expect(page.get_by_label("ex:length")).to_have_count(0)
    builder.tick("Properties of town", "ex:lat", "owl:sameAs")
    expect(page.get_by_label("ex:motto")).to_have_count(0)
    page.get_by_role("button", name="Follow").click()
    builder.tick("Properties of sameAs", "ex:lat")
    expect(builder.preview.get_by_role("table")).to_contain_text("sameAs_lat")
    expect(builder.preview).to_contain_text("2 matches")

    builder.kind("Comparison")
    builder.condition("It must be that", "lat", "is", other="sameAs_lat")
    builder.add("1 of 2", "town_lat(t) -> t.lat = t.sameAs_lat")

    builder.kind("Conditions on pairs")
    builder.condition("If, for two matches A and B", "lat of A", "is less than")
    builder.condition("Then it must be that", "sameAs_lat of A", "is less than")
    builder.add("Nothing breaks it", "a.lat < b.lat -> a.sameAs_lat < b.sameAs_lat")
    assert builder.rules.read_text().count("view ") == 1

    builder.tick("Properties of town", "ex:mayor")
    builder.kind("Required")
    builder.tick("Must have a value", "mayor")
    builder.add("1 of 2", "required town_lat_2(mayor)")
    assert server.post("/rules/diagnostics", {"text": builder.rules.read_text()})["diagnostics"] == []
