# SPDX-License-Identifier: GPL-2.0
"""A leader cannot run away from its follower, and holds up nobody else."""

import subprocess

from harness import mvx, wait_until

CREDIT = 2 << 20
BLOCK = 1 << 18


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
