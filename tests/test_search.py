"""Holds the search for composite keys, which reads only some tables, to trying every one."""

import random

import pytest

NAMES = ("place", "year")


def random_rows(rng, count):
    places, years = rng.randint(3, 12), rng.randint(1, 6)
    return [(f"p{rng.randrange(places)}", str(2000 + rng.randrange(years))) for _ in range(count)]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in [NAMES, *rows])


def expected_of(base, rows, threshold):
    """The parts that a table is joined on, then its containment, coverage and fan-out."""
    for parts in (2, 1):
        keys = [row[:parts] for row in rows]
        found = [key for key in set(base) if key[:parts] in keys]
        if len(found) / len(set(base)) >= threshold:
            coverage = sum(row in found for row in base) / len(base)
            return (
                parts,
                len(found) / len(set(base)),
                coverage,
                sum(keys.count(key[:parts]) for key in found) / len(found),
            )
    return None


@pytest.mark.parametrize("seed", range(3))
def test_composite_keys_agree_with_brute_force(limno, seed):
    rng = random.Random(seed)
    base = random_rows(rng, 40)
    lake = {f"t{number}.csv": random_rows(rng, rng.randint(1, 60)) for number in range(40)}
    limno.write("base.csv", as_csv(base))
    for name, rows in lake.items():
        limno.write(f"lake/{name}", as_csv(rows))
    limno.run("index", "lake", "-o", "index")

    def search(*options):
        return limno.json("search", "index", "base.csv", "--on", "place,year", "--threshold", "0.3", *options)[
            "candidates"
        ]

    everything = search("--top", "100")
    found = {
        c["table"]: (len(c["column"].split(",")), c["containment"], c["coverage"], c["fan_out"]) for c in everything
    }
    assert found == {name: figures for name, rows in lake.items() if (figures := expected_of(base, rows, 0.3))}
    scores = [parts * containment for parts, containment, *_ in found.values()]
    assert len(scores) > 10
    assert scores == sorted(scores, reverse=True)
    for top, threads in ((1, 1), (9, 3)):
        assert search("--top", str(top), "--threads", str(threads)) == everything[:top]
