# SPDX-License-Identifier: GPL-2.0
"""The faults. A server must outlive the first group with no failed request; the second ends it."""

import select
import socket
import time

from harness import mvx, outages
from harness.lab import TIMEOUT
from switch import programs

STALL_MS = 60000
# Lua for the digest of an address, so that only the bytes differ and never the length.
DIGEST = "redis.sha1hex(tostring({}))"


def assert_no_byte_before(scene, end):
    """Under MVX, a client that comes during a cut gets its answer afterwards."""
    with socket.create_connection(scene.server.address, TIMEOUT) as connection:
        connection.sendall(scene.server.question)
        select.select([connection], [], [], TIMEOUT)
        assert time.monotonic() >= end, "an unconfirmed byte has left"
        assert connection.recv(100).startswith((b"+PONG", b"HTTP/1.1 200"))


def cut(scene, seconds, meanwhile=lambda: None):
    """Of both directions, or of one."""
    both = outages.both_ways(scene.lab)
    with outages.cut(seconds, scene.random.choice([both, both, both[:1], both[1:]])) as end:
        meanwhile()
        if scene.mode == "mvx":
            assert_no_byte_before(scene, end)


def reset(scene, _seconds):
    node = scene.random.choice(scene.lab.nodes[:2])
    scene.process.wait_for(lambda: outages.reset(node), "a connection to reset")
    scene.resets += 1


def cut_and_reset(scene, seconds):
    """The other node may not hear of the reset."""
    node = scene.random.choice(scene.lab.nodes[:2])
    cut(scene, seconds, lambda: outages.reset(node))


def restart(scene, seconds):
    """Of popcornd, half the time while the link needs it. Stopping and starting take time too."""
    node = scene.random.choice(scene.lab.nodes[:2])
    with outages.without_daemon(node, scene.random.choice(["TERM", "KILL"])):
        end = time.monotonic() + seconds / 2
        if scene.random.random() < 0.5:
            outages.reset(node)
        time.sleep(max(end - time.monotonic(), 0))


def diverge(scene, _seconds):
    """Redis under "contain"."""
    assert scene.answer(f'EVAL "return {DIGEST}" 0\r\n'.encode()) == b""
    scene.expected.append("connection")


def diverge_in_a_child(scene, _seconds):
    """The same Redis forks to save a value that differs."""
    with scene.server.connect() as call:
        call("EVAL", f"redis.call('SET', 'differs', {DIGEST})", 0)
        assert call("BGSAVE") == b"Background saving started"
        while b"rdb_bgsave_in_progress:1" in (state := call("INFO", "persistence")):
            time.sleep(0.1)
        assert b"rdb_last_bgsave_status:err" in state
    scene.expected.append("process")


def lose_a_follower(scene, _seconds):
    """The second of two."""
    scene.lab[2].errand("kill", "-KILL", scene.random.choice(mvx.variants(scene.lab[2])))
    scene.expected.append("follower-dropped")
    scene.process.wait_for(lambda: not mvx.variants(scene.lab[2]), "that node's followers to go")


# How often each comes.
OUTAGES = {reset: 4, cut: 2, cut_and_reset: 1, restart: 1}
DIVERGENCES = {diverge: 4, diverge_in_a_child: 2}


def long_cut(scene):
    scene.lab.cli("link", "down")
    scene.assert_silenced()
    scene.lab.cli("link", "up")


def stall(scene):
    scene.lab.cli("link", "delay", STALL_MS)
    scene.assert_silenced()
    scene.lab.cli("link", "delay", 0)


def power(scene):
    scene.node.peer.power_off()
    scene.assert_silenced()


def kill_variant(scene):
    peer = scene.node.peer
    if scene.mode == "mvx":
        victim = scene.random.choice(mvx.variants(peer))
    else:
        shadows = programs.processes(peer, "shadow")
        [victim] = [pid for pid in shadows if mvx.status(peer, pid)["home_pid"] == scene.pid]
    peer.errand("kill", "-KILL", victim)
    scene.assert_lost()


def sigkill(scene):
    scene.node.errand("kill", "-KILL", scene.pid)
    assert scene.process.wait() == 128 + 9
    assert scene.kinds() == scene.expected


# The last leaves no lab.
ENDINGS = [long_cut, stall, kill_variant, sigkill, power]
