"""Follows the rows of a workspace's views through the violations that its updates list."""

import json
from collections import Counter


def watch(view, columns):
    """Statements whose rule is violated once for each distinct row of the view, so that any change is listed."""
    cells = ", ".join(f"v.{column}" for column in columns)
    return f"""
view {view}_bag = select {cells}, count(*) as copies for {view}(v) group by {cells}
view {view}_seen = select distinct {cells}, v.copies for {view}_bag(v)
rule {view}_rows: never {view}_seen(v), {" or ".join(f"v.{column} is null" for column in columns)} or v.copies > 0
"""


def listed(limno, name="listed.jsonl"):
    """The change, rule and values of each violation in the file."""
    for line in (limno.folder / name).read_text().splitlines():
        violation = json.loads(line)
        (row,) = violation["match"].values()
        yield violation.get("change", "added"), (violation["rule"], json.dumps(row["values"], sort_keys=True))


def fresh_rows(limno, *arguments):
    limno.run("check", "rules.limno", "--violations", "listed.jsonl", *arguments)
    return Counter(row for _, row in listed(limno))


class Watcher:
    """Makes the workspace ws from rules.limno, and adds up what its updates list."""

    def __init__(self, limno):
        self.limno = limno
        self.rows = fresh_rows(limno)
        self.totals = self.run("init", "ws", "rules.limno")

    def run(self, *arguments):
        result = self.limno.json(*arguments)
        assert not result["errors"], result["errors"]
        return {rule["name"]: int(rule["violations"]) for rule in result["rules"]}

    def update(self, *arguments):
        """The files that the rules name must already hold the changed data."""
        self.totals = self.run("update", "ws", "--violations", "listed.jsonl", *arguments)
        for change, row in listed(self.limno):
            self.rows[row] += 1 if change == "added" else -1
        fresh = fresh_rows(self.limno)
        assert self.rows == fresh, f"extra: {self.rows - fresh}\nmissing: {fresh - self.rows}"
        assert +Counter(self.totals) == Counter(rule for rule, _ in self.rows.elements())
