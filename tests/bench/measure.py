# SPDX-License-Identifier: GPL-2.0
"""Measuring servers, batch programs and single calls on a leader, in several variants."""

import collections
import contextlib
import re
import shlex
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, Lab
from harness.lab import run

from . import compare
from .compiler import KERNELS, WORKLOADS, prose
from .leader import HOME, PORTS, Leader, prefix

# Lets QEMU translate the code that serves a request before the clock starts.
WARM_UP_SECONDS = 1
PAGE = 4096
# The emulator is about this much slower than the host.
EMULATION = 5
# A control: plain, on every node at once. It shows what sharing one host costs.
SIDE_BY_SIDE = "side by side"
# The status of each process in the session $1, which is a server's.
STATUSES = """
for dir in /proc/[0-9]*; do
    read -r _ _ _ _ _ session _ <$dir/stat && [ $session = $1 ] && cat $dir/popcorn/status
done 2>/dev/null || :
"""


def add_node_options(parser):
    add = parser.add_argument
    add("--address", help="of a real leader, which is linked and has the servers installed")
    add("--shell", help="what runs a script there as root; default: ssh root@ADDRESS")
    add(
        "--peer-shell",
        action="append",
        default=[],
        help="the same for each other node, in the order of the nodes file",
    )


def check_node_options(parser, args):
    if (args.shell or args.peer_shell) and not args.address:
        parser.error("--shell and --peer-shell need --address")
    if args.address and not args.peer_shell:
        parser.error("--address needs a --peer-shell, such as 'ssh root@PEER'")


@contextlib.contextmanager
def lab_leader(nodes, packages, options):
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab(directory, nodes, tap=True, packages=packages, options=options) as lab,
    ):
        yield Leader.of(lab)
        for node in lab:
            assert not (complaint := node.new_complaint()), complaint


@contextlib.contextmanager
def open_leader(args, nodes, packages, options=()):
    """The real nodes that ARGS name, or else a lab of NODES."""
    if args.address:
        shell = shlex.split(args.shell) if args.shell else ["ssh", f"root@{args.address}"]
        peers = [Leader(shlex.split(each), None) for each in args.peer_shell]
        leader = Leader(shell, args.address, peers=peers)
        try:
            yield leader
        finally:
            tidy(leader)
    else:
        with lab_leader(nodes, packages, options) as leader:
            yield leader


def tidy(leader):
    for node in leader.nodes:
        node.run(f"rm -rf {HOME}")


def switching_shares(counts):
    return {
        "inputs_away_percent": 100 * counts["remote_inputs"] / max(counts["inputs"], 1),
        "time_away_percent": counts["remote_ms"] / counts["seconds"] / 10,
    }


def token_shares(counts, requests):
    return {
        "token_calls_percent": 100 * counts["shared_calls"] / max(counts["calls"], 1),
        "hand_overs_percent": 100 * counts["shared_hand_overs"] / requests,
        "token_wait_us": counts["shared_wait_us"] / requests,
    }


