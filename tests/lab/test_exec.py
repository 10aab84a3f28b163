# SPDX-License-Identifier: GPL-2.0
"""popcorn-lab exec and shell."""

import fcntl
import os
import pty
import random
import select
import signal
import socket
import struct
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.lab import POPCORN_LAB
from popcorn_lab.command import Command
from popcorn_lab.frames import Type
from popcorn_lab.state import State


def alive(node, pid):
    return node.run("test", "-d", f"/proc/{pid}", check=False).returncode == 0


def test_streams_and_status(node):
    done = node.run_by_cli("cat; echo err >&2; exit 42", input="in\r\n", check=False)
    assert (done.stdout, done.stderr, done.returncode) == ("in\r\n", "err\n", 42)


@pytest.mark.parametrize(
    ("name", "machine"),
    [("0", "aarch64"), ("1", "x86_64"), ("arm64", "aarch64"), ("x86-64", "x86_64")],
)
def test_node_names(lab, name, machine):
    assert lab.cli("exec", name, "--", "uname", "-m").stdout == f"{machine}\n"


def test_arguments_stay_text(lab):
    words = ["", "a b", "$HOME", "--", "--help", "'\"\n", "\udcff", "x" * 100_000]
    done = lab[0].run_by_cli("printf", "%s\\0", *words, text=False)
    assert done.stdout.split(b"\0")[:-1] == [os.fsencode(word) for word in words]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["0", "--", "no-such-command"], 127, "no-such-command: No such file"),
        (["0", "--", "/etc/passwd"], 126, "Permission denied"),
        (["0", "--", "sh", "-c", "kill -9 $$"], 137, ""),
        (["2", "--", "true"], 255, "there is no node '2'; this lab has 0 (arm64), 1 (x86-64)"),
        (["0"], 255, "there is no command"),
        (["0", "--", "true", *["x" * 100_000] * 11], 255, "over 1048576 bytes"),
    ],
    ids=["missing", "not-executable", "killed", "no-node", "no-command", "too-long"],
)
def test_failures(lab, arguments, status, message):
    done = lab.cli("exec", *arguments, check=False)
    assert done.returncode == status
    assert message in done.stderr


@pytest.mark.one_leader
def test_100_mb_each_way(node):
    data = random.Random(1).randbytes(100 << 20)
    intact = node.run_by_cli("cat", input=data, text=False).stdout == data
    assert intact


def test_many_at_once(lab):
    """No command can end until all have started."""
    count, node = 24, lab[0]
    barrier = f"[ $(ls /tmp/many | wc -l) = {count} ] && touch /tmp/many.go"
    script = f"touch /tmp/many/$0; {barrier}; until [ -e /tmp/many.go ]; do sleep 1; done; cat"
    node.run("mkdir /tmp/many")

    def echo(index):
        data = random.Random(index).randbytes(700_000)
        done = node.run_by_cli("busybox", "sh", "-c", script, index, input=data, text=False)
        return done.stdout == data

    with ThreadPoolExecutor(count) as pool:
        assert list(pool.map(echo, range(count))) == [True] * count


def test_a_stalled_reader_blocks_nobody_else(lab):
    stalled = lab[0].spawn("yes", stdout=subprocess.PIPE)
    assert stalled.stdout.read(2) == b"y\n"
    assert len(lab[0].run_by_cli("head -c 5000000 /dev/zero").stdout) == 5_000_000
    stalled.stdout.close()
    assert stalled.wait() == -signal.SIGPIPE


def test_unread_input_is_no_obstacle(lab):
    assert lab[0].run_by_cli("head -c 3", input="x" * 10_000_000).stdout == "xxx"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1"])
def test_signals_are_forwarded(lab, name):
    script = f"trap 'echo caught; exit 7' {name}; echo ready; while :; do sleep 0.1; done"
    process = lab[0].spawn(script)
    process.wait_for_output("ready")
    process.send_signal(signal.Signals[f"SIG{name}"])
    assert (process.wait(), process.output) == (7, "ready\ncaught\n")


def test_a_killed_client_takes_its_command_along(lab):
    process = lab[0].spawn("sleep 1000 & echo $!; wait")
    process.wait_for_output("\n")
    assert alive(lab[0], int(process.output))
    process.kill()
    wait_until(lambda: not alive(lab[0], int(process.output)), "the command to end")


def test_a_daemon_survives_and_may_write(lab):
    daemon = "until [ -e /tmp/daemon.go ]; do sleep 0.1; done; seq 200000 && touch /tmp/daemon.ok"
    assert lab[0].run_by_cli(f"({daemon}) & echo started").stdout == "started\n"
    lab[0].run("touch /tmp/daemon.go; until [ -e /tmp/daemon.ok ]; do sleep 0.1; done")


def test_too_many_commands_are_refused(start_lab):
    lab = start_lab(["arm64"], link=False)
    state = State(lab.path)
    # Straight from here, as 256 Python processes would take minutes.
    waiting = [Command(state, 0, ["busybox", "cat"]) for _ in range(256)]
    for command in waiting:
        command.send(Type.STDIN, payload=b"x")
    for command in waiting:
        command.connection.settimeout(120)
        assert command.connection.recv(1, socket.MSG_PEEK)
    done = lab[0].run_by_cli("true", check=False)
    assert (done.returncode, "too many" in done.stderr) == (255, True)
    for command in waiting:
        assert command.wait(lambda _: b"", len, len) == 0
    lab[0].run_by_cli("true")


@pytest.mark.full
def test_ctrl_c_works_when_the_node_has_hung(start_lab):
    lab = start_lab(["arm64"], link=False)
    process = lab[0].spawn("echo ready; sleep 1000")
    process.wait_for_output("ready")
    os.kill(lab.status()["nodes"][0]["pid"], signal.SIGSTOP)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 255
    assert "node 0 does not answer" in process.errors


def test_shell_has_a_terminal(lab):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", 31, 97, 0, 0))
    settings, seen = termios.tcgetattr(theirs), bytearray()

    def expect(text):
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], f"no {text} in {seen}"
            seen.extend(os.read(ours, 4096))
        del seen[: seen.index(text) + len(text)]

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([POPCORN_LAB, "shell", "x86-64"], env=lab.env, **streams) as shell:
        try:
            expect(b"# ")
            os.write(ours, b"sh -c 'stty size; exec sleep 1000'\n")
            expect(b"31 97")
            os.write(ours, b"\x03")
            expect(b"# ")
            os.write(ours, b"exit $(($? - 100))\n")
            assert shell.wait(60) == 30
        finally:
            shell.kill()
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)
