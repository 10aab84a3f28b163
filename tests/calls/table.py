# SPDX-License-Identifier: GPL-2.0
"""The module's table of system calls, as kernel/popcorn/syscall/listing.c prints it."""

from typing import NamedTuple

LISTING = "/sys/kernel/debug/popcorn_calls"


class Row(NamedTuple):
    call: str
    command: str
    number: int
    treatment: str
    used: bool
    error: int
    quiet: bool
    kinds: str
    reason: str

    @property
    def name(self):
        return f"{self.call} {self.command}".strip()

    @property
    def supported(self):
        return self.treatment != "refused"


def read(node):
    """{(call, command): Row}; the command is "" in a call's own row."""
    types = (str, str, int, str, "1".__eq__, int, "1".__eq__, str, str)
    rows = [
        Row(*(convert(cell) for convert, cell in zip(types, line.split("\t"), strict=True)))
        for line in node.read(LISTING).splitlines()
    ]
    table = {row[:2]: row for row in rows}
    assert len(table) == len(rows), "two rows have one name"
    return table


def forget_uses(node):
    node.run(f"echo >{LISTING}")


def unused(node):
    """The supported rows that no protected task on NODE has asked for."""
    return [
        row.name
        for row in read(node).values()
        if row.supported and row.treatment != "multiplexed" and not row.used
    ]
