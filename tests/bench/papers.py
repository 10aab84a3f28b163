# SPDX-License-Identifier: GPL-2.0
"""Each paper's experiments, in our terms, with the figures that it published."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from compiler import recipes

from . import diversity, servers
from .leader import HOME

PAIR = ("arm64", "x86-64")
POLICIES = ("strict", "no-leak", "no-exec", "relaxed")
PROBABILITIES = (0.01, 0.1, 1)
VARIANTS = (2, 3, 4)
SSH_MEGABYTES = (1, 20)
# More would keep an emulated server busy whatever the delay to its clients.
CONNECTIONS = 10


class Experiment(NamedTuple):
    """MEASURE takes a Measurer and returns summaries by case, or without NODES rows of text."""

    name: str
    title: str
    measure: Callable
    published: str
    nodes: tuple = PAIR
    packages: tuple = ()
    # What the cases are, if they are a sweep.
    axis: str | None = None


class Paper(NamedTuple):
    title: str
    ran_on: str
    experiments: list


def stock(server):
    return lambda leader: server()


def pair(package, server, option=""):
    def install(leader):
        program = recipes.build(package, option)
        return server(leader.install_pair(program, f"{program.name}{'-bare' * bool(option)}"))

    return install


def nginx(program="nginx"):
    return servers.Nginx(1, program, logs=True)


@contextlib.contextmanager
def client_delay(leader, ms):
    if ms:
        leader.lab.cli("client", "delay", ms)
    yield
    if ms:
        leader.lab.cli("client", "delay", 0)


def served(name, make_server, variants, delays=(0,)):
    """Only a lab's clients can be delayed."""

    def measure(bench):
        cases = {}
        with bench.serving(make_server(bench.leader), ["plain", *variants]) as case:
            for ms in delays if bench.leader.lab else (0,):
                with client_delay(bench.leader, ms):
                    title = f"{ms} ms to the client"
                    cases[title] = case(f"{name}-{ms}ms", f"{name}, {title}", CONNECTIONS)
        return cases

    return measure


def calls(policies):
    def measure(bench):
        variants, cases = ["plain", *policies], {}
        for node in bench.leader.nodes:
            node.write("copied", bytes(16 << 10))
        bench.leader.write("alone", bytes(16 << 10))
        for name, how in (("copied", "the follower's own copy"), ("alone", "data sent")):
            title = f"read of 16 KiB, {how}"
            cases |= bench.call(f"read-{name}", title, variants, "pread", 2500, f"{HOME}/{name}")
        for name in ("getcwd", "sched_yield"):
            cases |= bench.call(name, name, variants, name, 20_000)
        return cases

    return measure


def lighttpd_with_copies(bench):
    """The page is large enough for a follower's copy to be used, if it has one."""
    cases, size = {}, 128 << 10
    for copied, title in enumerate(("data sent", "the follower's own copy")):
        server = servers.Lighttpd(copies=copied)
        with bench.serving(server, ["plain", "strict", "relaxed"]) as case:
            name = f"lighttpd-copies-{copied}"
            cases[title] = case(name, f"lighttpd, {title}", CONNECTIONS, size)
    return cases


def gadgets_and_layouts():
    rows = []
    for package, build in itertools.product(diversity.STOCK, diversity.BUILDS):
        shares, _ = diversity.measure(package, build)
        rows = rows or [["", *shares]]
        cells = (f"{count / total:.1%} ({count} of {total})" for count, total in shares.values())
        rows.append([f"{package}, {build}", *cells])
    return rows


def followers(count, policy):
    """The leader is node 0."""
    nodes = ",".join(map(str, range(1, count)))
    return f"--mvx --timeout 60 --policy {policy} --followers {nodes}"


def with_followers(name, make_server):
    def measure(bench):
        cases, server = {}, make_server(bench.leader)
        for count in (n for n in VARIANTS if n <= len(bench.leader.nodes)):
            names = {"plain": "plain"} | {followers(count, policy): policy for policy in POLICIES}
            with bench.serving(server, list(names)) as case:
                summary = case(f"{name}-{count}", f"{name}, {count} variants", CONNECTIONS)
            cases[count] = {names[variant]: row for variant, row in summary.items()}
        return cases

    return measure


def mvarmor_experiments():
    bare = "-fno-popcorn-follower-heap"
    published = {"nginx": "41% slower.", "lighttpd": "70% slower."}
    programs = {"nginx": nginx, "lighttpd": servers.Lighttpd, "beanstalkd": servers.Beanstalkd}
    rows = [("bind", "BIND, stock", stock(servers.Bind), ("bind9",))]
    for package, server in programs.items():
        rows += [
            (package, f"{package}, with the hardened heap", pair(package, server), ()),
            (f"{package}-bare", f"{package}, without it", pair(package, server, bare), ()),
        ]
    for name, title, make_server, packages in rows:
        measure = with_followers(name, make_server)
        nodes = (*PAIR, *PAIR[::-1])
        yield Experiment(name, title, measure, published.get(name, ""), nodes, packages, "variants")


ISOLATED = ["plain", "--isolate"]


def transfers(bench):
    with (
        tempfile.TemporaryDirectory() as folder,
        bench.serving(servers.Sshd(folder), ISOLATED) as case,
    ):
        return {
            f"{size} MB": case(f"ssh-{size}", f"ssh, {size} MB", 1, size * 1_000_000)
            for size in SSH_MEGABYTES
        }


