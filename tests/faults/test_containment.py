# SPDX-License-Identifier: GPL-2.0
"""--on-divergence contain: servers under load, while a planted bug is triggered once a second."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from apps import protection
from harness import PROGRAMS, TOP, Lab, mvx, wait_until
from harness.lab import Process

from . import leaks
from .visitors import PAGES, TRIGGER_ADDRESS

HOME, PORT = "/tmp/contained", 8300
MARK = "PLANTED-"
CONTAIN = ("--on-divergence", "contain")
WORKERS = f"{PROGRAMS}/attacks/workers"
PLANT = f"LD_PRELOAD={PROGRAMS}/attacks/stale_pointer"
MODULES = "/usr/lib/apache2/modules"

FILES = {
    **PAGES,
    "planted": f"{MARK}12345678".encode(),
    **{f"poke/{isa}": f"POKE {isa}".encode() for isa in mvx.EVENT_ISA},
    "nginx.conf": f"""
        daemon off;
        user www-data;
        worker_processes 2;
        pid {HOME}/pid;
        events {{ }}
        http {{
            access_log {HOME}/access.log;
            keepalive_requests 1000000;
            server {{ listen {PORT}; root {HOME}; }}
        }}
    """.encode(),
    "apache.conf": f"""
        LoadModule mpm_prefork_module {MODULES}/mod_mpm_prefork.so
        LoadModule authz_core_module {MODULES}/mod_authz_core.so
        ServerName lab
        Listen {PORT}
        User www-data
        Group www-data
        StartServers 6
        Mutex file:{HOME}
        PidFile {HOME}/pid
        ErrorLog {HOME}/error.log
        DocumentRoot {HOME}
        EnableMMAP Off
        MaxKeepAliveRequests 0
        KeepAliveTimeout 120
    """.encode(),
}
SERVERS = {
    "workers": [WORKERS, PORT, "plain"],
    "nginx": ["env", PLANT, "nginx", "-e", f"{HOME}/error.log", "-c", f"{HOME}/nginx.conf"],
    "apache2": ["env", PLANT, "apache2", "-DFOREGROUND", "-f", f"{HOME}/apache.conf"],
}
STOCK = ["nginx", "apache2"]
NOTE = "an honest note.\0"

Event = dict[str, Any]


@dataclass
class Visit:
    answers: int
    errors: list[str]
    loot: list[str]


class Site:
    """Node 0 of a lab, with the pages."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.node = lab, lab[0]
        self.events = mvx.Events(self.node)
        self.poke, self.poke_peer = f"poke/{lab[0].isa}", f"poke/{lab[1].isa}"
        lab.client("ip", "address", "replace", f"{TRIGGER_ADDRESS}/24", "dev", "tap0")
        for name, data in FILES.items():
            self.node.write(f"{HOME}/{name}", data)

    def start(self, argv: Sequence[object], *options: object, policy: str = "no-leak") -> Process:
        """Without options, it is not protected."""
        prefix = mvx.protected(policy=policy, options=["--timeout=60", *options]) if options else []
        server: Process = self.node.spawn("env", "-C", HOME, *prefix, *argv, port=PORT)
        return server

    def visit(self, *paths: str, port: int = PORT) -> Visit:
        """Only the honest clients go to another port than the first."""
        argv = [sys.executable, "-m", "faults.visitors", self.lab.address, port, PORT, *paths]
        return Visit(**json.loads(self.lab.client(*argv, cwd=TOP / "tests", timeout=900).stdout))

    def divergences(self) -> list[Event]:
        events = [event for event in self.events.all() if event["kind"] != "unsupported"]
        assert {event["kind"] for event in events} <= {"divergence"}, events
        return events

    def costs(self) -> list[tuple[str | None, str | None]]:
        """Of each divergence, with the client that it names."""
        return [
            (event.get("contained") or event.get("not_contained"), event.get("client"))
            for event in self.divergences()
        ]


