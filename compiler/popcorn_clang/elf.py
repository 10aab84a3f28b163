# SPDX-License-Identifier: GPL-2.0
"""Just enough of little-endian ELF64 to lay out and check a pair."""

import struct
from collections.abc import Iterator

MAGIC = b"\x7fELF"
ET_DYN = 3
PT_LOAD, PT_NOTE = 1, 4
SHT_SYMTAB, SHT_RELA, SHT_NOBITS = 2, 4, 8
SHF_WRITE, SHF_ALLOC = 1, 2
STT_OBJECT, STT_FUNC = 1, 2
SHN_LORESERVE, SHN_XINDEX = 0xFF00, 0xFFFF

HEADER = struct.Struct("<32xQQ6xHHHHH")
SEGMENT = struct.Struct("<IIQ16xQ16x")
SECTION = struct.Struct("<IIQQQQIIQ8x")
SYMBOL = struct.Struct("<IBxHQ8x")
RELOCATION = struct.Struct("<QI4xq")
# Offsets of e_shoff, of p_filesz and p_memsz, and of sh_offset and sh_size.
SECTIONS_OFFSET, SEGMENT_SIZES, SECTION_EXTENT = 40, 32, 24
LARGEST_ALIGN = 64


def is_shared_object(data: bytes) -> bool:
    return data.startswith(MAGIC) and int.from_bytes(data[16:18], "little") == ET_DYN


def segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and the contents of each segment. Raises struct.error if there are none to read."""
    start, _, size, count, *_ = HEADER.unpack_from(data)
    for index in range(count):
        kind, _, offset, length = SEGMENT.unpack_from(data, start + index * size)
        yield kind, data[offset : offset + length]


def shrink_last_segment(data: bytes, contents: bytes) -> bytes:
    """Replace the loaded segment that comes last in the file, and is one section."""
    segments_at, sections_at, size, count, section_size, sections, _ = HEADER.unpack_from(data)
    headers = [segments_at + index * size for index in range(count)]
    loads = [at for at in headers if SEGMENT.unpack_from(data, at)[0] == PT_LOAD]
    last = max(loads, key=lambda at: int(SEGMENT.unpack_from(data, at)[2]))
    _, _, start, old_size = SEGMENT.unpack_from(data, last)
    # What follows keeps its alignment.
    saved = (old_size - len(contents)) // LARGEST_ALIGN * LARGEST_ALIGN

    result = bytearray(data)
    struct.pack_into("<QQ", result, last + SEGMENT_SIZES, len(contents), len(contents))
    for at in (sections_at + index * section_size for index in range(sections)):
        section = Section(SECTION.unpack_from(data, at))
        if (section.offset, section.size) == (start, old_size):
            struct.pack_into("<QQ", result, at + SECTION_EXTENT, start, len(contents))
        elif section.offset >= start + old_size:
            struct.pack_into("<Q", result, at + SECTION_EXTENT, section.offset - saved)
    if sections_at > start:
        struct.pack_into("<Q", result, SECTIONS_OFFSET, sections_at - saved)
    result[start : start + old_size] = contents.ljust(old_size - saved, b"\0")
    return bytes(result)


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="surrogateescape")


class Section:
    def __init__(self, fields: tuple[int, ...]) -> None:
        self.name = ""
        self.name_offset, self.kind, self.flags, self.address, self.offset = fields[:5]
        self.size, self.link, self.info, self.align = fields[5:]


class File:
    """A file that our own tools have just written."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.data = file.read()
        _, start, _, _, size, count, names_index = HEADER.unpack_from(self.data)
        # Numbers too large for the header are in the first section's.
        first = Section(SECTION.unpack_from(self.data, start))
        self.sections = [
            Section(SECTION.unpack_from(self.data, start + index * size))
            for index in range(count or first.size)
        ]
        names = self.sections[first.link if names_index == SHN_XINDEX else names_index]
        table = self.contents(names)
        for section in self.sections:
            section.name = _string(table, section.name_offset)

    def contents(self, section: Section) -> bytes:
        size = 0 if section.kind == SHT_NOBITS else section.size
        return self.data[section.offset : section.offset + size]

    def loaded(self) -> list[Section]:
        return [section for section in self.sections if section.flags & SHF_ALLOC]

    def symbols(self) -> Iterator[tuple[str, Section, int]]:
        """The name, section and value of each function and variable that is defined."""
        for table in self.sections:
            if table.kind != SHT_SYMTAB:
                continue
            names = self.contents(self.sections[table.link])
            for name, info, index, value in SYMBOL.iter_unpack(self.contents(table)):
                if info & 0xF in (STT_OBJECT, STT_FUNC) and 0 < index < SHN_LORESERVE:
                    yield _string(names, name), self.sections[index], value

    def dynamic_relocations(self) -> Iterator[tuple[int, int, int]]:
        """The address, type and addend of each relocation that start-up applies."""
        for table in self.loaded():
            if table.kind == SHT_RELA:
                yield from RELOCATION.iter_unpack(self.contents(table))
