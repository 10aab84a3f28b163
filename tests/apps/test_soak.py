# SPDX-License-Identifier: GPL-2.0
"""Servers under a long load raise no alarm, and the kernels' memory does not grow.

The servers whose tests were selected run side by side in one lab, so that all of them take no
longer than one. SOAK_SECONDS in the environment changes the length.
"""

import contextlib
import os
import subprocess
import time

import pytest

from apps import kernel_memory
from apps.protection import Events
from apps.servers import SERVERS
from harness import wait_until

SECONDS = int(os.environ.get("SOAK_SECONDS", "600"))
# The leader, the follower and the policy.
CELLS = [("arm64", "x86-64", "no-leak"), ("x86-64", "arm64", "strict")]
SHORT_SECONDS = 10
SHORT_SERVERS = ("memcached", "beanstalkd")
# Each client's rest between rounds, which leaves CPU time for the other servers.
PAUSE = 1
# Kernel memory moves by about this much with the sockets and processes of the moment.
NOISE_KIB = 1024
# A short run ends before windows and closed sockets have reached their steady size.
SHORT_NOISE_KIB = 3072


def settled_memory(lab):
    """By node. Memory that is waiting to be freed makes single readings too high."""
    return [min(kernel_memory.kibibytes(node) for _ in range(5)) for node in lab]


def run_load(servers, seconds):
    """Returns the rounds that each server's clients made, and at least one."""
    loads = [server.load(PAUSE) for server in servers]
    end = time.monotonic() + seconds
    while time.monotonic() < end and all(load.poll() is None for load in loads):
        time.sleep(0.5)
    for load in loads:
        load.stdin.close()
    for load in loads:
        load.finish()
    return [load.rounds for load in loads]


def soak(node, policy, names, seconds):
    """Returns, for each server, its rounds and its compared calls; and the growth on each node."""
    lab, events = node.lab, Events(node)
    users = [kernel_memory.module_users(each) for each in lab]
    lab.add(*(package for name in names for package in SERVERS[name].packages))
    try:
        with contextlib.ExitStack() as stack:
            servers = [stack.enter_context(SERVERS[name](node, policy)) for name in names]
            # Caches fill, windows reach their size, and closed sockets pile up for a minute.
            run_load(servers, seconds / 8)
            memory, calls = settled_memory(lab), [sum(each.calls().values()) for each in servers]
            rounds = run_load(servers, seconds)
            growth = [new - old for old, new in zip(memory, settled_memory(lab), strict=True)]
            figures = {
                server.name: (rounds[at], sum(server.calls().values()) - calls[at])
                for at, server in enumerate(servers)
            }
    finally:
        events.assert_no_alarm()
    wait_until(
        lambda: all(kernel_memory.module_users(each) <= users[each.index] for each in lab),
        "the servers' references to the module to go",
    )
    return figures, growth


def check(name, figures, growth, noise=NOISE_KIB):
    rounds, calls = figures[name]
    assert rounds >= SERVERS[name].clients and calls > rounds
    assert max(growth) <= noise, f"the kernels grew by {growth} KiB"


@pytest.fixture(scope="module", params=CELLS, ids=lambda cell: f"{cell[0]}-{cell[2]}")
def soaked(request, new_lab):
    *nodes, policy = request.param
    names = [
        item.callspec.params["name"]
        for item in request.session.items
        if "soaked" in item.fixturenames and item.callspec.params["soaked"] == request.param
    ]
    with new_lab(nodes, tap=True) as lab:
        return soak(lab[0], policy, names, SECONDS)


@pytest.mark.soak
@pytest.mark.parametrize("name", SERVERS)
def test_soak(soaked, name, capsys):
    figures, growth = soaked
    with capsys.disabled():
        rounds, calls = figures[name]
        print(f"\n{name}: {rounds} rounds, {calls} calls; the kernels grew by {growth} KiB")
    check(name, figures, growth)


def test_short_soak(shared_lab):
    node = shared_lab(("arm64", "x86-64"), tap=True)[0]
    figures, growth = soak(node, "no-leak", SHORT_SERVERS, SHORT_SECONDS)
    for name in SHORT_SERVERS:
        check(name, figures, growth, SHORT_NOISE_KIB)


def test_growth_would_show(shared_lab):
    """Data in pipes is kernel memory that no counter of /proc/meminfo has."""
    lab = shared_lab(("arm64", "x86-64"), tap=True)
    before = settled_memory(lab)[0]
    script = """
        for _ in {1..64}; do
            exec {pipe}<> <(:)
            printf '%60000s' '' >&$pipe
        done
        echo full
        read -r
    """
    lab[0].spawn("bash", "-c", script, stdin=subprocess.PIPE).wait_for_output("full")
    assert settled_memory(lab)[0] - before > SHORT_NOISE_KIB