@pytest.fixture
def site(shared_lab: Callable[..., Lab], either_order: tuple[str, str]) -> Iterator[Site]:
    lab = shared_lab(either_order, tap=True)
    before = leaks.users(lab.nodes)
    yield Site(lab)
    lab.end_processes()
    leaks.wait_clean(lab.nodes, before)
    wait_until(lambda: not lab[0].listens_on(PORT), "the server to end")


def from_trigger(*costs: str) -> list[tuple[str, str]]:
    return [(cost, TRIGGER_ADDRESS) for cost in costs]


@pytest.mark.one_leader
@pytest.mark.parametrize(
    "policy", ["no-leak", pytest.param("strict", marks=pytest.mark.full)], ids=str
)
def test_a_forking_server_loses_only_what_was_touched(site: Site, policy: str) -> None:
    server = site.start(SERVERS["workers"], *CONTAIN, policy=policy)
    visit = site.visit("planted", site.poke, site.poke_peer, "pieces")
    assert (visit.errors, visit.loot) == ([], [""] * 4)
    assert site.costs() == from_trigger("connection", "process", "process", "connection")
    assert server.output.count("a worker was killed") == 2

    status = mvx.status(site.node, min(mvx.variants(site.node)))
    assert (status["mode"], status["contained"], status["contain_limit"]) == ("mvx", 4, 100)
    assert site.divergences()[0]["message"].endswith(f"; the client was {TRIGGER_ADDRESS}")


@pytest.mark.one_leader
def test_without_containment_it_leaks_or_all_is_lost(site: Site) -> None:
    with site.start(SERVERS["workers"]):
        visit = site.visit("planted")
    assert not visit.errors and MARK in visit.loot[0]
    wait_until(lambda: not site.node.listens_on(PORT), "the server to end")

    server = site.start(SERVERS["workers"], "--on-divergence", "stop")
    visit = site.visit("planted")
    assert visit.errors and visit.loot == [""]
    assert server.wait() == mvx.DIVERGED
    assert site.costs() == [(None, TRIGGER_ADDRESS)]


@pytest.mark.full
@pytest.mark.parametrize("policy", mvx.POLICIES)
@pytest.mark.parametrize("name", STOCK)
def test_a_stock_server_loses_only_the_connection(site: Site, name: str, policy: str) -> None:
    site.lab.add(name)
    site.start(SERVERS[name], *CONTAIN, policy=policy)
    assert not site.visit().errors
    before = protection.calls(site.node, name, policy)
    visit = site.visit(*["planted"] * 15)
    print(visit.answers, "honest answers")
    assert (visit.errors, visit.loot) == ([], [""] * 15)
    assert site.costs() == from_trigger(*["connection"] * 15)
    assert protection.grew(before, protection.calls(site.node, name, policy))


@pytest.mark.full
@pytest.mark.one_leader
@pytest.mark.parametrize("name", STOCK)
def test_a_stock_server_leaks_without_protection(site: Site, name: str) -> None:
    site.lab.add(name)
    site.start(SERVERS[name])
    (loot,) = site.visit("planted").loot
    pointer = int.from_bytes(loot.partition(MARK)[2].encode("latin-1"), "little")
    maps = site.node.run(f"grep 'r-xp.*stale_pointer' /proc/$(cat {HOME}/pid)/maps").stdout
    start, end = (int(address, 16) for address in maps.split()[0].split("-"))
    assert start <= pointer < end
    assert site.visit(site.poke).loot[0].endswith(f"POKE {site.node.isa}")


@pytest.mark.full
@pytest.mark.parametrize("name", STOCK)
def test_a_stock_server_has_no_second_worker_to_spend(site: Site, name: str) -> None:
    """Its workers share memory with the master."""
    site.lab.add(name)
    for path in (site.poke, site.poke_peer):
        seen = len(site.costs())
        server = site.start(SERVERS[name], *CONTAIN)
        assert site.visit(path).loot == [""]
        assert server.wait() == mvx.DIVERGED
        assert site.costs()[seen:] == from_trigger("first-process")
        wait_until(lambda: not site.node.listens_on(PORT), "the server to end")


