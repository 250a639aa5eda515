"""Queries too deep or too long to be written by hand are refused, and overflow no stack."""

import subprocess

import pytest

MANY = 20_000
BODIES = {
    "groups": "{" * MANY + "}" * MANY,
    "parentheses": "FILTER " + "(" * MANY + "1" + ")" * MANY,
    "sum": "FILTER (1" + " + 1" * MANY + ")",
    "signed numbers": "FILTER (1" + " -1" * MANY + ")",
    "calls": "FILTER " + "str(" * MANY + "1" + ")" * MANY,
    "exists": "FILTER EXISTS {" * MANY + "}" * MANY,
    "subqueries": "{ SELECT * " * MANY + "{}" + "}" * MANY,
    "path": "?s " + "(" * MANY + "a" + ")" * MANY + " ?o",
    "steps": "?s a" + "/a" * MANY + " ?o",
    "blank nodes": "?s a " + "[ a " * MANY + "1" + "]" * MANY,
    "lists": "?s a " + "(" * MANY + ")" * MANY,
    "unions": "{}" + " UNION {}" * MANY,
    "triples": "?s ?p ?o ." * MANY,
}


@pytest.mark.parametrize("name", BODIES)
def test_huge_query_is_refused(name, program, tmp_path):
    (tmp_path / "rules.limno").write_text(f"view v = sparql g {{ SELECT * {{ {BODIES[name]} }} }}\n")
    done = subprocess.run([program, "check", "rules.limno"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "error[limit]" in done.stdout + done.stderr
