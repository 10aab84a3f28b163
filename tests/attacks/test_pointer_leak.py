# SPDX-License-Identifier: GPL-2.0
"""An over-read that leaks a code pointer, and what a client and the wire see of it."""

import struct

import pytest

from harness import PROGRAMS, mvx, wait_until

SERVER = f"{PROGRAMS}/attacks/overread"
GREETING = b"Hello from a server with a bug.\n"
ATTACK = len(GREETING) + 8


@pytest.fixture
def watched(shared_lab, either_order):
    return shared_lab(either_order, tap=True, capture=True)


def get(lab, port, length):
    url = f"http://{lab.address}:{port}/{length}"
    return lab.client("curl", "-sS", "--noproxy", "*", url, text=False, check=False)


def wire(lab, port, connections):
    """What each connection carried, once the capture has them all."""
    wait_until(lambda: len(lab.sent_from(port)) == connections, "the capture")
    return lab.sent_from(port)


def test_the_leak_works_unprotected(watched):
    port, node = 8000, watched[0]
    node.spawn(SERVER, port, port=port)
    body = get(watched, port, ATTACK).stdout
    assert body.startswith(GREETING)

    [pointer] = struct.unpack("<Q", body[len(GREETING) :])
    maps = node.run("grep 'r-xp.*overread' /proc/$(pidof overread)/maps").stdout
    start, end = (int(address, 16) for address in maps.split()[0].split("-"))
    assert start <= pointer < end
    assert wire(watched, port, 1)[0].endswith(body)


@pytest.mark.parametrize("policy", mvx.POLICIES)
def test_the_leak_is_stopped(watched, policy):
    port, node = 8001 + mvx.POLICIES.index(policy), watched[0]
    events = mvx.Events(node)
    server = node.spawn(*mvx.protected(SERVER, port, policy=policy), port=port)
    assert get(watched, port, len(GREETING)).stdout == GREETING

    attack = get(watched, port, ATTACK)
    assert (attack.stdout, attack.returncode != 0) == (b"", True)
    assert server.wait() == mvx.DIVERGED
    honest, attacked = wire(watched, port, 2)
    assert honest.endswith(GREETING)
    assert attacked == b""

    event = events.one("divergence")
    assert (event["comm"], event["syscall"], event["argument"]) == ("overread", "writev", 2)
    header = len(honest) - len(GREETING)
    assert header + len(GREETING) <= event["offset"] < header + ATTACK
    assert [variant["isa"] for variant in event["variants"]] == [
        mvx.EVENT_ISA[each.isa] for each in watched
    ]
    for variant in event["variants"]:
        assert variant["call"] == f"writev(4, <iovec, {header + ATTACK} bytes>)"
        assert variant["file"].endswith("/libc.so.6")
        assert 0 < int(variant["file_offset"], 16) < int(variant["pc"], 16)
    assert event["history"][-1].startswith("read(4, ...) = ")
    assert "Hello" not in str(event)

    text = node.run("popcorn", "events").stdout
    assert "writev differs between the" in text
    assert event["message"] in node.console()
