# SPDX-License-Identifier: GPL-2.0
"""Each case of each selftest in this directory, on each node."""

from pathlib import Path

import pytest

from harness import PROGRAMS, kselftest

CASES = [
    pytest.param(isa, source.stem, case, id=f"{source.stem}-{case}-{isa}")
    for source in sorted(Path(__file__).parent.glob("*.c"))
    for isa in kselftest.EMULATOR
    for case in kselftest.cases(isa, source.stem)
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
