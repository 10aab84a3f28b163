# SPDX-License-Identifier: GPL-2.0
"""KERNEL_SRC: a user's own Linux 6.12 tree and configuration."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import files, isa, kernel, series
from .steps import Error, run, say, step

SERIES = "6.12"


def check_version(tree: Path) -> None:
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    version = ".".join(re.findall(r"^(?:VERSION|PATCHLEVEL) = (\d+)$", text, re.MULTILINE))
    if version != SERIES:
        found = f"Linux {version}" if version else "not the top of a Linux tree"
        raise Error(f"{tree} is {found}; set KERNEL_SRC to a tree of Linux {SERIES}")


def has_series(tree: Path, patches: Sequence[Path]) -> bool:
    """Whether the patches could be taken out of TREE again. It is left alone."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in series.touched(patches):
            if (tree / name).exists():
                files.write(Path(scratch, name), (tree / name).read_bytes())
        try:
            for patch in reversed(patches):
                run(["patch", "-p1", "-R", "--force", "--fuzz=0", "-i", patch], cwd=Path(scratch))
        except Error:
            return False
    return True


def apply_series(tree: Path) -> None:
    """Commit the series to TREE's current branch: all of it, or none."""
    patches = series.read(kernel.PATCHES)
    check_version(tree)
    if has_series(tree, patches):
        return
    if any((tree / name).exists() for name in series.created(patches)):
        raise Error(f"{tree} has another version of the series; check out a branch without it")
    if not (tree / ".git").exists():
        raise Error(f"{tree} is not a git tree; there, run: git init && git add -Af && git commit")
    git: list[str | Path] = ["git", "-C", tree]
    if (tree / run([*git, "rev-parse", "--git-path", "rebase-apply"]).strip()).exists():
        raise Error(f"{tree} is in the middle of 'git am' or a rebase; finish that first")
    with step(f"Applying {len(patches)} patches to {tree}"):
        try:
            run([*git, "am", *patches])
        except Error as error:
            with contextlib.suppress(Error):
                run([*git, "am", "--abort"])
            reasons = "\n".join(str(error).splitlines()[1:])
            raise Error(f"{reasons}\nthe series does not apply, so {tree} is as it was") from None


def lacking(config: str) -> dict[str, str]:
    return kernel.lacking(kernel.settings([config]))


def isa_of(config: Path) -> isa.Isa:
    if not config.exists():
        raise Error(f"there is no {config}; put your configuration there, or set KERNEL_OUT")
    actual = kernel.settings([config.read_text()])
    if actual.get("CONFIG_X86_64") == "y":
        return isa.X86_64
    if actual.get("CONFIG_ARM64") == actual.get("CONFIG_ARM64_4K_PAGES") == "y":
        return isa.ARM64
    raise Error(f"{config} is neither for x86-64 nor for ARM64 with 4 KB pages; change that")


def build(tree: Path, objects: Path, into: Path) -> None:
    """Patch, configure and build. INTO gets what the servers' kernels have in the cache."""
    config = objects / ".config"
    check_version(tree)
    target = isa_of(config)
    apply_series(tree)
    make = [*kernel.make_command(target, tree), *([f"O={objects}"] if objects != tree else [])]
    environment = kernel.make_environment()
    if more := lacking(config.read_text()):
        say(f"==> Adding to {config}: {' '.join(kernel.render(more).split())}")
        config.write_text(f"{config.read_text()}\n{kernel.render(more)}")
    run([*make, "olddefconfig"], env=environment)
    kernel.check_settings(lacking(config.read_text()), config.read_text())

    with step(f"Building the kernel in {objects}"):
        run([*make, target.kernel_image, "modules"], env=environment, show_warnings=True)
    shutil.rmtree(into, ignore_errors=True)
    into.mkdir(parents=True)
    shutil.copy2(objects / f"arch/{target.kernel_arch}/boot" / target.kernel_image, into / "image")
    shutil.copy2(config, into / "config")
    files.symlink(into / "build", objects)
    kernel.export_for_package(target, make, objects, into)
