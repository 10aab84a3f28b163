# SPDX-License-Identifier: GPL-2.0
"""A program's source from Debian 13, for when a mirror lacks the files of Debian 12's."""

import os
import tempfile
from pathlib import Path

from popcorn_build import cache, mirror

from .tools import run

SUITE = "trixie"


def source(package):
    """The upstream archive alone, which apt checks against Debian's signed index."""

    def fill(into):
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder)
            line = mirror.sources()[0].replace(f" {mirror.SUITE} ", f" {SUITE} ")
            (state / "sources.list").write_text(f"deb-src {line}\n")
            (state / "lists/partial").mkdir(parents=True)
            settings = {
                "Dir::Etc::sourcelist": state / "sources.list",
                "Dir::Etc::sourceparts": os.devnull,
                "Dir::State::lists": state / "lists",
                "Dir::Cache": state,
                "APT::Sandbox::User": "root",
            }
            apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
            run(*apt, "update", "--error-on=any")
            run(*apt, "source", "-d", "--tar-only", "--only-source", package, cwd=state)
            [archive] = state.glob("*.orig.tar.*")
            run("tar", "-xf", archive, "--strip-components=1", "--no-same-owner", "-C", into)

    return cache.entry(f"compiler/sources/{package}-{SUITE}", fill)
