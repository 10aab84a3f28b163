# SPDX-License-Identifier: GPL-2.0
"""How a session starts, which binaries it runs, and how it fails to."""

import pytest

from harness import PROGRAMS, mvx, wait_until

MARKER = "/tmp/it-ran"

pytestmark = pytest.mark.one_leader


@pytest.fixture
def pair(node):
    """The leader and the follower, each with an empty /tmp/start."""
    for each in node.lab:
        each.run(f"rm -rf /tmp/start {MARKER}; mkdir /tmp/start")
    return node, node.peer


def assert_does_not_start(leader, program, cause):
    """PROGRAM is touch under another name."""
    events = mvx.Events(leader)
    done = leader.run(*mvx.protected(program, MARKER), check=False)
    assert done.returncode == mvx.NO_START
    assert cause in events.one("start-failed")["message"]
    assert leader.run("test", "-e", MARKER, check=False).returncode == 1

    leader.run(program, MARKER)
    leader.run("rm", MARKER)
    wait_until(lambda: not mvx.variants(leader.peer), "the follower to go")
    return done.stderr


def test_no_binary_on_the_follower(pair):
    leader, follower = pair
    leader.run("cp /bin/touch /tmp/start/touch")
    cause = f"/tmp/start/touch is missing on node {follower.index}"
    assert cause in assert_does_not_start(leader, "/tmp/start/touch", cause)

    script = f"echo mvx > /proc/$$/popcorn/mode; exec /tmp/start/touch {MARKER}"
    assert leader.run(script, check=False).returncode != 0
    leader.run(f"test ! -e {MARKER}")


def test_the_wrong_binary_on_the_follower(pair):
    leader, follower = pair
    leader.run("cp /bin/touch /tmp/start/touch")
    follower.write("/tmp/start/touch", leader.read("/bin/touch", text=False), 0o755)
    assert_does_not_start(leader, "/tmp/start/touch", "is not a program for")

    follower.run("cp /bin/touch /tmp/start/touch; chmod 700 /tmp/start/touch")
    assert_does_not_start(leader, "/tmp/start/touch", "the popcorn user may not run")


def test_no_library_on_the_follower(pair):
    leader, follower = pair
    leader.run("cp /bin/touch /tmp/start/touch")
    binary = follower.read("/bin/touch", text=False).replace(b"libc.so.6", b"libX.so.6")
    follower.write("/tmp/start/touch", binary, 0o755)
    assert_does_not_start(leader, "/tmp/start/touch", "install the program's libraries")


def test_each_node_runs_its_own_of_a_pair(pair):
    leader, _ = pair
    for each in pair:
        each.run(f"cp /bin/sh /tmp/start/app_{mvx.EVENT_ISA[each.isa]}")
        each.run("cp /bin/false /tmp/start/app")
    done = leader.run(*mvx.protected("/tmp/start/app", "-c", "echo $0"))
    assert done.stdout == "/tmp/start/app\n"


def test_a_follower_has_no_privileges(node):
    node.spawn(*mvx.protected("sleep", "100"))
    [pid] = wait_until(lambda: mvx.variants(node), "the leader")
    wait_until(lambda: mvx.status(node, pid)["calls"], "a call")
    [follower] = mvx.variants(node.peer)

    assert mvx.status(node.peer, follower)["role"] == "follower"
    assert mvx.status(node.peer, follower)["leader_pid"] == pid
    user = node.peer.run("id -u popcorn").stdout.strip()
    text = node.peer.read(f"/proc/{follower}/status")
    assert f"Uid:\t{user}\t{user}\t{user}\t{user}\n" in text
    assert "CapPrm:\t0000000000000000\n" in text
    assert "NoNewPrivs:\t1\n" in text
    # /proc gives a process that cannot be dumped or traced to root.
    assert node.peer.run("stat", "-c", "%u", f"/proc/{follower}/mem").stdout == "0\n"
    assert node.peer.run("ls", f"/proc/{follower}/fd").stdout == ""


@pytest.mark.full
def test_an_inherited_seccomp_filter_holds_and_hides_no_divergence(node):
    filtered = f"{PROGRAMS}/programs/without_sync"
    events = mvx.Events(node)
    assert node.run(filtered, *mvx.protected("sync")).stdout == ""
    leak = mvx.protected("head", "-n", "1", "/proc/self/maps")
    assert node.run(filtered, *leak, check=False).returncode == mvx.DIVERGED
    assert events.one("divergence")["syscall"] == "write"
