# SPDX-License-Identifier: GPL-2.0
"""The matrix of leaders and policies, and the evidence that a program is protected."""

import json

import pytest

from harness import mvx, wait_until

CELLS = [("arm64", "no-leak"), ("x86-64", "strict"), ("x86-64", "no-leak"), ("arm64", "strict")]
# The variants run emulated, on a host that may be busy with other things.
TIMEOUT = 60

# Prints "pid: PID" and the status of each live process that has the name $1.
SURVEY = """
for dir in /proc/[0-9]*; do
    read -r pid name state rest <$dir/stat && [ "$name" = "($1)" ] && [ $state != Z ] || continue
    echo "pid: $pid"
    read -r mode <$dir/popcorn/mode && echo "mode-file: $mode"
    read -r policy <$dir/popcorn/policy && echo "policy-file: $policy"
    while read -r line; do echo "status-$line"; done <$dir/popcorn/status
    [ -e $dir/exe ] && echo "alive: yes"
done 2>/dev/null
true
"""


def matrix(sample):
    """Run a test in each cell. Only the one at SAMPLE is in "make test"."""
    cells = [
        pytest.param(
            leader, policy, id=f"{leader}-{policy}", marks=[] if at == sample else pytest.mark.full
        )
        for at, (leader, policy) in enumerate(CELLS)
    ]
    return pytest.mark.parametrize(("leader", "policy"), cells)


def protected(policy, *argv):
    return mvx.protected(*argv, policy=policy, timeout=str(TIMEOUT))


def processes(node, name):
    """What /proc/PID/popcorn says of each process called NAME, by pid."""
    found = {}
    for line in node.errand("sh", "-c", SURVEY, "sh", name).stdout.splitlines():
        key, _, value = line.partition(": ")
        if key == "pid":
            fields = found[int(value)] = {}
        else:
            fields[key] = value
    return {pid: fields for pid, fields in found.items() if "alive" in fields}


def calls(node, name, policy):
    """How many calls each process called NAME has had compared. All must be protected."""
    found = processes(node, name)
    for pid, fields in found.items():
        state = fields["mode-file"], fields["policy-file"], fields.get("status-role")
        assert state == ("mvx", policy, "leader"), f"{name} ({pid}) is not protected: {fields}"
    return {pid: int(fields["status-calls"]) for pid, fields in found.items()}


def grew(before, after):
    """The processes that made compared calls between two results of calls()."""
    return [pid for pid in after if after[pid] > before.get(pid, 0)]


def wait_followed(node, name):
    """Wait for the other node to show a follower of NAME that has checked calls."""

    def followed():
        return any(
            fields.get("status-role") == "follower" and int(fields["status-calls"])
            for fields in processes(node.peer, name).values()
        )

    wait_until(followed, f"a follower of {name} on {node.peer}")


class Events(mvx.Events):
    def take(self):
        """Those since the last call."""
        events = self.all()
        self._seen = events[-1]["seq"] if events else self._seen
        return events

    def assert_no_alarm(self):
        """A call that is refused is no alarm: the program's answers show if it mattered."""
        __tracebackhide__ = True
        events = self.take()
        shown = json.dumps(events, indent=1)
        print(shown if events else "", end="")
        assert all(event["kind"] == "unsupported" for event in events), shown
