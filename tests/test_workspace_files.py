"""A workspace's files: whatever stops a writer, they hold the old state or the new, and damage to them is named."""

import contextlib
import itertools
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time

import pytest

RULES = """
source people = "people.csv" with key = id
rule zip_city: people(a), people(b), a.zip = b.zip -> a.city = b.city
rule fair: people(a), people(b), a.zip = b.zip, a.pay > b.pay -> a.tax >= b.tax
"""
ROWS = 600


def people(ids, seed):
    luck = random.Random(seed)
    lines = ["id,zip,city,pay,tax"]
    for number in ids:
        zip_code, pay = luck.randrange(40), luck.randrange(1000)
        city = f"town {zip_code if luck.random() < 0.95 else luck.randrange(40)}"
        lines.append(f"{number},{zip_code},{city},{pay},{pay if luck.random() < 0.95 else luck.randrange(1000)}")
    return "\n".join(lines) + "\n"


def totals(document):
    rules = [(rule["name"], rule["violations"], rule["rows"]) for rule in document["rules"]]
    return [source["rows"] for source in document["sources"]], rules


class Workspace:
    """`ws` in the scratch folder. Each version of the data replaces the same third of the rows."""

    def __init__(self, limno):
        self.limno = limno
        self.path = limno.folder / "ws"
        limno.write("rules.limno", RULES)
        limno.write("people.csv", people(range(ROWS), 0))
        for version in range(4):
            limno.write(f"v{version}.csv", people(range(0, ROWS + 30, 3), version + 1))

    def init(self, **options):
        return self.limno.run("init", "ws", "rules.limno", "--format", "json", **options)

    def updating(self, version):
        return ["update", "ws", "--upsert", f"people=v{version}.csv", "--format", "json"]

    def update(self, version):
        return totals(json.loads(self.limno.run(*self.updating(version), code=1).stdout))

    def state(self):
        return totals(self.limno.json("status", "ws", code=1))

    def files(self):
        return sorted(str(path.relative_to(self.path)) for path in self.path.rglob("*") if path.is_file())

    def run_bytes(self):
        return sum(path.stat().st_size for path in (self.path / "runs").iterdir())

    def save(self):
        shutil.copytree(self.path, self.limno.folder / "saved")

    def restore(self):
        shutil.rmtree(self.path)
        shutil.copytree(self.limno.folder / "saved", self.path)

    def with_fault(self, arguments, fault="", at=0):
        """Gives the finished process, and the calls that it made on the workspace's files."""
        log = self.limno.folder / "calls.log"
        log.write_text("")
        settings = {
            "LD_PRELOAD": str(self.limno.program.parent / "libfile_faults.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "FAULT_FOLDER": str(self.path.resolve()),
            "FAULT_LOG": str(log),
            "FAULT": fault,
            "FAULT_AT": str(at),
        }
        command = [self.limno.program, *arguments]
        done = subprocess.run(
            command, cwd=self.limno.folder, env={**os.environ, **settings}, capture_output=True, text=True, timeout=120
        )
        calls = log.read_text().splitlines()
        assert calls, "libfile_faults.so is missing: run `make all`"
        return done, calls


@pytest.fixture
def unmade(limno):
    return Workspace(limno)


@pytest.fixture
def workspace(unmade):
    unmade.init(code=1)
    return unmade


@pytest.fixture
def states(workspace):
    """The result with each version, of which the last is applied."""
    found = [workspace.update(version) for version in range(4)]
    assert all(a != b for a, b in itertools.combinations(found, 2))
    return found


def test_200_kills_leave_the_old_state_or_the_new(workspace, states):
    luck = random.Random(7)
    version, killed, patience = 3, 0, 0.02
    while killed < 200:
        following = (version + 1) % 4
        command = [workspace.limno.program, *workspace.updating(following)]
        with subprocess.Popen(command, cwd=workspace.limno.folder, stdout=subprocess.DEVNULL) as writer:
            time.sleep(luck.uniform(0.3, 1) * patience)
            writer.kill()
        state = workspace.state()
        assert state in (states[version], states[following])
        assert writer.returncode == -9 or (writer.returncode, state) == (1, states[following])
        killed += writer.returncode == -9
        # The kills stay near the commit, however fast the machine is.
        patience *= 1.02 if state == states[version] else 0.95
        version = states.index(state)
    assert workspace.update(0) == states[0]
    assert len(workspace.files()) < 20


@pytest.mark.parametrize("fault", ["error", "full", "kill"])
def test_a_fault_at_each_call_of_an_update(workspace, states, fault):
    workspace.save()
    _, calls = workspace.with_fault(workspace.updating(0))
    assert {call.split()[0] for call in calls} == {"create", "write", "sync", "unlink"}
    workspace.update(1)
    files = len(workspace.files())
    outcomes = set()
    for at, call in enumerate(calls, 1):
        workspace.restore()
        done, _ = workspace.with_fault(workspace.updating(0), fault, at)
        said = done.stdout + done.stderr
        state = workspace.state()
        if done.returncode == -9:
            assert state in (states[3], states[0]), call
        else:
            assert done.returncode in (1, 2), said
            applied = done.returncode == 1 or "the change was applied" in said
            assert state == states[0 if applied else 3], (call, said)
            assert json.loads(done.stdout)["committed"] == applied, (call, said)
            cause = "No space left" if fault == "full" else "Input/output"
            assert applied or ("ws/" in said and cause in said) or "-journal: cannot create it" in said, said
        outcomes.add(states.index(state))
        assert workspace.update(1) == states[1], call
        assert len(workspace.files()) <= files, call
    assert outcomes == {0, 3}


@pytest.mark.parametrize("fault", ["error", "full", "kill"])
def test_a_fault_at_each_call_of_init(unmade, fault):
    arguments = ["init", "ws", "rules.limno"]
    _, calls = unmade.with_fault(arguments)
    assert "rename ./catalogue.sqlite" in calls
    expected = unmade.state()
    for at, call in enumerate(calls, 1):
        shutil.rmtree(unmade.path)
        done, _ = unmade.with_fault(arguments, fault, at)
        assert done.returncode in (-9, 1, 2), done.stderr
        if (unmade.path / "catalogue.sqlite").exists():
            assert done.returncode != 2, call
            assert unmade.state() == expected, call
        else:
            assert done.returncode != 1, call
            assert totals(json.loads(unmade.init(code=1).stdout)) == expected, call


def test_files_are_durable_before_the_catalogue_names_them(workspace, states):
    _, calls = workspace.with_fault(workspace.updating(0))
    begin, commit = calls.index("create ./catalogue.sqlite-journal"), calls.index("unlink ./catalogue.sqlite-journal")
    written = {call.split()[1] for call in calls if call.startswith("write ./runs/")}
    assert len(written) == 2
    assert calls[begin - 3 : begin] == [*(f"sync {name}" for name in sorted(written)), "sync ./runs"]
    assert calls[commit - 1 : commit + 2 : 2] == ["sync ./catalogue.sqlite", "sync ."]
    removals = [at for at, call in enumerate(calls) if call.startswith("unlink ./runs/")]
    assert min(removals) > commit + 1


def flip(path, share):
    data = bytearray(path.read_bytes())
    data[int(share * (len(data) - 1))] ^= 0x10
    path.write_bytes(data)


def flip_all_but_the_header(path):
    data = path.read_bytes()
    path.write_bytes(data[:128] + bytes(byte ^ 1 for byte in data[128:]))


RUINS = {
    "removed": os.remove,
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, 200),
    "header": lambda path: flip(path, 0),
    "body": flip_all_but_the_header,
}


