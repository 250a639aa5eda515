"""Writes the wheel: the Python package, with the installed program and libraries inside it."""

import base64
import hashlib
import shutil
import stat
import tempfile
import zipfile
from pathlib import Path

from bundle import LIBRARIES
from metadata import core_metadata
from project import BUILD, CACHE, ROOT, VERSION, files_under, locked, run, whole
from relocate import platform_tag, relocate

# One module serves all versions from the last on, through the stable ABI. The others have one each.
PYTHONS = ["3.10", "3.11", "3.12"]
INFO = f"limno-{VERSION}.dist-info"


def fetch_headers(python: str) -> None:
    """To where python/CMakeLists.txt expects them."""
    folder = CACHE / "python-headers"
    with locked(folder), tempfile.TemporaryDirectory(dir=folder) as scratch:
        if not (folder / python).exists():
            run(ROOT / "scripts" / "conda-install", Path(scratch, "env"), f"python={python}")
            Path(scratch, "env", "include", f"python{python}").rename(folder / python)


def build_module(python: str) -> Path:
    if python == PYTHONS[-1]:
        run("cmake", "--build", BUILD, "--target", "limno_python")
        return BUILD / "python" / "limno" / "_core.abi3.so"
    fetch_headers(python)
    run("cmake", "--build", BUILD, "--target", f"limno_python{python}")
    [module] = (BUILD / "python" / python).glob("_core.*.so")
    return module


def add_files(path: Path, files: dict[str, Path]) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.external_attr = (stat.S_IFREG | (0o755 if file.stat().st_mode & 0o100 else 0o644)) << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


def record_line(name: str, path: Path) -> str:
    content = path.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def own_binaries(installed: Path, pythons: list[str], scratch: Path) -> dict[str, Path]:
    # A wheel holds no links, so the library takes the name that the loader asks for.
    soname = (installed / "lib" / "liblimno.so").readlink()
    files = {f"limno/{name}": installed / name for name in ("bin/limno", f"lib/{soname}", "lib/limno/limno_arrow.so")}
    for module in map(build_module, pythons):
        files[f"limno/{module.name}"] = scratch / module.name
        relocate(module, scratch / module.name, "$ORIGIN/lib:$ORIGIN/lib/limno")
    run("cmake", "--build", BUILD, "--target", "limno_launcher")
    relocate(BUILD / "limno_launcher", scratch / "limno", "")
    return files | {f"limno-{VERSION}.data/scripts/limno": scratch / "limno"}


def write_wheel(folder: Path, installed: Path, carried: Path, pythons: list[str]) -> Path:
    lasting = files_under(carried / LIBRARIES, f"limno/{LIBRARIES}/")
    kept = carried.with_name("libraries.zip")
    if not kept.exists():
        with whole(kept) as partial:
            add_files(partial, lasting)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = own_binaries(installed, pythons, scratch)
        oldest = "cp" + pythons[0].replace(".", "")
        abi = "abi3" if pythons[-1] == PYTHONS[-1] else oldest
        tag = f"{oldest}-{abi}-{platform_tag([*files.values(), *lasting.values()])}"
        files |= files_under(ROOT / "python" / "limno", "limno/")
        files |= files_under(installed / "share" / "licenses" / "limno", f"{INFO}/licenses/")

        def describe(file: str, text: str) -> None:
            files[f"{INFO}/{file}"] = scratch / file
            (scratch / file).write_text(text)

        describe("METADATA", core_metadata())
        describe("WHEEL", f"Wheel-Version: 1.0\nGenerator: limno\nRoot-Is-Purelib: false\nTag: {tag}\n")
        describe("RECORD", "".join(record_line(*item) for item in (lasting | files).items()) + f"{INFO}/RECORD,,\n")
        path = folder / f"limno-{VERSION}-{tag}.whl"
        with whole(path) as partial:
            shutil.copyfile(kept, partial)
            add_files(partial, files)
    return path
