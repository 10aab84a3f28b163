# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line for a node."""

from collections.abc import Mapping
from pathlib import Path

from popcorn_build import isa

from . import images, network
from .state import Spec, State

# What every x86-64 server has. Libraries choose their code by these, and so their results.
X86_FEATURES = (
    *("ssse3", "sse4.1", "sse4.2", "popcnt"),  # x86-64-v2
    *("xsave", "avx", "avx2", "fma", "f16c", "bmi1", "bmi2", "abm", "movbe"),  # x86-64-v3
    *("aes", "pclmulqdq", "rdrand", "smep", "smap"),
    "xsaveopt",  # Without it QEMU 7.2 does not let XSAVE be turned on, and Linux hangs.
)
# Neither has pointer authentication, SVE or AVX-512, which QEMU emulates slowly or not at all.
# Both fault, as servers do, when the kernel touches user memory by accident.
EMULATED_CPU = {
    isa.ARM64: "neoverse-n1",
    isa.X86_64: ",+".join(("qemu64", *X86_FEATURES)),
}
# QEMU translates a library anew at each address where ASLR puts it, and keeps every copy until
# its cache is full. Reusing such a page takes time in the square of the copies: with the default
# of 1 GiB, minutes, which the guest reports as a soft lockup.
EMULATOR = "tcg,tb-size=128"
KERNEL_ARGUMENTS = (
    "root=root rootfstype=9p ro"
    " rootflags=trans=virtio,version=9p2000.L,cache=loose,msize=512000,noxattr"
    " init=/usr/lib/popcorn/lab/init panic=-1 printk.devkmsg=on"
)


def quoted(value: str | Path) -> str:
    return str(value).replace(",", ",,")


def command(state: State, spec: Spec, node: int, agent: int, links: Mapping[int, int]) -> list[str]:
    """AGENT is the descriptor of a socket to the supervisor; LINKS has one for each peer."""
    target = spec.isa(node)
    kvm = spec.kvm and target.is_host
    words = [f"qemu-system-{target.machine}", "-name", f"popcorn-node{node}"]
    words += ["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"]
    words += ["-accel", "kvm" if kvm else EMULATOR, "-cpu", "host" if kvm else EMULATED_CPU[target]]
    words += ["-smp", str(spec.cpus), "-m", str(spec.memory)]

    arguments = KERNEL_ARGUMENTS + (" popcorn_share=1" if spec.share else "")
    if target == isa.ARM64:
        bus, no_rom = "device", ""
        words += ["-machine", f"virt,gic-version={'host' if kvm else 3}"]
        words += ["-global", "virtio-mmio.force-legacy=false"]
        arguments += " console=ttyAMA0"
    else:
        bus, no_rom = "pci", ",romfile="
        words += ["-machine", "q35,sata=off,smbus=off,smm=off"]
        # A busy host fails the kernel's checks of its timers against each other.
        arguments += " console=ttyS0 tsc=reliable no_timer_check"
    words += ["-kernel", str(images.kernel(target, spec)), "-append", arguments]
    if spec.packaged:
        words += ["-initrd", str(images.initrd(target))]

    words += ["-chardev", f"file,id=console,path={quoted(state.console(node))}"]
    words += ["-serial", "chardev:console", "-device", f"virtio-rng-{bus}"]
    words += ["-chardev", f"socket,id=agent,fd={agent}"]
    words += ["-device", f"virtio-serial-{bus},max_ports=2"]
    words += ["-device", "virtserialport,chardev=agent,name=agent"]

    folders = {"root": f"{quoted(state.root(target.name))},readonly=on"}
    if spec.share:
        folders["share"] = f"{quoted(spec.share)},multidevs=remap"
    for tag, path in folders.items():
        words += ["-fsdev", f"local,id={tag},security_model=none,path={path}"]
        words += ["-device", f"virtio-9p-{bus},fsdev={tag},mount_tag={tag}"]

    for name, mac, _, peer in network.interfaces(spec, node):
        device = f"virtio-net-{bus},netdev={name},mac={mac}{no_rom}"
        if peer is not None:
            backend = f"socket,fd={links[peer]}"
            device += f",host_mtu={network.LINK_MTU}"
        else:
            backend = client_backend(spec, name)
        words += ["-netdev", f"{backend},id={name}", "-device", device]
        if peer is None and spec.capture:
            file = quoted(state.capture(name))
            words += ["-object", f"filter-dump,id=dump-{name},netdev={name},file={file}"]
    return words + spec.qemu


def client_backend(spec: Spec, name: str) -> str:
    if name == "tap" and spec.tap:
        # QEMU 7 would write the offload header into the capture.
        offload = ",vnet_hdr=off" if spec.capture else ""
        return f"tap,ifname={quoted(spec.tap.interface)},script=no,downscript=no{offload}"
    rules = (f",hostfwd={f.protocol}:127.0.0.1:{f.host_port}-:{f.port}" for f in spec.forwards)
    return "user,restrict=on,ipv6=off" + "".join(rules)
