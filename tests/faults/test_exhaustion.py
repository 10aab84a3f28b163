# SPDX-License-Identifier: GPL-2.0
"""Many processes, failed allocations, a full disk and reloads of the module."""

import shlex
import subprocess

import pytest

from faults import leaks
from harness import mvx, wait_until
from switch import programs

LONG = 7200
FAILSLAB, FAIL_PAGES = "/sys/kernel/debug/failslab", "/sys/kernel/debug/fail_page_alloc"


def sizes(few, many):
    return pytest.mark.parametrize("count", [few, pytest.param(many, marks=pytest.mark.stress)])


@pytest.fixture
def lab(request, shared_lab, start_lab, lab_arguments):
    lab = (start_lab if "options" in lab_arguments else shared_lab)(**lab_arguments)
    users = leaks.users(lab)
    yield lab
    lab.end_processes()
    leaks.wait_clean(lab, users)
    leaks.assert_no_lost_memory(lab)


@pytest.fixture
def cases(lab):
    return programs.install(lab, programs.build("cases", programs.CASES, "-g"))


def modes(cases):
    """Commands that print "ready", and then one more line for each line of input."""
    echo = ["sh", "-c", "echo ready; while read line; do echo ready; done"]
    commands = [
        mvx.protected(*echo, timeout=600),
        programs.switching(cases, "keeps_memory"),
        mvx.protected(*echo, timeout=600, policy="strict", options=["--isolate"]),
        programs.switching(cases, "keeps_memory", options=["--isolate"]),
        ["popcorn", "run", "--isolate", "--", *echo],
    ]
    return [shlex.join(map(str, command)) for command in commands]


@sizes(5, 100)
def test_many_at_once(lab, cases, count):
    """Half of them are on each node, and all start in the same instant."""
    commands, crowds = modes(cases), []
    for node in lab:
        own = [commands[at % len(commands)] for at in range(node.index, count, len(lab.nodes))]
        starts = "".join(
            f"(flock -s /tmp/start true; flock -s /tmp/gate echo hop | {line} || echo failed) &\n"
            for line in own
        )
        script = f"""
            exec 8>/tmp/start 9>/tmp/gate; flock 8; flock 9; {{ {starts} }} 8>&- 9>&-
            echo set >&2; read start; flock -u 8; read go; flock -u 9; wait
        """
        crowds.append((node.spawn(script, stdin=subprocess.PIPE, bufsize=0), len(own)))
    for crowd, _ in crowds:
        crowd.wait_for(lambda c=crowd: "set" in c.errors, "the crowd to gather", LONG)
    for crowd, _ in crowds:
        crowd.stdin.write(b"\n")
    for crowd, size in crowds:
        crowd.wait_for(lambda c=crowd, n=size: c.output.count("\n") >= n, "all to start", LONG)
        assert crowd.output == "ready\n" * size, crowd.errors
    for crowd, _ in crowds:
        crowd.stdin.close()
    for crowd, size in crowds:
        assert crowd.wait(LONG) == 0
        assert (crowd.output.count("ready"), "failed" in crowd.output) == (2 * size, False)


@sizes(5, 1000)
def test_many_in_a_row(lab, cases, count):
    commands = modes(cases)
    once = "; ".join(f"echo hop | {command}" for command in commands)
    script = f"set -e; for round in $(seq {count // len(commands)}); do {once}; done"
    assert lab[0].run(script, timeout=LONG).stdout.count("ready") == 2 * count


def test_full_disk(lab):
    """The program hears of it, although its writes to the log are deferred."""
    node = lab[0]
    node.run("mkdir /tmp/small && mount -t tmpfs -o size=64k none /tmp/small")
    script = "exec >>/tmp/small/log; while printf %1000s; do :; done; exit 9"
    for prefix in ([], mvx.protected(), mvx.protected(policy="strict")):
        assert node.run(*prefix, "sh", "-c", script, check=False).returncode == 9
        assert node.run("wc -c </tmp/small/log && rm /tmp/small/log").stdout == "65536\n"
    wait_until(lambda: not node.run("umount /tmp/small", check=False).returncode, "umount")
    node.run("rmdir /tmp/small")


@pytest.mark.stress
@pytest.mark.parametrize("failing", [0, 1], ids=["leader", "follower"])
def test_failed_allocations(start_lab, failing):
    """One in 50 of the module's own allocations fails. No run may hang or give a wrong answer."""
    lab = start_lab(options=["--cpus=2", "--debug"])
    cases = programs.install(lab, programs.build("cases", programs.CASES, "-g"))
    users, outcomes = leaks.users(lab), set()
    script = """
        set -- $(grep ^popcorn /proc/modules) && start=$6
        for dir in %s %s; do
            printf '%%#x' $((start)) >$dir/require-start
            printf '%%#x' $((start + $2)) >$dir/require-end
            echo 4 >$dir/stacktrace-depth; echo N >$dir/ignore-gfp-wait
            echo 0 >$dir/verbose; echo -1 >$dir/times; echo $0 >$dir/probability
        done
        echo 0 >%s/min-order
    """ % (FAILSLAB, FAIL_PAGES, FAIL_PAGES)  # noqa: UP031
    lab[failing].run("bash", "-ec", script, "2")
    for command in modes(cases) * 20:
        lab.wait_linked()
        done = lab[0].run(f"echo hop | {command}", check=False)
        assert done.returncode or done.stdout.count("ready") == 2
        assert done.returncode != mvx.DIVERGED, lab[0].run("popcorn", "events").stdout
        outcomes.add(bool(done.returncode))
    lab[failing].run("bash", "-ec", script, "0")
    assert outcomes == {False, True}

    lab.wait_linked()
    for command in modes(cases):
        lab[0].run(f"echo hop | {command}")
    leaks.wait_clean(lab, users)
    leaks.assert_no_lost_memory(lab)


@pytest.mark.stress
def test_reloads(start_lab, lab_arguments):
    lab = start_lab(**lab_arguments)
    for number in range(100):
        node = lab[number % 2]
        node.run("kill $(cat /run/popcornd.pid); while pidof popcornd; do sleep 0.1; done")
        wait_until(lambda n=node: leaks.users([n]) == [0], "the module to have no users")
        node.run("rmmod", "popcorn")
        node.start_link()
        lab.wait_linked()
        assert node.run(*mvx.protected("echo", number)).stdout == f"{number}\n"
    leaks.assert_no_lost_memory(lab)
