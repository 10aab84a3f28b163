# SPDX-License-Identifier: GPL-2.0
"""Faults at random moments, while clients check every answer of nginx or Redis."""

import contextlib
import http.client
import itertools
import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults import leaks
from harness import mvx, wait_until
from harness.lab import TIMEOUT
from switch import programs
from switch.servers import Nginx, Redis

ORDERS = [("arm64", "x86-64"), ("x86-64", "arm64")]
CLIENTS = 2
LATEST_MOMENT = 2
# The emulated debug kernels need this much patience.
MVX_TIMEOUT = 10
STALL_MS = 60000
PATIENCE = 300
# What each of the 8 labs of "make stress" goes through before its peer is powered off: 200 in all.
COUNTS = {"cut": 4, "stall": 4, "kill_variant": 7, "kill_daemon": 3, "sigkill": 6}
SAMPLE = [
    ("mvx", "stall"),
    ("mvx", "kill_daemon"),
    ("switch", "kill_variant"),
    ("switch", "sigkill"),
]
ADDRESS_QUESTION = b'EVAL "return tostring({})" 0\r\n'


class Scene:
    """A protected server under load. A client may be cut off after the fault, never misled."""

    def __init__(self, lab, mode, seed, options=(), servers=(Nginx, Redis)):
        self.lab, self.mode, self.random = lab, mode, random.Random(seed)
        self.node, self.events = lab[0], mvx.Events(lab[0])
        self.server = self.random.choice(servers)(self.node)
        self.users, self.rounds = leaks.users(lab), []
        self.faulty, self._stop = threading.Event(), threading.Event()
        if mode == "mvx":
            command = mvx.protected(*self.server.argv, timeout=MVX_TIMEOUT, options=options)
        else:
            triggers = ["--rate", "20", "--per-input", "50"]
            command = programs.switching(*self.server.argv, options=triggers)
        self.process = self.node.spawn("busybox", "sh", "-c", 'echo $$; exec "$@"', "sh", *command)
        self.process.wait_for(lambda: self.node.listens_on(self.server.port), "its port", PATIENCE)
        self.pid = int(self.process.output.split()[0])

    def _client(self, name):
        for number in itertools.count():
            try:
                self.rounds.append(self.server.round(f"{name}:{number}"))
            except (OSError, http.client.HTTPException):
                if self.faulty.is_set():
                    return
                raise
            if self._stop.is_set():
                return

    def more_answers(self):
        goal = len(self.rounds) + CLIENTS

        def answered():
            for client in self._clients:
                assert not client.done(), client.result()
            return len(self.rounds) >= goal

        self.process.wait_for(answered, "answers", PATIENCE)

    @contextlib.contextmanager
    def under_load(self):
        """Enters at a random moment, and ends the server."""
        with ThreadPoolExecutor(CLIENTS) as pool:
            self._clients = [pool.submit(self._client, name) for name in range(CLIENTS)]
            try:
                self.more_answers()
                time.sleep(self.random.uniform(0, LATEST_MOMENT))
                yield
            finally:
                self.faulty.set()
                self._stop.set()
                self.process.kill()
        for client in self._clients:
            client.result()

    def answer(self, question=None):
        """The first bytes that a new client gets."""
        with (
            contextlib.suppress(ConnectionError),
            socket.create_connection(self.server.address, TIMEOUT) as connection,
        ):
            connection.sendall(question or self.server.question)
            return connection.recv(100)
        return b""

    def kinds(self):
        return [event["kind"] for event in self.events.all() if event["pid"]]

    def assert_lost(self):
        assert self.process.wait() == mvx.PEER_LOST
        # Under switching each process has an event of its own.
        assert set(self.kinds()) == {"peer-lost"}

    def assert_silenced(self):
        """Under MVX, no answer can be confirmed any more."""
        if self.mode == "mvx":
            assert self.answer() == b""
        self.assert_lost()

    def assert_serves_unprotected(self, cause):
        self.more_answers()
        assert self.kinds() == [cause, "unprotected"]
        assert "UNPROTECTED" in self.node.run("popcorn", "status").stdout


def cut(scene):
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


def kill_daemon(scene):
    """Links, followers and shadows do without it."""
    node = scene.random.choice(scene.lab.nodes)
    if scene.mode == "switch":
        # A worker that has no shadow yet would need the daemon.
        wait_until(
            lambda: len(programs.processes(scene.node.peer, "shadow")) == scene.server.processes,
            "every process's shadow",
        )
    script = "kill -KILL $(cat /run/popcornd.pid); while pidof popcornd; do sleep 0.1; done"
    node.errand(script)
    scene.more_answers()
    node.start_link()
    scene.more_answers()
    assert not scene.kinds()


