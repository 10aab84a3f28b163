# SPDX-License-Identifier: GPL-2.0
"""What MVX costs: servers, batch programs and single calls, against plain runs and strace."""

import contextlib
import shlex
import sys
import tempfile
import time

from compiler import recipes
from compiler.tools import cc
from harness import BUILD, PROGRAMS, Lab
from harness.lab import run
from harness.mvx import EVENT_ISA

from . import compare, servers
from .compiler import KERNELS, WORKLOADS, prose
from .leader import HOME, PORTS, PREFIXES, Leader

# Lets QEMU translate the code that serves a request before the clock starts.
WARM_UP_SECONDS = 1
PAGE = 4096
CONNECTIONS = (1, 10, 50, 200)
SIZES = {"1 KB": 1 << 10, "16 KB": 1 << 14, "128 KB": 1 << 17, "1 MB": 1 << 20}
DELAYS_MS = (0, 1, 10, 40)
CALL_LOOP = f"{PROGRAMS}/programs/call_loop"
# The emulator is about this much slower than the host.
EMULATION = 5


class Bench:
    """Each method that SUITES names measures its cases, and returns their summaries."""

    def __init__(self, leader, args):
        self.leader, self.args = leader, args

    def variants(self, *usual):
        return ["plain", *dict.fromkeys(self.args.variants or usual)]

    def report(self, name, title, variants, measure, metric="requests_per_s"):
        runs = compare.interleave(variants, self.args.rounds, measure)
        name, title = f"{name}{self.args.suffix}", f"{title}; {self.args.setting}"
        return compare.report(name, title, runs, metric, emulated=bool(self.leader.lab))

    @contextlib.contextmanager
    def serving(self, server, variants):
        """One server for each variant. Yields a function that measures a case."""
        leader, ports = self.leader, {variant: next(PORTS) for variant in variants}

        def case(name, title, connections=50, size=PAGE):
            def measure(variant):
                start, before = time.monotonic(), leader.cpu_us()
                figures = server.load(leader, ports[variant], self.args.seconds, connections, size)
                requests = figures["requests_per_s"] * (time.monotonic() - start)
                used = zip(("leader", "follower"), before, leader.cpu_us(), strict=False)
                return figures | {f"{node}_cpu_us": (b - a) / requests for node, a, b in used}

            for port in ports.values():
                server.check(leader, port, size)
            return self.report(name, f"{title}, {connections} connections", variants, measure)

        with contextlib.ExitStack() as stack:
            for variant, port in ports.items():
                stack.enter_context(leader.serving(variant, server.argv(leader, port), port))
                server.check(leader, port, PAGE)
                server.load(leader, port, WARM_UP_SECONDS, 10, PAGE)
            yield case

    def one(self, server, name, title, *variants):
        with self.serving(server, self.variants(*(variants or ["no-leak"]))) as case:
            return {title: case(name, title)}

    def lighttpd(self):
        return self.one(servers.Lighttpd(), "lighttpd", "lighttpd, 4 KB", *list(PREFIXES)[1:])

    def nginx(self):
        return self.one(servers.Nginx(1), "nginx", "nginx, 4 KB, sendfile and log")

    def redis(self):
        program = "/share/redis-server" if self.leader.lab else self.args.redis
        return self.one(servers.Redis(program), "redis", "Redis, SET and GET")

    def memcached(self):
        return self.one(servers.Memcached(1), "memcached", "memcached, 1 thread")

    def beanstalkd(self):
        return self.one(servers.Beanstalkd(), "beanstalkd", "beanstalkd")

    def workers(self):
        cases = self.one(servers.Memcached(4), "memcached-4", "memcached, 4 threads")
        for count in (2, 4):
            cases |= self.one(servers.Nginx(count), f"nginx-{count}", f"nginx, {count} workers")
        return cases

    def connections(self):
        variants = self.variants("no-leak", "no-exec", "relaxed")
        with self.serving(servers.Lighttpd(), variants) as case:
            return {n: case(f"connections-{n}", "lighttpd, 4 KB", n) for n in self.args.connections}

    def sizes(self):
        with self.serving(servers.Lighttpd(), self.variants("no-leak")) as case:
            return {
                name: case(f"size-{size}", f"lighttpd, {name}", size=size)
                for name, size in SIZES.items()
            }

    def delays(self):
        assert self.leader.lab, "only a lab's link can be delayed"
        cases = {}
        with self.serving(servers.Lighttpd(), self.variants("no-leak", "no-exec")) as case:
            for delay in DELAYS_MS:
                self.leader.lab.cli("link", "delay", delay)
                cases[delay] = case(f"delay-{delay}", f"lighttpd, 4 KB, {delay} ms on the link")
        self.leader.lab.cli("link", "delay", 0)
        return cases

    def timed(self, name, title, command):
        """The baseline is the slower node's plain run, as no follower can be faster."""
        lab, outputs = self.leader.lab, set()

        def seconds(node, variant):
            script = f"s=$(date +%s%N); {shlex.join(PREFIXES[variant])} {command} || exit;"
            *output, ns = node.run(f"{script} echo $(($(date +%s%N) - s))", timeout=3600).split()
            outputs.add(tuple(output))
            return int(ns) / 1e9

        def measure(variant):
            others = [Leader.of(lab, 1)] if lab and variant == "plain" else []
            taken = max(seconds(node, variant) for node in [self.leader, *others])
            assert len(outputs) == 1, f"{variant} gave other output"
            return {"runs_per_hour": 3600 / taken, "seconds": taken}

        return {title: self.report(name, title, self.variants("no-leak"), measure, "runs_per_hour")}

    def gzip(self):
        size, lab = self.args.megabytes, self.leader.lab
        text = prose(1_000_000)
        for node in [Leader.of(lab, each.index) for each in lab] if lab else [self.leader]:
            node.write("megabyte", text)
            node.run(f"for i in $(seq {size}); do cat {HOME}/megabyte; done >{HOME}/text")
        command = f"gzip -nkf {HOME}/text && wc -c <{HOME}/text.gz"
        return self.timed("gzip", f"gzip of {size} MB", command)

    def kernels(self):
        assert self.leader.lab, "the kernels are built for a lab's nodes"
        for node in self.leader.lab:
            node.run(f"mkdir -p {HOME} && cp /share/kernels_{EVENT_ISA[node.isa]} {HOME}/kernels")
        steps = [f"{HOME}/kernels {name} {n // EMULATION}" for name, n in KERNELS.items()]
        return self.timed("kernels", "nbench-style kernels", f"sh -ec '{'; '.join(steps)}'")

    def call(self, name, title, variants, call, count, *more):
        def measure(variant):
            slow = variant in {"strace", "strict"}
            argv = [*PREFIXES[variant], CALL_LOOP, call, count // 50 if slow else count, *more]
            ns = int(self.leader.run(shlex.join(map(str, argv)), timeout=600))
            return {"calls_per_s": 1e9 / ns, "us_per_call": ns / 1000}

        return {title: self.report(name, title, variants, measure, "calls_per_s")}

    def calls(self):
        cases, variants = {}, self.variants("strace", "strict", "no-leak")
        for name in ("read", "getcwd", "sched_yield"):
            cases |= self.call(f"call-{name}", name, variants, name, 20_000)
        return cases

    def scale(self):
        cases, variants = {}, self.variants("no-leak")
        for count in (100, 1000):
            title = f"send among {count} connections"
            cases |= self.call(f"scale-connections-{count}", title, variants, "send", 3000, count)
        for count in (5, 50):
            idle = f"for i in $(seq {count - 2}); do sleep 3600 & done; exec nc -l -p $0"
            port = next(PORTS)
            with self.leader.serving("no-leak", ["sh", "-c", idle, port], port):
                title = f"read among {count} processes"
                cases |= self.call(f"scale-processes-{count}", title, variants, "read", 20_000)
        return cases


# The packages that each needs, and for a sweep what it varies.
SUITES = {
    "lighttpd": (["lighttpd"], None),
    "nginx": (["nginx"], None),
    "redis": ([], None),
    "memcached": (["memcached"], None),
    "beanstalkd": (["beanstalkd"], None),
    "workers": (["nginx", "memcached"], None),
    "connections": (["lighttpd"], "connections"),
    "sizes": (["lighttpd"], "size of the response"),
    "delays": (["lighttpd"], "added round trip between the nodes (ms)"),
    "gzip": ([], None),
    "kernels": ([], None),
    "calls": ([], None),
    "scale": ([], None),
}


def parse(argv):
    parser = compare.parser(__doc__, list(PREFIXES))
    parser.set_defaults(variants=None)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default: all")
    add("--leader", choices=list(EVENT_ISA), default="arm64")
    add("--encrypt", action="store_true", help="use TLS on the link")
    add("--cpus", type=compare.positive, default=1, help="of each node")
    add("--connections", type=compare.positive, nargs="+", default=CONNECTIONS, help="to sweep")
    add("--megabytes", type=compare.positive, default=50, help="for gzip")
    add("--pause", action="store_true", help="wait for Enter once the lab is set up")
    add("--address", help="of a real leader, which has a follower and the servers installed")
    add("--shell", help="what runs a script there as root; default: ssh root@ADDRESS")
    add("--redis", default="redis-server", help="the path there of a popcorn-clang build")
    args = parser.parse_args(argv)
    if unknown := [suite for suite in args.suites if suite not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if args.shell and not args.address:
        parser.error("--shell needs --address")
    lab_only = {"delays", "kernels"} if args.address else set()
    args.suites = args.suites or [suite for suite in SUITES if suite not in lab_only]

    marks = [args.leader] * (args.leader != "arm64") + ["encrypted"] * args.encrypt
    marks += [f"{args.cpus}-cpus"] * (args.cpus > 1)
    args.suffix = "".join(f"-{mark}" for mark in (["real"] if args.address else marks))
    link = ", encrypted link" if args.encrypt else ""
    in_lab = f"{args.leader} leads, {args.cpus} CPU a node{link}"
    args.setting = f"{args.address} leads" if args.address else in_lab
    return args


@contextlib.contextmanager
def open_leader(args):
    if args.address:
        shell = shlex.split(args.shell) if args.shell else ["ssh", f"root@{args.address}"]
        yield Leader(shell, args.address)
        return
    nodes = sorted(EVENT_ISA, key=lambda isa: isa != args.leader)
    packages = sorted({package for suite in args.suites for package in SUITES[suite][0]})
    options = [f"--cpus={args.cpus}", *(["--encrypt"] if args.encrypt else [])]
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab(directory, nodes, tap=True, packages=packages, options=options) as lab,
    ):
        if "redis" in args.suites:
            cc("--extract", recipes.build("redis"), lab.share)
        for isa in nodes if "kernels" in args.suites else ():
            flags = ["-O2", "-ffp-contract=off", "-o", lab.share / f"kernels_{EVENT_ISA[isa]}"]
            run([BUILD / isa / "cc", *sorted(WORKLOADS.glob("*.c")), *flags, "-lm"])
        yield Leader.of(lab)
        for node in lab:
            assert not (complaint := node.new_complaint()), complaint


def main(argv=None):
    args = parse(argv)
    results = {}
    with open_leader(args) as leader:
        if args.pause:
            input("The lab is ready. Press Enter to measure.\n")
        try:
            for suite in args.suites:
                results[suite] = getattr(Bench(leader, args), suite)()
                leader.run(f"rm -r {HOME}", check=False)
        finally:
            draw(results, args)


def draw(results, args):
    title = f"{'Native' if args.address else 'Emulated'}; {args.setting}"
    label = f"share of plain speed: median and range of {args.rounds} rounds"
    for suite, cases in results.items():
        name = f"{suite}{args.suffix}"
        compare.plot(name, title, cases, axis=SUITES[suite][1], label=label)


def guarded(argv=None):
    try:
        main(argv)
    except AssertionError as error:
        sys.exit(f"the benchmark failed: {error}")


if __name__ == "__main__":
    guarded()
