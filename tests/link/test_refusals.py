# SPDX-License-Identifier: GPL-2.0
"""What keeps two nodes apart is named, and strangers change nothing."""

import hmac
import re
import struct

import pytest

from harness import TOP

KEY = "a key that is long enough for a test"
HEADER = (TOP / "kernel/popcorn/include/uapi/linux/popcorn.h").read_text()
VERSION = int(re.search(r"define POPCORN_PROTOCOL_VERSION\s+(\d+)", HEADER)[1])


def test_a_wrong_key_is_named_on_both_nodes(pair):
    pair[0].start(key=KEY)
    pair[1].start(key=KEY + "!")
    for operator in pair:
        operator.wait_for_peer("offline wrong key")
        check = operator.run("popcorn", "check", check=False)
        assert check.returncode == 1
        assert re.search(r"^FAIL  node \d: \S+ is offline: wrong key; ", check.stdout, re.M)
        assert operator.events() == []

    pair[1].stop()
    pair[1].start(key=f"\ufeff{KEY}\r\n")
    pair.wait_linked()


def test_lists_that_disagree_are_named_on_both_nodes(pair):
    pair[0].start("10.0.0.2\n10.0.0.1\n")
    pair[1].start("10.0.0.1\n10.0.0.2\n")
    for operator in pair:
        operator.wait_for_peer("offline it takes itself for node 1; give every node the same")


def greeting(version=VERSION, sender=1, receiver=0, isa=1, page_size=4096, magic=b"popcorn"):
    return struct.pack("!8s6I32x", magic, version, sender, receiver, isa, page_size, 1)


def stand_in_for_node_1(pair, data):
    """OpenSSL's own server answers node 0 with DATA, every time."""
    psk = hmac.new(KEY.encode(), b"popcorn psk", "sha256").hexdigest()
    server = (
        "openssl s_server -quiet -naccept 1 -accept 10.0.0.2:30467 -nocert -tls1_3 "
        f"-num_tickets 0 -ciphersuites TLS_AES_128_GCM_SHA256 -psk_identity popcorn -psk {psk}"
    )
    pair[1].node.write("/tmp/greeting", data)
    pair[1].run("[ -p /tmp/input ] || mkfifo /tmp/input")
    pair[1].spawn(f"exec 3<>/tmp/input; while cat /tmp/greeting >&3; do {server} <&3; done")
    pair[0].start(key=KEY)


def test_a_stand_in_with_the_right_greeting_is_linked(pair):
    stand_in_for_node_1(pair, greeting())
    pair[0].spawn("popcorn", "events", "--follow").wait_for_output("link-up")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (greeting(version=77), f"it speaks protocol 77 and this node protocol {VERSION}"),
        pytest.param(greeting(page_size=65536), "pages of 65536 bytes", marks=pytest.mark.full),
        pytest.param(greeting(sender=0), "it takes itself for node 0", marks=pytest.mark.full),
        pytest.param(greeting(receiver=2), "does not know this node", marks=pytest.mark.full),
        pytest.param(greeting(isa=9), "its ISA (9) is unknown", marks=pytest.mark.full),
        pytest.param(greeting(magic=b"peanuts"), "no valid greeting", marks=pytest.mark.full),
        (greeting() + bytes(8), "no valid greeting"),
    ],
    ids=["version", "page-size", "sender", "receiver", "isa", "magic", "too-long"],
)
def test_a_peer_that_does_not_fit_is_refused(pair, data, cause):
    stand_in_for_node_1(pair, data)
    pair[0].wait_for_peer(cause)
    assert pair[0].events() == []


def test_silent_and_garbled_callers_neither_block_nor_displace_a_link(pair):
    address = "/dev/tcp/10.0.0.2/30467"
    pair[1].start()
    script = f"for _ in {{1..40}}; do exec {{fd}}<>{address}; done; echo open; exec sleep 100"
    pair[0].spawn("bash", "-c", script).wait_for_output("open")
    pair[0].start()
    pair.wait_linked()

    garbage = r"""'GET / HTTP/1.0\r\n\r\n' '\x16\x03\x01\xff\xff' '\x16\x03\x01\x00\x04\x01' ''"""
    pair[0].run("bash", "-c", f'for text in {garbage}; do printf "$text" >{address}; done')
    stranger = pair[0].run(
        "openssl s_client -connect 10.0.0.2:30467 -psk_identity popcorn -psk " + "00" * 32,
        check=False,
    )
    assert "alert" in stranger.stderr
    assert pair[1].peer().startswith("online")
    assert [event["kind"] for event in pair[1].events()] == ["link-up"]
    count = "grep -lx popcornd /proc/[0-9]*/comm | wc -l"
    assert int(pair[1].run(count).stdout) <= 1 + 32


@pytest.mark.full
def test_a_silent_server_is_given_up_on(pair):
    # It answers every call: a refused one would replace the cause at once.
    pair[1].spawn("exec nc -ll -p 30467 -e sleep 100", port=30467)
    pair[0].start()
    pair[0].wait_for_peer("it accepts the connection and then says nothing")


def test_popcornd_refuses_bad_files_and_says_why(pair):
    operator = pair[1]

    def refusal(done):
        assert done.returncode == 1
        return done.stderr

    for nodes, cause in {
        "10.0.0.1\n10.0.0.300\n": 'nodes: line 2: "10.0.0.300" is not the address',
        "10.0.0.1\n\n10.0.0.7\n": "this node is not listed: no address from line 1 to line 3",
        "10.0.0.2\n10.0.0.1\nlocalhost\n": "line 3: localhost is this node, and so is line 1",
        "127.0.0.1\nlocalhost\n": "line 2: localhost is a duplicate of line 1",
        "10.0.0.2\nnowhere.invalid\n": 'line 2: cannot find the address of "nowhere.invalid"',
        "#" * 70_000: "is longer than 65536 bytes",
    }.items():
        assert cause in refusal(operator.start(nodes, check=False))
    assert "too short (6 bytes" in refusal(operator.start(key="secret" + " " * 40, check=False))

    for change, cause in {
        "chmod 640 /tmp/key": "open to other users (mode 0640)",
        "chown nobody /tmp/key": "belongs to user 65534",
        "rm /tmp/key": "there is no key in /tmp/key",
        "rm /tmp/key; mkfifo /tmp/key": "not a regular file",
    }.items():
        script = f"rm -f /tmp/key; (umask 077; echo {KEY} >/tmp/key); {change}"
        done = operator.run(f"{script}; popcornd --daemon --key /tmp/key", check=False)
        assert cause in refusal(done)
    operator.run("rm /tmp/key")
    assert operator.node.read("/proc/popcorn_peers") == ""

    operator.run("rmmod popcorn")
    assert "the popcorn module is not loaded" in refusal(operator.start(check=False))
