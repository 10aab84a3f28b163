# SPDX-License-Identifier: GPL-2.0
"""Debian's servers give the right answers under protection, and raise no alarm."""

import pytest

from apps.protection import matrix, protected
from apps.servers import Beanstalkd, Bind, Lighttpd, Memcached, Nginx, Proftpd
from harness import wait_until, wrk


def lines(server, path):
    return server.node.read(f"{server.home}/{path}").splitlines()


@matrix(sample=0)
def test_nginx(serve):
    nginx = serve(Nginx)
    node, home, url = nginx.node, nginx.home, f"http://{nginx.lab.address}:{nginx.port}"
    master = nginx.main_pid()
    first_workers = set(nginx.calls()) - {master}
    assert len(first_workers) == 2
    load = nginx.load()
    load.wait_for_rounds(3)

    node.run(f"mv {home}/run/access.log {home}/run/access.log.1")
    nginx.signal("USR1")
    load.wait_for(lambda: node.run(f"cat {home}/run/access.log", check=False).stdout, "a new log")

    node.write(f"{home}/nginx.conf", nginx.config(generation=1))
    nginx.signal("HUP")
    load.wait_for(lambda: not first_workers & set(nginx.calls()), "the old workers to end", 180)
    before = nginx.calls()
    assert len(before) == 3 and master in before
    load.wait_for_rounds(3)
    load.finish()
    assert sum(nginx.calls().values()) > sum(before.values())

    # No request is missing from the logs, or in them twice.
    def logged():
        return len(lines(nginx, "run/access.log.1") + lines(nginx, "run/access.log"))

    wait_until(lambda: logged() >= load.rounds * Nginx.Client.REQUESTS, "the last line of the log")
    assert logged() == load.rounds * Nginx.Client.REQUESTS
    assert nginx.lab.client("curl", "-sS", f"{url}/generation").stdout == "1"
    wrk.load(nginx.lab, f"{url}/small", seconds=2, connections=10)
    severe = ("[crit]", "[alert]", "[emerg]")
    assert not [line for line in lines(nginx, "run/error.log") if line.split()[2] in severe]


@matrix(sample=1)
def test_lighttpd_daemon_with_cgi(serve):
    lighttpd = serve(Lighttpd)
    assert lighttpd.main_pid() in lighttpd.exercise(rounds=6)
    status = lighttpd.node.read(f"/proc/{lighttpd.main_pid()}/status")
    assert "\nPPid:\t1\n" in status and "\nUid:\t33\t33\t33\t33\n" in status


@pytest.mark.two_cpus
@matrix(sample=2)
def test_memcached(serve):
    memcached = serve(Memcached)
    memcached.exercise(rounds=8)
    threads = memcached.node.run(f"cat /proc/{memcached.main_pid()}/task/*/comm").stdout
    assert threads.split().count("mc-worker") == 4


@matrix(sample=None)
def test_beanstalkd(serve):
    """In "make test", the short soak has it."""
    serve(Beanstalkd).exercise(rounds=12)


@matrix(sample=2)
def test_proftpd(serve):
    proftpd = serve(Proftpd)
    proftpd.exercise(rounds=2)
    assert proftpd.node.run(f"stat -c '%s %U' {proftpd.home}/files/file0").stdout == (
        "150000 www-data\n"
    )
    assert any("/files/file0 b _ o r tester" in row for row in lines(proftpd, "state/transfer.log"))
    # mod_delay stores each login's time through a shared mapping, after a count of those.
    table = proftpd.node.read(f"{proftpd.home}/state/delay", text=False)
    assert int.from_bytes(table[table.index(b"ftp\0") + 16 :][:4], "little") >= 2


@matrix(sample=0)
def test_bind(serve):
    serve(Bind).exercise(rounds=4)


@pytest.mark.full
@pytest.mark.parametrize(("leader", "policy"), [("x86-64", "no-leak")])
def test_binds_banner_is_a_real_difference(leading, policy):
    """A limit that the manual states: it logs the options that it was built with."""
    leading.lab.add(*Bind.packages)
    command = protected(policy, "named", "-g", "-c", "/dev/null")
    assert leading.run(*command, check=False).returncode == 120
    (event,) = leading.events.take()
    assert (event["kind"], event["syscall"], event["argument"]) == ("divergence", "write", 2)
