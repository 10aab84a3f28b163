# SPDX-License-Identifier: GPL-2.0
"""Gadgets that an attacker reaches by changing a code pointer, without knowing its value.

The same change is made in both variants. A gadget survives if the other variant's pointer then
also leads to one. What the two do is not compared, so the share is an upper bound.
"""

import functools

import capstone

from compiler.tools import LLVM, run
from popcorn_clang import elf

LONGEST = 10
REACH = 1024
EXECUTABLE = 4
DECODERS = {
    "aarch64": capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
    "x86-64": capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64),
}
# Instructions that end a sequence without leaving the attacker in control, by how they start.
STOPS = {
    "aarch64": ("b.", "cbz", "cbnz", "tbz", "tbnz", "brk", "udf", "hlt", "eret"),
    "x86-64": ("j", "call", "loop", "int", "ud", "hlt", "retf", "iret", "ljmp", "lcall"),
}
CHANGES = {
    "offset": lambda pointer: range(pointer - REACH, pointer + REACH + 1),
    "low byte": lambda pointer: range(pointer & ~0xFF, (pointer | 0xFF) + 1),
}


def _ends_gadget(suffix, name, operands):
    if suffix == "aarch64":
        return name in ("ret", "br", "blr")
    return name == "ret" or (name in ("jmp", "call") and not operands[0].isdigit())


class Code:
    """SECTIONS are the address and bytes of each part of one ISA's code."""

    def __init__(self, suffix, sections):
        self._suffix = suffix
        self._sections = sections
        self._step = functools.cache(self._decode)

    def _decode(self, address):
        """True if a gadget ends here, False if none passes, else the next address."""
        if self._suffix == "aarch64" and address % 4:
            return False
        for start, data in self._sections:
            if 0 <= (at := address - start) < len(data):
                found = DECODERS[self._suffix].disasm_lite(data[at : at + 15], address, 1)
                for _, size, mnemonic, operands in found:
                    name = mnemonic.split()[-1]
                    if _ends_gadget(self._suffix, name, operands):
                        return True
                    stops = name in ("b", "bl") or name.startswith(STOPS[self._suffix])
                    return not stops and address + size
        return False

    def is_gadget(self, address):
        """Whether a return, or an indirect jump or call, comes within LONGEST instructions."""
        for _ in range(LONGEST):
            if isinstance(address := self._step(address), bool):
                return address
        return False


def load(path, suffix):
    """A binary's code, and by name the functions that its data points to."""
    file = elf.File(str(path))
    parts = [part for part in file.loaded() if part.flags & EXECUTABLE]
    targets = {addend for _, _, addend in file.dynamic_relocations()}
    # Debian's binaries have only their dynamic symbols.
    names = [LLVM / "llvm-nm", "--defined-only", path]
    rows = map(str.split, (run(*names).stdout or run(*names, "-D").stdout).splitlines())
    pointers = {
        name: int(address, 16)
        for address, kind, name in rows
        if kind in "TtW" and int(address, 16) in targets and not name.startswith("$")
    }
    return Code(suffix, [(part.address, file.contents(part)) for part in parts]), pointers


def survival(leader, follower, pointers, change):
    """How many gadgets survive, and of how many. POINTERS are pairs: the leader's, the other's."""
    survivors = [
        follower.is_gadget(theirs)
        for pair in pointers
        for ours, theirs in zip(*map(CHANGES[change], pair), strict=True)
        if ours != pair[0] and leader.is_gadget(ours)
    ]
    return sum(survivors), len(survivors)
