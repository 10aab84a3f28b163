# SPDX-License-Identifier: GPL-2.0
"""Without its follower a program stops, and does not start."""

import pytest

from harness import mvx, wait_until

TIMEOUT = 3
TREE = "sleep 1000 & echo ready; while :; do sleep 0.1; done"

pytestmark = pytest.mark.one_leader


def start_tree(leader, script=TREE, timeout=None):
    tree = leader.spawn(*mvx.protected("sh", "-c", script, timeout=timeout))
    tree.wait_for_output("ready")
    return tree


def assert_lost(leader, tree, events, cause):
    assert tree.wait() == mvx.PEER_LOST
    event = events.one("peer-lost")
    assert cause in event["message"]
    wait_until(lambda: not mvx.variants(leader), "the whole tree to stop")
    return event


def assert_no_peer(leader):
    wait_until(lambda: not leader.linked(), "the peer to be offline")
    done = leader.run(*mvx.protected("touch", "/tmp/it-ran", timeout=1), check=False)
    assert done.returncode == mvx.NO_START
    # Which of the two depends on whether the link could still resume.
    assert "no peer is online" in done.stderr or "node 1 has been silent for" in done.stderr
    leader.run("test ! -e /tmp/it-ran")


def test_a_killed_follower(node):
    events = mvx.Events(node)
    tree = start_tree(node)
    node.peer.run("kill", "-KILL", min(mvx.variants(node.peer)))
    assert_lost(node, tree, events, "was killed by signal 9")
    wait_until(lambda: not mvx.variants(node.peer), "the other followers to stop")


@pytest.mark.full
def test_a_peer_that_loses_power(start_lab, either_order):
    lab = start_lab(either_order)
    events = mvx.Events(lab[0])
    unprotected = lab[0].spawn("sleep", "1000")
    # Asleep, so that only the heartbeats can tell.
    tree = start_tree(lab[0], "echo ready; exec sleep 1000", TIMEOUT)
    lab[1].power_off()

    event = assert_lost(lab[0], tree, events, "node 1 has been silent for")
    assert int(event["message"].split()[-2]) >= TIMEOUT * 1000
    assert unprotected.poll() is None
    assert_no_peer(lab[0])


@pytest.fixture
def cut_lab(lab):
    yield lab
    lab.cli("link", "up")
    lab.wait_linked()


def test_a_cut_link(cut_lab):
    leader = cut_lab[0]
    events = mvx.Events(leader)
    tree = start_tree(leader, timeout=TIMEOUT)
    cut_lab.cli("link", "down")
    assert_lost(leader, tree, events, "node 1 has been silent for")
    wait_until(lambda: not mvx.variants(leader.peer), "the followers to stop")
    assert_no_peer(leader)

    cut_lab.cli("link", "up")
    cut_lab.wait_linked()
    assert leader.run(*mvx.protected("echo", "back")).stdout == "back\n"


def test_the_module_stays_while_it_protects(start_lab):
    lab = start_lab()
    tree = start_tree(lab[0])
    for node in lab:
        node.run("kill $(cat /run/popcornd.pid); while pidof popcornd; do sleep 0.1; done")
        assert node.run("rmmod", "popcorn", check=False).returncode != 0

    done = lab[0].run(*mvx.protected("true", timeout=3), check=False)
    assert done.returncode == mvx.NO_START
    assert "popcornd is not running on node 1" in done.stderr
    assert tree.poll() is None

    tree.kill()
    for node in lab:
        wait_until(lambda n=node: n.read("/sys/module/popcorn/refcnt") == "0\n", "no users")
    for node in lab:
        node.run("rmmod", "popcorn")
    for node in lab:
        node.start_link()
    lab.wait_linked()
    assert lab[0].run(*mvx.protected("echo", "again")).stdout == "again\n"
