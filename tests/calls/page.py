# SPDX-License-Identifier: GPL-2.0
"""Makes the manual's coverage page from the tables of a running pair."""

import errno
import tempfile
import textwrap
from collections import defaultdict

from calls import table
from harness import TOP, Lab

PATH = TOP / "Documentation/system-calls.rst"
INTRODUCTION = """\
.. SPDX-License-Identifier: GPL-2.0
.. Made by "make coverage-page" from kernel/popcorn/syscall/. Do not edit.

====================
System call coverage
====================

A protected program can use {supported} of the {common} system calls that Linux 6.12 has on
both ISAs, and {legacy} older spellings on x86-64. The others are refused. ``make test``
runs each supported call and command on this page protected, on both ISAs, and checks that
none was left out. :doc:`mvx` explains the classes, and :doc:`system-call-table` shows how
to add a call.

A refused call fails with the error shown and raises an ``unsupported`` event. Those marked
*quiet* raise none, because programs only probe for them. A number that is not a call gets
``ENOSYS`` and an event.
"""
TREATMENTS = {
    "local": "local",
    "input": "input",
    "output": "output",
    "control": "control",
    "multiplexed": "by command",
}


def heading(title, rule):
    return f"{title}\n{rule * len(title)}\n"


def names(rows):
    return ", ".join(f"``{name}``" for name in sorted(row.command or row.call for row in rows))


def list_table(header, lines):
    text = ".. list-table::\n   :header-rows: 1\n\n"
    for cells in (header, *lines):
        for i, cell in enumerate(cells):
            first = "     - " if i else "   * - "
            text += textwrap.fill(
                cell, 96, initial_indent=first, subsequent_indent=" " * 7, break_on_hyphens=False
            )
            text += "\n"
    return text


def supported_table(rows, what):
    groups = {label: [row for row in rows if row.treatment == t] for t, label in TREATMENTS.items()}
    lines = [(label, names(group)) for label, group in groups.items() if group]
    return list_table(("class", what), lines)


def error_name(number):
    # Python gives this number its other name.
    return "``EOPNOTSUPP``" if number == errno.EOPNOTSUPP else f"``{errno.errorcode[number]}``"


def refused_table(rows, what):
    groups = defaultdict(list)
    for row in rows:
        if not row.supported:
            groups[error_name(row.error) + ", quiet" * row.quiet, row.reason].append(row)
    lines = sorted((names(group), *why) for why, group in groups.items())
    return list_table((what, "error", "why"), lines) if lines else ""


def commands_section(call, rows):
    commands = [row for row in rows if row.call == call.call and row.command]
    return [
        heading(call.call, "-"),
        supported_table(commands, "commands"),
        refused_table(commands, "refused"),
        f"Anything else fails with {error_name(call.error)} and raises an event.\n",
    ]


def render(lab):
    arm64, rows = table.read(lab["arm64"]), list(table.read(lab["x86-64"]).values())
    calls = sorted(row for row in rows if not row.command)
    common = [row for row in calls if row[:2] in arm64]
    own = [row for row in calls if row[:2] not in arm64]
    legacy = [row for row in own if row.treatment == "legacy"]
    supported = sum(row.supported for row in common)

    parts = [
        INTRODUCTION.format(supported=supported, common=len(common), legacy=len(legacy)),
        heading("Supported calls", "="),
        supported_table(common, "calls"),
        heading("Refused calls", "="),
        refused_table(common, "calls"),
        heading("Calls that only x86-64 has", "="),
        "Each of these becomes the call that glibc makes for the same function on ARM64:\n",
        textwrap.fill(names(legacy), 96) + ".\n",
        "``arch_prctl`` is listed with the commands below. The rest are refused:\n",
        refused_table(own, "calls"),
        heading("Commands", "="),
    ]
    for call in calls:
        if call.treatment == "multiplexed":
            parts += commands_section(call, rows)
    return "\n".join(part for part in parts if part)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, Lab(directory) as pair:
        PATH.write_text(render(pair))
