# SPDX-License-Identifier: GPL-2.0
"""The script behind "make demo"."""

import os
import re

from harness import BUILD, TOP
from harness.lab import FETCH_TIMEOUT, run


def test_demo(tmp_path):
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    output = run([TOP / "userspace-tools/demo"], env=env, timeout=FETCH_TIMEOUT).stdout

    assert "The client got: <h1>" in output
    assert re.search(r"gets a code pointer: 0x0000[0-9a-f]{12}\n", output)
    assert "The attack gets 0 bytes.\nThe server was stopped with exit status 120." in output
    assert "writev differs between the aarch64 and x86-64 variants" in output
    assert re.search(r"\d:x86-64", output) and "45:ARM64 46:ARM64 47:ARM64 48:ARM64" in output
    assert list(tmp_path.iterdir()) == []
