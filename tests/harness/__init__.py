# SPDX-License-Identifier: GPL-2.0
"""What tests and benchmarks use to drive labs. They use popcorn-lab, or its own code."""

from .lab import BUILD, PROGRAMS, TOP, Lab, Node, Process, wait_until
from .namespace import Namespace
from .ports import free_port

__all__ = [
    "BUILD",
    "PROGRAMS",
    "TOP",
    "Lab",
    "Namespace",
    "Node",
    "Process",
    "free_port",
    "wait_until",
]
