# SPDX-License-Identifier: GPL-2.0
"""What the build made for the nodes, and the roots that a lab makes of it."""

import shutil
import subprocess
from pathlib import Path

from popcorn_build import debian, files, rootfs
from popcorn_build.isa import Isa
from popcorn_build.lists import TOP
from popcorn_build.steps import Error, step

from .state import Spec, State

INSTALLED = Path(__file__).resolve().parents[1] / "nodes"
MODULE = "/usr/lib/popcorn/popcorn.ko"


def find(isa: Isa, name: str) -> Path:
    path = (INSTALLED if INSTALLED.is_dir() else TOP / "build") / isa.name / name
    if not path.exists():
        if "-server/" in name:
            raise Error("--packaged needs 'make packaged', and the lab in Popcorn Shield's source")
        raise Error(f"{path} has not been built; run 'make' in Popcorn Shield's source")
    return path


def _suffix(spec: Spec) -> str:
    return "-server" if spec.packaged else "-debug" if spec.debug else ""


def kernel(isa: Isa, spec: Spec) -> Path:
    return find(isa, f"kernel{_suffix(spec)}/image")


def module(isa: Isa, spec: Spec) -> Path:
    return find(isa, f"module{_suffix(spec)}/popcorn.ko")


def initrd(isa: Isa) -> Path:
    return find(isa, "boot-server/initrd")


def build_debug_kernels() -> None:
    if INSTALLED.is_dir():
        return
    if subprocess.run(["make", "-s", "-C", TOP, "debug"], stdout=2, check=False).returncode:
        raise Error("the debug kernels did not build; see above")


def make_root(state: State, isa: Isa, spec: Spec, need_module: bool) -> None:
    root, base = state.root(isa.name), f"base-{spec.release}"
    shutil.rmtree(root, ignore_errors=True)
    files.merge(find(isa, f"{base}/root"), root)
    shutil.copyfile(find(isa, f"{base}/packages"), state.packages(isa.name))
    if spec.packaged:
        files.merge(find(isa, "boot-server/root"), root)
    # Copies, so that a build does not change files that a running node has cached.
    files.merge(find(isa, "root"), root, copy=files.copy_for_all)
    try:
        files.write(root / MODULE.lstrip("/"), module(isa, spec).read_bytes())
    except Error:
        if need_module:
            raise


def add_packages(state: State, isa: Isa, packages: list[debian.Package]) -> None:
    """Unpack those of the packages that the root lacks."""
    listing = state.packages(isa.name)
    present = listing.read_text().split()
    if new := [package for package in packages if package.name not in present]:
        with step(f"Unpacking {len(new)} packages for {isa.name}"):
            debian.unpack(new, state.root(isa.name))
        files.write(listing, listing.read_text() + rootfs.listing(new))
