# SPDX-License-Identifier: GPL-2.0
"""What one binary unwinds, the other resumes: in a callback, in va_arg, and before a longjmp()."""

import itertools
import struct
from pathlib import Path

import pytest

from compiler.tools import SUFFIXES, TOP, binary, cc, run_on

BASE = 0x20000000
HOPPED = 77
ET_EXEC, PT_LOAD, PHDR_SIZE = 2, 1, 56


def fix_load_address(path):
    """Make the kernel, and qemu-user, load the program at BASE."""
    data = bytearray(path.read_bytes())
    entry, headers, count = struct.unpack_from("<24xQQ16xH", data)
    struct.pack_into("<H", data, 16, ET_EXEC)
    struct.pack_into("<Q", data, 24, BASE + entry)
    for at in range(headers, headers + count * PHDR_SIZE, PHDR_SIZE):
        kind, address = struct.unpack_from("<I12xQ", data, at)
        if kind == PT_LOAD:
            struct.pack_into("<Q", data, at + 16, BASE + address)
    path.write_bytes(data)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("handover") / "app"
    includes = [f"-I{TOP}/runtime/{name}" for name in ("", "native", "native/aarch64")]
    cc("-O2", *includes, Path(__file__).with_name("handover.c"), "-o", path)
    for suffix in SUFFIXES:
        fix_load_address(binary(path, suffix))
    return path


@pytest.mark.parametrize(("order", "trail"), [(SUFFIXES, "XAXAXA"), (SUFFIXES[::-1], "AXAXAX")])
def test_six_hops(program, order, trail, tmp_path):
    results = [
        run_on(suffix, program, unwind=1, cwd=tmp_path, check=False)
        for suffix in itertools.islice(itertools.cycle(order), 7)
    ]
    assert [result.returncode for result in results] == [HOPPED] * 6 + [0]
    assert results[-1].stdout == f"{trail} 1 29 0.75 96\n"
