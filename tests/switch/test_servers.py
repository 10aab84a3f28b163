# SPDX-License-Identifier: GPL-2.0
"""Real servers give the right answers while they switch.

The two run side by side in a soak. SOAK_SECONDS in the environment changes its length.
"""

import contextlib
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from apps import kernel_memory
from harness import wait_until
from harness.mvx import Events, status
from switch import programs
from switch.programs import switching
from switch.servers import Nginx, Redis

SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", "600"))
CLIENTS = 2
PATIENCE = 300
# Pages that travel have twins, of which there can be this many for a process, and the directory
# grows to the pages that have ever been away.
GROWTH_KIB = 4 * 2048 + 2048
ORDERS = [("arm64", "x86-64"), ("x86-64", "arm64")]


def home_is(order):
    return f"{order[0]}-is-home"


@pytest.fixture
def node(shared_lab, order):
    return shared_lab(order, forward=(Nginx.port, Redis.port))[0]


def start(server, options):
    """OPTIONS are for --switch; with None it runs plain."""
    first, *rest = server.argv
    command = [programs.half(server.node, first), *rest]
    if options is not None:
        command = switching(*server.argv, options=options)
    process = server.node.spawn(*command)
    process.wait_for(lambda: server.node.listens_on(server.port), "its port", PATIENCE)
    return process


class Load:
    """Clients that make rounds until the block ends."""

    def __init__(self, server, pause=0):
        self.server, self.pause, self.rounds = server, pause, []
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(CLIENTS)

    def _run(self, client):
        for number in itertools.count():
            self.rounds.append(self.server.round(f"{client}:{number}"))
            if self._stop.wait(self.pause):
                return

    def check(self):
        for client in self._clients:
            if client.done():
                client.result()

    def more(self, count=CLIENTS):
        goal = len(self.rounds) + count
        wait_until(lambda: self.check() or len(self.rounds) >= goal, "answers", PATIENCE)

    def until(self, condition, what):
        return wait_until(lambda: self.check() or condition(), what, PATIENCE)

    def __enter__(self):
        self._clients = [self._pool.submit(self._run, client) for client in range(CLIENTS)]
        return self

    def __exit__(self, *exception):
        self._stop.set()
        self._pool.shutdown()
        self.check()


def on_both_isas(node):
    counts = programs.totals(node)
    return 0 < counts["remote_inputs"] < counts["inputs"]


def save_in_background(redis, load):
    with redis.connect() as call:
        assert call("BGSAVE") == b"Background saving started"
        load.until(lambda: b"rdb_bgsave_in_progress:0" in call("INFO", "persistence"), "the save")
        assert b"rdb_last_bgsave_status:ok" in call("INFO", "persistence")


def reload(nginx, load):
    master = int(nginx.node.read(f"{nginx.home}/nginx.pid"))

    def workers():
        return set(nginx.node.read(f"/proc/{master}/task/{master}/children").split())

    old = workers()
    nginx.node.run("kill", "-HUP", master)
    load.until(lambda: len(new := workers()) == 2 and not new & old, "new workers")


def stop(server, process, load):
    if isinstance(server, Redis):
        with server.connect() as call:
            assert int(call("GET", "rounds")) == len(load.rounds)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    if isinstance(server, Nginx):
        assert server.node.read(f"{server.home}/access.log").count("\n") == sum(load.rounds)
        assert "exited on signal" not in server.node.read(f"{server.home}/error.log")


def matrix(*sampled):
    triggers = {"rate": [], "input": ["--per-input", "50"], "entries": ["--probability", "1"]}
    return pytest.mark.parametrize(
        ("order", "options"),
        [
            pytest.param(
                order,
                options,
                id=f"{home_is(order)}-{name}",
                marks=() if (order[0], name) == sampled else pytest.mark.full,
            )
            for order in ORDERS
            for name, options in triggers.items()
        ],
    )


@matrix("arm64", "input")
def test_nginx(node, options):
    nginx, events = Nginx(node), Events(node)
    process = start(nginx, options)
    with Load(nginx) as load:
        load.more(6)
        load.until(lambda: on_both_isas(node), "inputs on both nodes")
    # A worker that is told to quit closes a connection that is between two requests.
    reload(nginx, load)
    load.rounds.append(nginx.round("after the reload"))
    stop(nginx, process, load)
    assert not events.all()


@matrix("arm64", "rate")
def test_redis(node, options):
    redis, events = Redis(node), Events(node)
    process = start(redis, options)
    with redis.connect() as call:
        assert call("SET", "kept", "value") == b"OK"
    with Load(redis) as load:
        load.more(4)
        save_in_background(redis, load)
        load.until(lambda: on_both_isas(node), "inputs on both nodes")
    with redis.connect() as call:
        wait_until(lambda: b"lazyfree_pending_objects:0" in call("INFO", "memory"), "a thread")
        assert b"lazyfreed_objects:0" not in call("INFO", "memory")
    saved = node.read(f"{redis.home}/dump.rdb", text=False)
    stop(redis, process, load)
    assert not events.all()

    # What the child saved while it switched, a plain server loads.
    redis = Redis(node)
    node.write(f"{redis.home}/dump.rdb", saved)
    start(redis, None)
    with redis.connect() as call:
        assert call("GET", "kept") == b"value"


@pytest.mark.parametrize(
    "order", [ORDERS[0], pytest.param(ORDERS[1], marks=pytest.mark.full)], ids=home_is
)
def test_running_server_is_toggled_under_load(node):
    redis = Redis(node)
    process = start(redis, None)
    pid = int(node.run("sh", "-c", 'pidof "${0##*/}"', programs.half(node, redis.argv[0])).stdout)
    with Load(redis) as load:
        for _ in range(2):
            load.more()
            before = status(node, pid)
            assert before["mode"] == "off"
            node.run(f"echo switch >/proc/{pid}/popcorn/mode")
            load.until(
                lambda seen=before: status(node, pid)["remote_inputs"] > seen["remote_inputs"],
                "an input away",
            )
            node.run(f"echo off >/proc/{pid}/popcorn/mode")
            load.until(lambda: not programs.processes(node.peer, "shadow"), "the shadow to end")
    stop(redis, process, load)


@pytest.mark.soak
@pytest.mark.parametrize("order", ORDERS, ids=home_is)
def test_soak(start_lab, order, capsys):
    lab = start_lab(order, forward=(Nginx.port, Redis.port))
    node, events = lab[0], Events(lab[0])
    servers = [Nginx(node), Redis(node)]
    processes = [start(server, ["--rate", "20", "--per-input", "50"]) for server in servers]

    def memory():
        return [min(kernel_memory.kibibytes(each) for _ in range(5)) for each in lab]

    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(Load(server, pause=0.5)) for server in servers]
        end, before = time.monotonic() + SOAK_SECONDS, None
        while time.monotonic() < end:
            for load in loads:
                load.more(20)
            save_in_background(servers[1], loads[1])
            before = before or memory()
        growth = [new - old for old, new in zip(before, memory(), strict=True)]
    counts = programs.totals(node)
    with capsys.disabled():
        print(f"\n{[sum(load.rounds) for load in loads]} answers; {counts}; grew by {growth} KiB")
    for each in zip(servers, processes, loads, strict=True):
        stop(*each)
    assert 0.3 < counts["remote_inputs"] / counts["inputs"] < 0.7
    assert max(growth) < GROWTH_KIB and not events.all()
