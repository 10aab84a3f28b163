# SPDX-License-Identifier: GPL-2.0
"""Faults at random moments, while processes change a shared file under a shared mutex."""

import random
import time

import pytest

from faults import leaks
from harness import PROGRAMS, mvx, wait_until

LEDGER, BOOK = f"{PROGRAMS}/programs/ledger", "/var/tmp/book"
WORKERS = 4
PATIENCE = 300


class Ledger:
    def __init__(self, node, seed):
        self.node, self.random = node, random.Random(seed)
        self.events, self.users = mvx.Events(node), leaks.users(node.lab)
        self.process = node.spawn(*mvx.protected(LEDGER, BOOK, WORKERS, timeout=60))
        self.goes_on()

    def told(self):
        """The highest transfer that has been said to be done."""
        return max(map(int, self.process.output.split("\n")[:-1]), default=0)

    def goes_on(self):
        goal = self.told() + 16
        self.process.wait_for(lambda: self.told() > goal, "more transfers", PATIENCE)
        time.sleep(self.random.uniform(0, 0.05))

    def workers(self, node):
        return sorted(mvx.variants(node))[1:]

    def signal(self, name, *pids):
        self.node.errand("kill", f"-{name}", *pids, check=False)


def kill_a_worker(ledger):
    ledger.signal("KILL", ledger.random.choice(ledger.workers(ledger.node)))


def kill_all_workers(ledger):
    ledger.signal("TERM", *ledger.workers(ledger.node))


def stop_a_worker(ledger):
    """It may have the mutex, so the others need not get on meanwhile."""
    pid = ledger.random.choice(ledger.workers(ledger.node))
    ledger.signal("STOP", pid)

    def has_stopped():
        return ") T " in ledger.node.errand(f"cat /proc/{pid}/stat || echo ') T '").stdout

    wait_until(has_stopped, "a stop", PATIENCE)
    ledger.signal("CONT", pid)


def read_from_outside(ledger):
    told = ledger.told()
    assert int.from_bytes(ledger.node.read(BOOK, text=False)[:8], "little") >= told


def kill_the_tree(ledger):
    ledger.signal("KILL", min(mvx.variants(ledger.node)))
    ledger.signal("KILL", *mvx.variants(ledger.node))
    return []


def kill_a_follower(ledger):
    peer = ledger.node.peer
    peer.errand("kill", "-KILL", min(mvx.variants(peer)))
    return ["peer-lost"]


FAULTS = [kill_a_worker, kill_a_worker, kill_all_workers, stop_a_worker, read_from_outside]


def endure(node, seed, count, ending):
    ledger = Ledger(node, seed)
    for fault in ledger.random.choices(FAULTS, k=count):
        fault(ledger)
        ledger.goes_on()
    assert not ledger.events.all()

    expected = ending(ledger)
    ledger.process.wait(PATIENCE)
    leaks.wait_clean(node.lab, ledger.users)
    assert [event["kind"] for event in ledger.events.all() if event["pid"]] == expected
    # The file is whole, and has all that was told.
    assert int(node.run(LEDGER, BOOK, 0).stdout) >= ledger.told()


@pytest.mark.two_cpus
@pytest.mark.one_leader
def test_a_few_faults(node):
    endure(node, 0, 8, kill_the_tree)
    endure(node, 1, 2, kill_a_follower)


@pytest.mark.stress
@pytest.mark.two_cpus
@pytest.mark.parametrize("seed", range(3))
def test_many_faults(node, seed):
    for ending in (kill_the_tree, kill_a_follower):
        endure(node, f"{seed} {node.isa} {ending.__name__}", 20, ending)
    leaks.assert_no_lost_memory(node.lab)
