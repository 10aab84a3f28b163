# SPDX-License-Identifier: GPL-2.0
"""Ports of the host's loopback that no other test, in any process, is given."""

import errno
import random
import socket
from pathlib import Path

FIRST, END = 10_000, 1 << 16

# Names in the abstract namespace: the kernel gives each to one socket, until its process ends.
_claims = []


def _candidates():
    """Not those that the kernel hands out by itself, to any connect() at any time."""
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    ports = [port for port in range(FIRST, END) if not low <= port <= high]
    start = random.SystemRandom().randrange(len(ports) or 1)
    return ports[start:] + ports[:start]


def claim(port):
    """Whether PORT is unused, and this process is the first to ask for it."""
    name = socket.socket(socket.AF_UNIX)
    try:
        name.bind(f"\0popcorn-test-port-{port}")
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
            with socket.socket(type=kind) as probe:
                probe.bind(("127.0.0.1", port))
    except OSError as error:
        name.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    _claims.append(name)
    return True


def free_port():
    """A port for TCP or UDP, which is this process's for as long as it lives."""
    port = next(filter(claim, _candidates()), None)
    assert port, f"no port from {FIRST} up is free, and outside net.ipv4.ip_local_port_range"
    return port
