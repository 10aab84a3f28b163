# SPDX-License-Identifier: GPL-2.0
"""Running programs under MVX, and seeing what the kernel made of them."""

import json

POLICIES = ("no-leak", "strict")
DIVERGED, PEER_LOST, NO_START = 120, 121, 125
# How events name the nodes' ISAs.
EVENT_ISA = {"arm64": "aarch64", "x86-64": "x86-64"}


def protected(*command, policy="no-leak", timeout=None, options=()):
    options = [*options, *(["--timeout", timeout] if timeout else [])]
    return ["popcorn", "run", "--mvx", "--policy", policy, *options, "--", *command]


def status(node, pid):
    lines = node.read(f"/proc/{pid}/popcorn/status").splitlines()
    pairs = (line.split(": ") for line in lines)
    return {key: int(value) if value.isdigit() else value for key, value in pairs}


def variants(node):
    """The pids of a node's protected processes."""
    found = node.errand("grep -lsx mvx /proc/[0-9]*/popcorn/mode; true").stdout
    return [int(path.split("/")[2]) for path in found.split()]


class Events:
    """A node's events from now on, or with those of the PAST."""

    def __init__(self, node, past=False):
        self.node = node
        self._seen = 0
        self._seen = 0 if past else max((event["seq"] for event in self.all()), default=0)

    def all(self):
        lines = self.node.run("popcorn", "events", "--json").stdout.splitlines()
        return [event for event in map(json.loads, lines) if event["seq"] > self._seen]

    def one(self, kind):
        """The only event about a process, which must be of KIND."""
        events = [event for event in self.all() if event["pid"]]
        assert [event["kind"] for event in events] == [kind], events
        return events[0]
