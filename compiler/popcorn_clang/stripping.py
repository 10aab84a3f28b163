# SPDX-License-Identifier: GPL-2.0
"""strip, for either ISA. It strips a program's pair too: the one inside, and the files beside."""

import os
import tempfile

from . import elf, inputs, pair, target
from .errors import Error, run

STRIP = f"{target.LLVM_BIN}/llvm-strip"
WITH_VALUE = {
    *("-K", "-N", "-R", "--keep-symbol", "--strip-symbol", "--remove-section", "--keep-section"),
}


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _stripped(data: bytes, flags: list[str]) -> bytes:
    with tempfile.NamedTemporaryFile(prefix="popcorn-strip-") as file:
        file.write(data)
        file.flush()
        run([STRIP, *flags, file.name], verbose=False)
        return _read(file.name)


def _replace(path: str, data: bytes, like: str) -> None:
    mode = os.stat(like).st_mode
    pair.write_program(os.path.realpath(path), data)
    if not pair.is_special(path):
        os.chmod(path, mode)


def _strip_program(path: str, data: bytes, output: str, flags: list[str]) -> None:
    before = pair.unpack(path, data)
    after = [_stripped(binary, flags) for binary in before]
    carrier = _stripped(data, flags)
    # With --only-keep-debug, no segment is left.
    if pair.is_carrier(carrier):
        carrier = elf.shrink_last_segment(carrier, pair.payload(after))
    if output == path:
        for suffix, old, new in zip(target.ISAS, before, after, strict=True):
            if os.path.isfile(half := f"{path}_{suffix}") and _read(half) == old:
                _replace(half, new, half)
    _replace(output, carrier, path)


def strip(arguments: list[str]) -> None:
    flags, paths, output = [], [], None
    words = iter(arguments)
    for word in words:
        if word.startswith("-o"):
            output = word[2:] or next(words, "")
        elif word in WITH_VALUE:
            flags += [word, next(words, "")]
        elif word.startswith("-"):
            flags.append(word)
        else:
            paths.append(word)
    if output is not None and (not output or len(paths) != 1):
        raise Error("strip's -o needs a name, and exactly one file to strip")
    if not paths:
        run([STRIP, *flags], verbose=False)

    for path in paths:
        data = _read(path)
        if pair.is_carrier(data):
            _strip_program(path, data, output or path, flags)
        elif not inputs.is_neutral(path):
            run([STRIP, *flags, path, *(["-o", output] if output else [])], verbose=False)
        elif output:
            # Bitcode has nothing to strip until it is linked.
            _replace(output, data, path)
