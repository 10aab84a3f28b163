# SPDX-License-Identifier: GPL-2.0
"""A piece of a file crosses the link once, and the follower never has a stale one."""

import hashlib
import random

import pytest

from harness import mvx, wait_until

PATH = "/tmp/cached"
SIZE = 1 << 20

pytestmark = [pytest.mark.fast_paths, pytest.mark.one_leader]


def stat(node, name):
    rows = (line.rpartition(" ") for line in node.read("/proc/popcorn_stats").splitlines())
    return next(int(value) for key, _, value in rows if key == name)


def share_sent(node, data, **options):
    """The variants print the file's digest, so both must have read DATA."""
    before = stat(node, "link sent_bytes")
    done = node.run(*mvx.protected("md5sum", PATH), **options)
    assert done.stdout.split()[0] == hashlib.md5(data).hexdigest()
    return (stat(node, "link sent_bytes") - before) / len(data)


@pytest.fixture
def data(node, request):
    data = bytearray(random.Random(request.node.name).randbytes(SIZE))
    node.write(PATH, bytes(data))
    assert share_sent(node, data) > 1
    yield data
    node.errand("rm", PATH)


def test_only_what_has_changed_is_sent_again(node, data):
    assert share_sent(node, data) < 0.05
    draw = random.Random(0)
    for _ in range(3):
        at, change = draw.randrange(SIZE - 100), draw.randbytes(draw.randrange(1, 100))
        data[at : at + len(change)] = change
        node.errand("dd", f"of={PATH}", "bs=1", f"seek={at}", "conv=notrunc", input=change)
        assert share_sent(node, data) < 0.05


def test_each_user_has_pieces_of_their_own(node, data):
    assert share_sent(node, data, user="nobody") > 1
    assert share_sent(node, data, user="nobody") < 0.05


def test_either_node_can_have_its_memory_back(node, data):
    for short in (node, node.peer):
        assert stat(node.peer, "cache received_pieces") == stat(node, "cache sent_pieces") >= 256
        short.errand("sh", "-c", "echo 2 >/proc/sys/vm/drop_caches")
        wait_until(lambda: not stat(node.peer, "cache received_pieces"), "the cache to empty")
        assert not stat(node, "cache sent_pieces")
        assert share_sent(node, data) > 1
