"""Makes packages from the configured build, and prints their paths."""

import argparse
import tempfile
from pathlib import Path

from bundle import carried_tree
from project import BUILD, run
from tarball import write_archive, write_sdist
from wheel_file import PYTHONS, write_wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="+", choices=["archive", "wheel", "sdist"])
    parser.add_argument("--python", metavar="3.N", help="make the wheel only for this version, which is quicker")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if "sdist" in options.kinds:
        print(write_sdist(options.folder))
    if set(options.kinds) == {"sdist"}:
        return

    run("cmake", "--build", BUILD, "--target", "limno")
    with tempfile.TemporaryDirectory() as scratch:
        installed = Path(scratch)
        run("cmake", "--install", BUILD, "--prefix", installed, quiet=True)
        carried = carried_tree()
        if "archive" in options.kinds:
            print(write_archive(options.folder, installed, carried))
        if "wheel" in options.kinds:
            pythons = PYTHONS
            if options.python:
                pythons = [options.python if options.python in PYTHONS else PYTHONS[-1]]
            print(write_wheel(options.folder, installed, carried, pythons))


if __name__ == "__main__":
    main()
