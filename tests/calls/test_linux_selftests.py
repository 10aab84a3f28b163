# SPDX-License-Identifier: GPL-2.0
"""Linux's own selftests, built from its source: the same verdict protected as plain."""

import re

import pytest

from calls.running import DIVERGED, events, isolated, matrix, protected, run
from harness import BUILD
from popcorn_build import cache, kernel, steps

SAME = """
    exec/non-regular exec/null-argv exec/recursion-depth
    futex/functional/futex_wait_private_mapped_file futex/functional/futex_wait_uninitialized_heap
    ipc/msgque mount/nosymfollow-test
    net/af_unix/unix_connect net/bind_timewait net/bind_wildcard
    net/reuseaddr_conflict net/reuseport_dualstack net/sk_bind_sendto_listen
    net/sk_connect_zero_addr net/sk_so_peek_off net/socket net/tcp_inq
    pidfd/pidfd_open_test pidfd/pidfd_poll_test prctl/set-process-name
    proc/fd-001-lookup proc/fd-002-posix-eq proc/self proc/thread-self proc/proc-uptime-001
    proc/proc-loadavg-001 proc/setns-dcache
    timers/nanosleep timens/timerfd timens/clock_nanosleep timens/timer
    timens/futex tmpfs/bug-link-o-tmpfile
""".split()  # noqa: SIM905
SAMPLE = ["exec/non-regular", "net/socket", "proc/fd-002-posix-eq", "ipc/msgque"]
ARGUMENTS = {"pidfd/pidfd_poll_test": ["20"]}

# name: (the kind of event, or None; why the verdict differs)
EXCEPTIONS = {
    "core/close_range_test": (None, "calls clone3 with no fallback"),
    "core/unshare_test": (None, "calls clone3 with no fallback"),
    "futex/functional/futex_wait": ("unsupported", "uses System V shared memory"),
    "futex/functional/futex_wait_timeout": ("unsupported", "requeues to a PI futex"),
    "futex/functional/futex_wait_wouldblock": (None, "uses futex_waitv"),
    "kcmp/kcmp_test": ("divergence", "makes calls in printf's arguments, in the ISA's order"),
    "mm/map_fixed_noreplace": ("divergence", "prints addresses"),
    "mm/map_populate": ("unsupported", "writes to a shared file mapping"),
    "mm/mremap_dontunmap": ("unsupported", "writes to a shared file mapping"),
    "pidfd/pidfd_wait": (None, "calls clone3 with no fallback"),
    "proc/setns-sysvipc": ("unsupported", "uses System V shared memory"),
    "sigaltstack/sas": ("divergence", "prints the size of the ISA's signal frame"),
}
# Not run, since they have no steady verdict: timers/posix_timers spins until a signal comes,
# which is reported as unsupported, and futex/functional/futex_requeue races a 30 ms timeout.


def build(isa, name):
    top = kernel.source() / "tools/testing/selftests"
    compiler = BUILD / isa / "cc"
    flags = ["-O1", "-w", "-pthread", "-D_GNU_SOURCE=", f"-I{top}", f"-I{top}/futex/include"]
    flags += ["-idirafter", f"{top}/../../include"]

    def fill(into):
        steps.run([compiler, *flags, top / f"{name}.c", "-o", into / "program"])

    return cache.entry(f"selftests/{cache.key(name, compiler, *flags)}", fill) / "program"


def verdicts(node, name, policy):
    """Plain and protected: (the exit status, the result of each case)."""
    path = f"/tmp/selftests/{name}"
    for each in node.lab:
        each.write(path, build(each.isa, name).read_bytes(), 0o755)
    for prefix in ([], protected(policy)):
        done = run(node, *isolated(), *prefix, path, *ARGUMENTS.get(name, []), timeout=600)
        print(done.stdout[-4000:], done.stderr[-4000:])
        yield done.returncode, re.findall(r"^(?:not )?ok \d+", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(("name", "leader", "policy"), matrix(SAME, SAMPLE))
def test_same_verdict(lab, name, leader, policy):
    plain, under_mvx = verdicts(lab[leader], name, policy)
    assert plain[0] == 0
    assert under_mvx == plain


@pytest.mark.full
def test_same_verdict_only_if_output_is_not_held(node):
    """It expects bytes sent over loopback to have arrived when send() returns."""
    plain, under_mvx = verdicts(node, "net/af_unix/msg_oob", "strict")
    assert plain[0] == 0
    assert under_mvx == plain


@pytest.mark.full
@pytest.mark.parametrize("name", EXCEPTIONS)
def test_exception(node, name):
    kind, _ = EXCEPTIONS[name]
    before = events(node)
    plain, under_mvx = verdicts(node, name, "no-leak")
    kinds = {event["kind"] for event in events(node) if event not in before}
    assert plain[0] == 0
    assert under_mvx[0] != 0
    assert (under_mvx[0] == DIVERGED) == (kind == "divergence")
    assert kind in kinds if kind else not kinds
