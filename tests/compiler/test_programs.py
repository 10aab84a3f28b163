# SPDX-License-Identifier: GPL-2.0
"""The C that popcorn-clang takes. Each program in programs/ checks itself."""

from pathlib import Path

import pytest

from compiler.tools import BIN, HOST, MACHINES, SUFFIXES, build_text, cc, run, run_on, unwinds

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.c"))
OURS_ALONE = {"floats", "popcorn"}

# "make test" has these: each program once, and under other options those most likely to break.
# test_follower_heap.py has the heap's.
OPTIONS = {
    "-O2 -g": {path.stem for path in PROGRAMS} - {"heap"},
    "-O0 -g": {"jumps"},
    "-O2 -fno-popcorn-align": {"signals"},
    "-O3 -fstack-protector-all": set(),
    "-Os -fno-stack-protector": set(),
}


@pytest.mark.parametrize(
    ("source", "options"),
    [
        pytest.param(
            path,
            options,
            id=f"{path.stem} {options}",
            marks=() if path.stem in sample else pytest.mark.full,
        )
        for options, sample in OPTIONS.items()
        for path in PROGRAMS
    ],
)
def test_same_on_both_isas_however_often_it_unwinds(source, options, tmp_path):
    cc(*options.split(), source, "-o", tmp_path / "app")
    periods = [0] if "-fno-popcorn-align" in options else [0, 1, 2, 7]
    outputs = {
        (suffix, period): run_on(suffix, tmp_path / "app", unwind=period).stdout
        for suffix in SUFFIXES
        for period in periods
    }
    assert outputs[HOST, 0]
    assert len(set(outputs.values())) == 1, outputs
    if source.stem not in OURS_ALONE:
        run("gcc", "-O1", "-w", source, "-latomic", "-o", tmp_path / "stock")
        assert run(tmp_path / "stock").stdout == outputs[HOST, 0]


def test_stock_compilers_differ_in_floating_point(tmp_path):
    """The control for programs/floats.c."""
    text = """
        #include <stdio.h>
        int main(void) {
            volatile double zero = 0, huge = 1e30;
            printf("%f %ld\\n", zero / zero, (long)huge);
        }"""
    program = build_text(tmp_path, text, "-O2")
    assert {run_on(suffix, program).stdout for suffix in SUFFIXES} == {f"nan {2**63 - 1}\n"}
    for suffix, isa in zip(SUFFIXES, ("arm64", "x86-64"), strict=True):
        run(BIN.parent / isa / "cc", "-static", tmp_path / "app.c", "-o", f"{program}_{suffix}")
    arm, x86 = (run_on(suffix, program).stdout.split() for suffix in SUFFIXES)
    assert arm[0] != x86[0] and arm[1] != x86[1]


POINTS = """
    #include <stdlib.h>
    #include <unistd.h>
    volatile int sink;
    __attribute__((noinline)) void entered(int n) { if (n) { entered(n - 1); sink++; } }
    int main(int argc, char **argv) {
        entered(atoi(argv[1]));
        for (int n = atoi(argv[2]); n; n--)
            sink++;
        for (int n = atoi(argv[3]); n; n--)
            getppid();
    }"""


@pytest.mark.parametrize("suffix", MACHINES)
def test_entries_loops_and_system_calls_are_migration_points(suffix, tmp_path):
    program = build_text(tmp_path, POINTS, "-O2")
    base = unwinds(suffix, program, "0", "0", "0")
    assert unwinds(suffix, program, "1000", "0", "0") == base + 1000
    assert unwinds(suffix, program, "0", "1000", "0") == base + 1000
    assert unwinds(suffix, program, "0", "0", "1000") == base + 2000
    assert unwinds(suffix, program, "0", "1000", "0", period=10) == (base + 1000) // 10
    assert unwinds(suffix, program, "9", "9", "9", period=0) == 0


def test_bad_test_mode_is_refused(tmp_path):
    program = build_text(tmp_path, "int main(void) { return 0; }")
    for value in ("yes", "-1", "1,", "1,reports", "9" * 30):
        result = run_on(HOST, program, unwind=value, check=False)
        assert result.returncode == 125 and "POPCORN_TEST_UNWIND" in result.stderr
