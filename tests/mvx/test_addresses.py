# SPDX-License-Identifier: GPL-2.0
"""With a follower of the other ISA, no address of a position-independent program is in both."""

import pytest

from harness import mvx

pytestmark = pytest.mark.one_leader


def mappings(node):
    [pid] = mvx.variants(node)
    rows = node.read(f"/proc/{pid}/maps").splitlines()
    return [[int(end, 16) for end in row.split()[0].split("-")] for row in rows]


def overlap(ours, theirs):
    return [(a, b) for a in ours for b in theirs if a[0] < b[1] and b[0] < a[1]]


def test_the_variants_share_no_address(node):
    shell = node.spawn(*mvx.protected("sh", "-c", "echo ready; kill -STOP $$"))
    shell.wait_for_output("ready")
    leader, follower = mappings(node), mappings(node.peer)
    assert overlap(leader, leader) and overlap(follower, follower)
    assert not overlap(leader, follower)
