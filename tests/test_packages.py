"""The archive, the wheel, `pip install` from git and `cmake --install`, as their users meet them."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from installed import (
    ROOT,
    SYSTEM_PATH,
    assert_knows_nothing_of_the_build,
    assert_stands_alone,
    network_settings,
    outside_python,
    run,
    write_workload,
)
from servers import find_program

PEERS = ["pyarrow", "pandas", "scikit-learn", "catboost", "lightgbm", "onnxruntime"]
VERSION = re.search(r"project\(Limno VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


@pytest.fixture(scope="module")
def build(program):
    if program.parent.name != "release":
        pytest.skip("packages are made from the release build")
    return program.parent


@pytest.fixture(scope="module")
def dist(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "packaging" / "dist.py", folder, "archive", "wheel", "sdist", env=os.environ)
    return folder


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    run("tar", "-xf", *dist.glob("limno-*-linux-*.tar.gz"), cwd=folder)
    [top] = folder.iterdir()
    return top.rename(folder / "moved [here] é")


def pip(python, *arguments):
    return run(sys.executable, "-m", "pip", "--python", python, *arguments, env=network_settings())


@pytest.fixture(scope="module")
def with_wheel(dist, tmp_path_factory):
    """Gives a virtual environment of this interpreter that has only the wheel."""
    made = {}

    def with_wheel(python):
        if python not in made:
            venv = tmp_path_factory.mktemp("venv") / "my [venv]"
            run(python, "-m", "venv", "--without-pip", venv)
            pip(venv / "bin" / "python", "install", "--no-index", *dist.glob("*.whl"))
            made[python] = venv
        return made[python]

    return with_wheel


@pytest.fixture(scope="module")
def python():
    return outside_python("3.11", "3.12", "3.13", "3.10")


@pytest.fixture(scope="module")
def peers(python):
    """A folder of PyPI's own builds, which stays in the cache."""
    key = hashlib.sha256(repr([python, PEERS]).encode()).hexdigest()[:16]
    folder = Path(os.environ["LIMNO_CACHE"]) / "test-peers" / key
    if not folder.exists():
        partial = folder.with_suffix(f".{os.getpid()}")
        try:
            pip(python, "install", "--only-binary", ":all:", "--no-compile", "--target", partial, *PEERS)
        except AssertionError as failure:
            pytest.skip(f"pip cannot fetch the peers: {str(failure)[-300:]}")
        partial.rename(folder)
    return folder


def use_wheel(venv, scratch, *steps, env=None):
    """Gives the files that were mapped, none of which may be the build's."""
    folder = write_workload(scratch / "work")
    script = shutil.copy(ROOT / "tests" / "wheel_user.py", folder)
    said = run(venv / "bin" / "python", script, *steps, cwd=folder, env={"HOME": scratch, **(env or {})})
    mapped = [Path(path) for path in json.loads(said.splitlines()[-1])]
    assert [path for path in mapped if path.is_relative_to(os.environ["LIMNO_PREFIX"]) or ROOT in path.parents] == []
    for library in ("libarrow", "lib_lightgbm", "libonnxruntime", "libsqlite3", "libstdc++", "libgomp"):
        assert any(path.name.startswith(f"limno-{library}.so") and venv in path.parents for path in mapped), library
    return mapped


def test_the_archive_runs_wherever_it_lies(unpacked, tmp_path):
    (tmp_path / "limno").symlink_to(unpacked / "bin" / "limno")
    assert run(tmp_path / "limno", "--version") == f"limno {VERSION}\n"
    assert_stands_alone(tmp_path / "limno", unpacked, tmp_path)
    assert_knows_nothing_of_the_build(unpacked)


def test_the_archive_has_completions_and_licences(unpacked, limno):
    scripts = {
        "bash": "bash-completion/completions/limno",
        "zsh": "zsh/site-functions/_limno",
        "fish": "fish/vendor_completions.d/limno.fish",
    }
    for shell, path in scripts.items():
        assert (unpacked / "share" / path).read_text() == limno.run("completions", shell).stdout
    licences = (unpacked / "share/licenses/limno/THIRD-PARTY.txt").read_text()
    texts = dict(re.findall(r"^={100}\n(\S+) [^=]*\n={100}\n((?:(?!={100}).*\n)*)", licences, re.MULTILINE))
    assert {"libarrow", "liblightgbm", "onnxruntime-cpp", "openssl", "libstdcxx", "eigen", "react"} <= set(texts)
    assert [name for name, text in texts.items() if len(text) < 200] == ["libsqlite"]  # which is in the public domain


