# SPDX-License-Identifier: GPL-2.0
"""A lab's directory, $POPCORN_LAB, and the way to its supervisor."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from popcorn_build import files, isa
from popcorn_build.steps import Error


class Forward(NamedTuple):
    protocol: str
    host_port: int
    port: int


class Tap(NamedTuple):
    interface: str
    address: str


class Spec(NamedTuple):
    """What "up" was asked for."""

    nodes: list[str]
    release: str
    cpus: int
    memory: int
    share: str | None
    forwards: list[Forward]
    tap: Tap | None
    debug: bool
    packaged: bool
    kvm: bool
    encrypt: bool
    capture: bool
    qemu: list[str]

    def isa(self, node: int) -> isa.Isa:
        return isa.named(self.nodes[node])

    def find(self, name: str) -> int:
        """The node at a position, or the first one of an ISA."""
        for node in range(len(self.nodes)):
            if name in (str(node), self.nodes[node], self.isa(node).machine):
                return node
        known = ", ".join(f"{node} ({each})" for node, each in enumerate(self.nodes))
        raise Error(f"there is no node '{name}'; this lab has {known}")


class NotRunningError(Error):
    def __init__(self, path: Path) -> None:
        super().__init__(f"no lab is running in {path}; start one with 'popcorn-lab up'")


class State:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or Path(os.environ.get("POPCORN_LAB") or ".popcorn-lab")).absolute()
        # Held by "up", the supervisor and every QEMU: once it is free, they are all gone.
        self.lock = self.path / "lab.lock"
        self.shaping = self.path / "shaping.json"
        self.supervisor_log = self.path / "supervisor.log"

    def root(self, isa_name: str) -> Path:
        return self.path / f"root-{isa_name}"

    def packages(self, isa_name: str) -> Path:
        return self.path / f"packages-{isa_name}.txt"

    def console(self, node: int) -> Path:
        return self.path / f"console-{node}.log"

    def qemu_log(self, node: int) -> Path:
        return self.path / f"qemu-{node}.log"

    def capture(self, interface: str) -> Path:
        return self.path / f"{interface}.pcap"

    def save(self, spec: Spec) -> None:
        files.write(self.path / "lab.json", json.dumps(spec._asdict(), indent=2) + "\n")

    def spec(self) -> Spec:
        try:
            fields = json.loads((self.path / "lab.json").read_text())
        except FileNotFoundError:
            raise NotRunningError(self.path) from None
        fields["forwards"] = [Forward(*forward) for forward in fields["forwards"]]
        fields["tap"] = fields["tap"] and Tap(*fields["tap"])
        return Spec(**fields)

    @contextlib.contextmanager
    def socket_address(self) -> Iterator[str]:
        """A name that fits sockaddr_un's 108 bytes, however long the lab's path is."""
        directory = os.open(self.path, os.O_PATH)
        try:
            yield f"/proc/self/fd/{directory}/supervisor.sock"
        finally:
            os.close(directory)

    def connect(self, **request: object) -> tuple[socket.socket, dict[str, Any]]:
        """Send the supervisor a request; return the connection and its reply."""
        connection = socket.socket(socket.AF_UNIX)
        try:
            with self.socket_address() as address:
                connection.connect(address)
            connection.sendall(json.dumps(request).encode() + b"\n")
            # Nothing follows the reply until we speak again, so no more than it is read.
            with connection.makefile("rb") as reader:
                reply = json.loads(reader.readline())
        except (FileNotFoundError, ConnectionError, ValueError):
            connection.close()
            raise NotRunningError(self.path) from None
        if "error" in reply:
            connection.close()
            raise Error(reply["error"])
        return connection, reply

    def ask(self, **request: object) -> dict[str, Any]:
        connection, reply = self.connect(**request)
        connection.close()
        return reply

    def node_states(self) -> list[str]:
        """For each node: "booting", "running" or "stopped"."""
        return [node["state"] for node in self.ask(op="status")["nodes"]]

    def running_nodes(self) -> list[int]:
        return [node for node, state in enumerate(self.node_states()) if state == "running"]
