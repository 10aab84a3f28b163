# SPDX-License-Identifier: GPL-2.0
"""Run ARM64 and x86-64 nodes in QEMU.

The lab's state is in $POPCORN_LAB (default .popcorn-lab). NODE is a position in --nodes,
counted from 0, or the name of an ISA.
"""

import json
import os
import signal
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable

from popcorn_build import files, release
from popcorn_build.steps import Error, say

from . import VERSION, arguments, network, stdio
from .command import EXEC_FAILED
from .state import Spec, State


def up(state: State, args: Namespace) -> None:
    """start the nodes, and return once they are linked"""
    # Imported where needed, since tests run "exec" thousands of times.
    from . import lifecycle

    args.memory = args.memory or (2048 if args.debug else 1024)
    spec = Spec(**{name: getattr(args, name) for name in Spec._fields})
    timeout = args.timeout or (300 if args.debug else 120)
    lifecycle.up(state, spec, with_link=not args.no_link, timeout=timeout, owner=args.owner)


def down(state: State, _: Namespace) -> None:
    """stop the nodes"""
    from . import lifecycle

    lifecycle.down(state)


def add(state: State, args: Namespace) -> None:
    """unpack Debian packages into every node's root"""
    from . import lifecycle

    lifecycle.add(state, args.packages)


def execute(state: State, args: Namespace) -> int:
    """run a command on a node, with its streams, signals and exit status"""
    if not args.command:
        raise Error("there is no command; use 'popcorn-lab exec NODE -- CMD [ARG]...'")
    return stdio.execute(state, state.spec().find(args.node), args.command)


def shell(state: State, args: Namespace) -> int:
    """open a shell on a node"""
    return stdio.shell(state, state.spec().find(args.node))


def link(state: State, args: Namespace) -> None:
    """cut, restore or slow the links between the nodes"""
    if args.action == "delay":
        network.shape(state, link_delay_ms=args.ms)
    else:
        network.shape(state, link_up=args.action == "up")


def client(state: State, args: Namespace) -> None:
    """slow the path between node 0 and its clients"""
    network.shape(state, client_delay_ms=args.ms)


def status(state: State, args: Namespace) -> None:
    """show the nodes and their network; fails unless a lab is running"""
    report, spec, shaping = state.ask(op="status"), state.spec(), network.shaping(state)
    for index, node in enumerate(report["nodes"]):
        node.update(node=index, isa=spec.nodes[index], address=network.address(index))
    if args.json:
        print(json.dumps({**report, **shaping._asdict()}))
        return
    for node in report["nodes"]:
        print("node {node}  {isa:6}  {address}  {state}  pid {pid}".format(**node))
    print(f"link {'up' if shaping.link_up else 'down'}, delay {shaping.link_delay_ms:g} ms")
    if spec.forwards or spec.tap:
        print(f"client delay {shaping.client_delay_ms:g} ms")
    for protocol, host_port, port in spec.forwards:
        print(f"forward 127.0.0.1:{host_port} to port {port}/{protocol}")
    if spec.tap:
        print(f"tap {spec.tap.interface} to {spec.tap.address}")
    if spec.share:
        print(f"share {spec.share}")


def log(state: State, args: Namespace) -> None:
    """print a node's console, even after down"""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    console = state.console(state.spec().find(args.node))
    stdio.write_all(1, console.read_bytes().replace(b"\r\n", b"\n"))


def add_up_options(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option(
        "--nodes",
        type=arguments.nodes,
        default="arm64,x86-64",
        metavar="ISA,...",
        help=f"up to {arguments.MAX_NODES} (default: %(default)s)",
    )
    option(
        "--release",
        choices=[each.number for each in release.ALL],
        default=release.DEFAULT.number,
        help="the nodes' release of Debian (default: %(default)s)",
    )
    option("--share", type=arguments.directory, metavar="DIR", help="appears at /share")
    option(
        "--forward",
        dest="forwards",
        type=arguments.forward,
        action="append",
        default=[],
        metavar="HOSTPORT:PORT",
        help="from the host's loopback to node 0; add /udp for UDP",
    )
    option(
        "--tap",
        type=arguments.tap,
        metavar="IFNAME=ADDR/PREFIX",
        help="join node 0, at ADDR, to an existing tap",
    )
    option("--cpus", type=arguments.between(1, 8), default=1, metavar="N", help="a node (1)")
    option(
        "--memory",
        type=arguments.between(128, 1 << 20),
        metavar="MIB",
        help="a node (1024, or 2048 with --debug)",
    )
    kernels = parser.add_mutually_exclusive_group().add_argument
    kernels("--debug", action="store_true", help="boot kernels with KASAN and lockdep")
    kernels("--packaged", action="store_true", help="boot the kernels of 'make packaged'")
    option("--kvm", action="store_true", help="use KVM for nodes of the host's ISA")
    option("--qemu", action="append", default=[], metavar="ARG", help="add ARG for each QEMU")
    option("--encrypt", action="store_true", help="do not mark the links as trusted")
    option("--no-link", action="store_true", help="neither load popcorn.ko nor start popcornd")
    option("--capture", action="store_true", help="record node 0's client traffic as pcap")
    option(
        "--timeout",
        type=arguments.between(1, 86400),
        metavar="SECONDS",
        help="to boot and link (120, or 300 with --debug)",
    )
    option(
        "--owner",
        type=arguments.between(1, 1 << 22),
        metavar="PID",
        help="stop the lab when this process ends",
    )


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="popcorn-lab", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"popcorn-lab {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: Callable[[State, Namespace], int | None]) -> ArgumentParser:
        text = function.__doc__
        child = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        child.set_defaults(function=function)
        if function in (execute, shell, log):
            child.add_argument("node", metavar="NODE", help="a position or an ISA")
        return child

    add_up_options(command("up", up))
    command("exec", execute).add_argument("command", nargs=REMAINDER, metavar="-- CMD [ARG]")
    command("shell", shell)
    command("add", add).add_argument("packages", nargs="+", metavar="PACKAGE")
    links = command("link", link).add_subparsers(dest="action", required=True)
    links.add_parser("down", help="drop every packet, silently")
    links.add_parser("up", help="let packets through again")
    clients = command("client", client).add_subparsers(dest="action", required=True)
    for actions in (links, clients):
        delay = actions.add_parser("delay", help="add MS milliseconds to each round trip")
        delay.add_argument("ms", type=arguments.delay, metavar="MS")
    command("status", status).add_argument("--json", action="store_true")
    command("log", log)
    command("down", down)
    return parser


def main() -> int:
    # A closed stream's number would be given to the next socket or file.
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(fd)
    os.umask(files.UMASK)
    args = make_parser().parse_args()
    try:
        return args.function(State(), args) or 0
    except (Error, OSError) as error:
        say(f"popcorn-lab: {error}")
        return EXEC_FAILED if args.function in (execute, shell) else 1
    except KeyboardInterrupt:
        say("popcorn-lab: interrupted")
        return 128 + signal.SIGINT
