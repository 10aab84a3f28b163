# SPDX-License-Identifier: GPL-2.0
"""The process that owns a lab's QEMUs, and shares each node's agent among its clients.

A client sends one line of JSON and gets one back. After an "exec" request the connection
carries frames, which are given a channel and relayed. Their flow is controlled end to end,
so little is ever queued here.
"""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from . import frames, qemu
from .state import State

WATCH_SECONDS = 2


async def receive(reader: asyncio.StreamReader) -> AsyncIterator[tuple[int, int, int, bytes]]:
    """Each frame's channel, type, value and payload, until the connection ends."""
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            header = await reader.readexactly(frames.HEADER.size)
            channel, kind, value, size = frames.HEADER.unpack(header)
            if size > frames.MAX_PAYLOAD:
                return
            yield channel, kind, value, await reader.readexactly(size)


class Node:
    agent: asyncio.StreamWriter

    def __init__(self, lab: State, index: int, links: Mapping[int, int], lock: int) -> None:
        self.state = "booting"
        self.clients: dict[int, asyncio.StreamWriter] = {}
        self.channels = itertools.count(1)
        self.socket, theirs = socket.socketpair()
        command = qemu.command(lab, lab.spec(), index, theirs.fileno(), links)
        with theirs, lab.qemu_log(index).open("w") as log:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command],
                pass_fds=[lock, theirs.fileno(), *links.values()],
                stdout=log,
                stderr=log,
            )

    async def relay_to_clients(self) -> None:
        reader, self.agent = await asyncio.open_unix_connection(sock=self.socket, limit=1 << 20)
        async for channel, kind, value, payload in receive(reader):
            if kind == frames.Type.READY:
                self.state = "running"
            elif (client := self.clients.get(channel)) and not client.is_closing():
                client.write(frames.pack(kind, value, payload))
        self.stop()
        for client in self.clients.values():
            client.close()

    async def relay_from(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = next(self.channels)
        self.clients[channel] = writer
        async for _, kind, value, payload in receive(reader):
            self.agent.write(frames.pack(kind, value, payload, channel))
        del self.clients[channel]
        self.agent.write(frames.pack(frames.Type.HANGUP, channel=channel))

    def stop(self) -> None:
        # A node keeps nothing that an orderly shutdown would save.
        self.state = "stopped"
        self.process.kill()
        self.process.wait()


class Supervisor:
    def __init__(self, lab: State, lock: int) -> None:
        self.lab = lab
        self.lock = lock
        self.nodes: list[Node] = []
        self.finished = asyncio.Event()

    def start_nodes(self) -> None:
        count = len(self.lab.spec().nodes)
        links: list[dict[int, int]] = [{} for _ in range(count)]
        for one, other in itertools.combinations(range(count), 2):
            links[one][other], links[other][one] = (end.detach() for end in socket.socketpair())
        for index, ends in enumerate(links):
            self.nodes.append(Node(self.lab, index, ends, self.lock))
            for end in ends.values():
                os.close(end)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def reply(**fields: object) -> None:
            writer.write(json.dumps(fields).encode() + b"\n")

        with contextlib.closing(writer):
            match json.loads(await reader.readline() or "{}"):
                case {"op": "status"}:
                    nodes = [{"state": n.state, "pid": n.process.pid} for n in self.nodes]
                    reply(pid=os.getpid(), nodes=nodes)
                case {"op": "exec", "node": index} if self.nodes[index].state == "running":
                    reply()
                    await self.nodes[index].relay_from(reader, writer)
                case {"op": "exec", "node": index}:
                    state = self.nodes[index].state
                    reply(error=f"node {index} is {state}; see 'popcorn-lab log {index}'")
                case {"op": "down"}:
                    reply()
                    self.finished.set()

    def starter_spoke(self) -> None:
        """Our input is a pipe from "up", which writes to it only if the lab came up."""
        asyncio.get_running_loop().remove_reader(0)
        if not os.read(0, 1):
            self.finished.set()

    async def run(self, listener: int, owner: int | None) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self.finished.set)
        loop.add_reader(0, self.starter_spoke)
        if owner is not None:
            loop.add_reader(owner, self.finished.set)
        try:
            self.start_nodes()
            relays = [asyncio.create_task(node.relay_to_clients()) for node in self.nodes]
            # Not start_unix_server(), which looks up the socket's name: only "up" could.
            await asyncio.start_server(
                self.serve, sock=socket.socket(fileno=listener), backlog=1024, limit=1 << 20
            )
            # A lab whose directory was deleted could never be reached again.
            while os.fstat(self.lock).st_nlink and not self.finished.is_set():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.finished.wait(), WATCH_SECONDS)
            for relay in relays:
                relay.cancel()
        finally:
            for node in self.nodes:
                node.stop()


def main(path: str, lock: str, listener: str, owner: str | None = None) -> None:
    """All but PATH are inherited descriptors; OWNER is a pidfd."""
    supervisor = Supervisor(State(Path(path)), int(lock))
    asyncio.run(supervisor.run(int(listener), int(owner) if owner else None))