def microbenchmarks(bench):
    cases = {}
    for name, count in {"read": 200_000, "getcwd": 200_000, "fault": 2000, "fork": 200}.items():
        cases |= bench.call(name, name, ISOLATED, name, count)
    return cases


def compression(bench):
    alone = [bench.leader]
    cases = bench.compress(2, ISOLATED, alone)
    command = f"7zz a -mmt=1 -txz -so -an {bench.text(1)} | wc -c"
    return cases | bench.timed("7zip", "7-Zip of 1 MB", ISOLATED, command, alone)


SWITCHING = [f"--switch --probability {percent}" for percent in PROBABILITIES]
MVX = ["plain", "no-leak"]
TWINS = ("x86-64", "x86-64")
DMON_SERVERS = "4.5 to 6.7 times the time at 0 ms, and 1.0 to 1.5 times at 2 ms, over its servers."
WAITING = ("strict", "no-leak")

PAPERS = {
    "hetersec": Paper(
        "HeterSec (RAID 2020)",
        "an x86-64 and an ARM64 machine, with Popcorn Linux",
        [
            Experiment(
                "nginx",
                "nginx against the chance of a switch at each function entry",
                served("nginx", pair("nginx", nginx), SWITCHING, (0, 10, 40)),
                "10 to 20% slower at 10 ms. 11% of native with up to 5 switches a request.",
            ),
            Experiment(
                "redis",
                "Redis against the chance of a switch at each function entry",
                served("redis", pair("redis", servers.Redis), SWITCHING, (0, 10, 40)),
                "15% slower at 10 ms, and 2% at 40 ms.",
            ),
            Experiment("kernels", "nbench-style kernels under MVX", lambda b: b.compute(MVX), ""),
            Experiment("gzip-5", "gzip of 5 MB under MVX", lambda b: b.compress(5, MVX), ""),
            Experiment(
                "gzip-200",
                "gzip of 200 MB under MVX",
                lambda bench: bench.compress(200, MVX),
                "gzip is 10% slower.",
            ),
            Experiment(
                "lighttpd",
                "lighttpd under MVX",
                served("lighttpd", stock(servers.Lighttpd), ["no-leak"]),
                "Half of native throughput, comparing only the calls' numbers.",
                packages=("lighttpd",),
            ),
        ],
    ),
    "dmon": Paper(
        "DMON (DIMVA 2020)",
        "an x86-64 and a 32-bit ARM machine, with a ptrace monitor",
        [
            Experiment(
                "calls",
                "Single calls: synchronous (strict) and asynchronous (no-leak) checking",
                calls(WAITING),
                "With local copies and asynchronous checking, read takes 15 times the time "
                "and getcwd 33 times.",
            ),
            Experiment(
                "nginx",
                "nginx",
                served("nginx", stock(nginx), WAITING, (0, 2)),
                DMON_SERVERS,
                packages=("nginx",),
            ),
            Experiment(
                "lighttpd",
                "lighttpd",
                served("lighttpd", stock(servers.Lighttpd), WAITING, (0, 2)),
                f"5.4 times the time. {DMON_SERVERS}",
                packages=("lighttpd",),
            ),
            Experiment(
                "redis",
                "Redis",
                served("redis", pair("redis", servers.Redis), WAITING, (0, 2)),
                f"6.7 times the time. {DMON_SERVERS}",
            ),
            Experiment(
                "diversity",
                "Gadgets that survive on both ISAs, and struct layouts that differ",
                gadgets_and_layouts,
                "Under 3.3% of gadgets survive, against 32-bit ARM.",
                nodes=(),
            ),
        ],
    ),
    "dmvx": Paper(
        "dMVX (EuroSec 2021)",
        "two x86-64 machines on 100 GbE",
        [
            Experiment(
                "calls",
                "Single calls",
                calls(("strict", "relaxed")),
                "getcwd takes 2.79 times the time.",
                TWINS,
            ),
            Experiment(
                "lighttpd",
                "lighttpd, 4 KB",
                served("lighttpd", stock(servers.Lighttpd), ("strict", "relaxed")),
                "3.1% slower, with socket writes unchecked.",
                TWINS,
                ("lighttpd",),
            ),
            Experiment(
                "copies",
                "lighttpd, 128 KB, with and without selective replication",
                lighttpd_with_copies,
                "",
                TWINS,
                ("lighttpd",),
            ),
        ],
    ),
    "mvarmor": Paper(
        "MvArmor (DSN 2016)",
        "one x86-64 machine, with every variant on it",
        list(mvarmor_experiments()),
    ),
    "riprh": Paper(
        "RIP-RH (AsiaCCS 2019)",
        "one x86-64 machine, with Linux 4.10",
        [
            Experiment(
                "ssh",
                "Downloads from an isolated OpenSSH server",
                transfers,
                "Up to 3.4% slower.",
                packages=("openssh-server",),
            ),
            Experiment(
                "micro",
                "System calls and memory",
                microbenchmarks,
                "Its benchmark suites are 0.4 to 2.7% slower.",
            ),
            Experiment(
                "compression",
                "Compression",
                compression,
                "7-Zip is 13.4% slower.",
                packages=("7zip",),
            ),
        ],
    ),
}
