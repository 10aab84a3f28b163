# SPDX-License-Identifier: GPL-2.0
"""Lua, SQLite and bzip2 give the same output while they switch as when they do not."""

import random

import pytest

from compiler import recipes
from compiler.tools import HOST, TOP, run_on
from switch import programs
from switch.programs import switching

WORKLOADS = TOP / "tests/bench/compiler_workloads"
DATA = b" ".join(b"%d" % (n * n % 9973) for n in range(40000)) + random.Random(1).randbytes(9999)
WORK = {
    "bzip2": (["-9"], DATA),
    "lua5.4": (["-", "1"], (WORKLOADS / "work.lua").read_bytes()),
    "sqlite3": ([], (WORKLOADS / "work.sql").read_bytes().replace(b"ROWS", b"3000")),
}


@pytest.mark.parametrize(
    ("package", "isa"),
    [
        pytest.param(
            name, isa, marks=() if (name, isa) == ("bzip2", "x86-64") else pytest.mark.full
        )
        for name in WORK
        for isa in ("arm64", "x86-64")
    ],
)
def test_same_output_as_plain(lab, package, isa):
    program, (options, data) = recipes.build(package), WORK[package]
    plain = run_on(HOST, program, *options, input=data, text=False).stdout
    triggers = ["--rate", "50", "--at", "main"]
    command = switching(programs.install(lab, program), *options, options=triggers)
    assert plain and lab[isa].run(*command, input=data, text=False, timeout=900).stdout == plain
