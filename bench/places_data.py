"""Two gazetteers of the same places as N-Triples, linked by owl:sameAs, with a few faults against each planted rule."""

import random
from pathlib import Path

from bench.store import SEED, cached, connect, quoted
from bench.tax_data import words

TRIPLES_PER_PLACE = 13  # on average, in both files together
COUNTRIES = 200
FAULT_ODDS = 5_000  # one place in this many has each kind of fault

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
SAME_AS = "<http://www.w3.org/2002/07/owl#sameAs>"
LAT = "<http://www.w3.org/2003/01/geo/wgs84_pos#lat>"
LONG = "<http://www.w3.org/2003/01/geo/wgs84_pos#long>"
POPULATION = "<http://example.org/terms/population>"
COUNTRY = "<http://example.org/terms/country>"

# The atlas writes 25.30000 as plain text. The survey writes it as 25.3 or 2.53E1, with a datatype.
MACROS = f"""
    CREATE MACRO wrong(i, kind) AS pick(i, 'wrong ' || kind, {FAULT_ODDS}) = 0;
    CREATE MACRO triple(s, p, o) AS s || ' ' || p || ' ' || o || ' .' || chr(10);
    CREATE MACRO term(name) AS '<http://example.org/terms/' || name || '>';
    CREATE MACRO country(n) AS '<http://example.org/country/' || n || '>';
    CREATE MACRO plain(text) AS '"' || text || '"';
    CREATE MACRO typed(text, type) AS plain(text) || '^^<http://www.w3.org/2001/XMLSchema#' || type || '>';
    CREATE MACRO degrees(units) AS (units::DECIMAL(12, 0) * 0.00001)::VARCHAR;
    CREATE MACRO surveyed(i, units) AS CASE pick(i, 'spelling', 10)
        WHEN 0 THEN typed(format('{{:.7E}}', units / 100000), 'double')
        WHEN 1 THEN typed(rtrim(rtrim(degrees(units), '0'), '.'), 'double')
        ELSE typed(rtrim(rtrim(degrees(units), '0'), '.'), 'decimal') END;
"""

ATLAS = f"""
    SELECT concat(
        triple(entry, '{TYPE}', term(kind)),
        if(wrong(i, 'label'), NULL, triple(entry, '{LABEL}', plain(name) || '@en')),
        if(pick(i, 'translated', 10) = 0 AND NOT wrong(i, 'label'),
           triple(entry, '{LABEL}', plain(name || 'é') || '@fr'), NULL),
        triple(entry, '{LAT}', plain(degrees(lat))),
        if(wrong(i, 'second lat'), triple(entry, '{LAT}', plain(degrees(lat + 700))), NULL),
        triple(entry, '{LONG}', plain(degrees(long))),
        triple(entry, '{POPULATION}', typed(if(wrong(i, 'population'), -people, people), 'integer')),
        triple(entry, '{COUNTRY}', if(wrong(i, 'country'), term(kind), country(nation))))
    FROM places
    UNION ALL
    SELECT triple(country(i), '{TYPE}', term('Country')) || triple(country(i), '{LABEL}', plain('Land ' || i) || '@en')
    FROM range({COUNTRIES}) AS numbers(i)"""

SURVEY = f"""
    SELECT concat(
        triple(feature, '{TYPE}', term('Feature')),
        triple(feature, term('name'), plain(name)),
        triple(feature, '{LAT}', surveyed(i, lat + if(wrong(i, 'lat'), 1 + pick(i, 'north', 9000), 0))),
        triple(feature, '{LONG}', surveyed(i, if(wrong(i, 'long'), -long, long))),
        triple(feature, '{POPULATION}', typed(people, 'integer')),
        triple(feature, '{COUNTRY}', country(nation)),
        if(pick(i, 'linked', 10) > 0, triple(feature, '{SAME_AS}', entry), NULL))
    FROM places ORDER BY pick(i, 'order', 1000000007), i"""


def places_query(count: int) -> str:
    chance = random.Random(SEED)
    return f"""
        SELECT i, '<http://atlas.example.org/place/' || (100000 + i) || '>' AS entry,
               '<http://survey.example.org/feature/' || (7000000 + i * 7) || '/>' AS feature,
               ['Village', 'Village', 'Village', 'Town', 'Town', 'City'][1 + pick(i, 'kind', 6)] AS kind,
               {words(chance, 40000, (2, 3))}[1 + pick(i, 'name', 40000)]
                   || ['', 'ton', 'by', ' Falls', 'burg', ' Bay', 'ville', 'ford'][1 + pick(i, 'ending', 8)] AS name,
               pick(i, 'lat', 13000000) - 6000000 AS lat,
               pick(i, 'long', 36000000) - 18000000 AS long,
               20 + pick(i, 'people', 1000) * pick(i, 'people again', 1000) // 10 AS people,
               pick(i, 'nation', {COUNTRIES}) AS nation
        FROM range({count}) AS numbers(i)"""


def places(triples: int) -> Path:
    """A folder with atlas.nt and survey.nt, which have about that many triples together."""
    select = places_query(max(triples // TRIPLES_PER_PLACE, 1))

    def generate(folder: Path) -> None:
        with connect() as database:
            database.execute(f"{MACROS} CREATE TABLE places AS {select}")
            for name, entries in [("atlas.nt", ATLAS), ("survey.nt", SURVEY)]:
                # The writer ends each entry's last line.
                lines = f"SELECT rtrim(text, chr(10)) FROM ({entries}) AS entries(text)"
                options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''"
                database.execute(f"COPY ({lines}) TO {quoted(folder / name)} ({options})")

    return cached(f"places-{triples}", MACROS + ATLAS + SURVEY + select, generate)
