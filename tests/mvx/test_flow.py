# SPDX-License-Identifier: GPL-2.0
"""A leader cannot run away from its follower, and holds up nobody else."""

import subprocess

import pytest

from harness import PROGRAMS, mvx, wait_until

CREDIT = 2 << 20
BLOCK = 1 << 18
LAG_BYTES, LAG_CALLS = 2 << 20, 4096

pytestmark = pytest.mark.one_leader


def read_position(node, pid):
    return int(node.read(f"/proc/{pid}/fdinfo/3").split()[1])


def test_a_leader_waits_for_credit(node):
    node.run(f"yes | head -c {4 * CREDIT} >/tmp/large; echo needle >>/tmp/large")
    # It writes nothing until it has read its input and then the file.
    command = mvx.protected("grep", "-qF", "needle", "-", "/tmp/large", timeout=60)
    reader = node.spawn(*command, stdin=subprocess.PIPE)
    [pid] = wait_until(lambda: mvx.variants(node), "the leader")
    wait_until(lambda: ") S " in node.read(f"/proc/{pid}/stat"), "its first read")
    [follower] = mvx.variants(node.peer)

    node.peer.run("kill", "-STOP", follower)
    reader.stdin.close()
    wait_until(lambda: ") D " in node.read(f"/proc/{pid}/stat"), "the leader to wait")
    assert node.run(*mvx.protected("echo", "others go on")).stdout == "others go on\n"
    assert CREDIT - BLOCK <= read_position(node, pid) <= CREDIT + BLOCK

    node.peer.run("kill", "-CONT", follower)
    assert reader.wait() == 0
    node.run("rm", "/tmp/large")


def stop_the_follower(node, script, policy):
    """Runs a protected script, with its follower stopped, until it has to wait."""
    command = mvx.protected("sh", "-c", f"echo ready; read go; {script}", policy=policy, timeout=60)
    shell = node.spawn(*command, stdin=subprocess.PIPE)
    shell.wait_for_output("ready")
    [pid], [follower] = mvx.variants(node), mvx.variants(node.peer)
    waits = mvx.status(node, pid)["waits"]
    node.peer.run("kill", "-STOP", follower)
    shell.stdin.write(b"\n")
    shell.stdin.close()
    wait_until(lambda: mvx.status(node, pid)["waits"] > waits, "the leader to wait")
    return shell, follower


@pytest.mark.parametrize(("size", "bound"), [(1, LAG_CALLS), (8000, LAG_BYTES)])
def test_no_exec_lags_only_so_far(lab, size, bound):
    node = lab["x86-64"]
    count = bound * 5 // 4 // size
    script = f"i=0; while [ $((i += 1)) -le {count} ]; do printf %{size}s; done >/tmp/lag"
    shell, follower = stop_the_follower(node, script, "no-exec")
    assert bound * 0.9 <= int(node.run("wc -c </tmp/lag").stdout) <= bound

    node.peer.run("kill", "-CONT", follower)
    assert shell.wait() == 0
    assert int(node.run("wc -c </tmp/lag; rm /tmp/lag").stdout) == count * size


def test_no_exec_counts_what_the_kernel_copies(lab):
    node = lab["x86-64"]
    node.run(f"head -c {2 * LAG_BYTES} /dev/zero >/tmp/large")
    command = mvx.protected("cat", "-", "/tmp/large", policy="no-exec", timeout=60)
    copier = node.spawn("sh", "-c", 'exec "$@" >/tmp/lag', "sh", *command, stdin=subprocess.PIPE)
    copier.stdin.write(b"!")
    copier.stdin.flush()
    wait_until(lambda: node.run("cat /tmp/lag", check=False).stdout, "its first write")
    [pid], [follower] = mvx.variants(node), mvx.variants(node.peer)
    node.peer.run("kill", "-STOP", follower)
    copier.stdin.close()
    wait_until(lambda: ") D " in node.read(f"/proc/{pid}/stat"), "the leader to wait")
    assert int(node.run("wc -c </tmp/lag").stdout) <= LAG_BYTES

    node.peer.run("kill", "-CONT", follower)
    assert copier.wait() == 0
    assert int(node.run("wc -c </tmp/lag; rm /tmp/lag /tmp/large").stdout) == 2 * LAG_BYTES + 1


@pytest.mark.full
def test_spinning_is_reported_only_if_a_signal_waits(node):
    """Both programs compute for twice the timeout, and are then killed."""
    limited = ["prlimit", "--cpu=6", "--"]
    events = mvx.Events(node)
    command = mvx.protected(f"{PROGRAMS}/programs/no_calls", timeout=3)
    assert node.run(*limited, *command, check=False).returncode == 128 + 9
    assert not [event for event in events.all() if event["pid"]]

    script = "trap : USR1; echo ready; while :; do :; done"
    shell = node.spawn(*limited, *mvx.protected("sh", "-c", script, timeout=3))
    shell.wait_for_output("ready")
    node.errand("kill", "-USR1", *mvx.variants(node))
    assert shell.wait() == 128 + 9
    assert "keeps a signal waiting" in events.one("unsupported")["message"]
