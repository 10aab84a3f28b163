# SPDX-License-Identifier: GPL-2.0
"""Seeded, random input to the running module: writes to /proc, and messages from a peer."""

import random
import struct
import subprocess

import pytest

from harness import PROGRAMS, mvx, wait_until

WORDS = [b"mvx", b"off", b"switch", b"strict", b"no-leak", b"no-exec", b"relaxed", b"home", b"main"]
WORDS += [b"%d" % n for n in (0, 1, 50, 100, 101, -1, 2**31, 2**32, 2**32 + 1, 2**64, 2**64 + 1)]
WORDS += [b"0.5", b"0x10", b"1e3", b"%", b"%s%n", b"\0", b"\xff", b"\xef\xbb\xbf", b"x" * 4090]
SPACES = [b"", b"", b" ", b"\n", b"\r\n", b"\t"]


def sizes(quick, long):
    return pytest.mark.parametrize("count", [quick, pytest.param(long, marks=pytest.mark.full)])


@sizes(400, 20_000)
def test_a_refused_write_to_proc_changes_nothing(node, count):
    generator = random.Random(count)

    def text():
        words = generator.choices(WORDS, k=generator.choice([1, 1, 1, 2, 3, 8]))
        return b"".join(word + generator.choice(SPACES) for word in words)

    data = b"".join(struct.pack("<H", len(each)) + each for each in (text() for _ in range(count)))
    lines = node.run(f"{PROGRAMS}/programs/proc_writer", input=data, timeout=3600).stdout
    rows = [line.split() for line in lines.splitlines()]
    counts = {name: (int(taken), int(refused)) for name, taken, refused in rows}
    assert all(taken + refused == count and refused for taken, refused in counts.values())
    assert counts["mode"][0] and counts["policy"][0] and not counts["status"][0]


def frame(channel, kind, body):
    return struct.pack("<IHBB", len(body), kind, channel, 0) + body + bytes(-len(body) % 8)


def messages(generator):
    """A session's start, so that what follows finds it, and then words that are mostly small."""
    header = struct.pack("<QII", 1, 1, 0)
    yield frame(1, 0, header + bytes(16) + struct.pack("<II", 1000, 0))
    for _ in range(4):
        words = [0, 0, 0, 1, 1, 2, 5, 16, 24, 72, 2**31, 2**32 - 1, generator.getrandbits(32)]
        count = generator.choice([0, 2, 4, 6, 8, 18, 66, 416, generator.randrange(500)])
        body = struct.pack(f"<{count}I", *generator.choices(words, k=count))
        yield frame(generator.choice([1, 1, 2]), generator.randrange(12), header + body)


@sizes(15, 1000)
def test_a_peers_garbage_drops_its_link_and_nothing_else(start_lab, count):
    """The list has a third node, for which a program stands in."""
    lab = start_lab(link=False)
    for node in lab:
        node.run("echo 10.0.0.3 trusted >>/etc/popcorn/nodes")
        node.start_link()
    wait_until(lambda: all("online" in node.read("/proc/popcorn_peers") for node in lab), "a link")
    cat = lab[0].spawn(*mvx.protected("cat", timeout=600), stdin=subprocess.PIPE, bufsize=0)
    cat.stdin.write(b"before\n")
    cat.wait_for_output("before\n")

    generator = random.Random(count)
    for node in lab:
        events = mvx.Events(node)
        for index in range(count):
            (lab.share / f"{index}.stream").write_bytes(b"".join(messages(generator)))
        feed = f"for each in /share/*.stream; do {PROGRAMS}/programs/link_feed 2 <$each; done"
        node.run(feed, text=False, timeout=3600)
        assert any("malformed" in event.get("cause", "") for event in events.all())

    cat.stdin.write(b"after\n")
    cat.stdin.close()
    assert (cat.wait(), cat.output) == (0, "before\nafter\n")
    wait_until(lambda: not any(map(mvx.variants, lab)), "every follower to end")