def sigkill(scene):
    scene.node.errand("kill", "-KILL", scene.pid)
    assert scene.process.wait() == 128 + 9
    assert not scene.kinds()


FAULTS = {each.__name__: each for each in (cut, stall, power, kill_variant, kill_daemon, sigkill)}


def end_workers(scene):
    """nginx's workers outlive a master that is killed."""
    script = 'for pid in $(pidof "${0##*/}"); do kill -KILL $pid; done; true'
    scene.node.errand("sh", "-c", script, programs.half(scene.node, scene.server.argv[0]))


def inject(lab, mode, fault, seed):
    print(time.strftime("%T"), fault, seed)
    scene = Scene(lab, mode, seed)
    with scene.under_load():
        scene.faulty.set()
        FAULTS[fault](scene)
        end_workers(scene)
    if fault == "power":
        leaks.wait_clean([lab[0]], scene.users)
    else:
        lab.wait_linked()
        leaks.wait_clean(lab, scene.users)


@pytest.mark.parametrize(("mode", "fault"), SAMPLE)
def test_one_fault(shared_lab, lab_arguments, mode, fault):
    inject(shared_lab(ORDERS[0], **lab_arguments), mode, fault, f"{mode} {fault}")


@pytest.mark.stress
@pytest.mark.parametrize("mode", ["mvx", "switch"])
@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order[0])
@pytest.mark.parametrize("half", [1, 2])
def test_faults(start_lab, lab_arguments, half, order, mode):
    lab, seed = start_lab(order, **lab_arguments), f"{half} {order} {mode}"
    faults = list(Counter(COUNTS).elements())
    random.Random(seed).shuffle(faults)
    for number, fault in enumerate(faults):
        inject(lab, mode, fault, f"{seed} {number}")
    leaks.assert_no_lost_memory([lab[1]])
    inject(lab, mode, "power", seed)
    leaks.assert_no_lost_memory([lab[0]])


@pytest.mark.stress
@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order[0])
def test_continue_keeps_serving(start_lab, lab_arguments, order):
    """This is also the control: after the cut, a new client does get an answer."""
    lab = start_lab(order, **lab_arguments)
    for seed in range(3):
        scene = Scene(lab, "mvx", seed, options=["--on-peer-loss", "continue"])
        with scene.under_load():
            lab.cli("link", "down")
            assert scene.answer()
            scene.assert_serves_unprotected("peer-lost")
            scene.faulty.set()
            end_workers(scene)
        lab.cli("link", "up")
        lab.wait_linked()
        leaks.wait_clean(lab, scene.users)
    leaks.assert_no_lost_memory(lab)


@pytest.mark.stress
@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order[0])
def test_report_keeps_serving(start_lab, lab_arguments, order):
    """A client asks Redis for an address, and gets it only if the user chose to be told."""
    lab = start_lab(order, **lab_arguments)
    for seed, choice in enumerate(["stop", "report", "report", "report"]):
        scene = Scene(lab, "mvx", seed, options=["--on-divergence", choice], servers=[Redis])
        with scene.under_load():
            if choice == "stop":
                scene.faulty.set()
                assert scene.answer(ADDRESS_QUESTION) == b""
                assert (scene.process.wait(), scene.kinds()) == (mvx.DIVERGED, ["divergence"])
            else:
                assert b"table: 0x" in scene.answer(ADDRESS_QUESTION)
                scene.assert_serves_unprotected("divergence")
        leaks.wait_clean(lab, scene.users)
    leaks.assert_no_lost_memory(lab)


@pytest.mark.stress
@pytest.mark.parametrize("mode", ["mvx", "switch"])
def test_faults_on_an_encrypted_link(start_lab, lab_arguments, mode):
    """Kernel TLS brings its own locks and errors."""
    options = [*lab_arguments.get("options", ()), "--encrypt"]
    lab = start_lab(ORDERS[0], **{**lab_arguments, "options": options})
    assert "online, encrypted" in lab[0].run("popcorn", "status").stdout
    for fault in COUNTS:
        inject(lab, mode, fault, f"encrypted {mode} {fault}")
    leaks.assert_no_lost_memory(lab)
