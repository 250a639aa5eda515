"""Runs installed copies of Limno as on another machine: outside the checkout, with nothing of its environment."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from onnx_models import small_model_files

ROOT = Path(__file__).resolve().parent.parent
SYSTEM_PATH = "/usr/bin:/bin"
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|gcc_s|nss_\w+))\.so\.\d+")
# How this machine reaches package registries.
NETWORK_SETTING = re.compile(
    r"PIP_.*|.*_PROXY|SSL_CERT_.*|.*_CA_BUNDLE|NODE_EXTRA_CA_CERTS|NPM_CONFIG_.*", re.IGNORECASE
)

MODEL_RULES = """source t = "words.parquet"
model m = embedding("model") >= 0.999
rule alike: never t(a), t(b), a.id < b.id, m(a.word, b.word)
"""


def run(*command, cwd=None, env=None, code=0):
    """In an environment that has only the system's PATH and `env`. Gives the standard output."""
    variables = {"PATH": SYSTEM_PATH, **{name: str(value) for name, value in (env or {}).items()}}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=3600)
    assert done.returncode == code, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def network_settings():
    settings = {name: value for name, value in os.environ.items() if NETWORK_SETTING.fullmatch(name)}
    return {"HOME": Path.home(), **settings}


def outside_python(*versions):
    """An interpreter of one of these versions that is not the environment's."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*sorted(pyenv.glob("versions/*/bin")), *map(Path, os.get_exec_path())]
    for path in (folder / f"python{version}" for version in versions for folder in folders):
        if path.exists() and path.parent.name != "shims" and not path.is_relative_to(os.environ["LIMNO_PREFIX"]):
            return path
    pytest.skip(f"there is no Python {' or '.join(versions)} outside the environment")


def write_workload(folder):
    shutil.copytree(ROOT / "examples", folder)
    (folder / "model").mkdir()
    for name, content in small_model_files().items():
        (folder / "model" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "words.csv").write_text("id,word\n1,lake\n2,pond\n3,LAKE\n")
    (folder / "model.limno").write_text(MODEL_RULES)
    return folder


def loaded_by(log):
    """The libraries that the loader's logs in this folder name."""
    text = "".join(path.read_text() for path in log.iterdir())
    return {Path(path).resolve() for path in re.findall(r"calling init: (/.*)", text)}


def assert_stands_alone(program, home, scratch):
    """Has the program use each library that it loads on first use. All must come from under `home`."""
    folder, log = write_workload(scratch / "work"), scratch / "log"
    log.mkdir()
    variables = {"HOME": scratch, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": log / "loader"}

    def job(line, code=0):
        return json.loads(run(program, *line.split(), "--format", "json", cwd=folder, env=variables, code=code))

    def violations(line):
        return {rule["name"]: rule["violations"] for rule in job(line, code=1)["rules"]}

    from_csv = violations("check accounts/accounts.limno")
    assert from_csv["login_order"] == 1
    assert not [path for path in loaded_by(log) if "arrow" in path.name]
    job("convert accounts/account.csv -o account.parquet")
    assert violations("check accounts/accounts.limno account=account.parquet") == from_csv
    assert violations("init accounts.ws accounts/accounts.limno") == violations("status accounts.ws") == from_csv
    job("convert words.csv -o words.parquet")
    assert violations("check model.limno") == {"alike": 1}
    job("index lake/tables -o lake.index")
    assert job("augment lake.index lake/flats.csv --on postcode --target rent --splits 2 --select best")["score"] > 0.3
    # No server is needed for libpq to object to this.
    assert "sslmode" in json.dumps(job("profile t=postgresql://127.0.0.1/db?sslmode=odd", code=2))

    loaded = loaded_by(log)
    assert [path for path in loaded if not path.is_relative_to(home) and not SYSTEM_LIBRARY.fullmatch(path.name)] == []
    for library in ("liblimno", "libparquet", "lib_lightgbm", "libonnxruntime", "libsqlite3", "libpq", "libstdc++"):
        assert any(library + ".so" in path.name for path in loaded), library


def assert_knows_nothing_of_the_build(folder):
    traces = [os.fsencode(os.environ["LIMNO_CACHE"]), os.fsencode(ROOT) + b"/"]
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if any(map(path.read_bytes().__contains__, traces))] == []
