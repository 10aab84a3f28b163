# SPDX-License-Identifier: GPL-2.0
"""The work of "popcorn-lab exec", in this process: Python's start costs more than most commands."""

import io
import subprocess
import sys
import time
from pathlib import Path

# Programs that use the harness need not know where popcorn-lab's code is.
sys.path += [str(Path(__file__).parents[2] / part) for part in ("scripts", "userspace-tools/lab")]

from popcorn_build.steps import Error
from popcorn_lab.command import EXEC_FAILED, Command
from popcorn_lab.state import State


def execute(path, node, argv, data, timeout):
    """As subprocess.run() with capture_output, on a node of the lab in PATH."""
    stdout, stderr = io.BytesIO(), io.BytesIO()
    deadline = time.monotonic() + timeout if timeout else None
    try:
        command = Command(State(path), node, argv)
        status = command.wait(io.BytesIO(data).read, stdout.write, stderr.write, deadline)
    except Error as error:
        if deadline and time.monotonic() >= deadline:
            output = stdout.getvalue(), stderr.getvalue()
            raise subprocess.TimeoutExpired(argv, timeout, *output) from None
        stderr.write(f"popcorn-lab: {error}\n".encode())
        status = EXEC_FAILED
    return subprocess.CompletedProcess(argv, status, stdout.getvalue(), stderr.getvalue())
