# SPDX-License-Identifier: GPL-2.0
"""Every refusal: its error, and its event."""

import errno

import pytest

from calls import table
from calls.running import CALLS, events, protected, run

NO_SUCH = 0x7654
# Where each multiplexed call has its command, if it has one that can be refused.
COMMAND_AT = {
    0: (
        *("arch_prctl", "get_robust_list", "keyctl", "personality"),
        *("prctl", "seccomp", "socket", "syslog"),
    ),
    1: ("epoll_ctl", "fcntl", "fsconfig", "futex", "ioctl", "landlock_add_rule", "msgctl"),
    2: ("getsockopt", "kcmp", "madvise", "semctl", "setsockopt"),
}
POSITION = {call: position for position, calls in COMMAND_AT.items() for call in calls}

pytestmark = pytest.mark.one_leader


def line(tables, call, error, key=None):
    """For attempt.c."""
    arguments = [-1, -1, -1]
    if key is not None:
        arguments[POSITION[call]] = key & 0xFFFFFFFF
        if call.endswith("sockopt"):
            arguments[1] = key >> 32
    numbers = [rows[call, ""].number if (call, "") in rows else -1 for rows in tables]
    return " ".join(map(str, [*numbers, error, *arguments])) + "\n"


def attempt(node, lines):
    """The calls that raised an event."""
    before = events(node)
    done = run(node, *protected("no-leak"), f"{CALLS}/attempt", input="".join(lines))
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    new = [event for event in events(node) if event not in before]
    assert all(event["kind"] == "unsupported" for event in new)
    return {event["syscall"] for event in new}


@pytest.fixture
def tables(lab):
    return table.read(lab["arm64"]), table.read(lab["x86-64"])


@pytest.mark.parametrize("quiet", [False, True], ids=["loud", "quiet"])
def test_refused_rows(node, tables, quiet):
    rows = [row for row in tables[1].values() if not row.supported and row.quiet == quiet]
    lines = [line(tables, r.call, r.error, r.number if r.command else None) for r in rows]
    here = {call for call, _ in table.read(node)}
    assert attempt(node, lines) == (set() if quiet else {row.call for row in rows} & here)


def test_commands_without_a_row(node, tables):
    lines = [line(tables, call, tables[1][call, ""].error, NO_SUCH) for call in POSITION]
    assert attempt(node, lines) == set(POSITION) & {call for call, _ in table.read(node)}


def test_numbers_that_are_not_calls(node):
    lines = [f"{n} {n} {errno.ENOSYS} -1 -1 -1\n" for n in (400, 463, 100000)]
    assert attempt(node, lines) == {"unknown"}


def test_the_kernel_itself_answers_otherwise(node, tables):
    calls = ("io_setup", "io_uring_setup", "process_vm_writev", "ptrace", "userfaultfd")
    lines = "".join(line(tables, call, tables[0][call, ""].error) for call in calls)
    assert run(node, f"{CALLS}/attempt", input=lines).stdout == lines
