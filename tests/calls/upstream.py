# SPDX-License-Identifier: GPL-2.0
"""Building some of Linux's own selftests, from its source, into the cache."""

from pathlib import Path

from harness import BUILD
from popcorn_build import cache, kernel, steps


def build(isa, name):
    """The binary for NAME, which is a path below tools/testing/selftests without ".c"."""
    top = kernel.source() / "tools/testing/selftests"
    compiler = BUILD / isa / "cc"
    flags = ["-O1", "-w", "-pthread", "-D_GNU_SOURCE=", f"-I{top}", f"-I{top}/futex/include"]
    flags += ["-idirafter", f"{top}/../../include"]

    def fill(into: Path):
        steps.run([compiler, *flags, top / f"{name}.c", "-o", into / "program"])

    return cache.entry(f"selftests/{cache.key(name, compiler, *flags)}", fill) / "program"
