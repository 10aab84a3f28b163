# SPDX-License-Identifier: GPL-2.0
"""Stretches without calls: interrupted if something waits, and no divergence if only slow."""

import subprocess

import pytest

from harness import PROGRAMS, mvx

COMPUTER = f"{PROGRAMS}/programs/computer"
TIMEOUT = 2
RIGHT = "computing\nright\n"
HANDLER_OR_THREAD = ["handler", pytest.param("thread", marks=pytest.mark.full)]

pytestmark = pytest.mark.one_leader


def run(node, *arguments, policy="no-leak"):
    command = mvx.protected(COMPUTER, *arguments, policy=policy, timeout=TIMEOUT)
    return node.run(*command, check=False)


def assert_prints(node, text, *arguments):
    events = mvx.Events(node)
    done = run(node, *arguments)
    assert (done.returncode, done.stdout, events.all()) == (0, text, [])


@pytest.mark.parametrize("by", [pytest.param("handler", marks=pytest.mark.full), "thread"])
def test_a_loop_that_computes_while_it_waits_is_interrupted(node, by):
    assert node.run(COMPUTER, "until", by, "done").stdout == "done\n"
    assert_prints(node, "done\n", "until", by, "done")


@pytest.mark.parametrize("by", HANDLER_OR_THREAD)
def test_a_difference_after_an_interruption_is_put_down_to_it(node, by):
    assert int(node.run(COMPUTER, "until", by, "count").stdout) > 0
    events = mvx.Events(node)
    done = run(node, "until", by, "count")
    assert (done.returncode, done.stdout) == (mvx.DIVERGED, "")
    assert "interrupted" in events.one("divergence")["hint"]


@pytest.mark.parametrize(
    "waiting",
    [
        "handler",
        pytest.param("thread", marks=pytest.mark.full),
        pytest.param("alone", marks=pytest.mark.full),
    ],
)
def test_a_long_computation_runs_to_its_end(node, waiting):
    assert node.run(COMPUTER, "for", 100, waiting).stdout == RIGHT
    assert_prints(node, RIGHT, "for", TIMEOUT * 1600, waiting)


def test_a_follower_that_gets_no_cpu_for_a_while_is_no_divergence(node):
    events = mvx.Events(node)
    command = mvx.protected(COMPUTER, "for", 1500, "alone", timeout=TIMEOUT)
    pause = f"p=$(pidof computer); kill -STOP $p; sleep {2 + 1.5 * TIMEOUT}; kill -CONT $p"
    stopper = node.peer.spawn(f"echo ready; read -r go; {pause}", stdin=subprocess.PIPE)
    stopper.wait_for_output("ready")
    program = node.spawn(*command)
    program.wait_for_output("computing")
    stopper.stdin.close()
    assert (program.wait(), program.output, events.all()) == (0, RIGHT, [])


@pytest.mark.full
def test_a_slower_follower_is_no_divergence(node):
    assert_prints(node, RIGHT, "for", TIMEOUT * 500, "alone", node.peer.isa, 5)


@pytest.mark.full
def test_a_busier_follower_is_no_divergence(node):
    for _ in range(4):
        node.peer.spawn("echo busy; while :; do :; done").wait_for_output("busy")
    assert_prints(node, RIGHT, "for", TIMEOUT * 1000, "alone")


@pytest.mark.parametrize(
    ("loop", "policy"),
    [
        ("busy", "no-leak"),
        pytest.param("idle", "no-leak", marks=pytest.mark.full),
        pytest.param("busy", "strict", marks=pytest.mark.full),
    ],
)
def test_a_follower_in_a_loop_is_caught_and_nothing_leaves(node, loop, policy):
    arguments = ["astray", node.peer.isa, loop]
    assert node.run(COMPUTER, *arguments).stdout == "ready\nsecret\n"
    events = mvx.Events(node)
    done = run(node, *arguments, policy=policy)
    assert (done.returncode, done.stdout) == (mvx.DIVERGED, "ready\n")
    assert "interrupted" not in events.one("divergence").get("hint", "")
