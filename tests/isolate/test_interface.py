# SPDX-License-Identifier: GPL-2.0
"""Asking for isolation, seeing it, and trying to take it away."""

import json

import pytest

from harness import mvx
from isolate.subjects import ISOLATE, Subject, assert_isolated, check

ISOLATED = "grep ^isolated: /proc/self/popcorn/status"


@pytest.fixture
def node(lab):
    return lab["x86-64"]


def test_the_file_takes_effect_at_the_next_exec(node):
    script = f"""
        cat /proc/$$/popcorn/isolate; {ISOLATED}
        echo 1 >/proc/$$/popcorn/isolate
        cat /proc/$$/popcorn/isolate; grep ^isolated: /proc/$$/popcorn/status; {ISOLATED}
    """
    said = node.run(script, user="nobody").stdout.splitlines()
    assert said == ["0", "isolated: no", "1", "isolated: no", "isolated: yes"]


def test_bad_values_change_nothing(node):
    script = """
        for value in 2 -1 on '' '1 1' 01; do
            /bin/echo "$value" 2>&1 >/proc/$$/popcorn/isolate
        done
        cat /proc/$$/popcorn/isolate
    """
    *errors, value = node.run(script).stdout.splitlines()
    assert (len(errors), value) == (6, "0")
    assert all("Invalid argument" in error for error in errors)


def test_only_an_unprotected_administrator_lowers_it(node):
    subject = Subject(node, user="nobody")
    path = f"/proc/{subject.pid}/popcorn/isolate"
    lower = ("sh", "-c", f"/bin/echo 0 >{path}")
    for refused in (
        node.run(*lower, user="nobody", check=False),
        node.run(*ISOLATE, *lower, check=False),
    ):
        assert "Operation not permitted" in refused.stderr
    assert node.read(path) == "1\n"

    node.run(*lower)
    assert node.read(path) == "0\n"
    subject.do("grow=4")
    assert_isolated(node, subject.pid)


def test_run_leaves_the_program_as_it_is(node):
    script = "cat; env | sort >&2; exit 7"
    plain, isolated = (
        node.run(*prefix, "sh", "-c", script, input="in", check=False) for prefix in ((), ISOLATE)
    )
    assert (isolated.returncode, isolated.stdout, isolated.stderr) == (7, "in", plain.stderr)
    assert node.run(*ISOLATE, "/nowhere", check=False).returncode == 127


def test_status_and_check(node):
    subject = Subject(node, user="nobody")
    listed = json.loads(node.run("popcorn status --json").stdout)["processes"]
    assert [row["isolated"] for row in listed if row["pid"] == subject.pid] == ["yes"]
    rows = [line.split() for line in node.run("popcorn status").stdout.splitlines()]
    assert [(row[2], row[-1]) for row in rows if row[:1] == [str(subject.pid)]] == [("off", "yes")]
    assert mvx.status(node, 1)["isolated"] == "no"

    refused = node.run("popcorn", "check", "--isolation", subject.pid, user="nobody", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "as root" in refused.stderr
    for pid, status, cause in [
        ("self", 2, "not a process id"),
        (4194305, 1, "no process"),
        (2, 1, "no process"),
    ]:
        done = check(node, pid)
        assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
