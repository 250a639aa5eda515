"""The text and the page of an augmentation say what its JSON says."""

import json
import random
from html.parser import HTMLParser

import pytest

ODD = "<img src=x>&amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def count(self, tag, look=""):
        return sum(name == tag and look in attributes.get("class", "") for name, attributes in self.tags)


def reports(limno, *options, prefix="k"):
    """The text, JSON and page of one run, in which a table, its column and a leak have markup for names."""
    rng = random.Random(1)
    levels = [rng.randrange(100) for _ in range(120)]
    targets = [level + rng.randrange(30) for level in levels]
    limno.write(f"lake/{ODD}.csv", f"id,{ODD}\n" + "".join(f"{prefix}{n},{level}\n" for n, level in enumerate(levels)))
    rows = "".join(f"k{n},{rng.random()},{2 * y},{y}\n" for n, y in enumerate(targets))
    limno.write("base.csv", f"key,x,twice{ODD},y\n" + rows)
    limno.run("index", "lake", "-o", "index", code=0)
    fit = ["--on", "key", "--target", "y", "--model", "linear", "--report", "r.html", "--report", "r.json"]
    text = limno.run("augment", "index", "base.csv", *fit, *options, code=0).stdout
    page = Page(limno.folder / "r.html")
    assert not [tag for tag, attributes in page.tags if tag == "script" or {"src", "href"} & set(attributes)]
    assert not [value for _, attributes in page.tags for value in attributes.values() if value in ("nan%", "-nan%")]
    assert text.splitlines()[0] in page.texts
    return text, json.loads((limno.folder / "r.json").read_text()), page


@pytest.mark.parametrize("splits", [1, 5])
def test_scores_joins_leaks_and_steps_are_in_every_report(limno, splits):
    text, report, page = reports(limno, "--splits", splits)
    assert text.startswith(f"1 join raises the R² of y from {report['base_score']:.3f} to {report['score']:.3f}\n")
    assert (f"± {report['score_std']:.3f}" in text) == (splits > 1)
    assert page.count("circle") == 2 * splits
    for name in (report["joins"][0]["table"], report["leaks"][0]["column"], *report["memory"]):
        assert name in text
        assert name in page.texts
    assert f"{ODD}.{ODD}" in page.texts


def test_the_grid_has_every_trial(limno):
    text, report, page = reports(limno, "--compare", "--splits", "1")
    trials = report["comparison"]
    assert page.count("td", "trial") == page.count("circle") - 2 == len(trials)
    assert page.count("td", "chosen") == page.count("td", "best") == 1
    assert f"The best is {max(trial['score'] for trial in trials):.3f}" in text


def test_no_score_is_shown_without_splits(limno):
    text, report, page = reports(limno, "--splits", "0")
    assert text.startswith("1 join is used to predict y\n")
    assert (report["score"], report["scores"], page.count("circle")) == (None, [], 0)


def test_no_gain_is_shown_without_candidates(limno):
    text, report, page = reports(limno, prefix="other")
    assert text.startswith("No table of the lake can be joined")
    assert "Gain" not in text
    assert (report["joins"], page.count("circle")) == ([], 5)
