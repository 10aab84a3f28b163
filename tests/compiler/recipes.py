# SPDX-License-Identifier: GPL-2.0
"""The ports' programs, by their Debian package, for tests and benchmarks."""

from pathlib import Path

from build_steps import ports

PORTS = {"nginx": "nginx-minimal", "lua5.4": "lua", "sqlite3": "sqlite"}

source = ports.source_tree


def program(port, option=""):
    """The port's program, with its pair beside it. Cached for one compiler."""
    (path,) = ports.load(port).install["bin"]
    return ports.build(port, option) / "bin" / Path(path).name


def build(package, option=""):
    return program(PORTS.get(package, package), option)


def folders(port):
    """The options with which popcorn-clang finds the port's library."""
    prefix = ports.build(port)
    return [f"-I{prefix}/include", f"-L{prefix}/lib"]
