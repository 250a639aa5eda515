"""The witnesses of paths: each is a shortest path, and a long chain stays cheap."""

import json
import random

import pytest


def write_edges(limno, edges):
    limno.write("g.nt", "".join(f"<e:{a}> <e:p> <e:{b}> .\n" for a, b in edges))


def distances(edges, start):
    found, frontier, steps = {}, {start}, 0
    while frontier:
        steps += 1
        frontier = {b for a, b in edges if a in frontier} - found.keys()
        found |= dict.fromkeys(frontier, steps)
    return found


def violations(limno, pattern, *arguments):
    limno.write("r.limno", f'source g = "g.nt"\nview v = sparql g {{ SELECT * {{ {pattern} }} }}\nrule r: never v(t)')
    limno.run("check", "r.limno", "--violations", "v.jsonl", *arguments)
    return [json.loads(line)["match"]["t"] for line in (limno.folder / "v.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("seed", range(6))
def test_each_pair_has_a_shortest_witness(limno, seed):
    chance = random.Random(seed)
    nodes = range(25)
    edges = sorted({(chance.choice(nodes), chance.choice(nodes)) for _ in range(40)})
    write_edges(limno, edges)
    first, last = edges[0][0], edges[-1][1]
    lengths = {(a, b): length for a in nodes for b, length in distances(edges, a).items()}
    for start, end in [(None, None), (first, None), (None, last), (first, last)]:
        ends = ["?a" if start is None else f"<e:{start}>", "?b" if end is None else f"<e:{end}>"]
        rows = violations(limno, " <e:p>+ ".join(ends), "--threads", 1)
        assert rows == violations(limno, " <e:p>+ ".join(ends), "--threads", 3)
        found = {}
        for row in rows:
            path = [(int(t["subject"][3:-1]), int(t["object"][3:-1])) for t in row["triples"]]
            assert [edges[t["line"] - 1] for t in row["triples"]] == path
            assert [a for a, _ in path[1:]] == [b for _, b in path[:-1]]
            pair = path[0][0], path[-1][1]
            assert row["values"].items() <= {"a": f"e:{pair[0]}", "b": f"e:{pair[1]}"}.items()
            found[pair] = len(path)
        assert len(found) == len(rows)
        assert found == {(a, b): n for (a, b), n in lengths.items() if start in (None, a) and end in (None, b)}


def test_a_long_chain_needs_no_deep_stack_or_quadratic_memory(limno):
    size = 200_000
    write_edges(limno, ((i, i + 1) for i in range(size)))
    limno.write("r.limno", 'source g = "g.nt"\nview v = sparql g { SELECT * { <e:0> <e:p>+ ?b } }\nrule r: never v(t)')
    result = limno.run("check", "r.limno", "--split", "rows", "--memory", "512MB", "--format", "json", code=1)
    assert json.loads(result.stdout)["rules"][0]["violations"] == size
    assert (limno.folder / "rows/bad/g.nt").read_text().count("\n") == size

    [row] = violations(limno, f"<e:0> <e:p>+ <e:{size}>")
    assert [triple["line"] for triple in row["triples"]] == list(range(1, 1001))


@pytest.mark.parametrize("size", [100, 101])
def test_a_list_of_source_rows_says_when_it_is_cut(limno, size):
    limno.write("t.csv", "k\n" + "a\n" * size)
    view = "view v = select r.k, count(*) as n for t(r) group by r.k"
    [example] = limno.check(f'source t = "t.csv"\n{view}\nrule r: never v(x)')["r"]["examples"]
    assert [place["row"] for place in example["x"]["from"]] == list(range(1, 101))
    assert example["x"].get("from_cut", False) == (size > 100)
