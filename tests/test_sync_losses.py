"""What `sync` cannot keep, it names."""

import json

RULE = "rule known: t(r) -> r.id > 0\n"


def test_a_renamed_column_that_updates_changed_is_a_conflict(limno):
    limno.write("t.csv", "id,x\n1,5\n")
    limno.write("r.limno", 'source t = "t.csv" with key = (id)\n' + RULE)
    limno.run("init", "w", "r.limno", code=0)
    limno.run("update", "w", "--changes", "-", stdin='{"upsert": {"id": 1, "x": 50}}\n', code=0)
    limno.write("t.csv", "id,z\n1,5\n")
    assert "the column 'x' is gone" in json.dumps(limno.json("sync", "w", "--retype")["sources"][0]["notes"])


def test_a_lost_record_is_named(limno):
    # So many files that their ledger is too long for the catalogue.
    for number in range(1, 401):
        limno.write(f"d/{number}.csv", f"id\n{number}\n")
    limno.write("r.limno", 'source t = "d"\n' + RULE)
    limno.run("init", "w", "r.limno", code=0)
    for path in (limno.folder / "w/runs").glob("*.rows"):
        path.unlink()
    error = limno.run("sync", "w", code=2).stderr
    assert "'ledger/t', which cannot be made again" in error
    assert "limno sync" not in error
