"""`limno tabulate` turns a graph into tables that hold all of it, under safe names, and that serve as a lake."""

import csv
import itertools
import random
import re

import pytest

EX = "http://example.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
PREFIX = f"@prefix : <{EX}> .\n"
PLACES = (
    PREFIX
    + """
:paris a :City, :Capital ; :in :france, :europe ; :owns :louvre .
:rome  a :City ; :in :italy ; :density 2236 .
:lyon  a :City .
:louvre :opened 1793 .
"""
)


def read_lake(folder):
    """Each file's rows, the header first, with the example namespace left out."""
    lake = {}
    for path in folder.iterdir():
        with path.open(newline="") as file:
            lake[path.name] = [[cell.removeprefix(EX) for cell in row] for row in csv.reader(file)]
    return lake


def tabulate(limno, graph, *options, name="graph.ttl", output="lake"):
    limno.write(name, graph)
    result = limno.json("tabulate", name, "-o", output, *options, code=0)
    lake = read_lake(limno.folder / output)
    assert result["tables"] == len(lake)
    assert {
        file["file"]: ([column["name"] for column in file["columns"]], file["rows"]) for file in result["files"]
    } == {file: (rows[0], len(rows) - 1) for file, rows in lake.items()}
    return result, lake


def triples_in(result, lake):
    """What the tables say, by the predicates and classes that the JSON gives."""
    triples = set()
    for file in result["files"]:
        for row in lake[file["file"]][1:]:
            if file["class"]:
                triples.add((row[0], TYPE, file["class"].removeprefix(EX)))
            for column, cell in zip(file["columns"], row, strict=True):
                if column["predicate"] and cell:
                    triples.add((row[0], column["predicate"].removeprefix(EX), cell))
    return triples


def random_graph(seed):
    """Some properties are rare, some have many values, and some subjects have no class or several."""
    chance = random.Random(seed)
    triples = set()
    for subject in range(chance.choice([5, 60, 400])):
        for kind in chance.sample(range(3), chance.choice([0, 1, 1, 2])):
            triples.add((f"s{subject}", TYPE, f"C{kind}"))
        for predicate, (share, most) in enumerate([(1, 1), (0.5, 2), (0.3, 4), (0.2, 9), (0.006, 1), (0.05, 1)]):
            for _ in range(chance.randint(1, most) if chance.random() < share else 0):
                triples.add(
                    (f"s{subject}", f"p{predicate}", chance.choice(["v", "a,b ", "é"]) + str(chance.randrange(30)))
                )
    lines = [
        f"<{EX}{s}> <{TYPE}> <{EX}{o}> ." if p == TYPE else f'<{EX}{s}> <{EX}{p}> "{o}" .'
        for s, p, o in sorted(triples)
    ]
    chance.shuffle(lines)
    return triples, "\n".join(lines) + "\n"


def test_a_table_for_each_predicate(limno):
    _, lake = tabulate(limno, PLACES)
    assert lake == {
        "type.csv": [["subject", "type"], ["paris", "City"], ["paris", "Capital"], ["rome", "City"], ["lyon", "City"]],
        "in.csv": [["subject", "in"], ["paris", "france"], ["paris", "europe"], ["rome", "italy"]],
        "owns.csv": [["subject", "owns"], ["paris", "louvre"]],
        "density.csv": [["subject", "density"], ["rome", "2236"]],
        "opened.csv": [["subject", "opened"], ["louvre", "1793"]],
    }


def test_a_wide_table_for_each_class(limno):
    _, lake = tabulate(limno, PLACES, "--shape", "class")
    assert lake == {
        "City.csv": [
            ["subject", "in_1", "in_2", "owns", "density"],
            ["paris", "france", "europe", "louvre", ""],
            ["rome", "italy", "", "", "2236"],
            ["lyon", "", "", "", ""],
        ],
        "Capital.csv": [["subject", "in_1", "in_2", "owns"], ["paris", "france", "europe", "louvre"]],
        "untyped.csv": [["subject", "opened"], ["louvre", "1793"]],
    }


@pytest.mark.parametrize("shape", ["binary", "class"])
@pytest.mark.parametrize("seed", range(6))
def test_the_tables_hold_the_graph_and_no_more(limno, shape, seed):
    triples, text = random_graph(seed)
    result, lake = tabulate(limno, text, "--shape", shape, "--threads", "3", name="graph.nt")
    assert triples_in(result, lake) == triples
    assert (result["triples"], result["left_out"]) == (len(triples), 0)
    assert tabulate(limno, text, "--shape", shape, "--threads", "1", name="graph.nt", output="again")[1] == lake


@pytest.mark.parametrize("shape", ["binary", "class"])
@pytest.mark.parametrize("seed", range(3))
def test_what_min_rows_leaves_out_is_counted(limno, shape, seed):
    triples, text = random_graph(seed)
    result, lake = tabulate(limno, text, "--shape", shape, "--min-rows", "20", name="graph.nt")
    assert all(len(rows) > 20 for rows in lake.values())
    assert result["left_out"] == len(triples - triples_in(result, lake))


