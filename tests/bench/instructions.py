# SPDX-License-Identifier: GPL-2.0
"""The instructions that the leader's node runs for a request, plain and under MVX.

With -icount, a node's clock advances by one nanosecond for each instruction. So the time for
which it is not idle counts the instructions of the server, the kernel and the module. Unlike
throughput, that leaves out the emulator's own costs. A run has a number of requests and not a
length, so that opening its connections weighs the same on any host.
"""

import argparse
import contextlib
import re
import sys

from harness import wrk
from harness.mvx import EVENT_ISA

from . import compare, measure, servers
from .leader import PORTS, PREFIXES

COUNTING = ["--qemu=-icount", "--qemu=shift=0"]
SERVERS = {
    "lighttpd": (servers.Lighttpd(), "lighttpd"),
    "nginx": (servers.Nginx(1, logs=True), "nginx with an access log"),
}
WARM_UP = 200
LINKS = {"trusted": [], "encrypted": ["--encrypt"]}


def busy_ns(node):
    """The first figure of /proc/uptime less the second, but finer than their 10 ms."""
    timers = node.read("/proc/timer_list")
    [now] = re.findall(r"^now at (\d+) nsecs", timers, re.MULTILINE)
    [idle] = re.findall(r"\.idle_sleeptime *: (\d+) nsecs", timers)
    return int(now) - int(idle)


def count(leader, server, args):
    """Each variant's figures, round by round."""
    ports = {variant: next(PORTS) for variant in ["plain", *dict.fromkeys(args.variants)]}

    def one_run(variant):
        node, url = leader.lab[0], server.url(leader, ports[variant], measure.PAGE)
        first, before = busy_ns(node), busy_ns(node)
        requests = wrk.ask(leader, url, args.requests, args.connections)
        # What the first two readings differ by is the cost of one.
        each = (busy_ns(node) - before - (before - first)) / requests
        return {"requests_per_billion": 1e9 / each, "instructions_per_request": each}

    with contextlib.ExitStack() as stack:
        for variant, port in ports.items():
            stack.enter_context(leader.serving(variant, server.argv(leader, port), port))
            server.check(leader, port, measure.PAGE)
            wrk.ask(leader, server.url(leader, port, measure.PAGE), WARM_UP, args.connections)
        return compare.interleave(list(ports), args.rounds, one_run)


def over(link, args):
    nodes = sorted(EVENT_ISA, key=lambda isa: isa != args.leader)
    with measure.lab_leader(nodes, args.servers, [*COUNTING, *LINKS[link]]) as leader:
        for name in args.servers:
            server, title = SERVERS[name]
            runs = count(leader, server, args)
            title += f", 4 KB, {args.connections} connections; {args.leader} leads, {link} link"
            compare.report(f"instructions-{name}-{link}", title, runs, "requests_per_billion")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("--rounds", type=compare.positive, default=compare.ENOUGH_ROUNDS)
    add("--requests", type=compare.positive, default=10_000, help="in each run")
    add("--variants", nargs="+", choices=list(PREFIXES)[1:], default=["no-leak"])
    add("--servers", nargs="+", choices=list(SERVERS), default=list(SERVERS))
    add("--links", nargs="+", choices=list(LINKS), default=list(LINKS))
    add("--leader", choices=list(EVENT_ISA), default="arm64")
    add("--connections", type=compare.positive, default=50)
    add("--seconds", help='is ignored, so that "make bench" can give it to every benchmark')
    args = parser.parse_args()
    try:
        for link in args.links:
            over(link, args)
    except AssertionError as error:
        sys.exit(f"the benchmark failed: {error}")


if __name__ == "__main__":
    main()