def test_time_zones_are_the_systems(unpacked, tmp_path):
    (tmp_path / "t.csv").write_text("at\n2025-01-01 12:00:00\n")
    (tmp_path / "tzdata.zi").write_text("# version 1\nZ Etc/UTC 0 - UTC\nL Etc/UTC UTC\nZ Europe/Oslo 5 - X\n")

    def in_utc(**variables):
        options = ["-o", "out.csv", "--with", 'timezone = "Europe/Oslo"']
        run(unpacked / "bin" / "limno", "convert", "t.csv", *options, cwd=tmp_path, env=variables)
        return re.search(r"(\d\d):00:00", (tmp_path / "out.csv").read_text())[1]

    assert [in_utc(), in_utc(TZDIR=tmp_path), in_utc(TZDIR=tmp_path / "absent")] == ["11", "07", "11"]


def test_tls_is_set_up_by_the_system(unpacked):
    script = """if True:
        import ctypes, sys
        crypto, curl = map(ctypes.CDLL, sys.argv[1:])
        for function in (crypto.CONF_get1_default_config_file, crypto.X509_get_default_cert_dir):
            function.restype = ctypes.c_char_p
            print(function().decode())
        curl.curl_easy_init.restype, path, CURLINFO_CAINFO = ctypes.c_void_p, ctypes.c_char_p(), 0x100000 + 61
        curl.curl_easy_getinfo(ctypes.c_void_p(curl.curl_easy_init()), CURLINFO_CAINFO, ctypes.byref(path))
        print(path.value.decode())"""
    libraries = [unpacked / "lib" / "limno" / f"limno-{name}" for name in ("libcrypto.so.3", "libcurl.so.4")]
    paths = run(sys.executable, "-c", script, *libraries).split()
    assert paths == ["/etc/ssl/openssl.cnf", "/etc/ssl/certs", "/etc/ssl/certs/ca-certificates.crt"]


def test_only_the_public_api_is_exported(build):
    library = build / "liblimno.so"
    assert f"[liblimno.so.{VERSION.rpartition('.')[0]}]" in run(find_program("readelf"), "-d", library)
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    marked = set(re.findall(r"LIMNO_API (?:[^;({]*?\b(\w+)\(|(\w+)(?: final)? [:{])", headers))
    public = {name for pair in marked for name in pair if name}
    symbols = run(find_program("nm"), "-DC", "--defined-only", "--just-symbols", library).splitlines()
    scopes = [re.match(r"(?:[a-z ]+ for )?limno::([\w:]+)", symbol) for symbol in symbols]
    assert {"check", "Result"} <= public
    assert any(symbol.startswith("limno::check(") for symbol in symbols)
    assert [
        s for s, name in zip(symbols, scopes, strict=True) if not name or public.isdisjoint(name[1].split("::"))
    ] == []


def assert_links_and_runs(prefix, tools, scratch):
    """Builds examples/library with the CMake and the compiler in the folders `tools`."""
    folder = write_workload(scratch / "work")
    if not all(shutil.which(tool, path=tools) for tool in ("cmake", "g++")):
        pytest.skip(f"there is no cmake or g++ in {tools}")
    variables = {"PATH": f"{tools}:{SYSTEM_PATH}", "CXX": "g++", "CXXFLAGS": "-Wall -Wextra -Werror"}
    run("cmake", "-S", "library", "-B", "gate", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder, env=variables)
    run("cmake", "--build", "gate", cwd=folder, env=variables)
    run(prefix / "bin" / "limno", "convert", "words.csv", "-o", "words.parquet", cwd=folder)
    gate, home = folder / "gate" / "gate", {"HOME": scratch}
    assert "FAIL  login_order" in run(gate, "accounts/accounts.limno", cwd=folder, env=home, code=1)
    assert "FAIL  alike" in run(gate, "model.limno", cwd=folder, env=home, code=1)


def test_a_project_links_the_archive_with_the_systems_compiler(unpacked, tmp_path):
    # CMake cannot search a path that has brackets.
    (tmp_path / "limno").symlink_to(unpacked)
    assert_links_and_runs(tmp_path / "limno", SYSTEM_PATH, tmp_path)


def test_a_project_links_what_cmake_installs(build, unpacked, tmp_path):
    prefix = tmp_path / "staged" / "opt" / "limno"
    for _ in range(2):
        run(find_program("cmake"), "--install", build, "--prefix", "/opt/limno", env={"DESTDIR": tmp_path / "staged"})
    assert {path.relative_to(prefix) for path in prefix.rglob("*")} == {
        path.relative_to(unpacked) for path in unpacked.rglob("*")
    }
    assert not (prefix / "include" / "limno" / "unstable").exists()
    assert_links_and_runs(prefix, f"{os.environ['LIMNO_PREFIX']}/bin", tmp_path)


def test_the_manual_shows_the_example_as_it_is():
    manual = (ROOT / "docs" / "library.md").read_text()
    assert all(path.read_text() in manual for path in (ROOT / "examples" / "library").iterdir())


