# SPDX-License-Identifier: GPL-2.0
"""The node that a benchmark runs its programs on: in a lab, or a real one behind a shell."""

import contextlib
import itertools
import os
import shlex
import subprocess
from pathlib import Path

from harness import wait_until
from harness.lab import POPCORN_LAB, Process, run

HOME = "/tmp/popcorn-bench"
PREFIXES = {
    "plain": [],
    "strace": ["strace", "-f", "-o", "/dev/null"],
    **{
        policy: ["popcorn", "run", "--mvx", "--timeout", "60", "--policy", policy, "--"]
        for policy in ("strict", "no-leak", "no-exec", "relaxed")
    },
}
PORTS = itertools.count(18000)


class Leader:
    """SHELL, with a script after it, runs that on the node as root."""

    def __init__(self, shell, address, lab=None):
        self.shell, self.address, self.lab = shell, address, lab
        self.env = lab.env if lab else None
        self._emulators = [node["pid"] for node in lab.status()["nodes"]] if lab else []

    @classmethod
    def of(cls, lab, node=0):
        return cls([POPCORN_LAB, "exec", str(node), "--", "sh", "-c"], lab.address, lab)

    def run(self, script, **options):
        return run([*self.shell, script], env=self.env, **options).stdout

    def write(self, name, data):
        self.run(f"mkdir -p {HOME} && cat >{HOME}/{name}", input=data)

    def client(self, *argv, **options):
        """Run a command on this host, where it can reach the node."""
        return self.lab.client(*argv, **options) if self.lab else run(map(str, argv), **options)

    def cpu_us(self):
        """What each node's emulator has used of this host so far."""
        rows = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2] for pid in self._emulators)
        return [sum(map(int, row.split()[11:13])) * 1e6 / os.sysconf("SC_CLK_TCK") for row in rows]

    @contextlib.contextmanager
    def serving(self, variant, argv, port):
        """Run a server until the block ends. A remote shell passes no signals on."""
        pid = f"{HOME}/{port}.pid"
        script = f"echo $$ >{pid}; exec {shlex.join(map(str, [*PREFIXES[variant], *argv]))}"
        command = [*self.shell, f"exec setsid -w sh -c {shlex.quote(script)}"]
        with Process(command, self.env, stdout=subprocess.DEVNULL) as server:
            try:
                listening = f":{port:04X} 00000000:0000 0A"
                server.wait_for(lambda: listening in self.run("cat /proc/net/tcp"), argv[0], 300)
                yield
                assert server.poll() is None, f"{variant}: {server.returncode}\n{server.errors}"
            finally:
                self.run(f"kill -KILL -$(cat {pid})", check=False)
                wait_until(lambda: server.poll() is not None, "the server to stop")
