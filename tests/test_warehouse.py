"""Reconciling from end to end: a worked example, the ChaseBench scenarios, and a warehouse in PostgreSQL."""

import csv

import pytest

from servers import PASSWORD, postgres_server

FINDINGS = ["missing", "mismatched", "duplicate", "conflict", "blocked", "broken_link", "undecided", "unexpected"]

# One order of two items. Nothing says which group a product is in, or what the group is called.
SOURCES = {
    "orders.csv": "id,price,buyer,placed\n1,100 EUR,Library,2012-01-01\n",
    "items.csv": "id,order_id,product,quantity,paid_by\n1,1,Radio,2,card\n2,1,Turntable,1,cash\n",
}
WAREHOUSE = {
    "fact": ["id,order_no,price,day,status", "7,1,100 EUR,2012-01-01,done"],
    "product": ["id,fact_id,name,group_id,sold", "21,7,Radio,5,2012-01-01", "22,7,Turntable,5,2012-01-01"],
    "product_group": ["id,name", "5,Audio"],
}
KEYS = {"fact": "order_no", "product": "fact_id, name", "product_group": "id"}
MAPS = """
source orders = "orders.csv"
source items = "items.csv"
map with_items: orders(o), items(i), i.order_id = o.id
    -> fact(f), product(p), f.order_no = o.id, f.price = o.price, f.day = o.placed, p.fact_id = f.id, p.name = i.product
map every_order: orders(o) -> fact(f), f.order_no = o.id, f.price = o.price, f.day = o.placed
map has_group: product(p) -> product_group(g), g.id = p.group_id
map same_day: fact(f), product(p), p.fact_id = f.id -> p.sold = f.day
map finished: fact(f), product(p), p.fact_id = f.id
    -> fact(g), g.id = f.id, g.order_no = f.order_no, g.price = f.price, g.day = f.day, g.status = "done"
"""
ONE_FACT_AN_ORDER = "map one_fact: fact(f), fact(g), f.order_no = g.order_no -> f.id = g.id\n"


def write_example(limno, keys, more="", warehouse=WAREHOUSE):
    for name, text in SOURCES.items():
        limno.write(name, text)
    for name, lines in warehouse.items():
        limno.write(f"dw/{name}.csv", "\n".join(lines) + "\n")
        more += f'target {name}({lines[0]}) = "dw/{name}.csv"' + (f" with key = ({keys[name]})\n" if keys else "\n")
    limno.write("rules.limno", MAPS + more)


def sizes(document):
    return {target["name"]: target["rows"] for target in document["targets"]}


def findings(document):
    return {(target["name"], kind): target[kind] for target in document["targets"] for kind in FINDINGS if target[kind]}


@pytest.mark.parametrize(("keys", "more"), [(KEYS, ""), ({}, ONE_FACT_AN_ORDER)])
def test_the_example_has_a_core_of_five_facts(limno, keys, more):
    write_example(limno, keys, more)
    document = limno.json("exchange", "rules.limno", "-o", "core", code=0)
    assert (sizes(document), document["nulls"], document["minimal"]) == (
        {"fact": 1, "product": 2, "product_group": 2},
        7,
        True,
    )
    [fact], products, groups = (
        list(csv.reader((limno.folder / "core" / f"{name}.csv").read_text().splitlines()[1:])) for name in WAREHOUSE
    )
    assert fact[1:] == ["1", "100 EUR", "2012-01-01", "done"]
    assert sorted((row[2], row[1], row[4]) for row in products) == [
        ("Radio", fact[0], "2012-01-01"),
        ("Turntable", fact[0], "2012-01-01"),
    ]
    assert sorted(row[3] for row in products) == sorted(row[0] for row in groups)


def test_without_the_key_each_item_has_a_fact_of_its_own(limno):
    write_example(limno, {})
    document = limno.json("exchange", "rules.limno", "-o", "core", code=0)
    assert sizes(document) == {"fact": 2, "product": 2, "product_group": 2}


CHANGES = {
    "none": ("fact", 2, [], {}),
    "another price": ("fact", 1, ["7,1,90 EUR,2012-01-01,done"], {("fact", "mismatched"): 1}),
    "a product is gone": ("product", 2, [], {("product", "missing"): 1, ("product_group", "blocked"): 1}),
    "a fact of no order": ("fact", 2, ["8,9,40 EUR,2012-02-01,done"], {("fact", "unexpected"): 1}),
    "a second fact of the order": (
        "fact",
        2,
        ["8,1,100 EUR,2012-01-01,withdrawn"],
        {("fact", "duplicate"): 1, ("product", "blocked"): 2, ("product_group", "blocked"): 2},
    ),
    "a product of another fact": (
        "product",
        2,
        ["22,8,Turntable,5,2012-01-01"],
        {("product", "missing"): 1, ("product", "unexpected"): 1, ("product_group", "blocked"): 1},
    ),
}


