"""Runs the Python examples in the README and the docs, each page in a process of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# The tests of Spark run its pages, on the cluster that they have started.
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if "```python\n>>> " in page.read_text() and not page.name.startswith("spark")
]


def play(page, folder, *flags):
    command = [sys.executable, ROOT / "tests" / "python_page.py", page, *flags]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_page(page, tmp_path, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = play(page, tmp_path, *(["--accept"] if request.config.option.accept else []))
    if done.returncode:
        pytest.fail(f"{done.stdout}{done.stderr}\nIf the new output is right, run `make accept`.", pytrace=False)


def test_changed_python_output_fails_until_it_is_accepted(tmp_path):
    page = tmp_path / "page.md"
    text = '```text title="a.txt"\none\n```\n\n'
    text += '```python\n>>> print(open("a.txt").read())\n{}\n>>> "1.25 s"\n\'0.01 s\'\n```\n'
    page.write_text(text.format("two"))
    assert play(page, tmp_path).returncode == 1
    assert play(page, tmp_path, "--accept").returncode == 0
    assert page.read_text() == text.format("one\n<BLANKLINE>")
    assert play(page, tmp_path).returncode == 0
