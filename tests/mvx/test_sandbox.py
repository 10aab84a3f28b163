# SPDX-License-Identifier: GPL-2.0
"""A server that separates privileges as sshd does keeps its sandbox."""

import signal
import subprocess

import pytest

from harness import PROGRAMS, mvx

pytestmark = pytest.mark.one_leader


@pytest.mark.parametrize("prefix", [[], mvx.protected()], ids=["plain", "protected"])
def test_the_child_keeps_its_filter(node, prefix):
    events = mvx.Events(node)
    command = [*prefix, f"{PROGRAMS}/programs/separated", "/mnt"]
    server = node.spawn(*command, stdin=subprocess.PIPE, bufsize=0)
    server.wait_for_output("confined")
    server.wait_for_output("child")
    child = int(server.errors.split()[1])
    assert (child in mvx.variants(node)) == bool(prefix)
    assert "Seccomp:\t2\n" in node.read(f"/proc/{child}/status")

    server.stdin.write(b"hello\n")
    server.wait_for_output("hello")
    server.stdin.write(b"!escaped\n")
    server.stdin.close()
    assert server.wait() == 0
    assert server.output == f"confined\nhello\nsignal {signal.SIGSYS:d}\n"
    assert not events.all()
