"""N-Triples, N-Quads, Turtle and TriG: the W3C suites, pyoxigraph as a peer, and files with flaws."""

import bz2
import gzip
import random
import re

import pyarrow as pa
import pyoxigraph as ox
import pytest

import w3c
from tables import convert, lines_of, read, refusal

EX = "http://example.org/"
HEADER = f"@prefix : <{EX}> .\n"
WARN = 'bad_rows = "warn"'
TURTLE_BASE = "https://w3c.github.io/rdf-tests/rdf/rdf11/rdf-turtle/"


def triple(n, value=None):
    return f"<{EX}s{n // 3}> <{EX}p{n % 3}> {value or f'<{EX}o{n}>'} .\n"


def dump(count):
    return [triple(n) for n in range(count)]


def canonical(text, syntax=ox.RdfFormat.N_QUADS, base=None):
    """The statements, with blank nodes named so that isomorphic graphs are equal."""
    dataset = ox.Dataset(ox.parse(text, syntax, base_iri=base, lenient=True))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def written(limno, data, options=None, **how):
    """The source as N-Quads, and its notes."""
    done = convert(limno, data, "out.nq", options, code=0, **how)
    return (limno.folder / "out.nq").read_bytes().decode(), done.stderr


def objects(limno, data, options=None):
    return [term.removeprefix(f"<{EX}").removesuffix(">") for term in read(limno, data, options).column("object")]


def line_of(limno, data, name):
    rules = f'source t = "{data}" with {WARN}\nrule r: t(x) -> x.object != "<{EX}{name}>"'
    (line,) = lines_of(limno.check(rules)["r"])
    return line


@pytest.mark.parametrize(("suite", "count"), [("rdf-n-triples", 70), ("rdf-n-quads", 87), ("rdf-turtle", 313)])
def test_w3c_suite(limno, public_data, suite, count):
    manifest = w3c.Manifest(w3c.unpack(public_data, suite, limno.folder) / suite / "manifest.ttl")
    failed = []
    for entry in manifest.entries():
        path = w3c.path_of(manifest.object(entry, w3c.MF + "action"))
        done = convert(limno, path, "out.nq", f'strict = true, base = "{TURTLE_BASE}{path.name}"')
        passed = "not-standard" in done.stderr if "Negative" in manifest.kind(entry) else done.returncode == 0
        if passed and manifest.kind(entry).endswith("Eval"):
            expected = w3c.path_of(manifest.object(entry, w3c.MF + "result"))
            passed = canonical((limno.folder / "out.nq").read_bytes()) == canonical(expected.read_bytes())
        if not passed:
            failed.append((path.name, done.stderr))
    assert (len(manifest.entries()), failed) == (count, [])


@pytest.mark.parametrize(
    ("name", "distinct", "note"),
    [
        ("films/source.nt.gz", 17_855, "207 lines were read as Turtle, not being N-Triples (the first is line 44)"),
        ("films/target.nt.gz", 7_018, "1,812 repeated triples were dropped"),
        ("mondial/mondial-europe.n3.gz", 64_566, "read as Turtle"),
    ],
)
def test_real_graphs(limno, public_data, name, distinct, note):
    path = public_data / "graphs" / name
    text, notes = written(limno, path)
    assert text.count("\n") == distinct and note in notes

    def anonymous(quads):
        return sorted(re.sub(r"_:\S+", "_", str(quad)) for quad in set(quads))

    expected = ox.parse(gzip.decompress(path.read_bytes()), ox.RdfFormat.TURTLE, lenient=True)
    assert anonymous(ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True)) == anonymous(expected)


@pytest.mark.parametrize(
    "body",
    [
        "{ :a :b :c } :a :b :d .",
        ":g { :a :b :c . :d :e :f . } :g { :a :b :c, :x ; }",
        "GRAPH :g { :a :b ( 1 [ :c 2.0 ] ) } graph <h> { [ :p true ] } GRAPH [] { :a :b :c }",
        "_:g { _:g :p _:x } [] { _:x :p 1e3 } :empty {} _:x :p :o .",
        "@prefix graph: <x/> . graph:a { graph:a a graph: } BASE <y/> <z> { <a> <b> 'c'@en-GB }",
        "GRAPH { :a :b :c }",
        "GRAPH :g :a :b :c .",
        ":g { :a :b :c } .",
        ":g { :a :b :c",
        ":g { :h { :a :b :c } }",
        ":g { @prefix x: <x> . }",
        ":g { . }",
        "[ :p :o ] { :a :b :c }",
        "( ) { :a :b :c }",
        "'g' { :a :b :c }",
        ":a :b :c :g .",
        ":a :b :c }",
    ],
)
def test_trig_agrees_with_pyoxigraph(limno, body):
    limno.write("t.trig", HEADER + body)
    options = f'strict = true, base = "{EX}"'
    try:
        list(ox.parse(HEADER + body, ox.RdfFormat.TRIG, base_iri=EX))
    except SyntaxError:
        assert "t.trig:2: this is not TriG" in refusal(limno, "t.trig", options)
    else:
        assert canonical(written(limno, "t.trig", options)[0]) == canonical(HEADER + body, ox.RdfFormat.TRIG, EX)


