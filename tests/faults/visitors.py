# SPDX-License-Identifier: GPL-2.0
"""usage: python3 -m faults.visitors ADDRESS PORT TRIGGER_PORT PATH...

Honest clients check every answer from PORT, while another asks TRIGGER_PORT for one PATH a
second. Prints what they saw, as JSON.
"""

import contextlib
import http.client
import json
import socket
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from apps.servers.server import PATIENCE, pattern

PAGES = {f"page{size}": pattern(size) for size in (100, 4096, 30_000)}
TRIGGER_ADDRESS = "192.168.77.66"
# How many requests each honest client makes on a connection; 0 for all on one.
REUSE = (0, 0, 0, 5)


@dataclass
class Honest:
    address: str
    port: int
    reuse: int
    answers: int = 0
    errors: list[str] = field(default_factory=list)

    def ask(self, connection: http.client.HTTPConnection) -> None:
        name = list(PAGES)[self.answers % len(PAGES)]
        connection.request("GET", f"/{name}")
        with connection.getresponse() as answer:
            if (answer.status, answer.read()) != (200, PAGES[name]):
                raise http.client.HTTPException(f"a wrong answer for {name}")
        self.answers += 1
        if self.reuse and self.answers % self.reuse == 0:
            connection.close()

    def visit(self, done: threading.Event) -> None:
        connection = http.client.HTTPConnection(self.address, self.port, timeout=PATIENCE)
        try:
            while not done.is_set():
                self.ask(connection)
        except (OSError, http.client.HTTPException) as error:
            self.errors.append(repr(error))
        connection.close()


def receive(connection: socket.socket) -> Iterator[bytes]:
    with contextlib.suppress(ConnectionResetError):
        while part := connection.recv(4096):
            yield part


def trigger(address: str, port: int, path: str) -> bytes:
    """All that comes back."""
    try:
        with socket.create_connection((address, port), PATIENCE, (TRIGGER_ADDRESS, 0)) as ours:
            ours.sendall(f"GET /{path} HTTP/1.0\r\n\r\n".encode())
            return b"".join(receive(ours))
    except (ConnectionRefusedError, ConnectionResetError):
        return b""


def let_each_be_answered(clients: list[Honest]) -> None:
    for client, before in [(client, client.answers) for client in clients]:
        while client.answers < before + 2 and not client.errors:
            time.sleep(0.01)


def main(address: str, port: str, trigger_port: str, *paths: str) -> None:
    clients = [Honest(address, int(port), reuse) for reuse in REUSE]
    done, loot = threading.Event(), []
    with ThreadPoolExecutor(len(clients)) as pool:
        visits = [pool.submit(client.visit, done) for client in clients]
        try:
            let_each_be_answered(clients)
            for path in paths:
                due = time.monotonic() + 1
                loot.append(trigger(address, int(trigger_port), path).decode("latin-1"))
                let_each_be_answered(clients)
                time.sleep(max(0, due - time.monotonic()))
        finally:
            done.set()
    for visit in visits:
        visit.result()
    errors = [error for client in clients for error in client.errors]
    print(json.dumps({"answers": sum(c.answers for c in clients), "errors": errors, "loot": loot}))


if __name__ == "__main__":
    main(*sys.argv[1:])
