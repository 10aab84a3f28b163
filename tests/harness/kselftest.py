# SPDX-License-Identifier: GPL-2.0
"""Listing the cases of a kselftest_harness.h program, and reading its TAP."""

import re
import subprocess

from .lab import BUILD, PROGRAMS

EMULATOR = {"arm64": "qemu-aarch64", "x86-64": "qemu-x86_64"}
# The harness prints "%-20s %-25s %s": a long name pushes the next column along.
LISTING_ROW = re.compile(r"(\S{20,}|.{20}) (\S{25,}|.{25}) (\S*)")
RESULT = re.compile(r"^(ok|not ok) \d+ (\S+)(?: # (SKIP|XFAIL|XPASS)\b)?(.*)$", re.MULTILINE)


def parse_listing(text):
    names = []
    for table in re.split(r"^(?:# FIXTURE.*|-+)\n", text, flags=re.MULTILINE)[1:]:
        rows = [LISTING_ROW.fullmatch(line).groups() for line in table.splitlines()]
        fixtures, variants, tests = (
            [cell.strip() for cell in column if cell.strip()] for column in zip(*rows, strict=True)
        )
        prefixes = [f"{fixtures[0]}.{variant}" for variant in variants] or fixtures[:1]
        names += [f"{prefix}.{test}" for prefix in prefixes for test in tests]
    return names


def cases(isa, program):
    """The ISAs may have different cases, so each one's binary is asked."""
    binary = f"{BUILD}/{isa}/root{PROGRAMS}/selftests/{program}"
    sysroot = BUILD / isa / "sysroot"
    command = [EMULATOR[isa], "-L", sysroot, binary, "-l"]
    listing = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    names = parse_listing(listing.stderr)
    assert names, f"{binary} lists no cases; run 'make'\n{listing.stderr}"
    return names


def verdict(output, case):
    """("pass", "skip", "xfail" or "fail", the reason)."""
    results = [result for result in RESULT.findall(output) if result[1] == case]
    if len(results) != 1:
        return "fail", f"{len(results)} results"
    status, _, directive, reason = results[0]
    if status != "ok" or directive == "XPASS":
        return "fail", reason.strip()
    return directive.lower() or "pass", reason.strip()
