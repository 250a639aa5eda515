"""RDF/XML: the grammar against pyoxigraph, and what becomes of bad descriptions and entities."""

import bz2
import gzip
import random
import re

import pyoxigraph as ox
import pytest

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
BASE = "http://e.org/dir/file"
ROOT = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:e="http://e.org/v#">'
GOOD = '<e:T rdf:about="urn:good"/>'


def document(*lines, prolog=""):
    return "\n".join([prolog + ROOT, *lines, "</rdf:RDF>\n"])


def canonical(data, syntax):
    dataset = ox.Dataset(ox.parse(data, syntax, base_iri=BASE))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def convert(limno, content, name="g.rdf", options="", code=0):
    limno.write(name, content)
    return limno.run("convert", name, "-o", "out.nt", "--with", f'base = "{BASE}"{options}', code=code)


def triples(limno):
    return canonical((limno.folder / "out.nt").read_bytes(), ox.RdfFormat.N_TRIPLES)


class Writer:
    """Random descriptions that use every production but XML literals, which pyoxigraph does not canonicalise."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self):
        self.count += 1
        return f"n{self.count}"

    def scope(self):
        return self.pick("", "", ' xml:lang="en-GB"', ' xml:lang="de"', ' xml:base="http://f.org/a/b?q"')

    def iri(self):
        return self.pick("", "#f", "x/y", "../up", "/top", "?q=1&amp;r", "&ns;thing", "urn:é")

    def node(self, depth):
        name = self.pick("rdf:Description", "e:T", "rdf:Bag")
        subject = self.pick("", f' rdf:about="{self.iri()}"', f' rdf:ID="{self.fresh()}"', ' rdf:nodeID="b"')
        attributes = self.pick("", f' e:a="{self.fresh()} &lt;"', ' rdf:type="http://e.org/v#U"')
        properties = "\n".join(self.property(depth) for _ in range(self.random.randrange(4)))
        return f"<{name}{self.scope()}{subject}{attributes}>{properties}</{name}>"

    def property(self, depth):
        name = self.pick("e:p", "e:q", "rdf:li")
        forms = [
            lambda: ("", self.pick("", "a &amp; b", " two\nlines ", "<![CDATA[<x>]]>", '&#233;"\\')),
            lambda: (' rdf:datatype="&ns;type"', "12"),
            lambda: (f' rdf:resource="{self.iri()}"' + self.pick("", ' e:a="1"'), ""),
            lambda: (self.pick(' rdf:nodeID="b"', f' e:a="{self.fresh()}"'), ""),
            lambda: ("", f"\n{self.node(depth - 1)}\n"),
            lambda: (' rdf:parseType="Resource"', self.property(depth - 1)),
            lambda: (
                ' rdf:parseType="Collection"',
                "".join(self.node(depth - 1) for _ in range(self.random.randrange(3))),
            ),
        ]
        attributes, content = self.pick(*(forms if depth > 0 else forms[:4]))()
        reified = self.pick("", "", f' rdf:ID="{self.fresh()}"')
        return f"<{name}{self.scope()}{reified}{attributes}>{content}</{name}>"


@pytest.mark.parametrize("seed", range(40))
def test_gives_the_graph_that_pyoxigraph_does(limno, seed):
    writer = Writer(seed)
    prolog = '<!DOCTYPE rdf:RDF [<!ENTITY ns "http://e.org/ns/">]>'
    text = document(GOOD, *(writer.node(3) for _ in range(6)), prolog=prolog)
    convert(limno, text, options=", strict = true")
    assert triples(limno) == canonical(text, ox.RdfFormat.RDF_XML)


WORD = document('<rdf:Description rdf:about="urn:a" e:p="Tromsø"/>')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.owl", WORD),
        ("g.xml", f"<!-- <licence> {'x' * 9000} -->{WORD}"),
        ("g", WORD),
        ("g.rdf.gz", gzip.compress(WORD.encode(), mtime=0)),
        ("g.xml.bz2", bz2.compress(WORD.encode())),
        ("g.xml", ('<?xml version="1.0" encoding="UTF-16"?>' + WORD).encode("utf-16")),
        ("g.rdf", ('\n<?xml version="1.0" encoding="windows-1252"?>' + WORD).encode("cp1252")),
        ("g.rdf", f'<Description xmlns="{RDF}" xmlns:e="http://e.org/v#" about="urn:a" e:p="Tromsø"/>'),
        ("g.rdf", document('<rdf:Description rdf:about="urn:a"><e:p>Tro<!-- c -->msø</e:p></rdf:Description>')),
        ("g.owl", '@prefix e: <http://e.org/v#> .\n<urn:a> e:p "Tromsø" .\n'),
    ],
    ids=range(10),
)
def test_is_known_however_it_was_saved(limno, name, content):
    convert(limno, content, name)
    assert triples(limno) == ['<urn:a> <http://e.org/v#p> "Tromsø"']


def test_an_xml_literal_is_canonical(limno):
    markup = """a &gt; <e:b z='"' e:y="1" a="2"><e:i/><!--c--></e:b><p xmlns="urn:h"><q xmlns=""/></p>"""
    convert(limno, document(f'<rdf:Description><e:p rdf:parseType="Literal">{markup}</e:p></rdf:Description>'))
    (quad,) = ox.parse(path=limno.folder / "out.nt")
    assert quad.object.datatype.value == RDF + "XMLLiteral"
    assert quad.object.value == (
        'a &gt; <e:b xmlns:e="http://e.org/v#" a="2" z="&quot;" e:y="1"><e:i></e:i><!--c--></e:b>'
        '<p xmlns="urn:h"><q xmlns=""></q></p>'
    )


def test_each_triple_has_the_line_of_its_tag(limno):
    lines = ['<e:T rdf:about="urn:a">', "<e:p>two", "lines</e:p>", "<e:q>", '<e:T rdf:about="urn:b"/>', "</e:q></e:T>"]
    limno.write("g.rdf", document(*lines))
    limno.write("rules.limno", "rule r: never g(t)")
    report = limno.run("check", "rules.limno", "g.rdf", "--examples", "10", code=1).stdout
    assert [line for line in range(1, 9) if f"g.rdf:{line}" in report] == [2, 3, 5, 6]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("text", "text stands where only elements may"),
        ("<e:p>text<e:T/></e:p>", "both text and an element"),
        ("<e:p><e:T/><e:T/></e:p>", "has its value already"),
        ('<e:p rdf:resource="urn:x">text</e:p>', "has its value already"),
        ('<e:p rdf:resource="urn:x" rdf:nodeID="n"/>', "exclude each other"),
        ('<e:p rdf:about="urn:x"/>', "not rdf:about"),
        ('<e:p rdf:resource="a b"/>', "must be written %20"),
        ('<e:p rdf:nodeID="a:b"/>', "must be an XML name"),
        ('<e:p rdf:ID="i"/><e:q rdf:ID="i"/>', "is used twice"),
        ('<e:p xml:lang="en_GB">x</e:p>', "not a language tag"),
        ('<e:p><e:T rdf:about="urn:x" rdf:nodeID="n"/></e:p>', "only one of"),
        ("<e:p><rdf:li/></e:p>", "cannot describe a resource"),
        ("<rdf:Description/>", "where a property should"),
        ('<e:p rdf:bagID="b"/>', "cannot be an attribute"),
        ("<e:p>a & b</e:p>", "not well-formed"),
        ("<e:p><e:T><e:q>a < b</e:q></e:T></e:p>", "not well-formed"),
        ("<e:p>\x01<!-- </e:T> --></e:q>", "not well-formed"),
        ("<f:p/>", "is not declared"),
        ("<p/>", "in no namespace"),
        ("<e:p>&outside;</e:p>", "never fetched"),
        ("<e:p>&unknown;</e:p>", "not declared in the file itself"),
        ('<e:p rdf:resource="&unknown;x"/>', "not declared in the file itself"),
        pytest.param("<e:p><e:T>" * 600 + "</e:T></e:p>" * 600, "which is the limit", id="deep"),
    ],
)
def test_a_bad_description_costs_only_itself(limno, bad, cause):
    limno.write("outside.txt", "never read")
    limno.write("outside.dtd", '<!ENTITY unknown "never read">')
    prolog = '<!DOCTYPE rdf:RDF SYSTEM "outside.dtd" [<!ENTITY outside SYSTEM "outside.txt">]>'
    lines = [GOOD, '<e:T rdf:about="urn:bad" xml:lang="fr"><e:p>lost</e:p>', bad, "</e:T>", '<e:T e:p="kept"/>']
    text = document(*lines, prolog=prolog)
    done = convert(limno, text, options=', bad_rows = "warn"')
    assert "1 broken row was left out: g.rdf:4" in done.stdout + done.stderr
    assert cause in done.stdout + done.stderr
    assert triples(limno) == canonical(document(GOOD, lines[-1]), ox.RdfFormat.RDF_XML)
    assert "g.rdf:4: " in convert(limno, text, options=", strict = true", code=2).stderr


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_reading_goes_on_after_each_flaw_in_a_long_file(limno, line_end):
    flawed = {0, 1, 4_000, 9_999, 19_999}
    lines = [f'<e:T rdf:about="&ns;{n}" e:p="a {"&" if n in flawed else "and"} b"/>' for n in range(20_000)]
    text = document(*lines, prolog='\n<!DOCTYPE rdf:RDF [\n<!ENTITY ns "urn:n">]>\n').replace("\n", line_end)
    done = convert(limno, text, options=', bad_rows = "warn"')
    assert re.findall(r"g\.rdf:(\d+)", done.stdout + done.stderr) == [str(n + 5) for n in sorted(flawed)]
    subjects = {quad.subject.value for quad in ox.parse(path=limno.folder / "out.nt")}
    assert subjects == {f"urn:n{n}" for n in range(20_000) if n not in flawed}


def nested_entities():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return document("<e:T><e:p>&e9;</e:p></e:T>", prolog=f'<!DOCTYPE rdf:RDF [<!ENTITY e0 "0123456789">{entities}]>')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(GOOD, "<e:T><e:p>a & b</e:p>", GOOD), "g.rdf:3: it is not well-formed XML"),
        (document(GOOD)[:-12], "it ends too soon"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="urn:o"/>', "it is not RDF/XML"),
        (nested_entities(), "which is the limit"),
    ],
    ids=range(4),
)
def test_what_cannot_be_read_is_an_error(limno, content, message):
    assert message in convert(limno, content, code=2).stderr
