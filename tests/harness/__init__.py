# SPDX-License-Identifier: GPL-2.0
"""What tests and benchmarks use to drive labs. They go through popcorn-lab, as users do."""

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
