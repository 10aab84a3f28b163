# SPDX-License-Identifier: GPL-2.0
"""The harness can fail."""

import shutil
import sys

from harness import TOP
from harness.lab import run

SUITE = """
def test_panics(shared_lab):
    shared_lab(["arm64"], link=False)[0].run("echo c >/proc/sysrq-trigger", check=False)

def test_gets_a_new_lab(shared_lab):
    assert shared_lab(["arm64"], link=False)[0].run("echo hello").stdout == "hello\\n"
"""


def test_a_kernel_complaint_fails_its_test_and_no_other(tmp_path):
    shutil.copy(TOP / "tests/conftest.py", tmp_path)
    (tmp_path / "test_suite.py").write_text(SUITE)
    (tmp_path / "pytest.ini").write_text(f"[pytest]\npythonpath = '{TOP}/tests'\n")
    pytest = [sys.executable, "-m", "pytest"]
    done = run([*pytest, f"--basetemp={tmp_path}/labs"], cwd=tmp_path, check=False, timeout=600)
    assert done.returncode == 1
    assert "A kernel complained on node 0 (arm64)" in done.stdout
    assert "FAILED test_suite.py::test_panics" in done.stdout
    assert done.stdout.splitlines()[-1] == "1 passed, 1 failed"
