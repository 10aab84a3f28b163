# SPDX-License-Identifier: GPL-2.0
"""What a lab's node needs to boot a packaged kernel, which has its drivers as modules."""

import shutil
from pathlib import Path

from . import cache, files, host, kernel
from .isa import Isa
from .lists import TOP
from .steps import run, step

INIT = TOP / "userspace-tools/lab/node/early-init"
DRIVERS = ("virtio_mmio", "virtio_net", "virtio_rng", "9pnet_virtio", "9p", "overlay")
# Debian's cloud flavour leaves these out, and the lab's root is on them.
NINE_P = ("CONFIG_NET_9P=m", "CONFIG_NET_9P_VIRTIO=m", "CONFIG_9P_FS=m")


def add_9p(isa: Isa, built: Path, source: Path, scratch: Path, into: Path) -> None:
    for name in ("net", "fs"):
        shutil.copytree(source / name / "9p", scratch / name)
    files.write(scratch / "Kbuild", "obj-m += net/ fs/\n")
    make = [*kernel.make_command(isa, built / "build"), f"M={scratch}", *NINE_P, "modules"]
    run(make, env=kernel.make_environment())
    for module in scratch.rglob("*.ko"):
        shutil.copy2(module, into)
    shutil.rmtree(scratch)


def pack_initrd(root: Path, version: str, busybox: Path, scratch: Path, target: Path) -> None:
    needed = run(["/usr/sbin/modprobe", "-aD", "-d", root / "usr", "-S", version, *DRIVERS])
    paths = [line.split()[1] for line in needed.splitlines() if line.startswith("insmod ")]
    for number, path in enumerate(map(Path, dict.fromkeys(paths))):
        files.write(scratch / f"modules/{number:02}-{path.name}", path.read_bytes())
    files.write(scratch / "bin/busybox", busybox.read_bytes(), 0o755)
    files.write(scratch / "init", INIT.read_bytes(), 0o755)
    run(["sh", "-c", 'find . | cpio -o -H newc -R 0:0 >"$1"', "sh", target], cwd=scratch)
    shutil.rmtree(scratch)


def make(isa: Isa, built: Path, source: Path, base: Path) -> Path:
    """A cache entry with "initrd", and "root/" to add to BASE. The kernel was BUILT from SOURCE."""
    busybox = base / "root/usr/bin/busybox"

    def fill(into: Path) -> None:
        host.install(["cpio"])
        with step(f"Preparing the lab for the packaged {isa.name} kernel"):
            root = into / "root"
            files.merge(built / "lib", root / "usr/lib")
            files.symlink(root / "usr/sbin/modprobe", "../bin/busybox")
            (modules,) = root.glob("usr/lib/modules/*")
            if not any(modules.rglob("9p.ko*")):
                add_9p(isa, built, source, into / "scratch", modules)
            run(["/usr/sbin/depmod", "-b", root / "usr", modules.name])
            pack_initrd(root, modules.name, busybox, into / "scratch", into / "initrd")

    key = cache.key(str(built.resolve()), busybox, INIT, Path(__file__))
    result = cache.entry(f"server-boot/{isa.name}/{key}", fill)
    result.touch()
    cache.prune(f"server-boot/{isa.name}", kernel.RESULTS_KEPT)
    return result