def reconciled(limno, change):
    """The warehouse's table keeps its first lines, and gets new ones after them."""
    table, kept, added, expected = CHANGES[change]
    write_example(limno, KEYS, warehouse=WAREHOUSE | {table: WAREHOUSE[table][:kept] + added})
    return limno.json("reconcile", "rules.limno", code=1 if expected else 0)


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_to_the_example_gives_its_findings(limno, change):
    document = reconciled(limno, change)
    assert findings(document) == CHANGES[change][-1]
    assert document["ok"] == (change == "none")
    assert document["solution"] == (change in ("none", "a fact of no order"))


def test_a_finding_names_both_values_the_map_and_the_source_rows(limno):
    [finding] = reconciled(limno, "another price")["findings"]
    assert finding["differences"] == [{"column": "price", "expected": "100 EUR", "actual": "90 EUR"}]
    assert finding["map"] == "with_items"
    assert ("orders", 2) in [(row["source"], row["line"]) for row in finding["source_rows"]]


def test_a_product_of_another_fact_is_said_to_have_moved(limno):
    missing, unexpected = reconciled(limno, "a product of another fact")["findings"]
    assert (missing["moved"], unexpected["moved"]) == (unexpected["id"], missing["id"])
    assert "moved" in missing["hint"]


def test_unknowns_are_no_wildcards(limno):
    limno.write("s.csv", "n,label\n1,a\n")
    limno.write("f.csv", "link,n\n7,1\n")
    limno.write("d.csv", "link,label\n8,a\n")
    statements = ['source s = "s.csv"', 'target f = "f.csv"', 'target d = "d.csv"']
    statements += ["map m: s(r) -> f(a), d(b), a.link = b.link, a.n = r.n, b.label = r.label"]
    limno.write("rules.limno", "\n".join(statements))
    document = limno.json("reconcile", "rules.limno", code=1)
    assert {kind for _, kind in findings(document)} == {"broken_link"}
    assert document["solution"] is False


def exchanged(limno, scenario, code):
    limno.run("import", scenario, "-o", "rules.limno", code=0)
    return limno.json("exchange", "rules.limno", "-o", "core", code=code)


@pytest.mark.parametrize(
    ("scenario", "facts"),
    [
        ("correctness/tgds", 9),
        ("correctness/tgds5", 35),
        ("correctness/tgdsEgds", 23),
        ("correctness/vldb2010", 5),
        ("correctness/weak", 3),
        ("doctors", 9734),
    ],
)
def test_chasebench_cores(limno, public_data, scenario, facts):
    document = exchanged(limno, public_data / "chase" / scenario, 0)
    assert (sum(sizes(document).values()), document["minimal"]) == (facts, True)
    limno.run("exchange", "rules.limno", "-o", "loaded", "--surrogate-keys", code=0)
    loaded = [f"{name}=loaded/{name}.csv" for name in sizes(document)]
    assert limno.json("reconcile", "rules.limno", *loaded, code=0)["solution"]


def test_the_chasebench_scenario_with_no_solution(limno, public_data):
    assert exchanged(limno, public_data / "chase" / "correctness" / "tgdsEgdsLarge", 1)["source_conflicts"] > 0


LOAD_JOB = """
create table customer (id serial primary key, name text, city text);
create table sale (id bigint generated always as identity (start 900), order_no int, customer_id int, day date);
create table line (id uuid default gen_random_uuid(), sale_id bigint, product varchar(20), amount numeric(12, 4));
create temporary table orders (number int, customer text, city text, placed date);
create temporary table items (order_no int, product text, quantity int, price numeric);
\\copy orders from '{app}/orders.csv' csv header
\\copy items from '{app}/items.csv' csv header
insert into customer (name, city) select distinct customer, city from orders;
insert into sale (order_no, customer_id, day) select number, id, placed from orders join customer on name = customer;
insert into line (sale_id, product, amount) select id, product, quantity * price from items join sale using (order_no);
"""
FAULTY_JOB = """
update line set amount = amount + 0.0001 where product = 'coffee';
insert into line (sale_id, product, amount) select sale_id, product, amount from line where product = 'tea';
delete from line where sale_id = (select id from sale where order_no = 504);
delete from sale where order_no = 504;
insert into customer (name, city) values ('Test', 'Nowhere');
"""


def test_files_are_reconciled_with_a_warehouse_in_postgres(limno, root):
    example = root / "examples" / "warehouse"
    with postgres_server() as server:
        command = [
            "reconcile",
            example / "load.limno",
            *(f"{name}={server.url}" for name in ("customer", "sale", "line")),
        ]
        server.sql(LOAD_JOB.format(app=example / "app"))
        clean = limno.json(*command, code=0)
        server.sql(FAULTY_JOB)
        faulty = limno.json(*command, code=1)
    assert [target["matched"] for target in clean["targets"]] == [3, 5, 8]
    assert findings(faulty) == {
        ("customer", "unexpected"): 1,
        ("sale", "missing"): 1,
        ("line", "blocked"): 2,
        ("line", "mismatched"): 1,
        ("line", "duplicate"): 1,
    }
    assert PASSWORD not in str(faulty)