@pytest.mark.one_leader
def test_a_worker_for_each_isa_gains_nothing(site: Site) -> None:
    """Each payload sets a shared flag in one variant. Together they would make the two agree."""
    paths = site.poke, site.poke_peer, "secret"
    with site.start([WORKERS, PORT, "pools"]):
        assert site.visit(*paths, port=PORT + 1).loot[-1].endswith("secret")
    wait_until(lambda: not site.node.listens_on(PORT), "the server to end")

    server = site.start([WORKERS, PORT, "pools"], *CONTAIN)
    visit = site.visit(*paths, port=PORT + 1)
    assert (visit.errors, visit.loot[:2]) == ([], ["", ""])
    assert visit.loot[2].endswith("denied")
    assert server.output == "pool 0 has ended\n" * 2
    assert site.costs() == from_trigger("process", "process")


@pytest.mark.full
@pytest.mark.parametrize("policy", mvx.POLICIES)
def test_a_shared_file_gets_no_differing_byte(site: Site, policy: str) -> None:
    site.node.run(f"rm -f {HOME}/pool?")
    server = site.start([WORKERS, PORT, "pools", f"{HOME}/pool"], *CONTAIN, policy=policy)
    bugs = "store", "spill", site.poke, site.poke_peer
    visit = site.visit("write", *bugs, "secret", "read", port=PORT + 1)
    assert (visit.errors, visit.loot[1:5]) == ([], [""] * 4)
    assert visit.loot[5].endswith("denied") and visit.loot[6].endswith(NOTE)
    assert site.node.read(f"{HOME}/pool0") == NOTE + "\0"
    assert server.output == "pool 0 has ended\n" * 4
    assert [cost for cost, _ in site.costs()].count("process") == 4
    # Whoever had the memory last need not be the one that stored to it.
    assert site.costs()[0] == ("process", None)


@pytest.mark.full
@pytest.mark.one_leader
@pytest.mark.parametrize("prefix", [f"{HOME}/pool", "/dev/shm/pool"])
def test_a_shared_file_gets_them_without_protection(site: Site, prefix: str) -> None:
    site.start([WORKERS, PORT, "pools", prefix])
    visit = site.visit("store", site.poke, "read", port=PORT + 1)
    stored = site.node.run(f"cat {prefix}0; rm {prefix}?", text=False).stdout.decode("latin-1")
    assert stored.startswith(MARK) and stored.endswith("\1")
    assert visit.loot[2].endswith(stored[:-1])


@pytest.mark.full
@pytest.mark.parametrize("prefix", [[], ["/dev/shm/pool"]], ids=["anonymous", "segment"])
def test_differing_bytes_in_memory_reach_no_client(site: Site, prefix: list[str]) -> None:
    """Such memory may hold pointers, so one worker stores them and the next is stopped."""
    site.node.run("rm -f /dev/shm/pool?")
    site.start([WORKERS, PORT, "pools", *prefix], *CONTAIN)
    paths = "store", "read", site.poke, site.poke_peer, "secret", "read"
    visit = site.visit(*paths, port=PORT + 1)
    assert (visit.errors, visit.loot[1:4]) == ([], [""] * 3)
    assert visit.loot[0].endswith("stored") and visit.loot[4].endswith("denied")
    assert visit.loot[5].endswith("\0" * len(NOTE))
    assert site.costs() == from_trigger("connection", "process", "process")
    for name in prefix:
        assert site.node.read(f"{name}0") == "\0" * (len(NOTE) + 1)


@pytest.mark.full
def test_the_tree_stops_if_the_first_process_shares_memory(site: Site) -> None:
    server = site.start([WORKERS, PORT, "shared"], *CONTAIN)
    assert site.visit("planted", site.poke).loot == ["", ""]
    assert server.wait() == mvx.DIVERGED
    assert site.costs() == from_trigger("connection", "first-process")


