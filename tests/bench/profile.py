# SPDX-License-Identifier: GPL-2.0
"""Where a node's instructions go, by function, from timer samples under -icount.

What runs with interrupts off is put down to the function that turns them on again.
"""

import bisect
import collections
import contextlib
import subprocess

from harness import PROGRAMS

# A prime, so that it falls in step with no loop.
PERIOD_NS = 49_999
USER_MODE = "(user mode)"
SHOWN = 40


class Symbols:
    def __init__(self, node):
        rows = [line.split() for line in node.read("/proc/kallsyms").splitlines()]
        code = [row for row in rows if row[1] in "tTW" and not row[2].startswith("$")]
        self.table = sorted((int(row[0], 16), " ".join(row[2:])) for row in code)

    def name(self, address):
        return self.table[bisect.bisect_right(self.table, address, key=lambda row: row[0]) - 1][1]


@contextlib.contextmanager
def sampling(node):
    """Yields a list, which gets each sample's stack at the end, innermost function first."""
    stacks = []
    sampler = node.spawn(f"{PROGRAMS}/programs/sampler", PERIOD_NS, stdin=subprocess.PIPE)
    sampler.wait_for_output("sampling")
    yield stacks
    sampler.stdin.close()
    assert sampler.wait(600) == 0, sampler.errors
    symbols = Symbols(node)
    for line in sampler.output.splitlines():
        stacks.append([symbols.name(int(word, 16)) for word in line.split()] or [USER_MODE])


def by_function(stacks, total):
    """Each function's own part of TOTAL, largest first."""
    counts = collections.Counter(stack[0] for stack in stacks)
    return {name: total * count / len(stacks) for name, count in counts.most_common()}


def table(protected, plain):
    """The functions that protection adds most to."""
    names = sorted(protected, key=lambda name: plain.get(name, 0) - protected[name])
    rows = [(name, protected[name], plain.get(name, 0)) for name in names[:SHOWN]]
    rest = (
        sum(side.values()) - sum(row[at] for row in rows)
        for at, side in [(1, protected), (2, plain)]
    )
    lines = [f"{'':44} {'protected':>9} {'plain':>9}"]
    lines += [f"{name:44} {a:9.0f} {b:9.0f}" for name, a, b in [*rows, ("all others", *rest)]]
    return "\n".join(lines) + "\n"


def folded(stacks):
    """As flame graphs take them."""
    counts = collections.Counter(";".join(reversed(stack)) for stack in stacks)
    return "".join(f"{stack} {count}\n" for stack, count in counts.most_common())
