# SPDX-License-Identifier: GPL-2.0
"""Every supported row, run by the programs in this directory, which check its results."""

from pathlib import Path

import pytest

from calls import table
from calls.running import CALLS, protected, run

PROGRAMS = sorted(
    source.stem
    for source in Path(__file__).parent.glob("*.c")
    if "TEST_HARNESS_MAIN" in source.read_text()
)

pytestmark = pytest.mark.one_leader


def assert_all_pass(node, prefix):
    results = {name: run(node, *prefix, f"{CALLS}/{name}", timeout=600) for name in PROGRAMS}
    failures = [
        f"{name}: exit {done.returncode}\n{done.stdout}{done.stderr}"
        for name, done in results.items()
        if done.returncode or "fail:0 xfail:0 xpass:0 skip:0" not in done.stdout
    ]
    assert not failures, "\n".join(failures)


def test_the_programs_pass_unprotected_and_mark_no_row(node):
    table.forget_uses(node)
    assert_all_pass(node, [])
    assert {"read", "fcntl F_GETFD"} <= set(table.unused(node))


@pytest.mark.parametrize(
    ("leader", "policy"),
    [
        ("arm64", "no-leak"),
        ("x86-64", "strict"),
        pytest.param("arm64", "strict", marks=pytest.mark.full),
        pytest.param("x86-64", "no-leak", marks=pytest.mark.full),
    ],
)
def test_every_supported_row_runs_protected(lab, leader, policy):
    for node in lab:
        table.forget_uses(node)
    assert_all_pass(lab[leader], protected(policy))
    # Only a tracer's trampoline may make that call, as one does in machine/test_defences.py.
    assert {node.isa: table.unused(node) for node in lab} == {"arm64": [], "x86-64": ["uretprobe"]}
