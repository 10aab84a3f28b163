# SPDX-License-Identifier: GPL-2.0
"""How the driver fails."""

import os
import subprocess
import sys


class Error(Exception):
    """A failure that the user can act on; it is shown without a traceback."""


class ToolError(Exception):
    """A tool failed, and has said why."""


def say(kind: str, message: str) -> None:
    name = "popcorn-env" if os.path.basename(sys.argv[0]) == "popcorn-env" else "popcorn-clang"
    print(f"{name}: {kind}: {message}", file=sys.stderr, flush=True)


def check(tool: str, status: int) -> None:
    if status < 0:
        raise Error(f"{tool} was killed by signal {-status}")
    if status:
        raise ToolError


def run(command: list[str], *, verbose: bool, cwd: str | None = None) -> None:
    if verbose:
        print(*command, file=sys.stderr, flush=True)
    check(command[0], subprocess.call(command, cwd=cwd))
