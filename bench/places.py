"""Runs pyoxigraph on the places workload: each view of places.limno, with its rule as a filter."""

import re
import resource
import tempfile
import time
from pathlib import Path

import pyoxigraph

from bench.product import BENCH
from bench.timing import Answers, Run

RULES_FILE = BENCH / "places.limno"

DIFFER = "FILTER (xsd:double(?ours) != xsd:double(?theirs))"
PATTERNS = {
    "same_latitude": f"?a owl:sameAs ?b . ?a geo:lat ?ours . ?b geo:lat ?theirs {DIFFER}",
    "same_longitude": f"?a owl:sameAs ?b . ?a geo:long ?ours . ?b geo:long ?theirs {DIFFER}",
    "one_latitude": f"?place geo:lat ?ours, ?theirs FILTER (!sameTerm(?ours, ?theirs)) {DIFFER}",
    "real_population": "?place ex:population ?population FILTER (?population < 0)",
    "real_country": "?place ex:country ?c FILTER NOT EXISTS { ?c a ex:Country }",
    "named_town": "?town a ex:Town FILTER NOT EXISTS { ?town rdfs:label ?label }",
}


def count(store: pyoxigraph.Store, pattern: str) -> int:
    prefixes = dict(re.findall(r"(?m)^prefix (\w+): +<(.*)>", RULES_FILE.read_text()))
    prefixes["xsd"] = "http://www.w3.org/2001/XMLSchema#"
    solutions = store.query(f"SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }}", prefixes=prefixes)
    assert isinstance(solutions, pyoxigraph.QuerySolutions)
    return int(next(solutions)["n"].value)


def whole_job(folder: Path, rules: list[str], *, on_disk: bool) -> tuple[Run, float]:
    """From opening the store to the last answer, and the seconds of that which loading took.

    The bulk loader is given paths, which it may read in parallel, and is spared checking IRIs.
    Starting Python and freeing the store are left out.
    """
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        store = pyoxigraph.Store(scratch if on_disk else None)
        for path in sorted(folder.glob("*.nt")):
            store.bulk_load(path=path, format=pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
        loading = time.perf_counter() - start
        answers: Answers = {(name, "violations"): count(store, PATTERNS[name]) for name in rules}
        seconds = time.perf_counter() - start
        del store
    return Run(seconds, answers, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024), loading
