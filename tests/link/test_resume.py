# SPDX-License-Identifier: GPL-2.0
"""A link outlasts its connections, and programs notice only the wait."""

import json
import random
import struct
import subprocess
import time

import pytest

from apps.kernel_memory import module_users
from harness import PROGRAMS, mvx, outages, wait_until

ENCRYPTED = "10.0.0.1\n10.0.0.2\n"
RENEW_MIB = "/sys/module/popcorn/parameters/renew_mib"
# The follower writes what it was sent, so a byte that is lost or comes twice is a divergence.
COPY = ["dd", "if=/tmp/data", "bs=300001", "status=none"]


class Echo:
    def __init__(self, operator, timeout=60):
        command = mvx.protected("cat", timeout=timeout)
        self.process = operator.spawn(*command, stdin=subprocess.PIPE, bufsize=0)
        self.said = ""
        self.ask()

    def say(self):
        line = f"{len(self.said)}\n"
        self.said += line
        self.process.stdin.write(line.encode())

    def ask(self):
        self.say()
        self.process.wait_for(lambda: self.process.output == self.said, "the echo")


def kinds(operator):
    return [event["kind"] for event in operator.events()]


def test_a_reset_is_counted_and_costs_nothing(pair):
    pair.link(nodes=ENCRYPTED)
    echo = Echo(pair[1])
    for operator in pair:
        assert outages.reset(operator.node)
        echo.ask()

    for operator in pair:
        assert kinds(operator) == ["link-up", "link-resumed", "link-resumed"]
        status = json.loads(operator.run("popcorn", "status", "--json").stdout)
        assert (status["resumes"], status["peers"][operator.node.peer.index]["resumes"]) == (2, 2)
    assert pair[0].events()[1]["cause"] == "the connection was closed or reset"

    pair[1].stop()
    pair[1].start()
    assert echo.process.wait() == mvx.PEER_LOST
    assert outages.resumes(pair[1].node) == 2, "the count outlasts the link"


def test_programs_and_starts_wait_for_popcornd(pair):
    pair.link()
    echo = Echo(pair[0])
    with outages.without_daemon(pair[1].node, "KILL"):
        outages.reset(pair[0].node)
        echo.say()
        late = pair[0].spawn(*mvx.protected("echo", "late", timeout=60))
        time.sleep(0.5)
        assert echo.process.output != echo.said
    echo.ask()
    assert (late.wait(), late.output) == (0, "late\n")

    with outages.without_daemon(pair[1].node):
        users = module_users(pair[1].node)
        late = pair[0].spawn(*mvx.protected("echo", "later", timeout=60))
        late.wait_for(lambda: module_users(pair[1].node) > users, "its session on the peer")
    assert (late.wait(), late.output) == (0, "later\n")
    assert kinds(pair[0]) == ["link-up", "link-resumed"]


@pytest.mark.full
@pytest.mark.parametrize("leader", [0, 1])
@pytest.mark.parametrize("senders", [(0, 1), (0,), (1,)], ids=["both", "from-0", "from-1"])
def test_a_cut_of_nearly_the_timeout_loses_nothing_and_lets_nothing_out(pair, senders, leader):
    """TCP alone would send again only after 12 s."""
    pair.link(nodes=ENCRYPTED)
    echo, directions = Echo(pair[leader], timeout=10), outages.both_ways(pair[0].node.lab)
    with outages.cut(9, [directions[sender] for sender in senders]) as end:
        before = echo.said
        echo.say()
        late = pair[leader].spawn(*mvx.protected("echo", "late"))
        time.sleep(max(end - 0.5 - time.monotonic(), 0))
        assert (echo.process.output, late.output) == (before, "") or time.monotonic() > end
    echo.ask()
    assert (late.wait(), late.output) == (0, "late\n")
    assert {kind for operator in pair for kind in kinds(operator)} == {"link-up", "link-resumed"}


@pytest.mark.full
def test_a_reset_that_cannot_be_mended_in_time_stops_the_program(pair):
    pair.link()
    echo = Echo(pair[0], timeout=3)
    with outages.without_daemon(pair[1].node):
        outages.reset(pair[0].node)
        before = echo.said
        echo.say()
        assert (echo.process.wait(), echo.process.output) == (mvx.PEER_LOST, before)


