"""The benchmarks at a small size. They compare every answer with a peer's, on tables of several morsels and blocks."""

import re
import subprocess
import sys

import pytest

# Every rule but those whose pairs DuckDB would take long to list.
RULES = "^(?!(three_orders|price_discount|transit_overlap)$)"


@pytest.mark.parametrize("name", ["tax-rules", "tax", "tpch"])
def test_answers_agree_with_duckdb(name, program, root):
    size = ["--rows", "200000", "--scale", "0.025", "--repeats", "1", "--limit", "300", "--rule", RULES]
    done = subprocess.run([sys.executable, "-m", "bench", name, *size], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout


def test_answers_agree_with_pyoxigraph(program, root):
    command = [sys.executable, "-m", "bench", "places", "--rows", "200000", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout
    assert re.search(r"violations: same_latitude [1-9]", done.stdout)


@pytest.mark.parametrize(("name", "line"), [("accuracy", "entity rules alone"), ("people", "pairwise F1")])
def test_accuracy_is_reported(name, line, program, root):
    size = ["--rows", "30000", "--scale", "0.01", "--repeats", "1"]
    done = subprocess.run([sys.executable, "-m", "bench", name, *size], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(line) == 2


def test_updates_agree_with_a_full_check(program, root):
    command = [sys.executable, "-m", "bench", "updates", "--rows", "100000", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout


def test_a_review_agrees_with_a_fresh_ranking(program, root):
    command = [sys.executable, "-m", "bench", "review", "--rows", "1000000"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "100,000 suspects at first, and 97,600 in the end" in done.stdout


def test_reconciling_finds_exactly_the_planted_faults(program, root):
    command = [sys.executable, "-m", "bench", "warehouse", "--rows", "100000", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout
    assert len(re.findall(r"([1-9]\d+) faults were planted, and there are \1 findings", done.stdout)) == 2


def test_search_in_a_refreshed_index_agrees_with_a_scan(program, root):
    command = [sys.executable, "-m", "bench", "lake", "--scale", "0.02", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout
    assert re.search(r"found [1-9]\d* candidates", done.stdout)


def test_augment_is_scored_beside_the_papers_pipeline(program, public_data, root):
    command = [sys.executable, "-m", "bench", "augment", "--rule", "nba", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"score on the same splits +0\.[34]\d+ +0\.[234]\d+", done.stdout)


@pytest.mark.parametrize(("name", "line"), [("scaling", "atoms in a chain: 5"), ("cliffs", "100 files, parquet")])
def test_many_rules_and_awkward_tables_agree_with_duckdb(name, line, program, root):
    command = [sys.executable, "-m", "bench", name, "--rows", "100000", "--repeats", "1"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answers that differ: 0." in done.stdout
    assert line in done.stdout


def test_the_chart_shows_the_figures_of_its_page(root, tmp_path):
    draw = "import sys; from bench import chart; chart.draw(chart.bars(chart.PAGE.read_text()), sys.argv[1])"
    subprocess.run([sys.executable, "-c", draw, tmp_path / "fresh.svg"], cwd=root, check=True)

    def labels(path):
        return re.findall(r">([^<>]+)</text>", path.read_text())

    assert labels(root / "docs/benchmarks.svg") == labels(tmp_path / "fresh.svg")
    assert "13 rules, 10M rows of CSV · DuckDB" in labels(tmp_path / "fresh.svg")
