# SPDX-License-Identifier: GPL-2.0
"""Joining this process's streams, signals and terminal to a command on a node."""

import functools
import os
import select
import signal
import termios
import tty
from collections.abc import Sequence

from .command import Command
from .frames import Type
from .state import State

FORWARDED = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
)
# A node that has hung must not make its client deaf to Ctrl-C.
SIGNAL_SECONDS = 15


def read_input(size: int) -> bytes:
    while True:
        try:
            return os.read(0, size)
        except BlockingIOError:
            select.select([0], [], [])
        except OSError:
            return b""


def write_all(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            select.select([], [fd], [])


def attach(command: Command) -> int:
    def forward(number: int, _: object) -> None:
        command.send(Type.SIGNAL, number)
        signal.alarm(signal.alarm(0) or SIGNAL_SECONDS)

    def give_up(*_: object) -> None:
        raise command.failure("does not answer")

    command.signal_delivered = lambda: signal.alarm(0)
    signal.signal(signal.SIGALRM, give_up)
    for number in FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # In the background, the terminal then reads as empty instead of stopping us.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    stdout, stderr = (functools.partial(write_all, fd) for fd in (1, 2))
    return command.wait(read_input, stdout, stderr)


def execute(state: State, node: int, argv: Sequence[str]) -> int:
    return attach(Command(state, node, argv))


def terminal_size() -> int:
    columns, rows = os.get_terminal_size(0)
    return rows << 16 | columns


def shell(state: State, node: int) -> int:
    if not os.isatty(0):
        return execute(state, node, ["bash"])
    argv = ["env", f"TERM={os.environ.get('TERM', 'dumb')}", "bash"]
    command = Command(state, node, argv, terminal_size())
    signal.signal(signal.SIGWINCH, lambda *_: command.send(Type.RESIZE, terminal_size()))
    saved = termios.tcgetattr(0)
    try:
        tty.setraw(0, termios.TCSADRAIN)
        return attach(command)
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
