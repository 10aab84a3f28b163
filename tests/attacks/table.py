# SPDX-License-Identifier: GPL-2.0
"""Runs every attack in every mode, and writes the outcomes as a page of the manual."""

import sys
import tempfile

from attacks import target
from attacks.catalogue import ATTACKS
from harness import TOP, Lab

PAGE = TOP / "Documentation/attack-outcomes.rst"
POLICIES = ("strict", "no-leak", "no-exec", "relaxed")
TRIES = 200
TITLES = {
    "stock": "Stock: gcc and glibc",
    "aligned": "popcorn-clang, aligned",
    "unaligned": "popcorn-clang, with -fno-popcorn-align",
}
HEAD = f"""\
.. SPDX-License-Identifier: GPL-2.0
.. Made by "make attack-page"; do not edit.

===============
Attack outcomes
===============

Each cell is one run in the emulated lab, where ARM64 leads or is home, and the attack is
made for ARM64. :doc:`evidence` describes the server and the attacker.

======= =====================================================================
stopped The attack had no effect, and the program exited with 120.
late    It had its effect, and then the program exited with 120.
works   It had its effect, and nothing noticed.
fails   It had no effect, even unprotected.
======= =====================================================================

Under ``no-exec`` and ``relaxed`` the leader does not wait, so *stopped* there may be *late*
in another run. Under ``switch`` is the share of {TRIES} tries that worked, with
``--per-input 50``. Only aligned builds can switch.
"""


def row(lab, build, attack):
    cells = [target.outcome(lab, build, attack, policy) for policy in (None, *POLICIES)]
    if build == "aligned":
        cells.append(f"{target.successes(lab, attack, TRIES) / TRIES:.0%}")
    print(build, attack.title, *cells, file=sys.stderr)
    return [attack.title, *cells]


def section(build, rows):
    rows = [["Attack", "unprotected", *POLICIES, "switch"][: len(rows[0])], *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = " ".join("=" * width for width in widths)
    head, *body = (" ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)
    title = TITLES[build]
    return "\n".join([title, "=" * len(title), "", rule, head, rule, *body, rule, ""])


def main():
    with tempfile.TemporaryDirectory() as folder, Lab(folder, forward=[target.PORT]) as lab:
        sections = [
            section(build, [row(lab, build, attack) for attack in ATTACKS.values()])
            for build in TITLES
        ]
    PAGE.write_text("\n".join([HEAD, *sections]))


if __name__ == "__main__":
    main()
