"""Random SPARQL queries over random graphs give what pyoxigraph gives."""

import pyoxigraph as ox
import pytest

from random_cases.case import seeds
from random_sparql import Maker
from sparql_results import ask_limno, bag, rows_of, spelt


def store_of(trig, united):
    store = ox.Store()
    store.load(trig, ox.RdfFormat.TRIG)
    if united:
        store.update("INSERT { ?s ?p ?o } WHERE { GRAPH ?g { ?s ?p ?o } }")
    return store


@pytest.mark.parametrize("seed", seeds(30))
def test_random_queries(limno, seed):
    maker = Maker(seed)
    trig = maker.trig(named=seed % 3 > 0)
    united = seed % 3 < 2
    store = store_of(trig, united)
    data = [limno.write("data.trig", trig), *([] if united else ["--with", 'default_graph = "unnamed"'])]
    for _ in range(10):
        query = maker.query()
        expected = rows_of(store.query(query))
        _, rows = ask_limno(limno, query, *data)
        compare = spelt if query.rpartition("}")[2].count("ORDER BY") else bag
        assert compare(rows) == compare(expected), f"{query}\n{trig}"
