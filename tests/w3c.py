"""Unpacks the W3C test suites, and reads their manifests with pyoxigraph."""

import tarfile
from pathlib import Path
from urllib.parse import unquote, urlparse

import pyoxigraph as ox

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"


def unpack(public_data, name, folder):
    """Unpacks the archive `name`, such as "rdf-turtle", into `folder`, and gives that."""
    with tarfile.open(public_data / "w3c" / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def path_of(node):
    """The file that an IRI of a manifest names."""
    return Path(unquote(urlparse(node.value).path))


class Manifest:
    """A Turtle file whose relative IRIs name the files beside it. Predicates are given as text."""

    def __init__(self, path):
        self.store = ox.Store()
        self.store.load(path=path, format=ox.RdfFormat.TURTLE, base_iri=Path(path).resolve().as_uri())

    def objects(self, subject, predicate):
        """`subject` may be None, for any."""
        return [quad.object for quad in self.store.quads_for_pattern(subject, ox.NamedNode(predicate), None)]

    def object(self, subject, predicate):
        return next(iter(self.objects(subject, predicate)), None)

    def items(self, head):
        """The members of an RDF list."""
        items = []
        while head != ox.NamedNode(RDF + "nil"):
            items.append(self.object(head, RDF + "first"))
            head = self.object(head, RDF + "rest")
        return items

    def entries(self):
        """The tests, in order."""
        return [entry for head in self.objects(None, MF + "entries") for entry in self.items(head)]

    def kind(self, entry):
        """The local name of a test's type, such as "TestTurtleEval"."""
        return self.object(entry, RDF + "type").value.rpartition("#")[2]
