# SPDX-License-Identifier: GPL-2.0
"""The two instruction sets, and what each tool calls them."""

import os
from typing import NamedTuple

from .steps import Error


class Isa(NamedTuple):
    name: str
    debian: str
    machine: str
    kernel_arch: str
    kernel_image: str

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"

    @property
    def is_host(self) -> bool:
        return os.uname().machine == self.machine


ARM64 = Isa("arm64", "arm64", "aarch64", "arm64", "Image")
X86_64 = Isa("x86-64", "amd64", "x86_64", "x86", "bzImage")
ALL = (ARM64, X86_64)


def named(name: str) -> Isa:
    for isa in ALL:
        if name in (isa.name, isa.debian, isa.machine):
            return isa
    raise Error(f"unknown ISA '{name}'; use arm64 or x86-64")


def host() -> Isa:
    return named(os.uname().machine)
