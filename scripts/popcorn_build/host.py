# SPDX-License-Identifier: GPL-2.0
"""Installing what the build needs on the host."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from . import cache
from .steps import Error, run, say, step


def missing(packages: Iterable[str]) -> list[str]:
    if not shutil.which("dpkg-query"):
        raise Error("this host has no dpkg; build on Debian 12 or 13, or in a container of one")
    rows = run(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"]).splitlines()
    return sorted(set(packages) - {row.split()[1] for row in rows if row.startswith("installed ")})


def install(packages: Iterable[str]) -> None:
    """Install those of the packages that the host lacks, with sudo unless we are root."""
    needed = missing(packages)
    if not needed:
        return
    advice = f"as root, run: apt-get install {' '.join(needed)}"
    sudo = ["sudo"] if os.geteuid() else []
    if sudo and not shutil.which("sudo"):
        raise Error(f"packages are missing, and so is sudo; {advice}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    apt += ["-oDPkg::Lock::Timeout=600"]
    with cache.lock("host-packages"):
        say(f"==> Installing on the host: {' '.join(needed)}")
        # An unrelated source that fails to update should not stop the installation.
        subprocess.run([*apt, "update"], stdout=2, check=False)
        command = [*apt, "install", "-y", "--no-install-recommends", *needed]
        if subprocess.run(command, stdout=2, check=False).returncode:
            raise Error(f"apt could not install the packages; {advice}")


def venv(requirements: Path) -> Path:
    """A virtual environment with pinned tools. Run them as "bin/python -m TOOL"."""

    def fill(into: Path) -> None:
        with step(f"Installing the tools in {requirements.name}"):
            run(["/usr/bin/python3", "-m", "venv", into])
            run([into / "bin/python", "-m", "pip", "install", "-r", requirements])

    return cache.entry(f"venv/{cache.key(requirements, run(['/usr/bin/python3', '-V']))}", fill)