@pytest.mark.parametrize("seed", range(3))
def test_subtables_are_all_pairs_and_triples_of_columns_with_enough_rows(limno, seed):
    result, lake = tabulate(limno, random_graph(seed)[1], "--subtables", "--min-rows", "12", name="graph.nt")
    expected = {}
    for wide in (file["file"] for file in result["files"] if file["kind"] == "class"):
        header = lake[wide][0]
        for chosen in (c for size in (2, 3) for c in itertools.combinations(range(1, len(header)), size)):
            rows = [[row[0], *(row[i] for i in chosen)] for row in lake[wide] if any(row[i] for i in chosen)]
            if len(rows) > 12:
                expected[f"{wide.removesuffix('.csv')}.{'+'.join(rows[0][1:])}.csv"] = rows
    assert {file["file"]: lake[file["file"]] for file in result["files"] if file["kind"] == "subtable"} == expected


def test_subtables_need_a_hundred_rows_by_default(limno):
    graph = PREFIX + "".join(f":s{i} a :C ; :a 1 ; :b 2 .\n" for i in range(99))
    assert set(tabulate(limno, graph, "--subtables")[1]) == {"C.csv"}
    assert set(tabulate(limno, graph + ":t a :C ; :b 3 .", "--subtables")[1]) == {"C.csv", "C.a+b.csv"}


def test_subtables_of_a_very_wide_class_come_from_its_fullest_columns(limno):
    # Only combinations with `full` have enough rows, which keeps the files few.
    graph = PREFIX + "".join(f":s0 :p{i} {i} .\n" for i in range(60)) + ":s0 :full 1 . :s1 :full 2 ."
    limno.write("graph.ttl", graph)
    done = limno.run("tabulate", "graph.ttl", "-o", "lake", "--subtables", "--min-rows", "2", code=0)
    assert "1 class has over 32 columns" in done.stderr
    assert len(list((limno.folder / "lake").iterdir())) == 1 + 31 + 31 * 30 // 2


def test_many_values_and_rare_properties_go_to_side_tables(limno):
    graph = PREFIX + "".join(f":s{i} a :C ; :id {i} ; :link :s0 . :s0 :link :t{i} .\n" for i in range(200))
    _, lake = tabulate(limno, graph + ":s7 :rare 1 .", "--shape", "class")
    assert {file: (rows[0], len(rows) - 1) for file, rows in lake.items()} == {
        "C.csv": (["subject", "id"], 200),
        "C.link.csv": (["subject", "link"], 400),
        "C.rare.csv": (["subject", "rare"], 1),
    }


def test_languages_stay_apart(limno):
    graph = PREFIX + ':w a :C ; :name "Wien"@de, "Vienna"@en, "W" .'
    assert tabulate(limno, graph)[1]["name.csv"] == [
        ["subject", "name", "name_language"],
        ["w", "Wien", "de"],
        ["w", "Vienna", "en"],
        ["w", "W", ""],
    ]
    assert tabulate(limno, graph, "--shape", "class", output="wide")[1] == {
        "C.csv": [["subject", "name_de", "name_en", "name"], ["w", "Wien", "Vienna", "W"]]
    }


def test_texts_are_kept_to_the_letter(limno):
    _, lake = tabulate(limno, PREFIX + r':s :p "007", 1.50, "say \"hi\",\nthen go", " padded ", "" .')
    assert [row[1] for row in lake["p.csv"][1:]] == ["007", "1.50", 'say "hi",\nthen go', " padded ", ""]


@pytest.mark.parametrize("shape", ["binary", "class"])
def test_any_iri_gives_a_safe_and_distinct_name(limno, shape):
    parts = ["name", "Name", "x/name", "name-2", "name_1", "subject", "untyped", "#", "%2E%2E%2F%2E%2E%2Fout", "%00%FF"]
    parts += [
        ".hidden",
        "-rf",
        "a=b",
        "a.b",
        "a+b",
        "*",
        "CON",
        "2024",
        "名前",
        "caf%C3%A9",
        "cafe\u0301",
        "a%E2%80%AEb",
    ]
    parts += ["é" * 300, "é" * 301, "%", "end/"]
    iris = [EX + part for part in parts] + ["urn:isbn:1"]
    graph = "".join(f'<{EX}s{i}> a <{iri}> . <{EX}all> <{iri}> "{i}" .\n' for i, iri in enumerate(iris))
    result, lake = tabulate(limno, graph + f'<{EX}all> <{EX}name> "twice" .', "--shape", shape)

    assert len(lake) == len({file.casefold() for file in lake}) == len(iris) + 1
    assert all(re.fullmatch(r"[^\W\d_][\w\u0301-]*\.csv", file) and len(file.encode()) < 64 for file in lake)
    assert {"名前.csv", "out.csv", "end.csv", "name-2.csv"} <= set(lake)
    assert "CON.csv" not in lake
    assert all(len({name.casefold() for name in rows[0]}) == len(rows[0]) for rows in lake.values())
    assert len(triples_in(result, lake)) == 2 * len(iris) + 1
    assert sorted(path.name for path in limno.folder.iterdir()) == ["graph.ttl", "lake"]
    indexed = limno.json("index", "lake", "-o", "lake.index", code=0)
    assert (indexed["tables"], indexed["skipped"]) == (len(lake), [])


