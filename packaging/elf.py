"""Reads what a 64-bit little-endian binary asks of the loader, and makes the edits that patchelf cannot."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DYNAMIC, DYNSYM, VERDEF, VERNEED, VERSYM = 6, 11, 0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF
NEEDED = 1
WEAK, UNIQUE = 2, 10
GLOBAL_FUNCTION, PROTECTED = 0x12, 3
NO_VERSION = 1
X86_ISA_NEEDED = 0xC0008002
SYMBOL_SIZE = 24


class Section(NamedTuple):
    offset: int
    size: int
    link: int
    entries: int


class Version(NamedTuple):
    """A symbol version, such as GLIBC_2.34."""

    library: str | None  # that must define it; None if this file does
    name: str
    name_at: int
    hash_at: int


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


class Elf:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        if self.data[:6] != b"\x7fELF\x02\x01":
            raise ValueError(f"{path} is not a 64-bit little-endian ELF file")
        table, size, count = self._read("<Q10xHH", 0x28)
        headers = [self._read("<4xI16xQQII", table + index * size) for index in range(count)]
        self._sections = {kind: Section(*rest) for kind, *rest in headers}
        self._strings = headers[self._sections[DYNAMIC].link][1]

    def needed(self) -> list[str]:
        section = self._sections[DYNAMIC]
        entries = struct.iter_unpack("<qQ", self.data[section.offset : section.offset + section.size])
        return [self._string(value) for tag, value in entries if tag == NEEDED]

    def versions(self) -> Iterator[Version]:
        if section := self._sections.get(VERNEED):
            at = section.offset
            for _ in range(section.entries):
                count, library, first, step = self._read("<2xHIII", at)
                entry = at + first
                for _ in range(count):
                    name, further = self._read("<8xII", entry)
                    yield Version(self._string(library), self._string(name), self._strings + name, entry)
                    entry += further
                at += step
        if section := self._sections.get(VERDEF):
            at = section.offset
            for _ in range(section.entries):
                is_soname, first, step = self._read("<2xH8xII", at)
                [name] = self._read("<I", at + first)
                if not is_soname & 1:
                    yield Version(None, self._string(name), self._strings + name, at + 8)
                at += step

    def lower_version(self, version: Version) -> None:
        """Renames it in place. A change of case is safe where the linker let one name be the tail of another."""
        name = version.name.lower().encode()
        self.data[version.name_at : version.name_at + len(name)] = name
        struct.pack_into("<I", self.data, version.hash_at, elf_hash(name))

    def weaken_unique_symbols(self) -> None:
        """The loader keeps one of each unique symbol for the whole process, whatever its scope and version."""
        for at in self._symbols():
            if self.data[at + 4] >> 4 == UNIQUE:
                self.data[at + 4] = WEAK << 4 | self.data[at + 4] & 0xF

    def protect_functions(self) -> None:
        """Its calls of its own functions then stay in it, even if the global scope has others of those names."""
        for at in self._symbols():
            kind, visibility, section = self._read("<BBH", at + 4)
            if kind == GLOBAL_FUNCTION and section != 0:
                self.data[at + 5] = visibility | PROTECTED

    def claim_baseline_instructions(self) -> None:
        """The start files of conda's sysroot mark a program as needing x86-64-v2, although none of its code does."""
        needed = struct.Struct("<III")
        self.data = self.data.replace(needed.pack(X86_ISA_NEEDED, 4, 0b11), needed.pack(X86_ISA_NEEDED, 4, 0b01))

    def undefine(self, name: str) -> None:
        """Leaves a function to whichever other library defines it."""
        [at] = [at for at in self._symbols() if self._string(self._read("<I", at)[0]) == name]
        struct.pack_into("<HQQ", self.data, at + 6, 0, 0, 0)
        struct.pack_into("<H", self.data, self._sections[VERSYM].offset + 2 * self._symbols().index(at), NO_VERSION)

    def _symbols(self) -> range:
        section = self._sections[DYNSYM]
        return range(section.offset, section.offset + section.size, SYMBOL_SIZE)

    def _read(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack_from(layout, self.data, at)

    def _string(self, offset: int) -> str:
        at = self._strings + offset
        return self.data[at : self.data.index(0, at)].decode()
