# SPDX-License-Identifier: GPL-2.0
"""The steps that the Makefile calls. Each is quick when it has nothing to do."""

import argparse
import os
from pathlib import Path

from . import (
    debian,
    files,
    host,
    install,
    isa,
    kernel,
    lint,
    lists,
    module,
    options,
    own_kernel,
    packages,
    release,
    repository,
    rootfs,
    server_boot,
    server_kernel,
    toolchain,
)
from .kernel_packages import KernelPackages
from .steps import Error, say

LINUX_HEADERS = ("kselftest.h", "kselftest_harness.h")
PATHS = ("path", "kernel", "module", "tree", "objects", "base")


def absolute(text: str) -> Path:
    """make passes on a "~" that the shell left alone."""
    return Path(os.path.abspath(os.path.expanduser(text)))


def setup(args: argparse.Namespace) -> None:
    """Install the host's packages, and write the configuration for make."""
    host.install(lists.gather("host-packages.txt", isa.host()))
    files.write(args.path, "".join(f"{symbol}\n" for symbol in options.symbols()))
    args.path.touch()


def needs(args: argparse.Namespace) -> None:
    """Install packages that only one target needs."""
    host.install(args.packages.split())


def update(_: argparse.Namespace) -> None:
    """Forget which versions of Debian's packages were chosen."""
    for each in isa.ALL:
        for version in release.ALL:
            debian.Archive(each, version).forget()


def make_toolchain(args: argparse.Namespace) -> None:
    """Make PATH/cc and PATH/sysroot."""
    toolchain.install(isa.named(args.isa), args.path)


def make_headers(args: argparse.Namespace) -> None:
    """Copy kselftest's headers from the Linux source to PATH."""
    for name in LINUX_HEADERS:
        original = kernel.source() / "tools/testing/selftests" / name
        files.write(args.path / name, original.read_bytes())


def make_kernel(args: argparse.Namespace) -> None:
    """Build a kernel, and link PATH to it."""
    files.symlink(args.path, kernel.Kernel(isa.named(args.isa), args.flavour).build())


def make_server_kernel(args: argparse.Namespace) -> None:
    """Build the kernel of DEB_RELEASE and DEB_FLAVOUR, and link PATH to it."""
    files.symlink(args.path, server_kernel.chosen(isa.named(args.isa)).build())


def make_server_boot(args: argparse.Namespace) -> None:
    """Link PATH to what a lab with the root BASE needs to boot that KERNEL."""
    version = server_kernel.chosen_release()
    source = kernel.source(server_kernel.tree_name(version), version)
    files.symlink(args.path, server_boot.make(isa.named(args.isa), args.kernel, source, args.base))


def check_nohooks(args: argparse.Namespace) -> None:
    """Compile the patched files with the hooks off."""
    kernel.Kernel(isa.named(args.isa), "nohooks").compile_patched_files()


def make_module(args: argparse.Namespace) -> None:
    """Build PATH/popcorn.ko for the kernel in KERNEL."""
    module.build_cached(isa.named(args.isa), args.kernel / "build", args.path, options.symbols())


def patch_kernel(args: argparse.Namespace) -> None:
    """Commit the series to the user's TREE."""
    own_kernel.apply_series(args.tree)


def make_own_kernel(args: argparse.Namespace) -> None:
    """Build the user's TREE in OBJECTS, for PATH/kernel and PATH/module/popcorn.ko."""
    own_kernel.build(args.tree, args.objects, args.path / "kernel")
    target = own_kernel.isa_of(args.objects / ".config")
    module.build(target, args.objects, args.path / "module", options.symbols())


def pack_kernel(args: argparse.Namespace) -> None:
    """Make the packages of a server's KERNEL and its MODULE, under PATH."""
    server = server_kernel.chosen(own_kernel.isa_of(args.kernel / "config"))
    KernelPackages(args.kernel, args.path, server).write(args.module)


def pack_own_kernel(args: argparse.Namespace) -> None:
    """The same for what own-kernel left in OBJECTS."""
    built, ours = args.objects / "kernel", args.objects / "module/popcorn.ko"
    KernelPackages(built, args.path).write(ours)


def pack_tools(args: argparse.Namespace) -> None:
    """Make the package of a node's tools, under PATH."""
    packages.tools(isa.named(args.isa), args.path)


def pack_compiler(args: argparse.Namespace) -> None:
    """Make popcorn-clang's package, under PATH."""
    packages.compiler(args.path)


def make_repository(args: argparse.Namespace) -> None:
    """Index and sign the packages under PATH, for apt."""
    repository.write(args.path)


def make_root(args: argparse.Namespace) -> None:
    """Make the nodes' root file system, and link PATH to it."""
    files.symlink(args.path, rootfs.base(isa.named(args.isa), release.named(args.release)))


def install_lab(args: argparse.Namespace) -> None:
    """Copy popcorn-lab and the nodes' files to PATH."""
    install.lab(args.path, args.isas.split())


def run_linter(args: argparse.Namespace) -> None:
    """Run one linter."""
    lint.check(args.linter, [isa.named(name) for name in args.isas.split()])


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/build", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, function, arguments in (
        ("setup", setup, ["path"]),
        ("needs", needs, ["packages"]),
        ("update", update, []),
        ("toolchain", make_toolchain, ["isa", "path"]),
        ("headers", make_headers, ["path"]),
        ("kernel", make_kernel, ["isa", "flavour", "path"]),
        ("server-kernel", make_server_kernel, ["isa", "path"]),
        ("server-boot", make_server_boot, ["isa", "kernel", "base", "path"]),
        ("nohooks", check_nohooks, ["isa"]),
        ("module", make_module, ["isa", "kernel", "path"]),
        ("patch-kernel", patch_kernel, ["tree"]),
        ("own-kernel", make_own_kernel, ["tree", "objects", "path"]),
        ("deb-kernel", pack_kernel, ["kernel", "module", "path"]),
        ("deb-own-kernel", pack_own_kernel, ["objects", "path"]),
        ("deb-tools", pack_tools, ["isa", "path"]),
        ("deb-compiler", pack_compiler, ["path"]),
        ("deb-repository", make_repository, ["path"]),
        ("root", make_root, ["isa", "release", "path"]),
        ("install", install_lab, ["path", "isas"]),
        ("lint", run_linter, ["linter", "isas"]),
    ):
        command = commands.add_parser(name, help=function.__doc__)
        command.set_defaults(function=function)
        for argument in arguments:
            command.add_argument(
                argument,
                type=absolute if argument in PATHS else str,
                choices={"flavour": kernel.FLAVOURS, "linter": lint.LINTERS}.get(argument),
            )
    args = parser.parse_args()
    os.umask(files.UMASK)
    try:
        args.function(args)
    except (Error, OSError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
