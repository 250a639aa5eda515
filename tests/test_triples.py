"""Extraction and the mapping to triples, on files large enough for several threads."""

import csv
import gzip
import random
import re

import pyoxigraph as ox
import pytest

PATTERN = r"^#(?P<n>\d+) (?P<word>\w*)(?: (?P<kg>\d+\.\d))?$"


def log_lines():
    chance = random.Random(5)
    forms = ["#{} ab 1.5", "#{} ", "#{} cd", "", "noise {}"]
    return [chance.choices(forms, [50, 5, 40, 1, 1])[0].format(n) for n in range(1, 90_001)]


@pytest.mark.parametrize(("flags", "threads", "line_end"), [("", 1, "\n"), ("", 3, "\r\n"), ("(?m)", 2, "\r\n")])
def test_extraction_agrees_with_python(limno, flags, threads, line_end):
    lines, skip = log_lines(), 30_000
    limno.write("a.log.gz", gzip.compress(line_end.join(lines).encode(), 1))
    options = f'extract = "{flags}{PATTERN}", skip = {skip}, bad_rows = "warn"'
    done = limno.run("convert", "a.log.gz", "-o", "a.csv", "--with", options, "--threads", threads, code=0)
    matches = [re.match(PATTERN, line) for line in lines[skip:]]
    with (limno.folder / "a.csv").open() as rows:
        assert list(csv.DictReader(rows)) == [match.groupdict("") for match in matches if match]
    noise = [line.split()[1] for line in lines[skip:] if line.startswith("noise")]
    assert f"{len(noise)} broken rows were left out: a.log.gz:{noise[0]} " in done.stdout + done.stderr

    last = next(match["n"] for match in reversed(matches) if match)
    limno.write("rules.limno", f'source a = "a.log.gz" with {options}\nrule r: a(t) -> t.n != {last}')
    assert f"a.log.gz:{last}" in limno.run("check", "rules.limno", "--threads", threads, code=1).stdout


def test_a_log_that_turns_out_not_to_be_utf8_is_read_again(limno):
    limno.write("a.log", ("to Oslo\n" * 50_000 + "to Tromsø\n").encode("cp1252"))
    limno.run("convert", "a.log", "-o", "a.csv", "--with", 'extract = "to (?<city>.+)"', code=0)
    assert (limno.folder / "a.csv").read_text().split() == ["city", *["Oslo"] * 50_000, "Tromsø"]


def test_every_format_of_one_table_gives_one_graph(limno):
    rows = [f"{n},n{n % 7},{n % 5 or ''},2024-01-{n % 28 + 1:02}" for n in range(30_000)]
    limno.write("t.csv", "\n".join(["id,a name,size,day", *rows]))
    graphs = set()
    for name, threads in [("t.csv", 1), ("t.csv", 3), ("t.parquet", 2), ("t.jsonl", 2)]:
        if name != "t.csv":
            limno.run("convert", "t.csv", "-o", name, code=0)
        limno.run("convert", name, "-o", "t.nt", "--with", 'as = "graph", key = id', "--threads", threads, code=0)
        graphs.add((limno.folder / "t.nt").read_bytes())
    (graph,) = graphs
    assert sum(1 for _ in ox.parse(graph, ox.RdfFormat.N_TRIPLES)) == 30_000 * 4 + 24_000


@pytest.mark.parametrize("content", ["n\n1\n", '{"n": 1}', "<r><n>1</n></r>"])
def test_standard_input_can_be_mapped(limno, content):
    limno.run("convert", "-", "-o", "t.nt", "--with", 'as = "graph"', stdin=content, code=0)
    assert '<urn:limno:n> "1"^^<http://www.w3.org/2001/XMLSchema#integer>' in (limno.folder / "t.nt").read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", '{"a":' + "[" * 5000 + "]" * 5000 + "}"), ("a.xml", "<a>" * 5000 + "</a>" * 5000)],
    ids=["json", "xml"],
)
def test_deep_nesting_is_refused(limno, name, content):
    limno.write(name, content)
    assert "more than 100 deep" in limno.run("convert", name, "-o", "a.nt", "--with", 'as = "graph"', code=2).stderr
