# SPDX-License-Identifier: GPL-2.0
"""What the servers have in common."""

import io
import random
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from apps import protection
from harness import TOP, wait_until
from harness.lab import Process

# This only turns a hang into a failure.
PATIENCE = 120


def pattern(size):
    """Bytes that a server and its client can each work out."""
    return random.Random(size).randbytes(size)


@dataclass
class Client:
    """One of a server's clients. DIRECTORY has the files that the server left for them."""

    address: str
    directory: Path
    index: int
    random: random.Random

    def round(self, number):
        raise NotImplementedError


class Load(Process):
    """Running clients; see apps.load."""

    def __init__(self, argv, env):
        super().__init__(argv, env, stdin=subprocess.PIPE, cwd=TOP / "tests")

    @property
    def rounds(self):
        return self.output.count("round\n")

    def wait_for_rounds(self, count):
        goal = self.rounds + count
        self.wait_for(lambda: self.rounds >= goal, f"{count} more rounds", 3 * PATIENCE)

    def finish(self):
        self.stdin.close()
        assert self.wait(2 * PATIENCE) == 0, self.errors


class Server:
    """A protected server. Its files are in HOME, on the leader only."""

    name = None
    command = None
    packages = ()
    port = None
    clients = 2
    Client = Client
    # Whether the command returns, and leaves the server in the background.
    daemonises = True
    stop_status = 0

    def __init__(self, node, policy):
        self.node = node
        self.lab = node.lab
        self.policy = policy
        self.home = f"/tmp/{self.name}"
        self._directory = tempfile.TemporaryDirectory()
        self.directory = Path(self._directory.name)
        self.process = None

    def files(self):
        """Contents by name. What begins with "#!" is executable; None is a writable directory."""
        return {}

    def argv(self):
        raise NotImplementedError

    def is_ready(self):
        return self.node.listens_on(self.port)

    def main_pid(self):
        if self.daemonises:
            return int(self.node.read(f"{self.home}/run/pid"))
        (pid,) = self.calls()
        return pid

    def install(self):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, contents in {"run": None, **self.files()}.items():
                entry = tarfile.TarInfo(name)
                data = contents.encode() if isinstance(contents, str) else contents or b""
                entry.size = len(data)
                if contents is None:
                    entry.type, entry.mode = tarfile.DIRTYPE, 0o777
                else:
                    entry.mode = 0o755 if data.startswith(b"#!") else 0o644
                tar.addfile(entry, io.BytesIO(data))
        self.lab.add(*self.packages)
        script = f"rm -rf {self.home} && mkdir {self.home} && tar -xp -C {self.home}"
        self.node.run(script, input=archive.getvalue())

    def start(self):
        self.install()
        self.process = self.node.spawn(*protection.protected(self.policy, *self.argv()))
        if self.daemonises:
            assert self.process.wait(3 * PATIENCE) == 0, self.process.errors

        def ready():
            assert self.process.poll() in (None, 0), self.process.errors
            assert not self.daemonises or self.calls(), f"{self.name} has stopped"
            return self.is_ready()

        wait_until(ready, f"{self.name} to listen", 3 * PATIENCE)
        protection.wait_followed(self.node, self.command)

    def calls(self):
        return protection.calls(self.node, self.command, self.policy)

    def signal(self, name):
        self.node.run(f"kill -{name} {self.main_pid()}")

    def load_argv(self):
        return [sys.executable, "-m", "apps.load", self.name]

    def load(self, pause=0):
        argv = [*self.load_argv(), self.lab.address, self.directory, pause]
        load = Load(self.lab.client_argv(*argv), None)
        self.lab.processes.append(load)
        return load

    def exercise(self, rounds):
        """Have clients check the answers. Returns the processes that made compared calls."""
        before = self.calls()
        load = self.load()
        load.wait_for_rounds(rounds)
        load.finish()
        busy = protection.grew(before, self.calls())
        assert busy
        return busy

    def stop(self):
        self.signal("TERM")
        for node in self.lab:
            wait_until(
                lambda node=node: not protection.processes(node, self.command),
                f"{self.name} to end on {node}",
                PATIENCE,
            )
        assert self.process.wait() == self.stop_status, self.process.errors

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._directory.cleanup()
        if self.calls():
            self.stop()
        else:
            raise AssertionError(f"{self.name} ended by itself\n{self.process.errors}")
