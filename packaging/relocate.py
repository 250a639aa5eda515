"""Frees a binary from the build's environment, and keeps its libraries apart from any others in a process."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from elf import Elf
from project import PREFIX, run

# What every system of a manylinux tag has. A process must have only one unwinder, so libgcc_s is among them.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|gcc_s))\.so\.\d+")
# Another copy of one of these is often in the global scope, where it would be found first whatever the soname. All
# their symbols have versions, so with those renamed neither copy can answer for the other.
ISOLATED = re.compile(r"(limno-)?lib(stdc\+\+|gomp|crypto|ssl)\.so\..*")
# For paths in the environment that are compiled in. The first that fits is taken.
SYSTEM_PATHS = {
    "/ssl/cacert.pem": "/etc/ssl/certs/ca-certificates.crt",
    "/ssl": "/etc/ssl",
    "/etc": "/etc",
    "/var": "/var",
    "": "/usr",
}
COMMON_LIBGCC_VERSION = re.compile(r"GCC_[3-7]\..*")


def to_carry(binary: Elf) -> list[str]:
    """Those of the libraries that it needs which are neither the system's nor Limno's."""
    libraries = [name for name in binary.needed() if not SYSTEM.fullmatch(name) and not name.startswith("liblimno.")]
    # Highway uses arithmetic that only a recent libgcc has. The system's is loaded first, and does all unwinding.
    versions = [version.name for version in binary.versions() if version.library == "libgcc_s.so.1"]
    return libraries if all(map(COMMON_LIBGCC_VERSION.fullmatch, versions)) else [*libraries, "libgcc_s.so.1"]


def carried_name(library: str) -> str:
    """The loader takes any library of the same name that it has already. src/io/own_libraries.cpp knows this prefix."""
    return "limno-" + library.removeprefix("limno-")


def use_system_paths(data: bytearray, prefix: bytes) -> None:
    while (start := data.find(prefix)) >= 0:
        end = data.index(0, start)
        text = bytes(data[start:end])
        for inside, system in SYSTEM_PATHS.items():
            text = text.replace(prefix + inside.encode(), system.encode())
        # Conda pads each such string with zeros, so it may grow.
        size = max(len(text), end - start)
        if any(data[end : start + size + 1]) or prefix in text:
            sys.exit(f"error: {PREFIX} cannot be replaced in the libraries: choose a LIMNO_CACHE with a longer path")
        data[start : start + size] = text.ljust(size, b"\0")


def relocate(source: Path, target: Path, search_path: str, soname: str | None = None) -> None:
    if source != target:
        shutil.copyfile(source, target)
    target.chmod(0o755)
    run("strip", "--strip-unneeded", target)
    options = ["--force-rpath", "--set-rpath", search_path] if search_path else ["--remove-rpath"]
    for library in to_carry(Elf(target)):
        options += ["--replace-needed", library, carried_name(library)]
    run("patchelf", *options, *(["--set-soname", soname] if soname else []), target)

    binary = Elf(target)
    for version in list(binary.versions()):
        owner = version.library or target.name
        only_carried = owner == carried_name("libgcc_s.so.1") and not COMMON_LIBGCC_VERSION.fullmatch(version.name)
        if only_carried or ISOLATED.fullmatch(owner):
            binary.lower_version(version)
    binary.weaken_unique_symbols()
    if ".so" not in target.name:
        binary.claim_baseline_instructions()
    # A program may replace functions of libstdc++, such as operator new.
    if soname and not ISOLATED.fullmatch(soname):
        binary.protect_functions()
    for prefix in (PREFIX.resolve(), PREFIX):
        use_system_paths(binary.data, os.fsencode(prefix))
    target.write_bytes(binary.data)


def platform_tag(paths: Iterable[Path]) -> str:
    """The oldest manylinux that can load all these binaries."""
    binaries = {path: Elf(path) for path in paths}
    present = {path.name for path in binaries}
    glibc = 17
    for path, binary in binaries.items():
        if absent := [name for name in binary.needed() if name not in present and not SYSTEM.fullmatch(name)]:
            sys.exit(f"error: {path.name} needs {absent[0]}, which is not carried")
        for version in binary.versions():
            if not version.library or version.library in present:
                continue
            if release := re.fullmatch(r"GLIBC_2\.(\d+)[.\d]*", version.name):
                glibc = max(glibc, int(release[1]))
            elif not COMMON_LIBGCC_VERSION.fullmatch(version.name):
                sys.exit(f"error: {path.name} needs {version.name}, which a manylinux system may lack")
    return f"manylinux_2_{glibc}_{platform.machine()}"