@pytest.mark.parametrize("versions", [["3.10"], ["3.11"], ["3.15", "3.14", "3.13", "3.12"]], ids=" ".join)
def test_one_wheel_serves_each_python(with_wheel, versions, tmp_path):
    venv = with_wheel(outside_python(*versions))
    use_wheel(venv, tmp_path, "limno_alone")
    script = "import limno, importlib.metadata as m; print(limno.__version__, m.version('limno'))"
    assert run(venv / "bin" / "python", "-c", script).split() == [VERSION, VERSION]


def test_the_wheel_installs_the_native_command(with_wheel, python, tmp_path):
    venv = with_wheel(python)
    (tmp_path / "limno").symlink_to(venv / "bin" / "limno")
    assert_stands_alone(tmp_path / "limno", venv, tmp_path)
    assert_knows_nothing_of_the_build(*venv.glob("lib/*/site-packages/limno"))

    # The program puts variables into a source's path, which shows what the launcher set.
    (tmp_path / "python.limno").write_text('source t = "${LIMNO_PYTHON}.csv"\nrule r: unique t(id)')
    said = run(tmp_path / "limno", "check", tmp_path / "python.limno", "--format", "json", code=2)
    assert f"{venv}/bin/{python.name}.csv" in said

    stray = subprocess.run([shutil.copy(venv / "bin" / "limno", tmp_path / "work")], capture_output=True, text=True)
    assert (stray.returncode, stray.stderr.split(":")[0]) == (2, "error[missing-package]")


def test_the_wheels_tag_is_honest(dist, with_wheel, python):
    [wheel] = dist.glob("*.whl")
    binaries = [path for path in with_wheel(python).glob("lib/*/site-packages/limno/**/*") if ".so" in path.name]
    binaries += [*with_wheel(python).glob("lib/*/site-packages/limno/bin/limno"), with_wheel(python) / "bin" / "limno"]
    needs = run(find_program("readelf"), "--version-info", "--wide", *binaries)
    newest = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))
    assert f"-cp310-abi3-manylinux_2_{newest}_" in wheel.name
    assert f"glibc 2.{newest} or later" in (ROOT / "docs" / "install.md").read_text()
    assert "x86-64-v" not in run(find_program("readelf"), "--notes", *binaries)
    assert not re.search(r"Name: (GLIBCXX_|CXXABI_|GOMP_|OPENSSL_|GCC_\d\d)", needs)


@pytest.mark.parametrize("order", ["limno_alone peers", "peers limno_alone peers"])
def test_the_wheel_lives_with_pypis_libraries(with_wheel, python, peers, order, tmp_path):
    variables = {"PYTHONPATH": peers, "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": tmp_path / "loader"}
    mapped = use_wheel(with_wheel(python), tmp_path, *order.split(), "together", env=variables)
    for library in ("libarrow.so", "lib_lightgbm.so", "onnxruntime_pybind", "_catboost.so", "libgomp"):
        assert any(library in path.name and peers in path.parents for path in mapped), library

    # No symbol of one side may be bound to the other.
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    bound = set(re.findall(r"binding file (.*?) \[0\] to (.*?) \[0\]", log))
    ours = re.compile(r"/site-packages/limno/")
    theirs = re.compile(rf"{re.escape(str(peers))}|/lib(stdc\+\+|gomp|crypto|ssl|sqlite3)\.so")
    assert any(ours.search(user) and ours.search(owner) for user, owner in bound)
    assert [pair for pair in bound if any(map(ours.search, pair)) and any(map(theirs.search, pair))] == []


def test_the_wheel_lives_with_the_systems_runtimes_in_the_global_scope(with_wheel, python, tmp_path):
    use_wheel(with_wheel(python), tmp_path, "system_runtimes_in_global_scope", "limno_alone")


def test_pip_installs_from_git(dist, python, tmp_path):
    """The repository is made from the source distribution, which must therefore be complete."""
    with tarfile.open(dist / f"limno-{VERSION}.tar.gz", "r|gz") as sources:
        sources.extractall(tmp_path, filter="data")
    repository, venv = tmp_path / f"limno-{VERSION}", tmp_path / "venv"
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *command)
    run(python, "-m", "venv", venv)
    variables = {**network_settings(), "LIMNO_CACHE": os.environ["LIMNO_CACHE"], "CCACHE_STATSLOG": tmp_path / "log"}
    run(venv / "bin" / "pip", "install", "--no-cache-dir", f"git+file://{repository}", env=variables)
    shutil.rmtree(repository)
    compiled = (tmp_path / "log").read_text().split()
    assert compiled.count("direct_cache_hit") > compiled.count("cache_miss")

    use_wheel(venv, tmp_path, "limno_alone")
    checked = run(venv / "bin" / "limno", "check", tmp_path / "work/accounts/accounts.limno", code=1)
    assert "FAIL  login_order" in checked