@pytest.mark.full
def test_the_oldest_process_of_a_daemon_counts_as_its_first(site: Site) -> None:
    script = f"{WORKERS} {PORT} shared & sleep 0.1; sleep 1000 & exit"
    daemon = mvx.protected("sh", "-c", script, timeout=60, options=CONTAIN)
    site.node.run("sh", "-c", '"$@" >/dev/null 2>&1', "sh", *daemon)
    wait_until(lambda: site.node.listens_on(PORT), "the server")
    assert site.visit(site.poke).loot == [""]
    assert site.costs() == from_trigger("first-process")
    wait_until(lambda: not mvx.variants(site.node), "the whole tree to end")


@pytest.mark.one_leader
def test_the_tree_stops_past_the_limit(site: Site) -> None:
    server = site.start(SERVERS["workers"], *CONTAIN, "--contain-limit", 2)
    assert site.visit("planted", site.poke, "planted").loot == [""] * 3
    assert server.wait() == mvx.DIVERGED
    assert site.costs() == from_trigger("connection", "process", "limit")


@pytest.mark.full
def test_a_variant_that_hangs_costs_its_process(site: Site) -> None:
    site.start(SERVERS["workers"], *CONTAIN, "--timeout=5")
    visit = site.visit(*(f"hang/{node.isa}" for node in site.lab))
    assert (visit.errors, visit.loot) == ([], ["", ""])
    assert [cost for cost, _ in site.costs()] == ["process", "process"]


@pytest.mark.full
def test_output_that_has_left_costs_the_process(site: Site) -> None:
    server = site.start(SERVERS["workers"], *CONTAIN, policy="no-exec")
    visit = site.visit("planted")
    assert not visit.errors and MARK in visit.loot[0]
    assert wait_until(site.costs, "the event") == from_trigger("process")
    assert server.poll() is None


@pytest.mark.full
def test_an_ipv6_client_is_named(site: Site) -> None:
    site.start(SERVERS["workers"], *CONTAIN)
    script = f"exec 3<>/dev/tcp/::1/{PORT}; printf 'GET /planted ' >&3; cat <&3"
    done = site.node.run("bash", "-c", script, check=False)
    assert (done.stdout, "reset by peer" in done.stderr) == ("", True)
    assert site.costs() == [("connection", "::1")]


@pytest.mark.full
def test_a_backend_is_not_named_as_a_client(site: Site) -> None:
    site.start(SERVERS["workers"])
    script = f"""
        exec 3<>/dev/tcp/127.0.0.1/{PORT}; printf 'GET /secret ' >&3; read -r <&3
        printf %.200s "$(</proc/self/maps)" >&3
    """
    site.node.run(*mvx.protected("bash", "-c", script, options=CONTAIN), check=False)
    assert {client for _, client in site.costs()} == {None}


@pytest.mark.full
def test_a_divergence_counts_once_with_two_followers(start_lab: Callable[..., Lab]) -> None:
    site = Site(start_lab(("arm64", "x86-64", "x86-64"), tap=True))
    site.start(SERVERS["workers"], *CONTAIN, "--followers=1,2")
    visit = site.visit(*["planted", site.poke, "pieces", site.poke_peer] * 2)
    assert (visit.errors, visit.loot) == ([], [""] * 8)
    assert site.costs() == from_trigger(*["connection", "process"] * 4)


@pytest.mark.stress
def test_the_default_limit_is_reached_and_nothing_is_left(site: Site) -> None:
    server = site.start(SERVERS["workers"], *CONTAIN)
    paths = ["planted", site.poke, "pieces", site.poke_peer] * 25
    visit = site.visit(*paths)
    assert (visit.errors, visit.loot) == ([], [""] * 100)
    assert site.visit("planted").errors and server.wait() == mvx.DIVERGED
    assert site.costs() == from_trigger(*["connection", "process"] * 50, "limit")
    leaks.assert_no_lost_memory(site.lab.nodes)
