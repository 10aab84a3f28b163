# SPDX-License-Identifier: GPL-2.0
"""free_port() gives a port to one taker."""

import socket
import sys
from pathlib import Path

import pytest

from harness import TOP, free_port, ports
from harness.lab import run


def test_no_other_process_gets_a_port_that_is_not_bound_yet():
    port = free_port()
    program = f"from harness import ports; print(ports.claim({port}), ports.free_port() > 0)"
    assert run([sys.executable, "-c", program], cwd=TOP / "tests").stdout == "False True\n"
    assert not ports.claim(port)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_a_port_in_use_is_not_given(kind):
    with socket.socket(type=kind) as user:
        user.bind(("127.0.0.1", 0))
        assert not ports.claim(user.getsockname()[1])


def test_the_kernel_does_not_hand_the_port_out():
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    assert not any(low <= free_port() <= high for _ in range(20))
