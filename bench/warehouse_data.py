"""A shop's tables, the warehouse that a faulty load made of them, and the list of its faults."""

from pathlib import Path

from bench.store import cached, connect, quoted

CATEGORIES = 200

# Each row draws a number, and the few lowest stand for the faults below, so no row has two.
SOURCES = """
CREATE MACRO code(n) AS 'C' || lpad(n::VARCHAR, 8, '0');
CREATE MACRO sku(n) AS 'SKU-' || lpad(n::VARCHAR, 7, '0');
CREATE MACRO word(n, salt) AS translate(pick(n, salt, 1000000000)::VARCHAR, '0123456789', 'aeionrstlm');

CREATE TABLE customers AS
SELECT n, code(n) AS code, word(n, 'given') || ' ' || word(n, 'family') AS name,
       1 + pick(n, 'number', 200) || ' ' || word(n, 'street') || ' road' AS street,
       word(pick(n, 'city', 2000), 'city') AS city,
       if(n < 5, n, pick(n, 'fault', 1000)) AS fault
FROM range({customers}) AS t(n);

CREATE TABLE products AS
SELECT n, sku(n) AS sku, word(n, 'product') AS name, n % {categories} AS kind, 'aisle ' || kind AS category,
       CASE WHEN n = 0 THEN 2 WHEN kind = 0 THEN 3 ELSE nullif(nullif(pick(n, 'fault', 300), 2), 3) END AS fault
FROM range({products}) AS t(n);

CREATE TABLE orders AS
SELECT 100000 + n AS order_no, pick(n, 'buyer', {customers}) AS buyer, code(buyer) AS customer,
       DATE '2022-01-01' + (n * 1000 // {orders})::INTEGER AS placed
FROM range({orders}) AS t(n);

CREATE TABLE lines AS
SELECT t.n, order_no, 1 + t.n % 3 AS line_no,
       pick(t.n, 'item', (1 + pick(t.n, 'popularity', {products}))) AS item, sku(item) AS sku,
       1 + pick(t.n, 'quantity', 9) AS quantity, ((99 + pick(item, 'price', 20000)) * 0.01)::DECIMAL(9, 2) AS price,
       if(customers.fault <= 1, 5, pick(t.n, 'fault', 10000)) AS fault
FROM range({orders} * 3) AS t(n) JOIN orders ON order_no = 100000 + t.n // 3 JOIN customers ON customers.n = buyer;
"""

# Surrogate ids and the order of the rows are shuffled, so that they say nothing about the sources.
WAREHOUSE = """
CREATE MACRO surrogate(n, salt) AS row_number() OVER (ORDER BY hash(n || salt), n);
CREATE TABLE category_ids AS SELECT n AS kind, surrogate(n, 'category') AS category_id FROM range({categories}) AS t(n);
CREATE TABLE product_ids AS SELECT n AS item, surrogate(n, 'product') AS product_id FROM products;
CREATE TABLE customer_ids AS
SELECT n AS buyer, surrogate(n, 'customer') AS customer_id, surrogate(n, 'address') AS address_id FROM customers;

CREATE TABLE category AS
SELECT category_id AS id, 'aisle ' || kind AS name FROM category_ids
UNION ALL SELECT {categories} + 1, 'lost property';

CREATE TABLE product AS
SELECT product_id AS id, sku, if(fault = 0, upper(name), name) AS name,
       if(fault = 1, category_id % {categories} + 1, category_id) AS category_id,
       if(fault = 2, 9, kind % 4) AS tax_class
FROM products JOIN product_ids ON item = n JOIN category_ids USING (kind);

CREATE VIEW loaded_customers AS FROM customers JOIN customer_ids ON buyer = n;
CREATE TABLE customer AS
SELECT customer_id AS id, code, if(fault = 2, NULL, name) AS name, address_id FROM loaded_customers WHERE fault != 0
UNION ALL SELECT customer_id + {customers}, code, name, address_id FROM loaded_customers WHERE fault = 1;
CREATE TABLE address AS
SELECT address_id AS id, street, if(fault = 3, 'nowhere', city) AS city FROM loaded_customers
WHERE fault NOT IN (0, 4);

CREATE TABLE loaded_lines AS
SELECT surrogate(n, 'sale') AS id, order_no, line_no, placed AS sold, customer_id,
       if(fault = 0, product_id % {products} + 1, product_id) AS product_id,
       quantity, quantity * price + if(fault = 1, 0.01, 0) AS amount, fault
FROM lines JOIN orders USING (order_no) JOIN customer_ids USING (buyer) JOIN product_ids USING (item);
CREATE TABLE sale AS
SELECT * EXCLUDE (fault) FROM (
    FROM loaded_lines WHERE fault != 2
    UNION ALL SELECT * REPLACE (id + {orders} * 3 AS id) FROM loaded_lines WHERE fault = 3
    UNION ALL SELECT * REPLACE (id + {orders} * 3 AS id, line_no + 10 AS line_no, quantity + 10 AS quantity)
              FROM loaded_lines WHERE fault = 4);

CREATE TABLE planted AS
SELECT 'sale' AS target, ['mismatched', 'mismatched', 'missing', 'duplicate', 'unexpected'][fault + 1] AS finding,
       order_no || ' ' || line_no + if(fault = 4, 10, 0) AS key FROM lines WHERE fault <= 4
UNION ALL SELECT 'customer', ['missing', 'duplicate', 'mismatched'][fault + 1], code FROM customers WHERE fault <= 2
UNION ALL SELECT 'address', 'blocked', code FROM customers WHERE fault <= 1
UNION ALL SELECT 'sale', 'blocked', code FROM lines JOIN orders USING (order_no) JOIN customers ON code = customer
          WHERE customers.fault <= 1
UNION ALL SELECT 'address', if(fault = 3, 'mismatched', 'missing'), address_id FROM loaded_customers
          WHERE fault IN (3, 4)
UNION ALL SELECT 'product', 'mismatched', sku FROM products WHERE fault <= 1
UNION ALL SELECT 'product', if(fault = 2, 'conflict', 'blocked'), sku(0) FROM products WHERE fault IN (2, 3)
UNION ALL SELECT 'category', 'unexpected', 'lost property';
"""

FILES = {
    "orders": "SELECT order_no, customer, placed FROM orders ORDER BY order_no",
    "lines": "SELECT order_no, line_no, sku, quantity, price FROM lines ORDER BY n",
    "customers": "SELECT code, name, street, city FROM customers ORDER BY n",
    "products": "SELECT sku, name, category FROM products ORDER BY n",
    **{table: f"FROM {table} ORDER BY id" for table in ("sale", "customer", "address", "product", "category")},
    "planted": "FROM planted ORDER BY ALL",
}


def warehouse(rows: int) -> Path:
    """A folder with a CSV file for each source and target. The sources have `rows` rows in all.

    planted.csv has the target, finding and key of each fault. A blocked row has the key of its cause.
    """
    sizes = {
        "orders": rows * 24 // 100,
        "customers": rows * 3 // 100,
        "products": max(rows // 100, 3 * CATEGORIES),
        "categories": CATEGORIES,
    }

    def generate(folder: Path) -> None:
        with connect() as database:
            database.execute((SOURCES + WAREHOUSE).format(**sizes))
            for name, query in FILES.items():
                database.execute(f"COPY ({query}) TO {quoted(folder / f'{name}.csv')}")

    return cached(f"warehouse-{rows}", Path(__file__).read_text(), generate)
