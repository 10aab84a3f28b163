# SPDX-License-Identifier: GPL-2.0
"""Builds Debian's source packages by the manual's own recipes, so that those stay true."""

import os
import re
import shutil
import subprocess
import textwrap

from popcorn_build import cache, debian, isa

from .tools import BIN, HOME, SUFFIXES, TOP

MANUAL = TOP / "Documentation/compiler-recipes.rst"
PROGRAMS = {
    "zlib": None,
    "bzip2": "bzip2",
    "gzip": "gzip",
    "lua5.4": "src/lua5.4",
    "sqlite3": "sqlite3",
    "lighttpd": "src/lighttpd",
    "nginx": "objs/nginx",
    "redis": "src/redis-server",
}
LONGEST_BUILD = 3600


def recipe(package):
    """The first literal block in the package's section."""
    pattern = rf"^{re.escape(package)}\n-+\n.*?::\n\n((?:    [^\n]*\n)+)"
    return textwrap.dedent(re.search(pattern, MANUAL.read_text(), re.MULTILINE | re.DOTALL)[1])


def source(package):
    return debian.Archive(isa.host()).source(package).tree()


def build(package):
    """The program, with its pair beside it, or a library's prefix. Cached for one compiler."""
    tree, script, program = source(package), recipe(package), PROGRAMS[package]

    def fill(into):
        work = shutil.copytree(tree, into / "work", symlinks=True)
        environment = {"PATH": f"{BIN}:{os.defpath}", "PREFIX": str(into), "MAKEFLAGS": "-j2"}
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

    name = f"compiler/applications/{package}"
    folder = cache.entry(f"{name}/{cache.key(tree.name, script, HOME / 'stamp')}", fill)
    folder.touch()
    cache.prune(name, 2)
    return folder / os.path.basename(program) if program else folder
