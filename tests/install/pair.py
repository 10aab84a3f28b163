# SPDX-License-Identifier: GPL-2.0
"""The guide's two servers, and the reader who types into them."""

import contextlib
import json
import os
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import TOP, wait_until
from harness.lab import run
from popcorn_build import isa

from . import guide, image
from .machine import PATIENCE, Machine

BUILD_PATIENCE = 24 * 3600


class Site:
    def __init__(self, folder, secure_boot):
        self.arm = Machine("arm", isa.ARM64, folder)
        self.x86 = Machine("x86", isa.X86_64, folder, secure_boot=secure_boot)
        self.both = [self.x86, self.arm]

    def on_both(self, function):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(function, self.both))

    def type(self, command):
        """Returns what it printed. apt's question is answered with yes."""
        if command.place == "build":
            shell = ["sh", "-c", command.text]
            return run(shell, cwd=TOP, env=self.arm.env, timeout=BUILD_PATIENCE).stdout
        if command.text == "reboot":
            return self.on_both(lambda machine: machine.reboot(command.text))
        if command.place == "both":
            return self.on_both(lambda machine: machine.run(command.text, input="y\n").stdout)
        return getattr(self, command.place).run(command.text, input="y\n").stdout

    def follow(self, section, page="install"):
        return [self.type(command) for command in guide.commands(page, section)]

    def get(self, path="/", port=80, headers=()):
        """The response's head and body, or None if there is none."""
        url = f"http://127.0.0.1:{self.arm.ports[port]}{path}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(url, None, dict(headers)), None, 120) as reply:
                return reply.headers, reply.read()
        except OSError:
            return None

    def nginx(self):
        """The status of each of its processes that "popcorn status" lists, the master first."""
        processes = json.loads(self.arm.output("popcorn status --json"))["processes"]
        return [process for process in processes if process["comm"] == "nginx"]

    def protected(self):
        return [process["pid"] for process in self.nginx() if process["mode"] == "mvx"]

    def wait_protected(self, unless=()):
        def ready():
            active = self.arm.run("systemctl is-active nginx", check=False).returncode == 0
            found = [pid for pid in self.protected() if pid not in unless]
            return active and len(found) == 2 and found

        pids = wait_until(ready, "a protected master and worker", PATIENCE)
        assert b"Welcome to nginx" in self.get()[1]
        return pids

    def events(self, kind):
        lines = self.arm.output(f"journalctl -b -ojson POPCORN_KIND={kind}").splitlines()
        return [json.loads(line) for line in lines]

    def corrupt_worker(self):
        """Change a header in the leader's memory, as an exploit for that ISA could."""
        nginx = image.archive(self.arm.isa).closure(["nginx"])
        binary = next(p for p in nginx if p.name == "nginx").tree() / "usr/sbin/nginx"
        # It has one header with its version and one without, and Debian 13 turns the version off.
        header = f"Server: {self.get()[0]['Server']}\r\n".encode()
        offset = binary.read_bytes().index(header) + len(b"Server: ")
        pid = self.nginx()[-1]["pid"]
        # The header is in the last mapping, which is the writable data.
        data = self.arm.output(f"grep sbin/nginx /proc/{pid}/maps").splitlines()[-1].split()
        base = int(data[0].split("-")[0], 16) - int(data[2], 16)
        self.arm.run(f"dd of=/proc/{pid}/mem conv=notrunc bs=1 seek={base + offset}", input="owned")


@contextlib.contextmanager
def started(name, tmp_path_factory, *, secure_boot=False):
    """With POPCORN_INSTALL_DIR set, the machines are kept there and left running."""
    kept = os.environ.get("POPCORN_INSTALL_DIR")
    site = Site(Path(kept, name).resolve() if kept else tmp_path_factory.mktemp(name), secure_boot)
    try:
        for machine in site.both:
            machine.start()
        site.on_both(Machine.wait_booted)
        yield site
    finally:
        for machine in [] if kept else site.both:
            machine.stop()
