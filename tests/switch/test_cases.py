# SPDX-License-Identifier: GPL-2.0
"""Programs that check themselves while they move."""

import re

import pytest

from compiler.tools import HOST, TOP, run_on
from harness.mvx import Events
from switch import programs
from switch.programs import switching

NAMES = [
    name
    for path in programs.CASES
    for name in re.findall(r"^CASE\((\w+)\)", path.read_text(), re.M)
]
ISAS = ("arm64", "x86-64")
# Besides where a case asks to be moved.
TRIGGERS = {"asked": ["--rate", "0"], "rate": ["--rate", "200"], "entries": ["--probability", "20"]}
COMPILER_PROGRAMS = sorted((TOP / "tests/compiler/programs").glob("*.c"))


def sample(wanted):
    return () if wanted else pytest.mark.full


def marks(index, isa, trigger):
    """Of the cases in "make test", each ISA is home to half, and a third have two CPUs a node."""
    if trigger != "asked" or isa != ISAS[index % 2]:
        return pytest.mark.full
    return () if index % 3 else pytest.mark.two_cpus


@pytest.mark.parametrize(
    ("name", "isa", "trigger"),
    [
        pytest.param(name, isa, trigger, marks=marks(index, isa, trigger))
        for trigger in TRIGGERS
        for isa in ISAS
        for index, name in enumerate(NAMES)
    ],
)
def test_case(lab, cases, name, isa, trigger):
    events = Events(lab[isa])
    lab[isa].run(*switching(cases, name, options=TRIGGERS[trigger]))
    assert not events.all()


@pytest.mark.parametrize(
    ("source", "isa"),
    [
        pytest.param(
            path, isa, id=f"{path.stem}-{isa}", marks=sample((path.stem, isa) == ("jumps", "arm64"))
        )
        for path in COMPILER_PROGRAMS
        # These two expect a system of one node, and a follower's heap.
        if path.stem not in ("popcorn", "heap")
        for isa in ISAS
    ],
)
def test_compilers_program_with_a_switch_at_every_entry(lab, source, isa):
    program = programs.build(source.stem, [source])
    command = switching(programs.install(lab, program), options=["--probability", "100"])
    assert lab[isa].run(*command, timeout=1800).stdout == run_on(HOST, program).stdout
