"""Where things are. The scripts that import this run through scripts/env."""

import contextlib
import fcntl
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LIMNO_BUILD", ROOT / "build" / "release"))
CACHE = Path(os.environ["LIMNO_CACHE"])
PREFIX = Path(os.environ["LIMNO_PREFIX"])
VERSION: str = re.findall(r"project\(Limno VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]


def run(*command: str | Path, quiet: bool = False) -> None:
    """Standard output is kept for the paths that these scripts answer with."""
    if subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL if quiet else sys.stderr).returncode != 0:
        sys.exit(f"error: this failed: {' '.join(map(str, command))[:300]}")


def files_under(folder: Path, inside: str = "") -> dict[str, Path]:
    """Files and links, by their path from `folder` with `inside` before it."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or path.is_file())
    return {inside + str(path.relative_to(folder)): path for path in paths if "__pycache__" not in path.parts}


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """All clones share the cache."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` only if all goes well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
