# SPDX-License-Identifier: GPL-2.0
"""Checking the values of popcorn-lab's options."""

import ipaddress
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from popcorn_build import isa
from popcorn_build.steps import Error

from . import network
from .state import Forward, Tap

MAX_NODES = 4
MAX_DELAY_MS = 60_000


def nodes(text: str) -> list[str]:
    try:
        names = [isa.named(name.strip()).name for name in text.split(",")]
    except Error as error:
        raise ArgumentTypeError(str(error)) from None
    if len(names) > MAX_NODES:
        raise ArgumentTypeError(f"a lab has at most {MAX_NODES} nodes")
    return names


def between(low: int, high: int) -> Callable[[str], int]:
    def check(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,10}", text) or not low <= int(text) <= high:
            raise ArgumentTypeError(f"'{text}' is not a whole number from {low} to {high}")
        return int(text)

    return check


def delay(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or float(text) > MAX_DELAY_MS:
        raise ArgumentTypeError(f"'{text}' is not from 0 to {MAX_DELAY_MS} milliseconds")
    return float(text)


def directory(text: str) -> str:
    if not text or not Path(text).is_dir():
        raise ArgumentTypeError(f"'{text}' is not a directory")
    return str(Path(text).resolve())


def forward(text: str) -> Forward:
    if not (found := re.fullmatch(r"([0-9]+):([0-9]+)(?:/(tcp|udp))?", text)):
        raise ArgumentTypeError(f"'{text}' is not HOSTPORT:PORT, as in 8080:80 or 5353:53/udp")
    port = between(1, 65535)
    return Forward(found[3] or "tcp", port(found[1]), port(found[2]))


def tap(text: str) -> Tap:
    advice = f"'{text}' is not IFNAME=ADDR/PREFIX, as in tap0=192.168.7.2/24"
    if not (found := re.fullmatch(r"([^=/\s]{1,15})=([0-9A-Fa-f.:]+/[0-9]+)", text)):
        raise ArgumentTypeError(advice)
    try:
        address = ipaddress.ip_interface(found[2])
    except ValueError:
        raise ArgumentTypeError(advice) from None
    if address.ip in ipaddress.ip_network(network.LINK_NETWORK):
        raise ArgumentTypeError(f"the nodes' link uses {network.LINK_NETWORK}; choose another")
    return Tap(found[1], str(address))
