"""Writes the archive of the program, and the source distribution."""

import platform
import struct
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from metadata import core_metadata
from project import ROOT, VERSION, files_under, whole

# Fixed, so that the same files give the same bytes.
MODIFIED = 1577836800
GZIP_HEADER, LAST_DEFLATE_BLOCK = b"\x1f\x8b\x08\0\0\0\0\0\0\x03", b"\x03\0"
SOURCE_FILES = ["CMakeLists.txt", "CMakePresets.json", "LICENSE", "Makefile", "README.md", "pyproject.toml"]
SOURCE_FILES += ["environment.yml", "requirements.txt"]
SOURCE_FOLDERS = [
    "bench",
    "cmake",
    "docs",
    "examples",
    "include",
    "packaging",
    "python",
    "scripts",
    "src",
    "tests",
    "web",
]


def tar_entries(files: dict[str, Path]) -> Iterator[bytes]:
    for name, path in files.items():
        entry, content = tarfile.TarInfo(name), b""
        if path.is_symlink():
            entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
        else:
            content = path.read_bytes()
        entry.size, entry.mtime = len(content), MODIFIED
        entry.mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
        yield entry.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def deflate(data: bytes) -> bytes:
    """Such pieces can follow each other in one stream."""
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return compressor.compress(data) + compressor.flush(zlib.Z_FULL_FLUSH)


def write_tarball(path: Path, files: dict[str, Path], lasting: dict[str, Path], kept: Path | None = None) -> Path:
    """The files of `lasting` are compressed only once, into `kept`."""
    if kept and not kept.exists():
        with whole(kept) as partial, partial.open("wb") as out:
            out.writelines(map(deflate, tar_entries(lasting)))
    rest = b"".join(tar_entries(files)) + bytes(2 * tarfile.BLOCKSIZE)
    checksum, size = 0, len(rest)
    for entry in tar_entries(lasting):
        checksum, size = zlib.crc32(entry, checksum), size + len(entry)
    trailer = struct.pack("<II", zlib.crc32(rest, checksum), size % 2**32)
    with whole(path) as partial, partial.open("wb") as out:
        out.writelines([GZIP_HEADER, kept.read_bytes() if kept else b"", deflate(rest), LAST_DEFLATE_BLOCK, trailer])
    return path


def write_archive(folder: Path, installed: Path, carried: Path) -> Path:
    top = f"limno-{VERSION}-linux-{platform.machine()}"
    lasting = files_under(carried, f"{top}/")
    own = {name: path for name, path in files_under(installed, f"{top}/").items() if name not in lasting}
    return write_tarball(folder / f"{top}.tar.gz", own, lasting, carried.with_name(f"{top}.deflate"))


def write_sdist(folder: Path) -> Path:
    top = f"limno-{VERSION}"
    files = {f"{top}/{name}": ROOT / name for name in SOURCE_FILES}
    for name in SOURCE_FOLDERS:
        files |= files_under(ROOT / name, f"{top}/{name}/")
    files.pop(f"{top}/web/node_modules", None)
    with tempfile.TemporaryDirectory() as scratch:
        files[f"{top}/PKG-INFO"] = Path(scratch, "PKG-INFO")
        files[f"{top}/PKG-INFO"].write_text(core_metadata())
        return write_tarball(folder / f"{top}.tar.gz", files, {})
