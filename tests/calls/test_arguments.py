# SPDX-License-Identifier: GPL-2.0
"""For each kind of argument: a real difference is caught, and a harmless one is not."""

import re
from pathlib import Path

import pytest

from calls.running import CALLS, DIVERGED, events, matrix, protected, run
from harness import TOP

ROW = re.compile(r'^\tROW\((\w+), (\w+), (\w+), (\d), "(.*)"\),$', re.MULTILINE)
CASES = {
    name: (kind, call, int(argument), effect)
    for name, kind, call, argument, effect in ROW.findall(
        Path(__file__).with_name("arguments.c").read_text()
    )
}
COMPARED = [name for name, facts in CASES.items() if facts[3] != "never-compared"]
UNCOMPARED = [name for name in CASES if name not in COMPARED]
ONE_OF_EACH_KIND = list({CASES[name][0]: name for name in reversed(COMPARED)}.values())
# A call that needs no partner may differ in anything.
ALL_PAIRED = ["--no-tolerate", "queries,draws,lock-order,private-pipes"]


def witness(node, prefix, name, mode):
    """(the exit status, the traces that the case left)."""
    done = run(node, f"{CALLS}/witness", *prefix, f"{CALLS}/arguments", name, mode)
    print(done.stdout, done.stderr)
    status, *traces = done.stdout.splitlines()[-1].split()
    return int(status), set(traces)


def traces_of(name):
    return {"after", CASES[name][3]} - {"-", "never-compared"}


def test_every_kind_has_a_case():
    header = (TOP / "kernel/popcorn/syscall/table.h").read_text()
    kinds = re.findall(r"^\t(SC_\w+),", re.search(r"enum sc_kind {.*?}", header, re.S)[0], re.M)
    assert len(kinds) > 20
    assert {kind for kind, *_ in CASES.values()} == set(kinds)


@pytest.mark.parametrize(("name", "leader", "policy"), matrix(COMPARED, ONE_OF_EACH_KIND))
def test_a_real_difference_is_caught_before_any_effect(lab, name, leader, policy):
    _, call, argument, _ = CASES[name]
    assert witness(lab["x86-64"], [], name, "real") == (0, traces_of(name))
    assert witness(lab[leader], protected(policy, *ALL_PAIRED), name, "real") == (DIVERGED, set())
    event = events(lab[leader])[-1]
    assert (event["kind"], event["syscall"]) == ("divergence", call)
    assert event["argument"] == argument + 1


@pytest.mark.parametrize(
    ("name", "leader", "policy"), matrix(list(CASES), ONE_OF_EACH_KIND + UNCOMPARED)
)
def test_a_harmless_difference_is_let_through(lab, name, leader, policy):
    assert witness(lab[leader], protected(policy), name, "harmless") == (0, traces_of(name))
