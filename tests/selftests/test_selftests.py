# SPDX-License-Identifier: GPL-2.0
"""Each case of each selftest in this directory, on each node."""

import zlib
from pathlib import Path

import pytest

from harness import PROGRAMS, kselftest

# A quarter of their cases get two CPUs a node, for the races that one CPU hides.
CONCURRENT = ("held", "processes", "sharing", "signals", "threads")
# Debian's kernels have these features off.
LAB_ONLY = ("quota", "vsyscall", "x32")
# Only on x86-64 can a case show what these do without protection.
X86_FEATURES = ("32_bit_entry", "vsyscall")


def marks(isa, program, case):
    """Both nodes take part in either case, so "make test" has each case on one of them."""
    if case.endswith("_in_full"):
        return [pytest.mark.full]
    having = [each for each in kselftest.EMULATOR if case in LISTED[each, program]]
    if any(feature in case for feature in X86_FEATURES):
        having = ["x86-64"]
    rest, place = divmod(zlib.crc32(case.encode()), len(having))
    if isa != having[place]:
        return [pytest.mark.full]
    return [pytest.mark.two_cpus] if program in CONCURRENT and rest % 4 == 1 else []


def needs(case):
    return [pytest.mark.lab_kernel] if any(feature in case for feature in LAB_ONLY) else []


LISTED = {
    (isa, source.stem): kselftest.cases(isa, source.stem)
    for source in sorted(Path(__file__).parent.glob("*.c"))
    for isa in kselftest.EMULATOR
}
CASES = [
    pytest.param(
        isa,
        program,
        case,
        id=f"{program}-{case}-{isa}",
        marks=[*marks(isa, program, case), *needs(case)],
    )
    for (isa, program), cases in LISTED.items()
    for case in cases
]


@pytest.mark.parametrize(("isa", "program", "case"), CASES)
def test_selftest(lab, isa, program, case):
    script = 'cd /tmp && exec "$0" -r "$1" 2>&1'
    path = f"{PROGRAMS}/selftests/{program}"
    done = lab[isa].run("sh", "-c", script, path, case, check=False, timeout=600)
    verdict, reason = kselftest.verdict(done.stdout, case)
    if verdict == "fail" or done.returncode:
        pytest.fail(f"exit {done.returncode} {reason}\n{done.stdout}", pytrace=False)
    if verdict == "skip":
        pytest.skip(reason)
    if verdict == "xfail":
        pytest.xfail(reason)
