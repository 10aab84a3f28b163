# SPDX-License-Identifier: GPL-2.0
"""The formats that outlive a release: each binary's note and table, and the host copy's payload.

Documentation/compiler-internals.rst specifies them.
"""

import hashlib
import os
import struct

from . import elf, layout, target
from .errors import Error

NOTE_NAME = b"Popcorn\0"
NOTE_TYPE = 0x50414952
NOTE_VERSION = 1
FLAG_ALIGNED = 1
NOTE_START = struct.Struct("<III8sII32s")

SWITCHING_VERSION = 1
SWITCHING_SYMBOLS = (
    *("__popcorn_relro", "__popcorn_data", "__popcorn_arrive", "__popcorn_proxy"),
    *("__popcorn_fault", "__popcorn_sigaction_return", "__popcorn_rela_start"),
    *("__popcorn_rela_end", "__popcorn_names", "__popcorn_names_end"),
)

PAYLOAD_MAGIC = b"POPCPAIR"
PAYLOAD_VERSION = 1
# The magic, the version, reserved, each binary's size, and the SHA-256 of the two.
PAYLOAD_HEADER = struct.Struct("<8sIIQQ32s")


def note(pair_id: bytes, *, aligned: bool) -> str:
    """The note as linker script commands, since only the linker knows the ranges."""
    size = 8 + len(pair_id) + 16 * len(layout.RANGES)
    flags = FLAG_ALIGNED if aligned else 0
    header = len(NOTE_NAME), size, NOTE_TYPE, NOTE_NAME
    start = NOTE_START.pack(*header, NOTE_VERSION, flags, pair_id)
    words = [f"LONG({word:#x})" for (word,) in struct.iter_unpack("<I", start)]
    ends = [f"QUAD({name if aligned else 0})" for ends in layout.RANGES for name in ends]
    return " ".join(words + ends)


def switching(pair_id: bytes) -> str:
    """What the kernel needs to switch a binary, as linker script commands."""
    start = struct.pack("<II32s", SWITCHING_VERSION, 0, pair_id)
    words = [f"LONG({word:#x})" for (word,) in struct.iter_unpack("<I", start)]
    return " ".join(words + [f"QUAD({name})" for name in SWITCHING_SYMBOLS])


def payload(binaries: list[bytes]) -> bytes:
    body = b"".join(binaries)
    digest = hashlib.sha256(body).digest()
    sizes = map(len, binaries)
    return PAYLOAD_HEADER.pack(PAYLOAD_MAGIC, PAYLOAD_VERSION, 0, *sizes, digest) + body


def is_carrier(data: bytes) -> bool:
    try:
        segments = elf.segments(data) if data.startswith(elf.MAGIC) else ()
        return any(kind == elf.PT_LOAD and part[:8] == PAYLOAD_MAGIC for kind, part in segments)
    except (struct.error, OverflowError):
        return False


def unpack(path: str, data: bytes) -> list[bytes]:
    try:
        segments = elf.segments(data) if data.startswith(elf.MAGIC) else ()
        found = next(
            part for kind, part in segments if kind == elf.PT_LOAD and part[:8] == PAYLOAD_MAGIC
        )
        _, version, _, first, second, digest = PAYLOAD_HEADER.unpack_from(found)
    except (StopIteration, struct.error, OverflowError):
        raise Error(
            f"{path} carries no pair; name the file that popcorn-clang wrote without an ISA "
            "suffix, and link without -fpopcorn-host-only"
        ) from None
    if version != PAYLOAD_VERSION:
        raise Error(f"{path} is from a newer popcorn-clang (format {version}); use that one")
    body = found[PAYLOAD_HEADER.size :][: first + second]
    if hashlib.sha256(body).digest() != digest:
        raise Error(f"{path} is damaged; copy or link it again")
    return [body[:first], body[first:]]


def write_program(path: str, data: bytes) -> None:
    """Replace PATH in one step, so that a program which is running keeps its file."""
    if is_special(path):
        with open(path, "wb") as file:
            file.write(data)
        return
    partial = os.path.join(os.path.dirname(path), f".popcorn-clang.{os.urandom(8).hex()}")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777), "wb") as file:
            file.write(data)
        os.replace(partial, path)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        if os.path.lexists(partial):
            os.unlink(partial)


def is_special(path: str) -> bool:
    """Whether PATH is such as /dev/null, which has no room for files beside it."""
    return os.path.exists(path) and not os.path.isfile(path)


def extract(path: str, folder: str) -> None:
    with open(path, "rb") as file:
        binaries = unpack(path, file.read())
    os.makedirs(folder, exist_ok=True)
    for suffix, data in zip(target.ISAS, binaries, strict=True):
        write_program(os.path.join(folder, f"{os.path.basename(path)}_{suffix}"), data)
