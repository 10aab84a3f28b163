# SPDX-License-Identifier: GPL-2.0
"""The harness can fail."""

import random
import shutil
import subprocess
import sys

import pytest

from harness import TOP, wait_until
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
    suite = [sys.executable, "-m", "pytest"]
    done = run([*suite, f"--basetemp={tmp_path}/labs"], cwd=tmp_path, check=False, timeout=600)
    assert done.returncode == 1
    assert "A kernel complained on node 0 (arm64)" in done.stdout
    assert "FAILED test_suite.py::test_panics" in done.stdout
    assert done.stdout.splitlines()[-1] == "1 passed, 1 failed"


def test_a_command_that_outlasts_its_timeout_is_killed(lab):
    """Although it never falls silent."""
    node, script = lab[0], "echo $$ >/tmp/talker; while :; do echo more; done"
    with pytest.raises(subprocess.TimeoutExpired):
        node.errand(script, timeout=1)
    gone = "read -r pid </tmp/talker && [ ! -d /proc/$pid ] || [ ! -s /tmp/talker ]"
    wait_until(lambda: node.errand(gone, check=False).returncode == 0, "the command to end")


def test_running_directly_is_like_the_command_line(lab):
    data = random.Random(0).randbytes(2 << 20)
    for script in ("cat; echo err >&2; exit 42", "head -c 3", "kill -9 $$"):
        one, other = (
            way(script, input=data, text=False, check=False)
            for way in (lab[0].errand, lab[0].run_by_cli)
        )
        assert vars(one) | {"args": ""} == vars(other) | {"args": ""}
    with pytest.raises(AssertionError, match="exited with 1"):
        lab[0].errand("false")


@pytest.mark.two_cpus
def test_a_mark_gives_each_node_two_cpus(shared_lab):
    assert [node.errand("nproc").stdout for node in shared_lab()] == ["2\n"] * 2