@pytest.mark.full
@pytest.mark.parametrize("encrypted", [False, True], ids=["trusted", "encrypted"])
def test_resets_in_the_middle_of_large_messages(pair, encrypted):
    pair.link(**({"nodes": ENCRYPTED} if encrypted else {}))
    data = random.Random(2).randbytes(4 << 20)
    pair[1].node.write("/tmp/data", data)
    pair[0].run("rm -f /tmp/data")
    script = 'while [ ! -e /tmp/enough ]; do "$@" | cmp - /tmp/data || exit; done; rm /tmp/enough'
    copies = pair[1].spawn("sh", "-c", script, "sh", *mvx.protected(*COPY, timeout=60))
    for number in range(10):
        outages.reset(pair[number % 2].node)
        copies.wait_for(lambda n=number: outages.resumes(pair[0].node) > n, "the link to resume")
    pair[1].run(": >/tmp/enough")
    assert copies.wait() == 0, copies.errors
    assert set(kinds(pair[1])) == {"link-up", "link-resumed"}


def link_port(operator):
    """Of the caller's end, which is new with each connection."""
    ours = f"dport = :{outages.PORT}"
    return operator.run("ss", "-Hnt", "state", "established", ours).stdout.split()[2:3]


def test_worn_keys_are_renewed_without_an_event(pair):
    pair.link(nodes=ENCRYPTED)
    data = random.Random(3).randbytes(600_000)
    pair[1].node.write("/tmp/data", data)
    pair[0].run(f"rm -f /tmp/data; echo 1 >{RENEW_MIB}")
    first, echo = link_port(pair[0]), Echo(pair[1])

    assert pair[1].run(*mvx.protected(*COPY), text=False).stdout == data
    assert link_port(pair[0]) == first
    # The same bytes would not cross the link again.
    data = data[::-1]
    pair[1].node.write("/tmp/data", data)
    assert pair[1].run(*mvx.protected(*COPY), text=False).stdout == data
    wait_until(lambda: link_port(pair[0]) not in ([], first), "a new connection")
    echo.ask()
    assert [kinds(operator) for operator in pair] == [["link-up"]] * 2


@pytest.mark.full
def test_spent_keys_are_not_used_even_if_popcornd_is_away(pair):
    pair.link(nodes=ENCRYPTED)
    pair[1].run(f"head -c 12M /dev/urandom >/tmp/data; echo 1 >{RENEW_MIB}")
    pair[0].run("rm -f /tmp/data")
    assert pair[1].run(f"echo 8193 >{RENEW_MIB}", check=False).returncode
    script = 'echo ready; read -r go; "$@" | cmp - /tmp/data'
    command = mvx.protected("sh", "-c", script, "sh", *COPY, timeout=600)
    copy = pair[1].spawn(*command, stdin=subprocess.PIPE)
    copy.wait_for_output("ready")
    with outages.without_daemon(pair[0].node):
        copy.stdin.close()
        copy.wait_for(lambda: not link_port(pair[0]), "the connection to end", 600)
    assert copy.wait(600) == 0
    assert "the keys were used up" in pair[1].events("link-resumed")[0]["cause"]


def sent_to_popcornd(capture):
    """The bytes of the last connection to the port, from the IPv4 packets that sniff wrote."""
    segments, at = {}, 0
    while at + 4 <= len(capture):
        # Apart from those there is only ARP and IPv6.
        version = capture[at] >> 4
        (length,) = struct.unpack_from("!H", capture, at + (4 if version == 6 else 2))
        size = {4: length, 6: length + 40}.get(version, 28)
        packet, at = capture[at : at + size], at + size
        if version == 4 and packet[9] == 6 and packet[22:24] == outages.PORT.to_bytes(2, "big"):
            if packet[33] & 2:
                segments = {}
            if payload := packet[20 + (packet[32] >> 4) * 4 :]:
                segments[packet[24:28]] = payload
    return b"".join(segments.values())


@pytest.mark.full
@pytest.mark.parametrize("encrypted", [False, True], ids=["trusted", "encrypted"])
def test_a_recording_of_a_resume_resumes_nothing(pair, encrypted):
    pair.link(**({"nodes": ENCRYPTED} if encrypted else {}))
    echo, capture = Echo(pair[0]), pair[0].node.lab.share / "resume.capture"
    sniffer = pair[1].spawn(f"exec {PROGRAMS}/programs/sniff link0 >/share/{capture.name}")
    sniffer.wait_for_output("listening")
    outages.reset(pair[0].node)
    echo.ask()
    sniffer.kill()
    recording = sent_to_popcornd(capture.read_bytes())
    assert outages.resumes(pair[1].node) == 1

    with outages.without_daemon(pair[0].node):
        # The other node now waits for just such a call.
        outages.reset(pair[0].node)
        script = f"exec 3<>/dev/tcp/10.0.0.2/{outages.PORT}; cat >&3; cat <&3"
        answer = pair[0].run("bash", "-c", script, input=recording, text=False, check=False)
        assert answer.stdout.startswith(b"\x16\x03\x03"), "it began a handshake"
        assert outages.resumes(pair[1].node) == 1
    echo.ask()
    assert outages.resumes(pair[1].node) == 2
