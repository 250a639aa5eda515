"""bundle.py PREFIX: relocates Limno's binaries under PREFIX, and prints the folder of all that must go with them.

That folder holds the libraries and their licences. It is made once for each environment, in the cache.
"""

import hashlib
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elf import Elf
from licences import third_party_licences
from project import BUILD, CACHE, PREFIX, ROOT, VERSION, locked, run
from relocate import carried_name, relocate, to_carry

LOADED_ON_FIRST_USE = ["libcurl.so.4", "lib_lightgbm.so", "libonnxruntime.so.1", "libpq.so.5", "libsqlite3.so.0"]
# oneTBB would put any allocator of this name in the global scope, for others to find. Limno has no use for it, so the
# name becomes one of the same length that leads nowhere.
TBB_ALLOCATOR, NO_ALLOCATOR = b"libtbbmalloc.so.2", b"limno-absent.so.2"
LIBRARIES, LICENCES = "lib/limno", "share/licenses/limno/THIRD-PARTY.txt"
SEARCH_PATHS = {
    "bin/limno": "$ORIGIN/../lib:$ORIGIN/../lib/limno",
    f"lib/liblimno.so.{VERSION}": "$ORIGIN/limno",
    "lib/limno/limno_arrow.so": "$ORIGIN",
}
KEEP_UNUSED_SECONDS = 24 * 3600


def with_dependencies(libraries: list[str]) -> list[str]:
    found = list(libraries)
    for library in found:
        found += [name for name in to_carry(Elf(PREFIX / "lib" / library)) if name not in found]
    return found


def use_system_time_zones(folder: Path) -> None:
    zones, runtime = folder / "limno-zones.so", folder / carried_name("libstdc++.so.6")
    run("g++", "-O2", "-fPIC", "-shared", "-nostdlib++", ROOT / "packaging" / "zones.cpp", "-o", zones)
    relocate(zones, zones, "", zones.name)
    run("patchelf", "--add-needed", zones.name, runtime)
    binary = Elf(runtime)
    binary.undefine("_ZN9__gnu_cxx21zoneinfo_dir_overrideEv")
    runtime.write_bytes(binary.data)


def gather(roots: list[str], tree: Path) -> None:
    print("Gathering the libraries that Limno carries. This happens once for each environment.", file=sys.stderr)
    folder = tree / LIBRARIES
    folder.mkdir(parents=True)
    libraries = with_dependencies(roots)

    def carry(library: str) -> Path:
        target = folder / carried_name(library)
        relocate(PREFIX / "lib" / library, target, "$ORIGIN", target.name)
        if library.startswith("libtbb"):
            target.write_bytes(target.read_bytes().replace(TBB_ALLOCATOR, NO_ALLOCATOR))
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        carried = list(pool.map(carry, libraries))
    use_system_time_zones(folder)
    # A damaged library is better found now than on its first use.
    run(sys.executable, "-c", "import ctypes, sys; list(map(ctypes.CDLL, sys.argv[1:]))", *carried[: len(roots)])
    (tree / LICENCES).parent.mkdir(parents=True)
    (tree / LICENCES).write_text(third_party_licences(PREFIX / "lib" / library for library in libraries))


def carried_tree() -> Path:
    """Its parent may hold more that is made from it alone."""
    linked = {name for built in ("limno", "liblimno.so", "limno_arrow.so") for name in to_carry(Elf(BUILD / built))}
    roots = sorted({*linked, *LOADED_ON_FIRST_USE})
    inputs = [ROOT / "web" / "package.json", ROOT / "packaging" / "zones.cpp", *sorted(ROOT.glob("packaging/*.py"))]
    environment = sorted(path.name for path in (PREFIX / "conda-meta").glob("*.json"))
    key = hashlib.sha256(repr([roots, environment, [path.read_text() for path in inputs]]).encode()).hexdigest()
    entry = CACHE / "packages" / key[:16]
    with locked(entry.parent):
        if not (entry / "tree").exists():
            for other in entry.parent.glob("*/"):
                if other == entry or time.time() - other.stat().st_mtime > KEEP_UNUSED_SECONDS:
                    shutil.rmtree(other)
            gather(roots, entry / "partial")
            (entry / "partial").rename(entry / "tree")
        entry.touch()
    return entry / "tree"


if __name__ == "__main__":
    for name, search_path in SEARCH_PATHS.items():
        relocate(Path(sys.argv[1], name), Path(sys.argv[1], name), search_path)
    print(carried_tree())
