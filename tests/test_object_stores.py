"""S3, served by a real SeaweedFS."""

import gzip
import io
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from servers import ACCESS_KEY, SECRET_KEY, free_ports, s3_server
from tables import read, refusal


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


@pytest.fixture(scope="module")
def store():
    with s3_server() as started:
        started.put("sales/shop=007/a.parquet", parquet(n=[1, 2]))
        started.put("sales/shop=010/b.parquet", parquet(n=[3]))
        started.put("sales/_SUCCESS", b"")
        started.put("sales_old/c.parquet", parquet(n=[9]))
        started.put("in 100%/1.csv.gz", gzip.compress(b"n\n4\n"))
        started.put("in 100%/2.jsonl", b'{"n": 5}\n')
        started.put("logged/d.parquet", parquet(n=[6]))
        started.put("logged/_delta_log/0.json", b"{}")
        yield started


@pytest.mark.parametrize(
    ("path", "numbers"),
    [
        ("sales/shop=010/b.parquet", "3"),
        ("sales", "123"),
        ("sales/", "123"),
        ("sales/*/a.parquet", "12"),
        ("sales/shop=01?/*.parquet", "3"),
        ("**/c.parquet", "9"),
        ("in 100%", "45"),
    ],
)
def test_files_folders_and_globs(limno, store, path, numbers):
    assert read(limno, f"s3://lake/{path}", env=store.env).column("n") == list(numbers)


def test_a_table_with_a_log_gets_a_warning(limno, store):
    assert "s3://lake/logged/ is a Delta Lake table" in read(limno, "s3://lake/logged", env=store.env).notes


def test_keys_in_the_url_reach_no_report(limno, store):
    query = f"?endpoint_override=127.0.0.1:{store.port}&scheme=http&region=us-east-1"
    url = f"s3://{ACCESS_KEY}:{SECRET_KEY}@lake/sales{query}"
    rule = limno.check("rule r: t(x) -> x.n < 3 or x.shop != '010'", f"t={url}")["r"]
    assert [example["x"]["file"] for example in rule["examples"]] == ["s3://lake/sales/shop=010/b.parquet"]
    for wrong in (url.replace("42", "43"), url + "&nonsense=1", url.replace("sales", "none")):
        assert "Hush" not in refusal(limno, wrong)


def test_failures_name_the_place(limno, store):
    assert "s3://lake/none.csv" in refusal(limno, "s3://lake/none.csv", env=store.env)
    closed = {**store.env, "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{free_ports(1)[0]}"}
    assert "cannot read s3://lake/sales" in refusal(limno, "s3://lake/sales", env=closed)


@pytest.mark.parametrize("paths", [["sales"], ["sales?nonsense=1", "sales"]])
def test_a_program_that_has_read_from_s3_ends_cleanly(limno, store, paths):
    """The command line skips the exit handlers, which other programs run."""
    if limno.program.parent.name != "release":
        pytest.skip("the Python package is built without sanitizers")
    script = """if True:
        import contextlib, sys, limno
        for path in sys.argv[1:]:
            with contextlib.suppress(limno.Error):
                print(limno.profile("s3://lake/" + path) is not None)"""
    env = os.environ | store.env | {"MALLOC_PERTURB_": "165"}
    done = subprocess.run([sys.executable, "-c", script, *paths], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "True\n", "")
