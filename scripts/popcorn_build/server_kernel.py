# SPDX-License-Identifier: GPL-2.0
"""The kernels that are packaged: Debian's configuration, our patches and our few lines."""

import fnmatch
import functools
import lzma
import os
from collections.abc import Sequence
from pathlib import Path

from . import cache, debian, files, host, kernel, release, secure_boot
from .isa import Isa
from .steps import Error

CONFIG_PACKAGE = "linux-config-6.12"
# The prefix that Debian gives each flavour's name.
FLAVOURS = {"full": "", "cloud": "cloud-"}
DIFFERENCES = kernel.CONFIGS / "differences.txt"
# ARM64's 32-bit programs have a vDSO of their own.
ARM32 = "arm-linux-gnueabihf"
TOOLS = (f"gcc-{ARM32}", "kmod", "libssl-dev", "pahole", "pkgconf", "zlib1g-dev", "zstd")
CERTIFICATE = "secure-boot.pem"


def chosen_release() -> release.Release:
    return release.named(os.environ.get("DEB_RELEASE") or release.DEFAULT.number)


def chosen_flavour() -> str:
    flavour = os.environ.get("DEB_FLAVOUR") or "full"
    if flavour not in FLAVOURS:
        raise Error(f"unknown DEB_FLAVOUR '{flavour}'; use {' or '.join(FLAVOURS)}")
    return flavour


def tree_name(version: release.Release) -> str:
    """These kernels take hours, and should keep no other build waiting."""
    return f"linux-{version.suite}"


def check_differences(debians: dict[str, str], ours: dict[str, str], allowed: str) -> None:
    """An option that Debian has off can be a defence too, so a change either way counts."""
    patterns = [word for line in allowed.splitlines() for word in line.partition("#")[0].split()]
    changed = [
        f"{name}: {old} in Debian, {new} here"
        for name in sorted({*debians, *ours})
        if (old := debians.get(name, "n")) != (new := ours.get(name, "n"))
        and not any(fnmatch.fnmatchcase(name, f"CONFIG_{pattern}") for pattern in patterns)
    ]
    if changed:
        advice = f"install the tool that each needs, or give a reason in {DIFFERENCES}"
        raise Error("\n".join([f"the kernel would differ from Debian's; {advice}:", *changed]))


class ServerKernel(kernel.Kernel):
    """Its result also has "System.map", signed modules under "lib/", and ARM64's "dtbs/"."""

    def __init__(self, isa: Isa, version: release.Release, flavour: str) -> None:
        super().__init__(isa, flavour)
        self.release = version
        self.name = f"{isa.name}-{version.suite}-{flavour}"
        self._tree_name = tree_name(version)

    @functools.cached_property
    def debians(self) -> dict[str, str]:
        package = debian.Archive(self.isa, self.release).binary(CONFIG_PACKAGE)
        name = f"config.{self.isa.debian}_none_{FLAVOURS[self.flavour]}{self.isa.debian}.xz"
        path = package.tree() / "usr/src" / CONFIG_PACKAGE / name
        return kernel.settings([lzma.decompress(path.read_bytes()).decode()])

    @property
    def wanted(self) -> dict[str, str]:
        return {**kernel.lacking(self.debians), **kernel.fragments(["server"])}

    def debians_kbuild(self) -> debian.Package:
        """Kbuild's programs for a node. Those that make the kernel are for the build host."""
        linux = kernel.source_package(self.release).version.partition("-")[0]
        try:
            return debian.Archive(self.isa, self.release).starting_with(f"linux-kbuild-{linux}+")
        except Error as error:
            advice = f"if Debian has replaced Linux {linux}, run 'make update'"
            raise Error(f"{error}\n{advice}") from None

    def configuration(self) -> dict[str, str]:
        """Configure and check, and build nothing."""
        with cache.lock(self._tree_name):
            self._configure()
            return kernel.settings([(self._objects / ".config").read_text()])

    @property
    def _kbuild(self) -> list[str]:
        return [*super()._kbuild, f"CROSS_COMPILE_COMPAT={ARM32}-"]

    def _inputs(self) -> list[str]:
        return [*super()._inputs(), kernel.render(self.debians), secure_boot.certificate()]

    def _defaults(self, scratch: Path) -> dict[str, str]:
        return self.debians

    def _check(self, config: str) -> None:
        super()._check(config)
        check_differences(self.debians, kernel.settings([config]), DIFFERENCES.read_text())

    def _configure(self) -> None:
        host.install(TOOLS)
        super()._configure()
        files.write(self._objects / CERTIFICATE, secure_boot.certificate())

    def _compile(self, targets: Sequence[str]) -> None:
        # Hours later, the mirror may have only the next version.
        self.debians_kbuild()
        super()._compile(targets)

    def _export(self, into: Path) -> None:
        super()._export(into)
        with secure_boot.signer() as key:
            signing = ["CONFIG_MODULE_SIG_ALL=y", f"CONFIG_MODULE_SIG_KEY={key}"]
            kernel.export_for_package(self.isa, [*self._kbuild, *signing], self._objects, into)


def chosen(isa: Isa) -> ServerKernel:
    return ServerKernel(isa, chosen_release(), chosen_flavour())
