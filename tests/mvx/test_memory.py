# SPDX-License-Identifier: GPL-2.0
"""A protected process takes a bounded amount of kernel memory, however long it runs."""

import subprocess

import pytest

from apps import kernel_memory
from bench import servers
from bench.leader import PORTS, Leader
from harness import mvx, wait_until

BOUND_KIB = 8 << 10
NOISE_KIB = 512
PAGE = 1024
STEP_SECONDS = 20


def memory(lab):
    return [min(kernel_memory.kibibytes(node) for _ in range(3)) for node in lab]


def growth(lab, before):
    return [new - old for old, new in zip(before, memory(lab), strict=True)]


@pytest.mark.fast_paths
def test_a_process_that_is_as_far_ahead_as_it_can_be(lab):
    """It copies a stream to a log, so both its records and its held output pile up."""
    node, before = lab[0], memory(lab)
    script = "echo ready; read go; exec dd bs=32k count=256 iflag=fullblock >>/tmp/copy 2>&1"
    copier = node.spawn(*mvx.protected("sh", "-c", script, timeout=60), stdin=subprocess.PIPE)
    copier.wait_for_output("ready")
    copier.stdin.write(b"\n" + bytes(32 << 10))
    copier.stdin.flush()
    wait_until(lambda: node.run("test -s /tmp/copy", check=False).returncode == 0, "a first write")
    [pid], [follower] = mvx.variants(node), mvx.variants(node.peer)
    node.peer.run("kill", "-STOP", follower)
    feeder = node.spawn(f"exec head -c {255 * 32}k /dev/zero >/proc/{pid}/fd/0")
    wait_until(lambda: mvx.status(node, pid)["held"] > 50, "held writes")
    wait_until(lambda: ") D " in node.read(f"/proc/{pid}/stat"), "the leader to wait")

    used = growth(lab, before)
    node.peer.run("kill", "-CONT", follower)
    assert (feeder.wait(), copier.wait()) == (0, 0)
    node.run("rm /tmp/copy")
    assert all(1024 < kib <= BOUND_KIB for kib in used), used


@pytest.mark.soak
def test_a_million_requests(start_lab, capsys):
    lab = start_lab(tap=True, packages=["lighttpd"])
    leader, server, port = Leader.of(lab), servers.Lighttpd(), next(PORTS)

    def load():
        return STEP_SECONDS * server.load(leader, port, STEP_SECONDS, 50, PAGE)["requests_per_s"]

    idle, served = memory(lab), 0
    with leader.serving("no-leak", server.argv(leader, port), port):
        server.check(leader, port, PAGE)
        load()
        warm = memory(lab)
        while served < 1_000_000:
            served += load()
        since_idle, since_warm = growth(lab, idle), growth(lab, warm)
    with capsys.disabled():
        print(f"\n{served:.0f} requests; KiB in use: {since_idle}; of those new: {since_warm}")
    assert max(since_idle) <= BOUND_KIB and max(since_warm) <= NOISE_KIB
