# SPDX-License-Identifier: GPL-2.0
"""Each pass on its own, by the lit tests."""

import sys
from pathlib import Path

import pytest

from compiler.tools import HOME, LLVM, run

LIT = LLVM.parent / "build/utils/lit/lit.py"
TESTS = sorted((Path(__file__).parent / "lit").glob("*.ll"))


@pytest.mark.parametrize("test", TESTS, ids=lambda path: path.stem)
def test_lit(test, tmp_path):
    result = run(
        sys.executable, LIT, "-v", f"-Dhome={HOME}", f"-Doutput={tmp_path}", test, check=False
    )
    assert result.returncode == 0 and "PASS: " in result.stdout, result.stdout + result.stderr