@pytest.mark.parametrize("ruin", RUINS)
def test_a_ruined_file_is_named_and_what_is_derived_is_rebuilt(workspace, states, ruin):
    workspace.save()
    for name in set(workspace.files()) - {"writer.lock"}:
        workspace.restore()
        RUINS[ruin](workspace.path / name)
        done = workspace.limno.run("status", "ws", code=2)
        assert f"ws/{name} is damaged" in done.stdout + done.stderr
        if name.endswith(".index"):
            assert totals(workspace.limno.json("sync", "ws", code=1)) == states[3]
            assert workspace.update(0) == states[0]


def test_a_flipped_bit_never_gives_a_wrong_answer(workspace, states):
    """The file keeps its time, as when a disk decays, so only reading it can tell."""
    workspace.save()
    luck = random.Random(3)
    noticed = 0
    for name in sorted(set(workspace.files()) - {"writer.lock"}) * 12:
        workspace.restore()
        before = (workspace.path / name).stat()
        flip(workspace.path / name, luck.random())
        os.utime(workspace.path / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        done = workspace.limno.run(*workspace.updating(0))
        if done.returncode == 2:
            assert f"ws/{name} is damaged" in done.stdout + done.stderr
            noticed += 1
        else:
            assert totals(json.loads(done.stdout)) == states[0]
    assert noticed > 0


def in_catalogue(workspace, statement):
    with contextlib.closing(sqlite3.connect(workspace.path / "catalogue.sqlite", isolation_level=None)) as catalogue:
        catalogue.execute(statement)


def test_a_lost_entry_of_the_catalogue_is_noticed(workspace):
    in_catalogue(workspace, "delete from entries where cast(name as text) like 'counts/%'")
    assert "ws/catalogue.sqlite is damaged" in workspace.limno.run("status", "ws", code=2).stderr


def test_a_newer_version_is_refused_and_left_alone(workspace):
    in_catalogue(workspace, "pragma user_version = 2")
    (workspace.path / "runs" / "000099.rows").write_text("known to version 2")
    before = {name: (workspace.path / name).read_bytes() for name in workspace.files()}
    for arguments in (["status", "ws"], ["sync", "ws"], workspace.updating(0)[:4]):
        assert "made by a newer Limno" in workspace.limno.run(*arguments, code=2).stderr
    assert before == {name: (workspace.path / name).read_bytes() for name in workspace.files()}


@contextlib.contextmanager
def following(workspace):
    """Gives a running writer, and a function that has it commit some upserts."""
    command = [workspace.limno.program, "update", "ws", "--changes", "-", "--format", "json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=workspace.limno.folder, text=True, **pipes) as writer:

        def upsert(ids, seed):
            header, *lines = (line.split(",") for line in people(ids, seed).splitlines())
            events = [
                {"op": "upsert", "source": "people", "row": dict(zip(header, line, strict=True))} for line in lines
            ]
            writer.stdin.write("".join(json.dumps(event) + "\n" for event in events))
            writer.stdin.flush()
            assert json.loads(writer.stdout.readline())["committed"]

        try:
            yield writer, upsert
        finally:
            writer.communicate(timeout=120)


def test_a_second_writer_is_told_who_the_first_is(workspace):
    with following(workspace) as (writer, upsert):
        upsert([ROWS], 1)
        refusal = workspace.limno.run(*workspace.updating(0)[:4], code=2).stderr
        assert f"ws is locked: process {writer.pid} on " in refusal
        assert workspace.state()[0] == [ROWS + 1]
    workspace.update(0)


def test_a_file_cut_short_under_a_writer_is_named(workspace):
    with following(workspace) as (writer, upsert):
        upsert([ROWS], 1)
        index = min(workspace.path.glob("runs/*.index"))
        os.truncate(index, 0)
        print(json.dumps({"op": "delete", "source": "people", "row": {"id": 1}}), file=writer.stdin, flush=True)
        assert f"{index.name} is damaged" in writer.stderr.readline()
    assert writer.returncode == 2


def test_disk_use_stays_bounded(workspace):
    first = workspace.run_bytes()
    luck = random.Random(5)
    sizes = []
    with following(workspace) as (_, upsert):
        for step in range(250):
            upsert(luck.sample(range(ROWS), luck.choice([1, 1, 3, 30])), step)
            assert len(workspace.files()) < 30
            sizes.append(workspace.run_bytes())
    assert max(sizes[125:]) < 1.25 * max(sizes[:125]) < 7 * first


def test_a_reader_beside_a_writer_sees_whole_states(workspace, states):
    script = 'for i in $(seq 40); do "$0" update ws --upsert people=v$((i % 4)).csv; [ $? = 1 ] || exit 9; done'
    command = ["bash", "-c", script, workspace.limno.program]
    with subprocess.Popen(command, cwd=workspace.limno.folder, stdout=subprocess.DEVNULL) as writer:
        while writer.poll() is None:
            assert workspace.state() in states
    assert writer.returncode == 0


def test_a_reader_writes_nothing(workspace, states):
    paths = [workspace.path, *workspace.path.rglob("*")]
    before = [path.stat().st_mtime_ns for path in paths]
    for path in paths:
        path.chmod(0o555)
    try:
        assert workspace.state() == states[3]
    finally:
        for path in paths:
            path.chmod(0o755)
    assert [path.stat().st_mtime_ns for path in paths] == before


def test_a_copy_and_a_moved_workspace_go_their_own_ways(workspace, states):
    limno = workspace.limno
    shutil.copytree(workspace.path, limno.folder / "copy", copy_function=shutil.copyfile)
    workspace.path.rename(limno.folder / "moved")
    for version, name in enumerate(["copy", "moved"]):
        limno.run("update", name, "--upsert", f"people=v{version}.csv", code=1)
    assert [totals(limno.json("status", name)) for name in ("copy", "moved")] == states[:2]


def test_init_leaves_other_files_alone(unmade):
    kept = unmade.limno.write("ws/runs/000001.rows", "not Limno's")
    assert unmade.init(code=2)
    assert unmade.files() == ["runs/000001.rows"]
    assert kept.read_text() == "not Limno's"


def test_a_workspace_of_version_1_opens_and_updates(limno, root):
    shutil.copytree(root / "tests" / "fixtures" / "workspace_v1", limno.folder, dirs_exist_ok=True)
    fresh = limno.json("check", "rules.limno", "orders=orders-after.csv")
    assert all(rule["violations"] > 0 for rule in fresh["rules"])
    assert totals(limno.json("status", "ws", code=1)) == totals(fresh)

    header, *lines = (limno.folder / "orders-after.csv").read_text().splitlines()
    added = "9,Ann,Leeds,250.00,2024-03-09T08:00:00Z"
    limno.write("new.csv", f"{header}\n{added}\n")
    limno.write("gone.csv", f"{header}\n{lines[0]}\n")
    limno.write("later.csv", "\n".join([header, *lines[1:], added, ""]))
    updated = limno.json("update", "ws", "--insert", "orders=new.csv", "--delete", "orders=gone.csv", code=1)
    assert totals(updated) == totals(limno.json("check", "rules.limno", "orders=later.csv")) != totals(fresh)
