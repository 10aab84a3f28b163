# SPDX-License-Identifier: GPL-2.0
"""Debian's lighttpd in the foreground, with its files on the leader alone."""

import contextlib
import hashlib
import random

import pytest

from harness import mvx, wrk

CONFIG = """\
server.document-root = "/tmp/www"
server.port = 80
"""
# A lighttpd that is slower than its client finds the next request ready every time, and would
# serve that one client a thousand times while the others time out.
FAIR_WHEN_SLOW = """\
server.max-keep-alive-requests = 10
server.max-keep-alive-idle = 120
"""
# Around a page, one part of a long call, and a batch.
SIZES = [0, 1, 4096, 65537, 262144, 262145, 3_000_000]
HUGE = 100_000_000

pytestmark = pytest.mark.one_leader


@contextlib.contextmanager
def lighttpd(lab, policy, sizes):
    """Yields the pid, and the digest of each file by its URL."""
    lab.add("lighttpd")
    leader = lab[0]
    digests = {}
    for size in sizes:
        data = random.Random(size).randbytes(size)
        leader.write(f"/tmp/www/{size}", data)
        digests[f"http://{lab.address}/{size}"] = hashlib.sha256(data).hexdigest()
    leader.write("/tmp/lighttpd.conf", CONFIG + (FAIR_WHEN_SLOW if policy == "strict" else ""))
    leader.peer.run("test ! -e /tmp/www && test ! -e /tmp/lighttpd.conf")

    events = mvx.Events(leader)
    command = mvx.protected("lighttpd", "-D", "-f", "/tmp/lighttpd.conf", policy=policy)
    server = leader.spawn(*command, port=80)
    [pid] = mvx.variants(leader)
    yield pid, digests

    assert server.poll() is None, server.errors
    # Graceful, so that it does not count connections that are still closing as errors.
    leader.run("kill", "-INT", pid)
    assert server.wait() == 0, server.errors
    assert events.all() == []
    leader.run("rm -r /tmp/www /tmp/lighttpd.conf")


def check_files(lab, digests):
    for url, digest in digests.items():
        body = lab.client("curl", "-sSf", "--noproxy", "*", url, text=False, timeout=600).stdout
        assert hashlib.sha256(body).hexdigest() == digest, url


@pytest.mark.parametrize("policy", mvx.POLICIES)
def test_files_and_load(tap_lab, policy, pytestconfig):
    with lighttpd(tap_lab, policy, SIZES) as (pid, digests):
        check_files(tap_lab, digests)
        wrk.load(tap_lab, f"http://{tap_lab.address}/4096", 3)
        status = mvx.status(tap_lab[0], pid)
        if policy == "strict":
            assert (status["waits"], status["held"]) == (status["calls"], 0)
        elif pytestconfig.getoption("--no-fast-paths"):
            assert status["calls"] > status["waits"] > status["held"] == 0
        else:
            assert status["held"] > status["waits"]


@pytest.mark.full
def test_a_huge_file(tap_lab):
    with lighttpd(tap_lab, "no-leak", [HUGE]) as (_, digests):
        check_files(tap_lab, digests)


@pytest.mark.full
@pytest.mark.parametrize("policy", mvx.POLICIES)
def test_a_minute_of_load(tap_lab, policy):
    with lighttpd(tap_lab, policy, [4096, HUGE]) as (_, digests):
        wrk.load(tap_lab, f"http://{tap_lab.address}/4096", 60)
        check_files(tap_lab, digests)
