# SPDX-License-Identifier: GPL-2.0
"""Builds Debian's source packages by the manual's own recipes, so that those stay true."""

import os
import re
import shlex
import shutil
import subprocess
import textwrap

from popcorn_build import cache, debian, isa, mirror
from popcorn_build.steps import Error, say

from .tools import BIN, CC, HOME, SUFFIXES, TOP

MANUAL = TOP / "Documentation/compiler-recipes.rst"
PROGRAMS = {
    "zlib": None,
    "bzip2": "bzip2",
    "gzip": "gzip",
    "lua5.4": "src/lua5.4",
    "sqlite3": "sqlite3",
    "lighttpd": "src/lighttpd",
    "beanstalkd": "beanstalkd",
    "nginx": "objs/nginx",
    "redis": "src/redis-server",
}
LONGEST_BUILD = 3600
NEXT_SUITE = "trixie"


def recipe(package):
    """The first literal block in the package's section."""
    pattern = rf"^{re.escape(package)}\n-+\n.*?::\n\n((?:    [^\n]*\n)+)"
    return textwrap.dedent(re.search(pattern, MANUAL.read_text(), re.MULTILINE | re.DOTALL)[1])


def source(package):
    try:
        return debian.Archive(isa.host()).source(package).tree()
    except Error as error:
        say(f"    {error}; taking it from Debian 13")
        line = mirror.sources()[0].replace(f" {mirror.SUITE} ", f" {NEXT_SUITE} ")
        archive = debian.Archive(isa.host(), [line], NEXT_SUITE)
        name = f"compiler/sources/{package}-{NEXT_SUITE}"
        return cache.entry(name, lambda into: archive.unpack_upstream(package, into))


def _with_option(option, folder):
    """A folder for PATH, whose popcorn-clang is given OPTION whatever the build system."""
    folder.mkdir()
    (folder / CC.name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(CC))} {option} "$@"\n')
    (folder / CC.name).chmod(0o755)
    return folder


def build(package, option=""):
    """The program, with its pair beside it, or a library's prefix. Cached for one compiler."""
    tree, script, program = source(package), recipe(package), PROGRAMS[package]

    def fill(into):
        work = shutil.copytree(tree, into / "work", symlinks=True)
        tools = _with_option(option, work / ".popcorn") if option else BIN
        environment = {"PATH": f"{tools}:{os.defpath}", "PREFIX": str(into), "MAKEFLAGS": "-j2"}
        result = subprocess.run(
            ["sh", "-ec", script],
            cwd=work,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=LONGEST_BUILD,
            check=False,
        )
        assert result.returncode == 0, result.stdout[-4000:]
        for end in ["", *(f"_{suffix}" for suffix in SUFFIXES)] if program else []:
            shutil.copy(work / f"{program}{end}", into)
        shutil.rmtree(work)

    name = f"compiler/applications/{package}{option}"
    folder = cache.entry(f"{name}/{cache.key(tree.name, script, HOME / 'stamp')}", fill)
    folder.touch()
    cache.prune(name, 2)
    return folder / os.path.basename(program) if program else folder
