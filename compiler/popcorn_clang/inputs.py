# SPDX-License-Identifier: GPL-2.0
"""Finding what is to be linked, and making sure that all of it is neutral bitcode."""

import os
from collections.abc import Iterator

from . import elf, target
from .errors import Error

# What musl and the runtime provide under other names.
PARTS_OF_LIBC = {
    *("c", "m", "rt", "pthread", "dl", "crypt", "util", "xnet", "resolv"),
    *("atomic", "gcc", "ssp", "migrate", "argp", "fts", "obstack", "execinfo"),
}

BITCODE = b"BC\xc0\xde"
ARCHIVE, THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
MEMBER_HEADER_SIZE = 60
REBUILD = "build it from source with CC=popcorn-clang"


def find_library(name: str, folders: list[str]) -> str | None:
    """The file that -lNAME stands for, or None for a part of libc."""
    if name in PARTS_OF_LIBC:
        return None
    if name in ("stdc++", "c++"):
        raise Error(f"-l{name}: only C is supported, not C++")
    files = [name[1:]] if name.startswith(":") else [f"lib{name}.a", f"lib{name}.so"]
    for folder in [*folders, *target.library_folders()]:
        for file in files:
            if os.path.isfile(path := os.path.join(folder, file)):
                return path
    raise Error(
        f"cannot find -l{name}; the host's libraries are native, so {REBUILD} "
        "and name its folder with -L, or see if 'make ports' has it"
    )


def require_neutral(path: str) -> None:
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith((ARCHIVE, THIN_ARCHIVE)):
        for name, member in _members(path, data):
            _require_bitcode(f"{path}({name})", member)
    else:
        _require_bitcode(path, data)


def is_neutral(path: str) -> bool:
    try:
        require_neutral(path)
    except Error:
        return False
    return True


def _require_bitcode(name: str, data: bytes) -> None:
    if data.startswith(BITCODE):
        if target.TRIPLE.encode() not in data:
            raise Error(f"{name}: this bitcode is another compiler's, or cut short; {REBUILD}")
    elif elf.is_shared_object(data) or name.endswith(".so"):
        raise Error(f"{name}: a shared library of the host cannot be neutral; {REBUILD}")
    elif data.startswith(elf.MAGIC):
        raise Error(f"{name}: a native object cannot be neutral; {REBUILD}")
    else:
        raise Error(f"{name}: not C source, nor an object or archive; check the file's name")


def _members(path: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    position, long_names = len(ARCHIVE), b""
    while position < len(data):
        header = data[position : position + MEMBER_HEADER_SIZE]
        position += MEMBER_HEADER_SIZE
        name, digits = header[:16].rstrip(), header[48:58].strip()
        if not header.endswith(b"`\n") or not digits.isdigit():
            raise Error(f"{path}: the archive is damaged; make it again")
        is_table = name in (b"/", b"//", b"/SYM64/")
        is_inside = is_table or data.startswith(ARCHIVE)
        size = int(digits) if is_inside else 0
        body = data[position : position + size]
        position += size + size % 2
        if name == b"//":
            long_names = body
        if is_table:
            continue
        if name.startswith(b"/") and name[1:].isdigit():
            name = long_names[int(name[1:]) :].partition(b"\n")[0]
        member = os.fsdecode(name.removesuffix(b"/"))
        if not is_inside:
            with open(os.path.join(os.path.dirname(path), member), "rb") as file:
                body = file.read()
        yield member, body
