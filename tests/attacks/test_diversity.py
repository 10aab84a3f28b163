# SPDX-License-Identifier: GPL-2.0
"""What the benchmark of diversity takes for a gadget, and for a different layout."""

import pytest

from bench import diversity, gadgets
from compiler.tools import run
from harness import BUILD

NOP, RET = "1f2003d5", "c0035fd6"


def code(suffix, text):
    return gadgets.Code(suffix, [(0x1000, bytes.fromhex(text))])


@pytest.mark.parametrize(
    ("suffix", "text", "starts"),
    [
        ("x86-64", "5f c3", [0, 1]),  # pop %rdi; ret
        ("x86-64", "b8 5f c3 00 00", [1, 2]),  # the same, inside a mov
        ("x86-64", "ff e0 cc ff d0", [0, 3]),  # jmp *%rax; int3; call *%rax
        ("x86-64", "eb 00 cc c3", [1, 3]),  # a direct jump ends none; 00 cc is an add
        ("x86-64", "90" * 11 + "c3", list(range(2, 12))),
        ("aarch64", f"{NOP} {RET} {NOP}", [0, 4]),
        ("aarch64", f"{NOP} 01000094 00001fd6", [8]),  # nop; bl; br x0
    ],
)
def test_gadgets(suffix, text, starts):
    found = [at for at in range(-4, 40) if code(suffix, text).is_gadget(0x1000 + at)]
    assert found == starts


def test_survival():
    arm, x86 = code("aarch64", NOP * 2 + RET), code("x86-64", "cc" * 3 + "5f5ec3")
    assert gadgets.survival(arm, x86, [(0x1000, 0x1000)], "offset") == (1, 2)
    assert gadgets.survival(x86, arm, [(0x1000, 0x1000)], "low byte") == (1, 3)
    assert gadgets.survival(x86, x86, [(0x1000, 0x1080)], "low byte") == (3, 3)
    assert gadgets.survival(x86, x86, [(0x1000, 0x1080)], "offset") == (0, 3)


def test_layouts(tmp_path):
    text = """
        #include <sys/epoll.h>
        struct plain { char a; long b; } plain;
        typedef struct { int a; struct epoll_event b; } holder;
        holder one;"""
    found = []
    for isa in ("arm64", "x86-64"):
        run(BUILD / isa / "cc", "-g", "-c", "-xc", "-", "-o", tmp_path / "types.o", input=text)
        found.append(diversity.layouts(diversity.pahole(tmp_path / "types.o")))
    assert {name: found[0][name] == layout for name, layout in found[1].items()} == {
        "plain": True,
        "epoll_event": False,
        "holder": False,
    }
