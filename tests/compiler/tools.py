# SPDX-License-Identifier: GPL-2.0
"""Running the compiler, and what it builds: natively, or in qemu-user for the other ISA."""

import os
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BIN = TOP / "build/bin"
HOME = TOP / "build/lib/popcorn-clang"
CC = BIN / "popcorn-clang"
LLVM = Path("/usr/lib/llvm-19/bin")

MACHINES = {"aarch64": "aarch64", "x86-64": "x86_64"}
SUFFIXES = tuple(MACHINES)
HOST = next(suffix for suffix in SUFFIXES if MACHINES[suffix] == os.uname().machine)

# Only to end a hang: the machine may be very busy.
PATIENCE = 900


def run(*command, check=True, text=True, timeout=PATIENCE, **arguments):
    result = subprocess.run(
        command, capture_output=True, text=text, timeout=timeout, check=False, **arguments
    )
    assert not check or result.returncode == 0, (command, result.returncode, result.stderr[-3000:])
    return result


def cc(*options, **arguments):
    return run(CC, *options, **arguments)


def env(*command, **arguments):
    return run(BIN / "popcorn-env", *command, **arguments)


def status(program):
    """The exit status, on which the program and both of its halves must agree."""
    results = {run_on(suffix, program, check=False).returncode for suffix in SUFFIXES}
    (result,) = results | {run(program, check=False).returncode}
    return result


def binary(program, suffix):
    return Path(f"{program}_{suffix}")


def launcher(program, suffix):
    emulator = [] if suffix == HOST else [f"qemu-{MACHINES[suffix]}"]
    return [*emulator, binary(program, suffix)]


def environment(unwind):
    """UNWIND is N to unwind and resume at every Nth migration point, or 0 not to."""
    return {**os.environ, "POPCORN_TEST_UNWIND": str(unwind)}


def run_on(suffix, program, *options, unwind=0, **arguments):
    return run(*launcher(program, suffix), *options, env=environment(unwind), **arguments)


def unwinds(suffix, program, *options, period=1):
    """How often the program unwound."""
    result = run_on(suffix, program, *options, unwind=f"{period},report")
    return int(result.stderr.rpartition("popcorn: unwinds: ")[2])


def build_text(folder, text, *options, name="app"):
    (folder / f"{name}.c").write_text(text)
    cc(f"{name}.c", *options, "-o", name, cwd=folder)
    return folder / name


def symbols(path):
    """Each defined symbol's address, as LLVM's own tool reads it."""
    rows = map(str.split, run(LLVM / "llvm-nm", "--defined-only", path).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in rows}