@pytest.mark.parametrize("syntax", [ox.RdfFormat.N_QUADS, ox.RdfFormat.TRIG], ids=["nq", "trig"])
def test_many_chunks_of_random_statements(limno, syntax):
    rng = random.Random(5)
    nodes = [ox.NamedNode(f"{EX}é/{n}") for n in range(40)]
    texts = ["".join(rng.choices("ab .#<>\"'\\\n\r\t\b\0\x7fé😀", k=rng.randrange(40))) for _ in range(30)]
    values = nodes + [ox.Literal(text, language=rng.choice([None, "pt-br"])) for text in texts] + [ox.Literal(1.5)]
    graphs = [ox.DefaultGraph(), *nodes[:2]]
    quads = [ox.Quad(*map(rng.choice, (nodes, nodes[:9], values, graphs))) for _ in range(30_000)]
    name = f"t.{syntax.file_extension}"
    assert limno.write(name, ox.serialize(quads, format=syntax)).stat().st_size > 2 << 20
    text, notes = written(limno, name)
    assert list(ox.parse(text, ox.RdfFormat.N_QUADS)) == list(dict.fromkeys(quads))
    assert f"{len(quads) - len(set(quads)):,} repeated triples" in notes


def test_spellings_of_one_term_are_one_term(limno):
    string = "^^<http://www.w3.org/2001/XMLSchema#string>"
    values = [
        '"é\\t"',
        '"\\u00e9\t"',
        f'"é\\t"{string}',
        f'"é\\u0009" {string}',
        '"a"@en-gb',
        '"a"@EN-GB',
        f"<{EX}\\u0061>",
    ]
    limno.write("t.nt", "".join(triple(0, value) for value in values))
    assert objects(limno, "t.nt") == ['"é\\t"', '"a"@en-gb', "a"]


@pytest.mark.parametrize("name", ["t.nt", "t.ttl"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
        lambda text: bz2.compress(text[:50].encode()) + bz2.compress(text[50:].encode()),
    ],
    ids=["windows", "mac", "utf16", "gzip", "zstd", "bzip2"],
)
def test_files_as_people_save_them(limno, name, save):
    statements = triple(0, '"Łódź"') + triple(1)
    limno.write(name, save("# a comment\n\n" + statements))
    assert written(limno, name)[0] == statements
    assert line_of(limno, name, "o1") == 4


def test_bzip2_serves_every_format(limno):
    packed = bz2.compress(b"a,b\n1,x\n")
    limno.write("t.csv.bz2", packed)
    assert read(limno, "t.csv.bz2").rows == [{"a": "1", "b": "x"}]
    for damaged in (packed[:-5], packed[:20] + b"?" + packed[21:]):
        limno.write("t.csv.bz2", damaged)
        assert "the compressed data is damaged" in refusal(limno, "t.csv.bz2")
    limno.write("t.csv", "BZh9,b\n1,x\n")
    assert read(limno, "t.csv").column("BZh9") == ["1"]


def test_standard_input_is_known_by_its_look(limno):
    triples = "".join(dump(200)) + triple(0, '"</b>"')
    quad = triple(0, f"<{EX}o> <{EX}g>")
    for text in (triples, "oops\n" + triples, gzip.compress(triples.encode())):
        assert written(limno, "-", WARN, stdin=text)[0] == triples
    assert written(limno, "-", "strict = true", stdin=triples + quad)[0] == triples + quad
    assert written(limno, "-", "strict = true", stdin=f"# TriG\nPREFIX : <{EX}>\n:g {{ :s0 :p0 :o }}")[0] == quad
    assert written(limno, "-", 'format = "N-Triples"', stdin="")[0] == ""
    assert read(limno, "-", stdin=f"<{EX}a>\t<{EX}b>\n1\t2\n").column(f"<{EX}b>") == ["2"]
    assert read(limno, "-", stdin="<rows><row><a>1</a></row><row><a>2</a></row></rows>").column("a") == ["1", "2"]


def test_blank_nodes_belong_to_their_file(limno):
    limno.write("g/a.nt", triple(0, "_:x") + triple(1, "_:x") + triple(2))
    limno.write("g/b.ttl", HEADER + ":s0 :p0 _:x, [] ; :p2 :o2 .")
    assert objects(limno, "g") == ["_:t-1.x", "_:t-1.x", "o2", "_:t-2.x", "_:t-2-1"]


def test_flaws_in_a_large_dump_cost_only_their_lines(limno):
    lines = [line.encode() for line in dump(40_000)]
    flaws = {5: b'"open', 15_000: b'"\xe9"', 15_001: b"<a b>", 39_000: b'"""'}
    for at, flaw in flaws.items():
        lines[at] = lines[at].replace(f"<{EX}o{at}>".encode(), flaw)
    lines[20_000] = triple(20_000, "[ a 42 ]").encode()
    lines[30_000] = lines[0]
    limno.write("t.nt", b"".join(lines))
    text, notes = written(limno, "t.nt", WARN)
    assert re.findall(r"t\.nt:(\d+) \(column", notes) == [str(at + 1) for at in flaws]
    assert "1 line was read as Turtle, not being N-Triples (line 20001)" in notes and "since it is not" not in notes
    assert text.count("\n") == 40_000 - len(flaws)
    assert line_of(limno, "t.nt", "o39999") == 40_000
    limno.run("convert", "t=t.nt", "-o", "one.nq", "--with", WARN, "--threads", "1", code=0)
    assert (limno.folder / "one.nq").read_text() == text
    assert "t.nt:6: this is not N-Triples" in refusal(limno, "t.nt", "strict = true")


