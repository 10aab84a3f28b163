# SPDX-License-Identifier: GPL-2.0
"""Building programs that can switch, putting them on a lab, and running them."""

import shutil
from pathlib import Path

from compiler.tools import HOME, SUFFIXES, TOP, cc
from harness.mvx import status
from popcorn_build import cache

CASES = sorted((Path(__file__).parent / "cases").glob("*.[ch]"))
CHECK_HEADER = TOP / "tests/compiler/programs/check.h"


def build(name, sources, *options):
    """The program, with its pair beside it. Cached for one compiler."""

    def fill(into):
        cc("-O2", *options, *(path for path in sources if path.suffix == ".c"), "-o", into / name)

    key = cache.key(HOME / "stamp", CHECK_HEADER, *options, *sources)
    folder = cache.entry(f"switch/{name}/{key}", fill)
    folder.touch()
    cache.prune(f"switch/{name}", 2)
    return folder / name


def install(lab, program):
    """Put both halves where the nodes see them. Returns the name to run."""
    for suffix in SUFFIXES:
        half = Path(f"{program}_{suffix}")
        if not (lab.share / half.name).exists():
            shutil.copy(half, lab.share)
    return f"/share/{program.name}"


def half(node, name):
    """The binary that NODE runs for NAME."""
    return f"{name}_{'aarch64' if node.isa == 'arm64' else node.isa}"


def switching(*command, options=()):
    return ["popcorn", "run", "--switch", *options, "--", *command]


def processes(node, role):
    """The pids of a node's homes or shadows."""
    script = f"grep -lsx 'role: {role}' /proc/[0-9]*/popcorn/status; true"
    found = node.errand(script).stdout
    return [int(path.split("/")[2]) for path in found.split()]


def totals(node, pids=None):
    """The counts of some homes, or of all, added up."""
    each = [status(node, pid) for pid in pids or processes(node, "home")]
    keys = ("switches", "inputs", "remote_inputs", "remote_ms", "switching_ms")
    return {key: sum(one[key] for one in each) for key in (*keys, "page_faults", "forwarded_calls")}
