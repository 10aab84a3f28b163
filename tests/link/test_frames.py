# SPDX-License-Identifier: GPL-2.0
"""The module's side of a link, with a program in the peer's place."""

import struct
import subprocess

import pytest

from harness import PROGRAMS, wait_until

FEED = f"{PROGRAMS}/programs/link_feed"
MAX_PAYLOAD = 4 << 20
CLOSED = "the peer closed the link"
REPLACED = "the peer has lost its end, and started a new link"


def frame(length=0, kind=0, channel=0, reserved=0):
    return struct.pack("<IHBB", length, kind, channel, reserved)


def position(value):
    return struct.pack("<Q", value)


HEARTBEAT, GOODBYE = frame(8) + position(0), frame(kind=3)
MALFORMED = "the peer sent a malformed "
# What the peer sends before it hangs up, and why the link then goes down.
STREAMS = [
    (HEARTBEAT * 50_000 + GOODBYE, CLOSED),
    (HEARTBEAT + HEARTBEAT[:5], REPLACED),
    (frame(100) + bytes(99), REPLACED),
    (frame(8) + position(1 << 40), MALFORMED + "message (channel 0, type 0, -EPROTO)"),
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
    old = alone.spawn(FEED, alone.node.peer.index, stdin=subprocess.PIPE)
    alone.wait_for_peer("online")
    alone.run(FEED, alone.node.peer.index, text=False)
    old.stdin.close()
    assert old.wait() == 0
    assert alone.causes() == [REPLACED]


def test_a_connection_carries_on_where_the_last_one_broke_off(alone):
    def feed(data, *link, **options):
        return alone.run(FEED, alone.node.peer.index, *link, input=data, text=False, **options)

    # What comes twice would be malformed if it were not passed over.
    stream = HEARTBEAT + frame(kind=1) + GOODBYE
    first = feed(stream[:20]).stdout
    assert "Stale file handle" in feed(position(0) + stream, 2, check=False).stderr
    second = feed(position(3) + stream[3:27], 1).stdout
    # Nothing was acknowledged, so all comes again; and then the answer to the ping.
    assert second.startswith(position(0) + first) and frame(kind=2) in second[8 + len(first) :]
    assert not alone.causes()
    feed(position(27) + stream[27:], 1)
    assert wait_until(alone.causes, "the link to go down") == [CLOSED]

    feed(stream[:20])
    feed(position(21) + stream[21:], 1)
    wait_until(lambda: len(alone.causes()) == 2, "the link to go down")
    assert alone.causes()[1] == "the peer resumed past what this node has received"


@pytest.mark.full
def test_a_silent_peer_gets_heartbeats_until_it_is_dropped(pair):
    pair[0].start()
    feed = pair[0].spawn(FEED, 1, stdin=subprocess.PIPE)
    assert "the peer was silent for" in wait_until(pair[0].causes, "the link to go down")[0]
    feed.stdin.close()
    assert feed.wait() == 0
    assert feed.output.encode() in [HEARTBEAT * count + GOODBYE for count in range(46, 54)]


def test_the_module_refuses_a_plain_socket_between_untrusted_nodes(pair):
    pair[0].start("10.0.0.1 trusted\n10.0.0.2\n")
    done = pair[0].run(FEED, 1, check=False)
    assert (done.returncode, "Required key not available" in done.stderr) == (1, True)
