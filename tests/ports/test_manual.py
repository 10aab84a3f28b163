# SPDX-License-Identifier: GPL-2.0
"""The manual's worked example prints what it says. Debian's source stands in for the clone."""

import os
import re

import pytest

from build_steps import ports
from compiler.tools import BIN, run
from harness import free_port
from install import guide


@pytest.mark.full
def test_from_a_clone_to_a_switching_server(tmp_path):
    tree = ports.unpack(ports.source_tree("beanstalkd"), tmp_path / "beanstalkd")
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    env |= {"PATH": f"{BIN}:{os.defpath}", "POPCORN_LAB": f"{tmp_path}/lab"}
    port, printed = str(free_port()), []
    try:
        for command in guide.commands("compiler-projects"):
            text = re.sub(r"(?<!:)11300", port, command.text)
            lines = run("sh", "-c", text, cwd=tree, env=env).stdout.splitlines()
            assert set(command.output) <= set(lines), lines
            printed += lines
    finally:
        run(BIN / "popcorn-lab", "down", env=env, check=False)
    assert any(re.fullmatch(r"remote_inputs: [1-9]\d*", line) for line in printed)