class Measurer:
    """ARGS has rounds, seconds, a suffix for the results' names and a setting for their titles."""

    def __init__(self, leader, args):
        self.leader, self.args = leader, args

    def report(self, name, title, variants, measure, metric="requests_per_s"):
        runs = compare.interleave(variants, self.args.rounds, measure)
        name, title = f"{name}{self.args.suffix}", f"{title}; {self.args.setting}"
        return compare.report(name, title, runs, metric, emulated=bool(self.leader.lab))

    def _counts(self, pid):
        counts = collections.Counter(seconds=time.monotonic())
        text = self.leader.run(f"set -- {pid}; {STATUSES}")
        for key, value in re.findall(r"^(\w+): (\d+)$", text, re.MULTILINE):
            counts[key] += int(value)
        return counts

    def _load(self, server, port, connections, size):
        leader, start, before = self.leader, time.monotonic(), self.leader.cpu_us()
        figures = server.load(leader, port, self.args.seconds, connections, size)
        requests = figures["requests_per_s"] * (time.monotonic() - start)
        used = zip(("leader", "follower"), before, leader.cpu_us(), strict=False)
        return figures | {f"{node}_cpu_us": (b - a) / requests for node, a, b in used}

    @contextlib.contextmanager
    def serving(self, server, variants):
        """One server for each variant. Yields a function that measures a case."""
        leader, ports, pids = self.leader, {variant: next(PORTS) for variant in variants}, {}

        def measure(variant, connections, size):
            before = self._counts(pids[variant])
            figures = self._load(server, ports[variant], connections, size)
            rise = self._counts(pids[variant]) - before
            if any("--switch" in each for each in variants):
                figures |= switching_shares(rise)
            if getattr(server, "workers", 1) > 1:
                figures |= token_shares(rise, figures["requests_per_s"] * self.args.seconds)
            return figures

        def case(name, title, connections=50, size=PAGE):
            for port in ports.values():
                server.check(leader, port, size)
            title = f"{title}, {connections} connections"
            return self.report(name, title, variants, lambda v: measure(v, connections, size))

        with contextlib.ExitStack() as stack:
            for variant, port in ports.items():
                argv, options = server.argv(leader, port), getattr(server, "options", ())
                pids[variant] = stack.enter_context(leader.serving(variant, argv, port, options))
                server.check(leader, port, PAGE)
                server.load(leader, port, WARM_UP_SECONDS, 10, PAGE)
            yield case

    def timed(self, name, title, variants, command, nodes=None):
        """The baseline is the slowest of NODES' plain runs, as no follower can be faster."""
        outputs = set()

        def seconds(node, variant):
            script = f"s=$(date +%s%N); {shlex.join(prefix(variant))} {command} || exit;"
            *output, ns = node.run(f"{script} echo $(($(date +%s%N) - s))", timeout=3600).split()
            outputs.add(tuple(output))
            return int(ns) / 1e9

        def measure(variant):
            if variant == SIDE_BY_SIDE:
                with ThreadPoolExecutor() as pool:
                    taken = max(pool.map(lambda node: seconds(node, "plain"), self.leader.nodes))
            else:
                where = nodes or (self.leader.nodes if variant == "plain" else [self.leader])
                taken = max(seconds(node, variant) for node in where)
            assert len(outputs) == 1, f"{variant} gave other output"
            return {"runs_per_hour": 3600 / taken, "seconds": taken}

        return {title: self.report(name, title, variants, measure, "runs_per_hour")}

    def text(self, megabytes):
        """Returns the path of that much prose, on every node."""
        for node in self.leader.nodes:
            node.write("megabyte", prose(1_000_000))
            node.run(f"for i in $(seq {megabytes}); do cat {HOME}/megabyte; done >{HOME}/text")
        return f"{HOME}/text"

    def compress(self, megabytes, variants, nodes=None):
        command = f"gzip -nkf {self.text(megabytes)} && wc -c <{HOME}/text.gz"
        return self.timed(f"gzip-{megabytes}", f"gzip of {megabytes} MB", variants, command, nodes)

    def compute(self, variants):
        with tempfile.TemporaryDirectory() as folder:

            def build(isa, _):
                flags = ["-O2", "-ffp-contract=off", "-o", f"{folder}/{isa}"]
                run([BUILD / isa / "cc", *sorted(WORKLOADS.glob("*.c")), *flags, "-lm"])
                return flags[-1]

            program = self.leader.install("kernels", build)
        share = EMULATION if self.leader.lab else 1
        steps = "; ".join(f"{program} {name} {n // share}" for name, n in KERNELS.items())
        return self.timed("kernels", "nbench-style kernels", variants, f"sh -ec '{steps}'")

    def call(self, name, title, variants, call, count, *more):
        program = self.leader.install_fixture("call_loop")

        def measure(variant):
            slow = variant in {"strace", "strict"}
            argv = [*prefix(variant), program, call, count // 50 if slow else count, *more]
            ns = int(self.leader.run(shlex.join(map(str, argv)), timeout=600))
            return {"calls_per_s": 1e9 / ns, "us_per_call": ns / 1000}

        return {title: self.report(name, title, variants, measure, "calls_per_s")}
