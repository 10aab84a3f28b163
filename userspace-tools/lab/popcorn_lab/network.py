# SPDX-License-Identifier: GPL-2.0
"""The lab's network: a cable between each two nodes, and node 0's ways to its clients."""

import fcntl
import json
from typing import NamedTuple

from popcorn_build import files
from popcorn_build.steps import Error

from . import command
from .state import Spec, State

LINK_NETWORK = "10.0.0.0/24"
# QEMU's user networking expects its guest at this address.
FORWARD_ADDRESS = "10.0.2.15/24"
# A socket between two QEMUs has no segmentation offload; large frames stand in for it.
LINK_MTU = 65000
# In packets; netem's default of 1,000 would drop some on a long, busy link.
QUEUE_LIMIT = 100_000


class Interface(NamedTuple):
    name: str
    mac: str
    address: str
    peer: int | None = None


class Shaping(NamedTuple):
    """Each delay is what is added to a round trip, in milliseconds."""

    link_up: bool = True
    link_delay_ms: float = 0
    client_delay_ms: float = 0


def address(node: int) -> str:
    return f"10.0.0.{node + 1}"


def interfaces(spec: Spec, node: int) -> list[Interface]:
    def mac(index: int) -> str:
        return f"52:54:00:00:{node:02x}:{index:02x}"

    found = [
        Interface(f"link{peer}", mac(peer), f"{address(node)} peer {address(peer)}", peer)
        for peer in range(len(spec.nodes))
        if peer != node
    ]
    if node == 0 and spec.forwards:
        found.append(Interface("forward", mac(0x10), FORWARD_ADDRESS))
    if node == 0 and spec.tap:
        found.append(Interface("tap", mac(0x11), spec.tap.address))
    return found


def shaping(state: State) -> Shaping:
    return Shaping(**json.loads(state.shaping.read_text())) if state.shaping.exists() else Shaping()


def queueing(interface: Interface, wanted: Shaping) -> str:
    """The discipline for what the interface sends."""
    if interface.peer is not None and not wanted.link_up:
        # Like a fault along the way, and unlike a lost carrier, this tells the nodes nothing.
        return "netem loss 100%"
    delay = wanted.client_delay_ms if interface.peer is None else wanted.link_delay_ms / 2
    return f"netem limit {QUEUE_LIMIT} delay {round(delay * 1000)}us" if delay else "pfifo"


def shape(state: State, **changes: float) -> None:
    spec, nodes = state.spec(), state.running_nodes()
    if "client_delay_ms" in changes and not (spec.forwards or spec.tap):
        raise Error("this lab has no clients; start it with --forward or --tap")
    with (state.path / "shaping.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = shaping(state)
        wanted = Shaping(**{**before._asdict(), **changes})
        for node in nodes:
            script = "".join(
                f"qdisc replace dev {interface.name} root {queueing(interface, wanted)}\n"
                for interface in interfaces(spec, node)
                if queueing(interface, wanted) != queueing(interface, before)
            )
            if script:
                command.output(state, node, ["tc", "-batch", "-"], script)
        files.write(state.shaping, json.dumps(wanted._asdict()))
