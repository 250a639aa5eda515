"""`limno profile` on graphs: its figures against a plain count, its limits, and its page."""

import itertools
import random
from collections import Counter, defaultdict
from html.parser import HTMLParser

import pytest

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
XSD = "http://www.w3.org/2001/XMLSchema#"
LITERALS = {
    '"{}"': (XSD + "string", None),
    f'"{{}}"^^<{XSD}integer>': (XSD + "integer", None),
    '"{}"@en': ("http://www.w3.org/1999/02/22-rdf-syntax-ns#langString", "en"),
    '"{}"@de-ch': ("http://www.w3.org/1999/02/22-rdf-syntax-ns#langString", "de-ch"),
}


def graph_of(limno, *arguments):
    return limno.json("profile", *arguments, code=0)["sources"][0]["graph"]


def multiplicity(nodes):
    counts = Counter(nodes).values()
    return {"count": len(counts), "several": sum(n > 1 for n in counts), "min": min(counts), "max": max(counts)}


def ranked(names, field="triples"):
    counts = sorted(Counter(names).items(), key=lambda item: (-item[1], item[0]))
    return [{"name": name.strip("<>"), field: count} for name, count in counts]


@pytest.mark.parametrize("seed", range(4))
def test_figures_agree_with_a_plain_count(limno, seed):
    draw = random.Random(seed)
    nodes = [f"<http://x/n{i}>" for i in range(10 * 4**seed)] + [f"_:b{i}" for i in range(10)]
    literals = {form.format(i): facts for form, facts in LITERALS.items() for i in range(9)}
    statements = []
    for _ in range(6 * len(nodes)):
        if draw.random() < 0.2:
            edge = TYPE, f"<http://x/C{draw.randrange(5)}>"
        else:
            edge = f"<http://x/p{int(draw.expovariate(0.4))}>", draw.choice(draw.choice([nodes, list(literals)]))
        triple = draw.choice(nodes), *edge
        statements += [(*triple, name) for name in draw.choices(["", "<http://x/g>", "<http://x/h>"], k=2)]
    limno.write("g.nq", "".join(" ".join(statement) + " .\n" for statement in statements))
    graph = graph_of(limno, "g.nq")
    assert graph == graph_of(limno, "g.nq", "--threads", 1)

    triples = {statement[:3] for statement in statements}
    classes, properties = defaultdict(set), defaultdict(set)
    for s, p, o in triples:
        properties[s].add(p.strip("<>"))
        classes[s] |= {o} if p == TYPE else set()
    assert (graph["triples"], graph["subjects"]) == (len(triples), len(properties))
    assert graph["untyped_subjects"] == sum(not classes[s] for s in properties)
    assert graph["graphs"] == ranked(name for *_, name in set(statements) if name)

    assert [{key: item[key] for key in ("name", "triples")} for item in graph["properties"]] == ranked(
        p for _, p, _ in triples
    )
    for item in graph["properties"]:
        subjects, objects = zip(*[(s, o) for s, p, o in triples if p == f"<{item['name']}>"], strict=True)
        assert (item["subjects"], item["objects"]) == (multiplicity(subjects), multiplicity(objects))
        assert [item["iris"], item["blanks"], item["literals"]] == [sum(o[0] == c for o in objects) for c in '<_"']
        assert item["untyped"] == sum(o not in literals and not classes[o] for o in objects)
        assert item["datatypes"] == ranked(literals[o][0] for o in objects if o in literals)
        assert item["languages"] == ranked(literals[o][1] for o in objects if o in literals and literals[o][1])
        assert item["object_classes"] == ranked(name for o in objects for name in classes[o])

    instances = ranked((o for _, p, o in triples if p == TYPE), "instances")
    assert [{key: item[key] for key in ("name", "instances")} for item in graph["classes"]] == instances
    for item in graph["classes"]:
        uses = defaultdict(list)
        for s, p, _ in triples:
            if p != TYPE and f"<{item['name']}>" in classes[s]:
                uses[p.strip("<>")].append(s)
        found = {use["name"]: use["subjects"] for use in item["properties"]}
        assert found == {name: multiplicity(subjects) for name, subjects in uses.items()}

    sets = Counter(map(frozenset, properties.values()))
    assert graph["property_set_count"] == len(sets)
    assert [item["subjects"] for item in graph["property_sets"]] == [count for _, count in sets.most_common(100)]
    assert all(sets[frozenset(item["properties"])] == item["subjects"] for item in graph["property_sets"])
    pairs = Counter(frozenset(pair) for own in properties.values() for pair in itertools.combinations(own, 2))
    assert {frozenset(item["properties"]): item["subjects"] for item in graph["property_pairs"]} == pairs


def test_thousands_of_classes_and_properties_on_one_node(limno):
    lines = (f"<x:n> {TYPE} <http://x/{i}/C> .\n<x:n> <http://x/{i}/p> <x:n> .\n" for i in range(2000))
    limno.write("g.nt", "".join(lines))
    graph = graph_of(limno, "g.nt")
    assert (len(graph["properties"]), len(graph["property_pairs"])) == (2001, 100 * 99 // 2)
    assert [len(item["properties"]) for item in graph["classes"]] == [200] * 1000 + [0] * 1000
    assert max(len(item["object_classes"]) for item in graph["properties"]) == 20
    assert "and 1,985 more" in limno.run("profile", "g.nt", "--report", "p.html", code=0).stdout


def test_a_graph_with_no_triples(limno):
    limno.write("g.ttl", "@prefix ex: <http://example.org/> .\n")
    assert graph_of(limno, "g.ttl", "--report", "p.html")["triples"] == 0
    assert "0 triples" in limno.run("profile", "g.ttl", code=0).stdout


def test_terms_stay_text_on_the_page_and_the_terminal(limno):
    limno.write("g.ttl", '<x:a> a "<script>\\u001B[2J</script>" ; <x:p> 1 .\n')
    limno.write("t.csv", "a,b\n1,2\n")
    assert "\x1b" not in limno.run("profile", "g.ttl", "t.csv", "--report", "p.html", code=0).stdout
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed((limno.folder / "p.html").read_text())
    assert "svg" in tags and "script" not in tags
    assert any("<script>" in text for text in texts) and {"triples", "columns"} <= set(texts)
