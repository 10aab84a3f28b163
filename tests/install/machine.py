# SPDX-License-Identifier: GPL-2.0
"""A stock Debian server in QEMU, booted by UEFI and reached by ssh."""

import json
import os
import shutil
import signal
import socket
import subprocess

from harness import console, free_port, wait_until
from harness.lab import run
from popcorn_build import files, isa

from . import image

# These only turn a hang into a failure.
PATIENCE = 1800
FIRMWARE = {
    isa.ARM64: ("/usr/share/AAVMF/AAVMF_CODE.fd", "/usr/share/AAVMF/AAVMF_VARS.fd"),
    isa.X86_64: ("/usr/share/OVMF/OVMF_CODE_4M.fd", "/usr/share/OVMF/OVMF_VARS_4M.fd"),
}
# It trusts Microsoft's keys, as a new server does.
SECURE_FIRMWARE = ("/usr/share/OVMF/OVMF_CODE_4M.ms.fd", "/usr/share/OVMF/OVMF_VARS_4M.ms.fd")
FORWARDED = (22, 80, 9100)
MIRRORED = ("apparmor", "libjson-c5", "nftables", "nginx", "prometheus-node-exporter", "ufw")


class Machine:
    """NAME is its name to ssh. FOLDER is shared with the other machine."""

    def __init__(self, name, target, folder, *, secure_boot=False):
        self.name = name
        self.firmware = SECURE_FIRMWARE if secure_boot else FIRMWARE[target]
        self.isa = target
        self.link_mac = image.mac(target, 1)
        self.folder = folder
        self.path = folder / name
        self.env = {**os.environ, "PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}

    def __repr__(self):
        return self.name

    @property
    def ports(self):
        return dict(zip(FORWARDED, json.loads((self.path / "ports").read_text()), strict=True))

    def _configure_ssh(self):
        files.write(self.path / "ports", json.dumps([free_port() for _ in FORWARDED]))
        files.write(
            self.path / "ssh_config",
            f"Host {self.name}\nHostName 127.0.0.1\nPort {self.ports[22]}\nUser root\n"
            f"IdentityFile {image.ssh_keys()}/ed25519\nBatchMode yes\nLogLevel error\n"
            "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nConnectTimeout 60\n"
            "KexAlgorithms curve25519-sha256\nServerAliveInterval 30\nServerAliveCountMax 10\n",
        )
        files.write(self.folder / "ssh_config", f"Include {self.folder}/*/ssh_config\n")
        for tool in ("ssh", "scp"):
            script = f'#!/bin/sh\nexec {shutil.which(tool)} -F {self.folder}/ssh_config "$@"\n'
            files.write(self.folder / "bin" / tool, script, 0o755)

    def _network(self):
        rules = "".join(f",hostfwd=tcp:127.0.0.1:{at}-:{port}" for port, at in self.ports.items())
        listens = "off" if (self.folder / "cable").exists() else "on"
        cable = f"server={listens},addr.type=unix,addr.path={self.folder}/cable"
        return [
            *("-netdev", f"user,id=host,restrict=on,ipv6=off{rules}"),
            *("-device", f"virtio-net-pci,netdev=host,romfile=,mac={image.mac(self.isa, 0)}"),
            *("-netdev", f"stream,id=link,{cable}"),
            *("-device", f"virtio-net-pci,netdev=link,romfile=,mac={self.link_mac}"),
            *("-object", f"filter-dump,id=dump,netdev=link,file={self.path}/link.pcap"),
        ]

    def start(self):
        """Does nothing if an earlier run left the machine on."""
        if (self.path / "pid").exists():
            return
        self._configure_ssh()
        disk, (code, variables) = self.path / "disk", self.firmware
        run(["qemu-img", "create", "-fqcow2", "-Fraw", "-b", image.stock(self.isa), disk])
        shutil.copyfile(variables, self.path / "variables")
        secure = "on" if self.firmware == SECURE_FIRMWARE else "off"
        command = [
            *image.qemu(self.isa, disk, self.path / "console", "qcow2"),
            *("-global", f"driver=cfi.pflash01,property=secure,value={secure}"),
            *("-drive", f"if=pflash,format=raw,readonly=on,file={code}"),
            *("-drive", f"if=pflash,format=raw,file={self.path}/variables"),
            *self._network(),
            *("-daemonize", "-pidfile", self.path / "pid"),
        ]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True)

    def stop(self):
        if (self.path / "pid").exists():
            os.kill(int((self.path / "pid").read_text()), signal.SIGTERM)

    def run(self, command, **options):
        __tracebackhide__ = True
        ssh = ["ssh", self.name, f"export DEBIAN_FRONTEND=noninteractive; {command}"]
        return run(ssh, env=self.env, timeout=PATIENCE, **options)

    def output(self, command):
        __tracebackhide__ = True
        return self.run(command).stdout.strip()

    def copy(self, source, target):
        run(["scp", "-r", source, f"{self.name}:{target}"], env=self.env, timeout=PATIENCE)

    def console(self):
        return (self.path / "console").read_text(errors="replace")

    def complaint(self):
        return console.complaint(self.console())

    def _logins(self):
        return self.console().count(" login:")

    def wait_booted(self, logins=1):
        wait_until(lambda: self._logins() >= logins, f"{self} to boot", PATIENCE)
        wait_until(lambda: not self.run("true", check=False).returncode, f"{self}'s sshd", PATIENCE)

    def _answer(self, dialogue):
        """It has what the console asks, each with the keys that answer it."""
        # What the machine prints while we hang up is lost, so one connection serves for all.
        with socket.socket(socket.AF_UNIX) as terminal:
            terminal.settimeout(PATIENCE)
            terminal.connect(f"{self.path}/console.keys")
            for prompt, keys in dialogue:
                shown = b""
                while prompt.encode() not in shown:
                    shown += (more := terminal.recv(4096))
                    assert more, f"{self} stopped before it asked {prompt!r}"
                terminal.sendall(keys.encode())
            assert terminal.recv(4096)

    def reboot(self, command="reboot", dialogue=()):
        before = self._logins()
        # The connection may close before the command's status is sent.
        assert self.run(command, check=False).returncode in (0, 255)
        if dialogue:
            self._answer(dialogue)
        self.wait_booted(before + 1)

    def captured(self):
        return (self.path / "link.pcap").read_bytes()

    def publish(self, *more, names=MIRRORED):
        """Stand in for Debian's mirror, with its packages NAMES and the files MORE."""
        mirror = self.path / "mirror"
        shutil.rmtree(mirror, ignore_errors=True)
        mirror.mkdir()
        packages = {*image.archive(self.isa).closure(names)} - {*image.packages(self.isa)}
        for path in [*(package.path for package in packages), *more]:
            files.link_or_copy(path, mirror / path.name.replace("%", "_"))
        index = run(["dpkg-scanpackages", "--multiversion", "."], cwd=mirror).stdout
        files.write(mirror / "Packages", index)
        self.copy(mirror, "/srv")
        source = "deb [trusted=yes] file:/srv/mirror ./"
        self.run(f"echo '{source}' >/etc/apt/sources.list && apt-get update")
