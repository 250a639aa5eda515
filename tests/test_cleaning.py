"""`discover`, `suspects` and `repair` together, on public tables. The floors are just under the measured figures."""

import pytest

from bench.cleaning import UNSCORED, Cleaning
from bench.cleaning_data import read, spoil

pytestmark = pytest.mark.usefixtures("program")


@pytest.mark.parametrize(
    ("name", "detection", "repairs"), [("hospital", 0.98, 0.95), ("flights", 0.95, 0.83), ("beers", 0.97, 0.8)]
)
def test_labelled_errors(public_data, tmp_path, name, detection, repairs):
    dirty, clean = (read(public_data / "errors" / name / file) for file in ("dirty.csv", "clean.csv"))
    cleaning = Cleaning(tmp_path, dirty, UNSCORED.get(name, ()))
    assert cleaning.detection(clean).f1 >= detection
    assert cleaning.repairs(clean).f1 >= repairs
    hold, rules = cleaning.rules_that_hold(clean)
    assert hold >= 0.9 * rules > 0


@pytest.fixture(scope="module")
def countries(public_data):
    return read(public_data / "lake" / "tables" / "plotly__gapminder_with_codes.csv")


@pytest.mark.parametrize(
    ("kind", "floor"), [("typos", 0.68), ("swaps", 0.6), ("nulls", 0.95), ("units", 0.62), ("other row", 0.5)]
)
def test_errors_of_other_kinds(countries, tmp_path, kind, floor):
    score = Cleaning(tmp_path, spoil(countries, kind, seed=1)).detection(countries)
    assert score.f1 >= floor
    assert score.precision >= 0.7


def test_a_clean_table_has_few_likely_cells(countries, tmp_path):
    assert len(Cleaning(tmp_path, countries).likely()) <= len(countries) * len(countries[0]) / 1000


def test_the_codes_of_a_small_state_are_not_likely(public_data, tmp_path):
    assert not Cleaning(tmp_path, read(public_data / "errors" / "hospital" / "clean.csv")).likely()
