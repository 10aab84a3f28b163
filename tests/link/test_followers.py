# SPDX-License-Identifier: GPL-2.0
"""popcornd makes followers, and the link carries their input."""

import json
import random
import subprocess

import pytest

from harness import PROGRAMS, wait_until

RUN = ["popcorn", "run", "--mvx"]
ENCRYPTED = "10.0.0.1\n10.0.0.2\n"


def refusal(operator, *options):
    done = operator.run(*RUN, *options, "touch", "/tmp/ran", check=False)
    assert done.returncode == 125
    operator.run("[ ! -e /tmp/ran ]")
    return done.stderr


def test_run_names_what_is_missing(pair):
    leader = pair[1]
    assert "popcornd is not running on this node" in refusal(leader)
    leader.start()
    leader.wait_for_peer("refused")
    assert "node 0 is offline: connection refused" in refusal(leader)
    pair[0].start(key="another key " * 4)
    leader.wait_for_peer("wrong key")
    assert "node 0 is offline: wrong key" in refusal(leader)

    pair[0].stop()
    pair[0].start()
    pair.wait_linked()
    pair[0].stop()
    assert "popcornd is not running on node 0" in refusal(leader, "--timeout", 3)
    check = leader.run("popcorn", "check", check=False).stdout
    assert "FAIL  node 0: popcornd is not running there" in check

    leader.stop()
    leader.run("rmmod popcorn")
    assert "the popcorn module is not loaded" in refusal(leader)


def test_a_follower_has_no_privileges_and_outlives_popcornd(pair):
    pair.link()
    pair[1].stop()
    pair[1].run("trap '' USR1; exec setpriv --groups 4 --inh-caps +kill popcornd --daemon 9</etc")
    cat = pair[0].spawn(*RUN, "cat", stdin=subprocess.PIPE, bufsize=0)
    cat.stdin.write(b"one\n")
    cat.wait_for_output("one\n")

    (follower,) = json.loads(pair[1].run("popcorn status --json").stdout)["processes"]
    proc = f"/proc/{follower['pid']}"
    lines = pair[1].node.read(f"{proc}/status").splitlines()
    status = {key: value.split() for key, value in (line.split(":", 1) for line in lines)}
    assert status["Uid"] == status["Gid"] == ["900"] * 4
    assert (status["Groups"], status["NoNewPrivs"]) == ([], ["1"])
    assert status["NSsid"] == status["Pid"]
    for key in ("CapInh", "CapPrm", "CapEff", "CapAmb", "SigIgn"):
        assert int(status[key][0], 16) == 0, key
    assert pair[1].run("ls", f"{proc}/fd").stdout == ""

    pair[1].stop("KILL")
    cat.stdin.write(b"two\n")
    cat.stdin.close()
    assert (cat.wait(), cat.output) == (0, "one\ntwo\n")


def test_popcornd_reaps_every_follower(pair):
    pair.link()
    assert pair[0].run(*RUN, "sh", "-c", "(echo a); (echo b)").stdout == "a\nb\n"
    children = 'grep -l "^PPid:\t$(cat /run/popcornd.pid)$" /proc/[0-9]*/status'
    wait_until(lambda: not pair[1].run(children, check=False).stdout, "popcornd to reap")


def test_a_ticket_is_refused_to_a_process_with_any_privilege(pair):
    pair.link()
    pair[1].stop()
    holder = pair[1].spawn(f"{PROGRAMS}/programs/ticket_holder")
    holder.wait_for_output("waiting")
    assert "could not start a follower" in refusal(pair[0])
    assert holder.wait() == 0
    kept = ("uid", "gid", "groups", "capabilities", "new-privileges")
    assert holder.output == "".join(f"{name}: EPERM\n" for name in kept)


@pytest.mark.parametrize("encrypted", [False, True], ids=["trusted", "encrypted"])
def test_only_a_trusted_link_shows_what_the_program_reads(pair, encrypted):
    pair.link(**({"nodes": ENCRYPTED} if encrypted else {}))
    capture = pair[0].node.lab.share / "link.capture"
    sniffer = pair[1].spawn(f"exec {PROGRAMS}/programs/sniff link0 >/share/link.capture")
    sniffer.wait_for_output("listening")
    for leader in pair:
        secret = f"a secret of node {leader.node.index}\n" * 5000
        assert leader.run(*RUN, "cat", input=secret).stdout == secret
    wait_until(lambda: capture.stat().st_size > 2 * len(secret), "both inputs in the capture")

    seen = [f"secret of node {index}".encode() in capture.read_bytes() for index in (0, 1)]
    assert seen == [not encrypted] * 2


@pytest.mark.parametrize(
    "encrypted", [pytest.param(False, marks=pytest.mark.full), True], ids=["trusted", "encrypted"]
)
def test_what_the_socket_refuses_arrives_in_order(pair, encrypted):
    """With socket buffers much smaller than a message, nearly all goes through the backlog."""
    setting = "/proc/sys/net/ipv4/tcp_wmem"
    leader = pair[1]
    usual = leader.node.read(setting)
    data = random.Random(1).randbytes(2 << 20)
    leader.node.write("/tmp/data", data)
    leader.run(f"echo 4096 16384 16384 >{setting}")
    try:
        pair.link(**({"nodes": ENCRYPTED} if encrypted else {}))
        # The follower writes what it was sent, so a wrong byte is a divergence.
        copy = leader.run(*RUN, "dd", "if=/tmp/data", "bs=300001", "status=none", text=False)
    finally:
        leader.run(f"echo {' '.join(usual.split())} >{setting}")
    assert copy.stdout == data
    assert leader.causes() == []
