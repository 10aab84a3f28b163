# SPDX-License-Identifier: GPL-2.0
"""One lab for the tests that start, stop and misconfigure popcornd."""

import json

import pytest

from harness import wait_until

KEY = "0123456789abcdef" * 4 + "\n"
TRUSTED = "10.0.0.1 trusted\n10.0.0.2 trusted\n"
# A process has closed its files by the time that it is a zombie.
STOP = """
    if read -r pid </run/popcornd.pid && kill -"$1" "$pid"; then
        while read -r _ _ state _ <"/proc/$pid/stat" && [ "$state" != Z ]; do
            busybox usleep 20000
        done
    fi 2>/dev/null
    : >/run/popcornd.pid
"""
RELOAD = """
    until [ ! -e /proc/popcorn_peers ] || rmmod popcorn; do busybox usleep 20000; done
    insmod /usr/lib/popcorn/popcorn.ko
"""
CONFIGURE = 'cat >/etc/popcorn/nodes && printf %s "$1" >/etc/popcorn/key'


class Operator:
    """What an administrator does to a node, and sees of it."""

    def __init__(self, node):
        self.node = node
        self.run = node.run
        self.spawn = node.spawn

    def reset(self):
        self.run("sh", "-c", STOP + RELOAD, "sh", "TERM")

    def start(self, nodes=TRUSTED, key=KEY, check=True):
        script = f"{CONFIGURE} && exec popcornd --daemon"
        return self.run("sh", "-c", script, "sh", key, input=nodes, check=check)

    def stop(self, signal="TERM"):
        self.run("sh", "-c", STOP, "sh", signal)

    def peer(self):
        """The other node's line of /proc/popcorn_peers, from its state on."""
        lines = self.node.read("/proc/popcorn_peers").splitlines()
        return next(line for line in lines if line[0] != "*").split(None, 2)[2]

    def wait_for_peer(self, text):
        return wait_until(lambda: text in (state := self.peer()) and state, repr(text))

    def events(self, *kinds, user=None):
        lines = self.run("popcorn", "events", "--json", user=user).stdout.splitlines()
        return [event for event in map(json.loads, lines) if not kinds or event["kind"] in kinds]

    def causes(self):
        """Why each link so far went down."""
        return [event["cause"] for event in self.events("link-down")]


class Pair(tuple):
    def link(self, **arguments):
        for operator in self:
            operator.start(**arguments)
        self.wait_linked()

    def wait_linked(self):
        for operator in self:
            operator.wait_for_peer("online ")


@pytest.fixture
def pair(shared_lab):
    """The operators of two nodes, each with a freshly loaded module and no popcornd."""
    lab = shared_lab(link=False, packages=["openssl"])
    operators = Pair(Operator(node) for node in lab)
    for operator in operators:
        operator.reset()
    return operators
