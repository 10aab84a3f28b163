# SPDX-License-Identifier: GPL-2.0
"""Several followers, of either ISA."""

import subprocess

import pytest

from harness import mvx, wait_until

THREE = ("x86-64", "arm64", "x86-64")
FOUR = (*THREE, "arm64")


@pytest.fixture(scope="module", params=[THREE, pytest.param(FOUR, marks=pytest.mark.full)], ids=len)
def nodes(request, new_lab):
    with new_lab(request.param) as lab:
        yield lab


def followed_by_all(lab, *command):
    followers = ",".join(str(node.index) for node in lab.nodes[1:])
    return mvx.protected(*command, options=["--followers", followers], timeout=60)


def test_nothing_runs_until_all_agree(nodes):
    leader, last = nodes[0], nodes.nodes[-1]
    script = "echo ready | cat; read go; : >/tmp/agreed"
    shell = leader.spawn(*followed_by_all(nodes, "sh", "-c", script), stdin=subprocess.PIPE)
    shell.wait_for_output("ready")
    wait_until(lambda: all(len(mvx.variants(node)) == 1 for node in nodes), "a shell on each node")
    [pid], [follower] = mvx.variants(leader), mvx.variants(last)
    assert mvx.status(leader, pid)["followers"] == "1,2,3"[: 2 * last.index - 1]

    last.run("kill", "-STOP", follower)
    shell.stdin.close()
    wait_until(lambda: "openat" in mvx.status(leader, pid)["waited_on"], "the leader to wait")
    assert leader.run("test -e /tmp/agreed", check=False).returncode == 1
    last.run("kill", "-CONT", follower)
    assert shell.wait() == 0
    leader.run("rm /tmp/agreed")


def test_the_event_names_the_variant_that_disagreed(nodes):
    for node in nodes:
        node.run("cp", "/bin/false" if node.index == 2 else "/bin/true", "/tmp/program")
    events = mvx.Events(nodes[0])
    done = nodes[0].run(*followed_by_all(nodes, "/tmp/program"), check=False)
    event = events.one("divergence")
    assert (done.returncode, event["node"], event["variants"][1]["node"]) == (mvx.DIVERGED, 2, 2)
    nodes[0].run(*mvx.protected("/tmp/program", options=["--followers", "arm64"]))


def test_an_exec_that_one_follower_cannot_make_fails_in_all(nodes):
    for node in nodes.nodes[:2]:
        node.run("cp /bin/true /tmp/not-everywhere")
    events = mvx.Events(nodes[0])
    script = "shopt -s execfail; exec /tmp/not-everywhere; echo went on"
    assert nodes[0].run(*followed_by_all(nodes, "bash", "-c", script)).stdout == "went on\n"
    assert "is missing on node" in events.one("start-failed")["message"]


def test_losing_any_follower_stops_the_program(nodes):
    events = mvx.Events(nodes[0])
    shell = nodes[0].spawn(*followed_by_all(nodes, "sh", "-c", "echo ready; exec sleep 1000"))
    shell.wait_for_output("ready")
    nodes[2].run("kill", "-KILL", *mvx.variants(nodes[2]))
    assert (shell.wait(), events.one("peer-lost")["node"]) == (mvx.PEER_LOST, 2)
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")