def test_the_longest_names_fit_in_that_of_a_subtable(limno):
    long = "x" * 300
    graph = PREFIX + f":s a :{long} ; :{long}a 1, 2 ; :{long}b 3 ."
    assert len(tabulate(limno, graph, "--subtables", "--min-rows", "1")[1]) == 5


def test_prefixes_tell_namesakes_apart(limno):
    graph = PREFIX + "@prefix v: <http://example.org/v/> . @prefix dc: <http://purl.org/dc/elements/1.1/> .\n"
    _, lake = tabulate(limno, graph + ":s v:title 1 ; dc:title 2 ; dc:subject 3 ; dc:date 4 .")
    assert set(lake) == {"v_title.csv", "dc_title.csv", "dc_subject.csv", "date.csv"}


def test_graphs_are_taken_as_one(limno):
    limno.write("more.trig", PREFIX + ":g { :rome :in :italy, :europe } :h { :rome :in :europe . [] :in :rome }")
    limno.write("other.ttl", PREFIX + "[] :in :rome .")
    limno.write("graph.ttl", PLACES)
    limno.run("tabulate", "graph.ttl", "more.trig", "other.ttl", "-o", "lake", code=0)
    rows = read_lake(limno.folder / "lake")["in.csv"][1:]
    assert rows[:4] == [["paris", "france"], ["paris", "europe"], ["rome", "italy"], ["rome", "europe"]]
    assert len(rows) == 6
    assert len({subject for subject, _ in rows[4:] if subject.startswith("_:")}) == 2


def test_a_graph_with_no_triples_gives_an_empty_lake(limno):
    assert tabulate(limno, PREFIX)[1] == {}


def test_other_files_in_the_folder_stay_and_are_told_of(limno):
    tabulate(limno, PLACES)
    done = limno.run("tabulate", "graph.ttl", "-o", "lake", "--shape", "class", code=0)
    assert "lake also holds 5 other CSV files" in done.stderr
    assert len(read_lake(limno.folder / "lake")) == 8


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["graph.ttl", "-o", "lake", "--shape", "wide"], "bad-option"),
        (["graph.ttl", "-o", "lake", "--shape", "binary", "--subtables"], "bad-option"),
        (["data/type.csv", "-o", "lake"], "not-a-graph"),
        (["graph.ttl", "broken.nt", "-o", "lake"], "broken-rows"),
        (["graph.ttl", "-o", "graph.ttl"], "output-is-input"),
        (["data", "-o", "data/lake", "--with", 'as = "graph"'], "output-is-input"),
        (["data/type.csv", "-o", "data", "--with", 'as = "graph"'], "output-is-input"),
        (["graph.ttl", "-o", "broken.nt"], "cannot-write"),
        (["graph.ttl", "-o", "blocked"], "cannot-write"),
    ],
)
def test_after_an_error_nothing_has_changed(limno, arguments, code):
    limno.write("graph.ttl", PLACES)
    limno.write("broken.nt", f"<{EX}a> <{EX}p> <{EX}b> .\n<{EX}a> <{EX}p> .\n")
    limno.write("data/type.csv", "id,type\n1,a\n")
    limno.write("blocked/in.csv", "old\n")
    limno.write("blocked/type.csv/keep", "")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in limno.folder.rglob("*")}

    before = contents()
    result = limno.json("tabulate", *arguments, code=2)
    assert ([error["code"] for error in result["errors"]], result["tables"]) == ([code], 0)
    assert contents() == before


@pytest.mark.parametrize("shape", ["binary", "class"])
def test_mondial_serves_as_a_lake(limno, public_data, shape):
    """From a city's IRI alone, the lake tells how far north-east it lies."""
    graph = public_data / "graphs/mondial/mondial-europe.n3.gz"
    made = limno.json("tabulate", graph, "-o", "lake", "--shape", shape, code=0)
    assert (made["triples"], made["left_out"]) == (64_566, 0)
    indexed = limno.json("index", "lake", "-o", "lake.index", code=0)
    assert (indexed["tables"], indexed["skipped"]) == (made["tables"], [])

    pattern = "?city a :City ; :latitude ?latitude ; :longitude ?longitude"
    query = f"SELECT ?city (?latitude + ?longitude AS ?northeast) WHERE {{ {pattern} }}"
    limno.run("query", graph, "--sparql", query, "-o", "cities.csv", code=0)
    useful = {"latitude.csv", "longitude.csv"} if shape == "binary" else {"City.csv"}

    found = limno.json("search", "lake.index", "cities.csv", "--on", "city", code=0)["candidates"]
    assert useful <= {one["table"] for one in found if (one["column"], one["containment"]) == ("subject", 1)}

    task = ["--on", "city", "--target", "northeast", "--splits", "1"]
    result = limno.json("augment", "lake.index", "cities.csv", *task, code=0)
    assert result["base_score"] < 0.1
    assert result["score"] > 0.9
    assert useful <= {join["table"] for join in result["joins"]}
