# SPDX-License-Identifier: GPL-2.0
"""Running one command on a node."""

import contextlib
import functools
import io
import os
import queue
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import BinaryIO

from popcorn_build.steps import Error

from . import frames
from .frames import Type
from .state import State

CHUNK = 64 * 1024
# For the lab's own commands, which are all short.
ANSWER_SECONDS = 120
# No shell and no "popcorn run" gives this status a meaning.
EXEC_FAILED = 255

Sink = Callable[[bytes], object]


class Command:
    def __init__(
        self, state: State, node: int, argv: Sequence[str], terminal: int | None = None
    ) -> None:
        """TERMINAL is the size of the terminal to run on, as a RESIZE frame gives it."""
        words = b"".join(os.fsencode(word) + b"\0" for word in argv)
        if len(words) > frames.MAX_PAYLOAD:
            raise Error(f"the command is over {frames.MAX_PAYLOAD} bytes long; use its input")
        self.node = node
        self.connection, _ = state.connect(op="exec", node=node)
        self.signal_delivered: Callable[[], object] = lambda: None
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._acknowledged: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        threading.Thread(target=self._send_all, daemon=True).start()
        self.send(Type.RUN if terminal is None else Type.RUN_TTY, terminal or 0, words)

    def send(self, kind: Type, value: int = 0, payload: bytes = b"") -> None:
        """Safe in any thread, and in a signal handler."""
        self._outgoing.put(frames.pack(kind, value, payload))

    def _send_all(self) -> None:
        with contextlib.suppress(OSError):
            while frame := self._outgoing.get():
                self.connection.sendall(frame, socket.MSG_NOSIGNAL)

    def _feed(self, read: Callable[[int], bytes]) -> None:
        credit = frames.WINDOW
        while data := read(CHUNK):
            while credit < len(data):
                if (consumed := self._acknowledged.get()) is None:
                    return
                credit += consumed
            credit -= len(data)
            self.send(Type.STDIN, payload=data)
        self.send(Type.STDIN)

    def _receive(self, reader: BinaryIO, size: int, deadline: float | None) -> bytes:
        if deadline is not None:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self.connection.settimeout(left)
        return reader.read(size)

    def wait(
        self,
        read: Callable[[int], bytes],
        stdout: Sink,
        stderr: Sink,
        deadline: float | None = None,
    ) -> int:
        """Pass the streams along until the command ends, and return its status.

        At DEADLINE, by time.monotonic(), the command is killed and this fails.
        """
        threading.Thread(target=self._feed, args=[read], daemon=True).start()
        try:
            with self.connection, self.connection.makefile("rb") as reader:
                receive = functools.partial(self._receive, reader, deadline=deadline)
                while len(header := receive(frames.HEADER.size)) == frames.HEADER.size:
                    _, kind, value, size = frames.HEADER.unpack(header)
                    if kind == Type.EXIT:
                        return int(value)
                    if kind == Type.ACK:
                        self._acknowledged.put(value)
                    elif kind == Type.SIGNAL:
                        self.signal_delivered()
                    else:
                        (stdout if kind == Type.STDOUT else stderr)(receive(size))
                        self.send(Type.ACK, size)
        except ConnectionResetError:
            pass
        except TimeoutError:
            raise self.failure("does not answer") from None
        finally:
            self._outgoing.put(b"")
            self._acknowledged.put(None)
        raise self.failure("stopped before the command ended")

    def failure(self, what: str) -> Error:
        return Error(f"node {self.node} {what}; see 'popcorn-lab log {self.node}'")


def output(state: State, node: int, argv: Sequence[str], stdin: str = "") -> str:
    """What a command prints; an Error if it fails."""
    printed = io.BytesIO()
    command = Command(state, node, argv)
    deadline = time.monotonic() + ANSWER_SECONDS
    status = command.wait(io.BytesIO(stdin.encode()).read, printed.write, printed.write, deadline)
    text = printed.getvalue().decode(errors="replace")
    if status:
        raise Error(f"on node {node}, '{' '.join(argv)}' exited with {status}\n{text}".rstrip())
    return text