@pytest.mark.parametrize(
    "tail",
    [
        HEADER + ":s :p :o .\n",
        f"<{EX}s> <{EX}p> <{EX}o> ;\n\n  <{EX}q> <{EX}o> .\n",
        f'<{EX}s> <{EX}p> """\n{"".join(dump(9))}""" .\n',
    ],
)
def test_turtle_that_shows_itself_late(limno, tail):
    text = "".join(dump(20_000)[10:]) + tail
    limno.write("t.nt", text)
    got, notes = written(limno, "t.nt")
    assert "read as Turtle, since it is not N-Triples" in notes
    assert list(ox.parse(got, ox.RdfFormat.N_QUADS)) == list(ox.parse(text, ox.RdfFormat.TURTLE))


def test_a_long_string_spans_chunks(limno):
    limno.write("t.ttl", HEADER + ':s :p """' + "a line\n" * 400_000 + '""", :last .')
    assert objects(limno, "t.ttl") == ['"' + "a line\\n" * 400_000 + '"', "last"]
    assert line_of(limno, "t.ttl", "last") == 400_002


@pytest.mark.parametrize(
    "statement",
    [
        ":s :p :lost, [ :q :lost ; :r ] .",
        ":s :p :lost ;\n  :q no:x ;\n  :r 1.5, 'a. :b :c :d .', <x#y. > .",
        ":s :p :lost",
        ':s :p :lost, "open. :a :b :c .',
        ':s :p "6" pipe. Steel" .',
        ':s :p """\\q\n:a :b :c .\n""" .',
        ':s no:p """\n:a :b :c .\n""" .',
        ":s :p <a b#c> .",
        ":s :p << :a :b :c >> .",
        "{ :a :b :c . :d :e :f . } .",
        "@prefix x <y> .",
        "}",
    ],
)
def test_turtle_goes_on_after_a_broken_statement(limno, statement):
    limno.write("t.ttl", f"{HEADER}:s :p :before .\n{statement}\n:s :p :after .\n")
    assert objects(limno, "t.ttl", WARN) == ["before", "after"]
    assert "1 statement could not be read" in refusal(limno, "t.ttl")


def test_no_triple_of_a_broken_graph_lands_in_another(limno):
    limno.write("t.trig", HEADER + "no:g { :s :p :a . :s :p :b . }\n:g { :s :p :c . :s :p }\n:s :p :d .")
    got = read(limno, "t.trig", WARN)
    assert [(row["object"], row["graph"]) for row in got.rows] == [(f"<{EX}c>", f"<{EX}g>"), (f"<{EX}d>", None)]


def test_damaged_files_never_crash(limno):
    rng = random.Random(7)
    sample = HEADER + ':g { :s a [ :p ( 1 2.5 "é\\n"@en ) ], """x\ny"""^^:t, _:b, <\\u00e9> }\n' + triple(0, '"a"@en')
    for n in range(400):
        text = bytearray(sample.encode())
        for _ in range(rng.randrange(1, 5)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 3, 40])] = bytes(rng.choices(b"\"'\\<>{}[]().;#@^_:\n\r\0\xff", k=2))
        limno.write(f"g/{n}.{rng.choice(['nt', 'nq', 'ttl', 'trig'])}", bytes(text[: rng.randrange(len(text) * 3)]))
    text, _ = written(limno, "g", WARN)
    limno.write("again.nq", text)
    assert written(limno, "again.nq", "strict = true")[0].count("\n") == text.count("\n") > 0


def test_limits(limno):
    limno.write("t.ttl", HEADER + ":s :p " + "[ :p (" * 500 + "1" + ")]" * 500 + ".")
    assert len(objects(limno, "t.ttl")) == 1501
    limno.write("t.ttl", HEADER + ":s :p " + "(" * 100_000)
    assert "t.ttl:2: brackets are nested more than 1,000 deep" in refusal(limno, "t.ttl")
    for name in ("t.nt", "t.ttl"):
        limno.write(name, gzip.compress(triple(0).encode() + b"x" * (65 << 20), compresslevel=1))
        assert f"{name}:2: the line is longer than 64 MiB" in refusal(limno, name)


def test_relative_iris_start_from_the_file(limno):
    limno.write("a b/t.ttl", "<> <p> <../x#y> .")
    (row,) = read(limno, "a b/t.ttl").rows
    assert (row["subject"], row["object"]) == (
        f"<{limno.folder.as_uri()}/a%20b/t.ttl>",
        f"<{limno.folder.as_uri()}/x#y>",
    )
