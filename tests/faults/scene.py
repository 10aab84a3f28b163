# SPDX-License-Identifier: GPL-2.0
"""nginx or Redis under protection, with clients that check every answer."""

import contextlib
import http.client
import itertools
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from faults import leaks
from harness import mvx
from harness.lab import TIMEOUT
from switch import programs
from switch.servers import Nginx, Redis

CLIENTS = 2
LATEST_MOMENT = 0.5
LOOK_SECONDS = 0.02
MVX_TIMEOUT = 10
# On a busy host, a debug kernel can need all of that to end a cut and make a handshake.
DEBUG_MVX_TIMEOUT = 25
PATIENCE = 300


class Scene:
    """A server under load. A client may be cut off once "faulty" is set, but never misled."""

    def __init__(self, lab, mode, seed, options=(), servers=(Nginx, Redis)):
        self.lab, self.mode, self.random = lab, mode, random.Random(seed)
        self.node, self.events = lab[0], mvx.Events(lab[0])
        self.server = self.random.choice(servers)(self.node)
        self.users, self.rounds = leaks.users(lab), []
        # What the faults so far must have caused: the events about processes, and resumes.
        self.expected, self.resets = [], 0
        self.faulty, self._stop = threading.Event(), threading.Event()
        if mode == "mvx":
            timeout = DEBUG_MVX_TIMEOUT if "--debug" in lab.up_arguments else MVX_TIMEOUT
            command = mvx.protected(*self.server.argv, timeout=timeout, options=options)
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
        goal, deadline = len(self.rounds) + CLIENTS, time.monotonic() + PATIENCE
        while len(self.rounds) < goal:
            for client in self._clients:
                assert not client.done(), client.result()
            assert time.monotonic() < deadline, f"waited {PATIENCE} s for answers"
            time.sleep(LOOK_SECONDS)

    def next_moment(self):
        self.more_answers()
        time.sleep(self.random.uniform(0, LATEST_MOMENT))

    @contextlib.contextmanager
    def under_load(self):
        """Enters at a random moment, and ends the server."""
        with ThreadPoolExecutor(CLIENTS) as pool:
            self._clients = [pool.submit(self._client, name) for name in range(CLIENTS)]
            try:
                self.next_moment()
                yield
            except BaseException:
                print(*self.events.all(), sep="\n")
                raise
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
        """Of the events about processes. A contained divergence goes by what it cost."""
        events = [event for event in self.events.all() if event["pid"]]
        return [event.get("contained") or event["kind"] for event in events]

    def assert_lost(self):
        assert self.process.wait() == mvx.PEER_LOST
        # Under switching each process has an event of its own.
        assert set(self.kinds()[len(self.expected) :]) == {"peer-lost"}

    def assert_silenced(self):
        """Under MVX, no answer can be confirmed any more."""
        if self.mode == "mvx":
            assert self.answer() == b""
        self.assert_lost()

    def assert_serves_unprotected(self, cause):
        self.more_answers()
        assert self.kinds() == [cause, "unprotected"]
        assert "UNPROTECTED" in self.node.run("popcorn", "status").stdout

    def end_workers(self):
        """nginx's workers outlive a master that is killed."""
        script = 'for pid in $(pidof "${0##*/}"); do kill -KILL $pid; done; true'
        self.node.errand("sh", "-c", script, programs.half(self.node, self.server.argv[0]))
