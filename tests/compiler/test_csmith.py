# SPDX-License-Identifier: GPL-2.0
"""Random programs must agree with gcc, on both ISAs, while unwinding at every point."""

import resource
import signal

import pytest

from compiler.tools import SUFFIXES, cc, run, run_on

PROGRAMS, SAMPLE = 1000, 30
LEVELS = ("-O2", "-O0", "-O3", "-O1", "-Os")
INCLUDE = "-I/usr/include/csmith"
# Which bits of a union or a packed bit-field hold what depends on the ABI.
CSMITH = ("csmith", "--no-unions", "--no-packed-struct")


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 2))


def terminating_program(number, folder):
    """Write a program to FOLDER, and return gcc's output. Many never end; those are passed over."""
    for seed in range(number, 20 * PROGRAMS, PROGRAMS):
        run(*CSMITH, "--seed", str(seed), "--output", "app.c", cwd=folder)
        run("gcc", "-w", "-fsigned-char", INCLUDE, "app.c", "-o", "stock", cwd=folder)
        result = run(folder / "stock", check=False, preexec_fn=limit_cpu)
        if result.returncode != -signal.SIGXCPU:
            assert result.returncode == 0 and "checksum" in result.stdout, seed
            return result.stdout
    raise AssertionError("no program ends")


@pytest.mark.parametrize(
    "number",
    [pytest.param(n, marks=() if n < SAMPLE else pytest.mark.full) for n in range(PROGRAMS)],
)
def test_csmith(number, tmp_path):
    expected = terminating_program(number, tmp_path)
    cc("-w", LEVELS[number % len(LEVELS)], INCLUDE, "app.c", "-o", "app", cwd=tmp_path)
    for suffix in SUFFIXES:
        for period in (1, 5):
            assert run_on(suffix, tmp_path / "app", unwind=period).stdout == expected
    for path in tmp_path.iterdir():
        path.unlink()
