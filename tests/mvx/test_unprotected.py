# SPDX-License-Identifier: GPL-2.0
"""A program goes on alone only where its user chose that, and then says so."""

import subprocess

import pytest

from harness import mvx, wait_until

REPORT, CONTINUE = ["--on-divergence", "report"], ["--on-peer-loss", "continue"]
# It can print its own addresses, and forks and executes before and after.
SCRIPT = """
echo ready | cat; read what
if [ $what = leak ]; then head -n 1 /proc/self/maps; fi
echo mvx >/proc/$$/popcorn/mode
echo served | cat; read end; exit 7
"""

pytestmark = pytest.mark.one_leader


def start(node, options, timeout=None):
    command = mvx.protected("sh", "-c", SCRIPT, options=options, timeout=timeout)
    shell = node.spawn(*command, stdin=subprocess.PIPE)
    shell.wait_for_output("ready")
    wait_until(lambda: len(mvx.variants(node) + mvx.variants(node.peer)) == 2, "cat to end")
    return shell, *mvx.variants(node)


def tell(shell, line):
    shell.stdin.write(f"{line}\n".encode())
    shell.stdin.flush()


def assert_goes_on(node, shell, pid, events, cause):
    shell.wait_for_output("served")
    found = [event for event in events.all() if event["pid"]]
    assert [event["kind"] for event in found] == [cause, "unprotected"]
    assert found[1]["cause"] == cause
    status = mvx.status(node, pid)
    assert (status["mode"], status["unprotected"]) == ("off", cause)
    assert "UNPROTECTED" in node.run("popcorn", "status").stdout
    wait_until(lambda: not mvx.variants(node.peer), "the follower to go")

    tell(shell, "end")
    assert shell.wait() == 7
    assert "I/O error" in shell.errors, "asking for protection again must fail"


def test_report(node):
    events = mvx.Events(node)
    shell, pid = start(node, REPORT)
    tell(shell, "leak")
    assert_goes_on(node, shell, pid, events, "divergence")
    assert " r-" in shell.output


def test_continue(node):
    events = mvx.Events(node)
    shell, pid = start(node, CONTINUE)
    node.peer.run("kill", "-KILL", *mvx.variants(node.peer))
    wait_until(lambda: not mvx.variants(node), "the loss to be noticed")
    tell(shell, "nothing")
    assert_goes_on(node, shell, pid, events, "peer-lost")


def test_each_option_covers_its_own_case_alone(lab):
    shell, _ = start(lab[0], CONTINUE)
    tell(shell, "leak")
    assert (shell.wait(), shell.output) == (mvx.DIVERGED, "ready\n")

    shell, _ = start(lab[0], REPORT)
    lab[1].run("kill", "-KILL", *mvx.variants(lab[1]))
    assert shell.wait() == mvx.PEER_LOST


@pytest.mark.full
def test_the_nodes_link_again_beside_a_program_that_went_on(start_lab):
    lab = start_lab()
    events = mvx.Events(lab[0])
    shell, pid = start(lab[0], CONTINUE, timeout=3)
    lab.cli("link", "down")
    tell(shell, "nothing")
    wait_until(lambda: not lab[0].linked(), "the link to go down")
    lab.cli("link", "up")
    lab.wait_linked()
    assert_goes_on(lab[0], shell, pid, events, "peer-lost")
    wait_until(lambda: len({n.read("/sys/module/popcorn/refcnt") for n in lab}) == 1, "no users")
