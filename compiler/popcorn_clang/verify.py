# SPDX-License-Identifier: GPL-2.0
"""The link's check of its own result, from the finished files alone."""

from . import elf, layout
from .errors import Error

RELATIVE_RELOCATIONS = {"aarch64": 1027, "x86-64": 8}
NAMES_SHOWN = 5


def _fail(problem: str) -> Error:
    return Error(f"{problem}; nothing was written. This is a bug in popcorn-clang")


def _some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")


def _must_be_aligned(program: elf.File) -> set[str]:
    return {
        name
        for name, section, _ in program.symbols()
        if section.name.endswith(".neutral")
        or section.name.startswith(layout.ALIGNED_FUNCTION)
        or section.flags & elf.SHF_WRITE
        or layout.is_users(section)
    }


def _user_sections(program: elf.File) -> set[str]:
    return {section.name for section in program.sections if layout.is_users(section)}


def _is_neutral(section: elf.Section, user_sections: set[str]) -> bool:
    return section.name in layout.NEUTRAL or section.name in user_sections


def _neutral_data(binary: elf.File, user_sections: set[str]) -> dict[str, object]:
    """Each neutral section's place, bytes and pointers."""
    relocations = sorted((address, addend) for address, _, addend in binary.dynamic_relocations())
    return {
        section.name: (
            section.address,
            section.size,
            b"" if section.name == ".text.aligned" else binary.contents(section),
            [pair for pair in relocations if 0 <= pair[0] - section.address < section.size],
        )
        for section in binary.loaded()
        if _is_neutral(section, user_sections)
    }


def relocations(suffix: str, binary: elf.File) -> None:
    """Start-up applies one kind alone."""
    for address, kind, _ in binary.dynamic_relocations():
        if kind != RELATIVE_RELOCATIONS[suffix]:
            raise _fail(f"the {suffix} binary has a relocation of type {kind} at {address:#x}")


def aligned(objects: list[elf.File], binaries: list[elf.File]) -> None:
    """Whatever a pointer can name has one offset, and starts with the same contents."""
    user_sections = _user_sections(objects[0])
    first, *others = (
        {
            (name, address)
            for name, section, address in binary.symbols()
            if _is_neutral(section, user_sections)
        }
        for binary in binaries
    )
    wrong = set().union(*map(_must_be_aligned, objects)) - {name for name, _ in first}
    wrong |= {name for other in others for name, _ in first ^ other}
    if wrong:
        raise _fail(f"these are not aligned between the ISAs: {_some(wrong)}")

    same_data(objects[0], binaries)


def same_data(program: elf.File, binaries: list[elf.File]) -> None:
    user_sections = _user_sections(program)
    first, *others = (_neutral_data(binary, user_sections) for binary in binaries)
    for other in others:
        if wrong := {name for name in first | other if first.get(name) != other.get(name)}:
            raise _fail(f"these sections differ between the binaries: {_some(wrong)}")


def apart(binaries: list[elf.File]) -> None:
    """No function or variable has an offset that means anything in the other binary."""
    low, high = ([address for _, _, address in binary.symbols()] for binary in binaries)
    if max(low) >= min(high):
        raise _fail("the two binaries' offsets overlap")
