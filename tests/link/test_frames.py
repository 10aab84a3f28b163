# SPDX-License-Identifier: GPL-2.0
"""The module's side of a link, with a program in the peer's place."""

import struct
import subprocess

import pytest

from harness import PROGRAMS, wait_until

FEED = f"{PROGRAMS}/programs/link_feed"
MAX_PAYLOAD = 4 << 20
CLOSED = "the peer closed the connection"


def frame(length=0, kind=0, channel=0, reserved=0):
    return struct.pack("<IHBB", length, kind, channel, reserved)


HEARTBEAT = frame()
MALFORMED = "the peer sent a malformed "
# What the peer sends before it hangs up, and why the link then goes down.
STREAMS = [
    (HEARTBEAT * 100_000, CLOSED),
    (HEARTBEAT + HEARTBEAT[:5], CLOSED),
    (frame(100) + bytes(99), CLOSED),
    (HEARTBEAT + frame(MAX_PAYLOAD + 1), MALFORMED + "frame (channel 0, 4194305 bytes)"),
    (frame(2**32 - 1), MALFORMED + "frame (channel 0, 4294967295 bytes)"),
    (frame(channel=200), MALFORMED + "frame (channel 200, 0 bytes)"),
    (frame(reserved=1), MALFORMED + "frame (channel 0, 0 bytes)"),
    (frame(kind=9), MALFORMED + "message (channel 0, type 9, -EPROTO)"),
    (
        HEARTBEAT * 3 + frame(MAX_PAYLOAD, kind=5) + bytes(MAX_PAYLOAD),
        MALFORMED + "message (channel 0, type 5, -EPROTO)",
    ),
]


@pytest.fixture(params=[0, 1], ids=["arm64", "x86-64"])
def alone(request, pair):
    """A node that has the list, and no popcornd."""
    operator = pair[request.param]
    operator.start()
    operator.stop()
    return operator


def test_a_malformed_frame_takes_the_link_down(alone):
    for data, _ in STREAMS:
        alone.run(FEED, alone.node.peer.index, input=data)
    wait_until(lambda: len(alone.causes()) == len(STREAMS), "the last link to go down")
    assert alone.causes() == [cause for _, cause in STREAMS]


def test_a_new_link_replaces_the_old_one(alone):
    old = alone.spawn(
        f"while head -c 8 /dev/zero; do sleep 0.2; done | {FEED} {alone.node.peer.index}"
    )
    alone.wait_for_peer("online")
    alone.run(FEED, alone.node.peer.index)
    assert old.wait() == 0
    assert alone.causes()[0] == "the peer connected again"


def test_a_silent_peer_gets_heartbeats_until_it_is_dropped(pair):
    pair[0].start()
    feed = pair[0].spawn(FEED, 1, stdin=subprocess.PIPE)
    assert "the peer was silent for" in wait_until(pair[0].causes, "the link to go down")[0]
    feed.stdin.close()
    assert feed.wait() == 0
    assert feed.output.encode() in [HEARTBEAT * count for count in range(19, 25)]


def test_the_module_refuses_a_plain_socket_between_untrusted_nodes(pair):
    pair[0].start("10.0.0.1 trusted\n10.0.0.2\n")
    done = pair[0].run(FEED, 1, check=False)
    assert (done.returncode, "Required key not available" in done.stderr) == (1, True)
