"""Gives a folder that stage.sh filled its own copies of the libraries it needs, and prints its wheel's platform tag.

The loader prefers a library that the process already has, by its name, and a symbol that the process already has,
whichever library defines it. So the copies get new names for both. patchelf renames symbols only from version 0.18,
which Debian 12 lacks.
"""
from __future__ import annotations

import re
import struct
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

# Only libraries whose notices are in licenses/ are copied.
BUNDLED = re.compile(r"lib(dw|elf|zstd|lzma|z|bz2|sqlite3)\.so")
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so")
OLDEST_GLIBC_MINOR = 17
# The prefix has the same GNU hash as the empty string, so a name keeps its hash and the hash tables stay valid.
PREFIX = b"perfsql_afARFDENN_"
LARGEST_PAGE = 0x10000

SEGMENT, SECTION, DYNAMIC, WORD = (struct.Struct("=" + fields) for fields in ("IIQQQQQQ", "IIQQQQIIQQ", "qQ", "I"))
SYMBOL_SIZE = 24
PT_LOAD, PT_DYNAMIC, PT_NOTE, PF_READ_WRITE = 1, 2, 4, 6
SHT_DYNAMIC, SHT_DYNSYM, SHT_GNU_VERNEED = 6, 11, 0x6FFFFFFE
DT_NULL, DT_NEEDED, DT_STRTAB, DT_STRSZ, DT_SONAME, DT_RPATH, DT_RUNPATH = 0, 1, 5, 10, 14, 15, 29


def round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


class Binary:
    """A 64-bit ELF file of this machine, whose dynamic names can be changed."""

    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        self.segments_at, self.sections_at, segments, sections = struct.unpack_from("=QQ8xH2xH", self.data, 32)
        self.segments = [SEGMENT.unpack_from(self.data, self.segments_at + i * SEGMENT.size) for i in range(segments)]
        self.sections = [SECTION.unpack_from(self.data, self.sections_at + i * SECTION.size) for i in range(sections)]
        self.section_of_type = {section[1]: index for index, section in enumerate(self.sections)}
        self.strings_section = self.sections[self.section_of_type[SHT_DYNAMIC]][6]
        self.strings = self.contents(self.strings_section)

    def extent(self, section: int) -> tuple[int, int]:
        offset, size = self.sections[section][4:6]
        return offset, offset + size

    def contents(self, section: int) -> bytearray:
        return self.data[slice(*self.extent(section))]

    def string(self, offset: int) -> bytes:
        return bytes(self.strings[offset:self.strings.index(0, offset)])

    def add_string(self, text: bytes) -> int:
        offset = len(self.strings)
        self.strings += text + b"\0"
        return offset

    def name_at(self, place: int) -> bytes:
        return self.string(WORD.unpack_from(self.data, place)[0])

    def symbol_places(self) -> range:
        return range(*self.extent(self.section_of_type[SHT_DYNSYM]), SYMBOL_SIZE)

    def defined_symbols(self) -> set[bytes]:
        return {self.name_at(at) for at in self.symbol_places() if any(self.data[at + 6:at + 8])} - {b""}

    def versioned_library_places(self) -> Iterator[int]:
        if SHT_GNU_VERNEED in self.section_of_type:
            section = self.sections[self.section_of_type[SHT_GNU_VERNEED]]
            at, count = section[4], section[7]
            for _ in range(count):
                yield at + 4
                at += WORD.unpack_from(self.data, at + 12)[0]

    def glibc_minor(self) -> int:
        minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", self.strings)]
        return max([36 if b"GLIBC_ABI_DT_RELR" in self.strings else OLDEST_GLIBC_MINOR, *minors])

    def rename(self, names: dict[bytes, bytes], library_path: bytes) -> None:
        for at in [*self.symbol_places(), *self.versioned_library_places()]:
            if self.name_at(at) in names:
                WORD.pack_into(self.data, at, self.add_string(names[self.name_at(at)]))
        entries = [(DT_RUNPATH, self.add_string(library_path))]
        for tag, value in DYNAMIC.iter_unpack(self.contents(self.section_of_type[SHT_DYNAMIC])):
            if tag in (DT_NEEDED, DT_SONAME) and self.string(value) in names:
                value = self.add_string(names[self.string(value)])
            if tag not in (DT_NULL, DT_STRTAB, DT_STRSZ, DT_RPATH, DT_RUNPATH):
                entries.append((tag, value))
        self.append_tables(entries)

    def append_tables(self, entries: list[tuple[int, int]]) -> None:
        """The strings and the dynamic section have grown, so they move to a new segment at the end."""
        offset = round_up(len(self.data), DYNAMIC.size)
        end = max(segment[3] + segment[6] for segment in self.segments if segment[0] == PT_LOAD)
        address = round_up(end, LARGEST_PAGE) + offset % LARGEST_PAGE
        strings = self.strings.ljust(round_up(len(self.strings), DYNAMIC.size), b"\0")
        entries = [*entries, (DT_STRTAB, address), (DT_STRSZ, len(strings)), (DT_NULL, 0)]
        dynamic = b"".join(DYNAMIC.pack(*entry) for entry in entries)
        self.data = self.data.ljust(offset, b"\0") + strings + dynamic

        for section, start, size in ((self.strings_section, 0, len(strings)),
                                     (self.section_of_type[SHT_DYNAMIC], len(strings), len(dynamic))):
            struct.pack_into("=QQQ", self.data, self.sections_at + section * SECTION.size + 16,
                             address + start, offset + start, size)

        def segment(kind: int, start: int, size: int, alignment: int) -> tuple[int, ...]:
            return kind, PF_READ_WRITE, offset + start, address + start, address + start, size, size, alignment

        # There is no room for another program header, so the new one replaces a note's, which the loader does not need.
        segments = [segment(PT_DYNAMIC, len(strings), len(dynamic), 8) if old[0] == PT_DYNAMIC else old
                    for old in self.segments]
        del segments[[old[0] for old in segments].index(PT_NOTE)]
        segments.append(segment(PT_LOAD, 0, len(strings) + len(dynamic), LARGEST_PAGE))
        for index, new in enumerate(segments):
            SEGMENT.pack_into(self.data, self.segments_at + index * SEGMENT.size, *new)


def bundle(folder: Path) -> str:
    platform = re.sub("[-.]", "_", sysconfig.get_platform())
    if sys.maxsize < 2**32:
        return platform
    own = {folder / "perfsql.so": b"$ORIGIN/lib", folder / "bin/perfsql": b"$ORIGIN/../lib"}
    needed = dict(re.findall(r"^\t(lib\S+) => (.+) \(0x", subprocess.check_output(["ldd", *own], text=True), re.M))
    binaries = {path: Binary(path) for path in own}
    names = {}
    (folder / "lib").mkdir()
    for name in filter(BUNDLED.match, needed):
        original = Path(needed[name]).resolve()
        copy = folder / "lib" / f"perfsql-{original.name}"
        subprocess.check_call(["strip", "-o", copy, original])
        binaries[copy] = Binary(copy)
        names[name.encode()] = copy.name.encode()
        names.update({symbol: PREFIX + symbol for symbol in binaries[copy].defined_symbols()})
    for path, binary in binaries.items():
        binary.rename(names, own.get(path, b"$ORIGIN"))
        path.write_bytes(binary.data)
    if not all(BUNDLED.match(name) or GLIBC.match(name) for name in needed):
        return platform
    return platform.replace("linux", f"manylinux_2_{max(binary.glibc_minor() for binary in binaries.values())}")


if __name__ == "__main__":
    print(bundle(Path(sys.argv[1])))
