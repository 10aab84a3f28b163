# SPDX-License-Identifier: GPL-2.0
"""Driving subject.c, and auditing a process in two ways."""

import contextlib
import json
import subprocess

from harness import PROGRAMS, mvx

SUBJECT = f"{PROGRAMS}/isolate/subject"
NEIGHBOURS = f"{PROGRAMS}/isolate/neighbours"
ISOLATE = ("popcorn", "run", "--isolate", "--")
PARAMETERS = "/sys/module/popcorn/parameters"
KILLED = 128 + 9
MADV_FREE, MADV_MERGEABLE, MADV_PAGEOUT, MADV_COLLAPSE = 8, 12, 21, 25


class Subject:
    def __init__(self, node, prefix=ISOLATE, *, program=SUBJECT, **options):
        self.node = node
        self.process = node.spawn(*prefix, program, "serve", stdin=subprocess.PIPE, **options)
        self._answered = 0
        self.pid = self.ask("pid")

    def send(self, *commands):
        self.process.stdin.write("".join(f"{command}\n" for command in commands).encode())
        self.process.stdin.flush()
        self._answered += len(commands)

    def answers(self, count=1):
        """The last COUNT answers, once all that was sent has one."""
        self.process.wait_for(
            lambda: self.process.output.count("\n") >= self._answered, "an answer", timeout=300
        )
        return [int(line) for line in self.process.output.split()[-count:]]

    def ask(self, command):
        self.send(command)
        return self.answers()[0]

    def do(self, *commands):
        self.send(*commands)
        assert self.answers(len(commands)) == [0] * len(commands), commands

    def status(self):
        return mvx.status(self.node, self.pid)

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0, self.process.errors


def neighbours(node, *pids, guard=512):
    return json.loads(node.run(NEIGHBOURS, guard, *pids).stdout)


def check(node, pid):
    return node.run("popcorn", "check", "--isolation", pid, check=False)


def audit_of(node, pid):
    pairs = (line.split(": ") for line in node.read(f"/proc/{pid}/popcorn/audit").splitlines())
    return {key: int(value) for key, value in pairs if value.isdigit()}


def assert_isolated(node, *pids, guard=512):
    """PIDS are all the processes that share a program's chunks."""
    for pid in pids:
        done = check(node, pid)
        assert done.returncode == 0, done.stdout + done.stderr
    found = neighbours(node, *pids, guard=guard)
    assert found["pages"]
    assert [found[key] for key in ("foreign", "tables", "free", "swapped")] == [0] * 4, found
    return found


def assert_exposed(node, pid):
    done = check(node, pid)
    assert done.returncode == 1
    assert "FAIL  neighbours" in done.stdout
    assert neighbours(node, pid)["foreign"]


def overhead(status):
    """Guards and slack, as a share of the memory in use."""
    used = status["isolated_data_kib"] + status["isolated_tables_kib"]
    return (status["isolated_guards_kib"] + status["isolated_slack_kib"]) / used


def numbers(node, path):
    """A file such as /proc/vmstat or /proc/meminfo."""
    rows = (line.split() for line in node.read(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows}


@contextlib.contextmanager
def parameter(node, name, value):
    path = f"{PARAMETERS}/isolate_{name}"
    old = node.run(f"cat {path} && echo {value} >{path}").stdout.strip()
    try:
        yield
    finally:
        node.run(f"echo {old} >{path}")
