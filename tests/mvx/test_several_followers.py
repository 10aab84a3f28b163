# SPDX-License-Identifier: GPL-2.0
"""Several followers, of either ISA."""

import subprocess

import pytest

from harness import PROGRAMS, mvx, outages, wait_until

THREE = ("x86-64", "arm64", "x86-64")
FOUR = (*THREE, "arm64")


@pytest.fixture(scope="module", params=[THREE, pytest.param(FOUR, marks=pytest.mark.full)], ids=len)
def nodes(request, new_lab):
    with new_lab(request.param) as lab:
        yield lab


def followed_by_all(lab, *command, timeout=60):
    followers = ",".join(str(node.index) for node in lab.nodes[1:])
    return mvx.protected(*command, options=["--followers", followers], timeout=timeout)


def test_nothing_runs_until_all_agree(nodes):
    leader, last = nodes[0], nodes.nodes[-1]
    script = "echo ready | cat; read go; : >/tmp/agreed"
    shell = leader.spawn(*followed_by_all(nodes, "sh", "-c", script), stdin=subprocess.PIPE)
    shell.wait_for_output("ready")
    wait_until(lambda: all(len(mvx.variants(node)) == 1 for node in nodes), "a shell on each node")
    [pid], [follower] = mvx.variants(leader), mvx.variants(last)
    assert mvx.status(leader, pid)["followers"] == "1,2,3"[: 2 * last.index - 1]

    last.run("kill", "-STOP", follower)
    shell.stdin.close()
    wait_until(lambda: "openat" in mvx.status(leader, pid)["waited_on"], "the leader to wait")
    assert leader.run("test -e /tmp/agreed", check=False).returncode == 1
    last.run("kill", "-CONT", follower)
    assert shell.wait() == 0
    leader.run("rm /tmp/agreed")


def test_the_event_names_the_variant_that_disagreed(nodes):
    for node in nodes:
        node.run("cp", "/bin/false" if node.index == 2 else "/bin/true", "/tmp/program")
    events = mvx.Events(nodes[0])
    done = nodes[0].run(*followed_by_all(nodes, "/tmp/program"), check=False)
    event = events.one("divergence")
    assert (done.returncode, event["node"], event["variants"][1]["node"]) == (mvx.DIVERGED, 2, 2)
    nodes[0].run(*mvx.protected("/tmp/program", options=["--followers", "arm64"]))


def test_an_exec_that_one_follower_cannot_make_fails_in_all(nodes):
    for node in nodes.nodes[:2]:
        node.run("cp /bin/true /tmp/not-everywhere")
    events = mvx.Events(nodes[0])
    script = "shopt -s execfail; exec /tmp/not-everywhere; echo went on"
    assert nodes[0].run(*followed_by_all(nodes, "bash", "-c", script)).stdout == "went on\n"
    assert "is missing on node" in events.one("start-failed")["message"]


def start_echo(nodes, timeout=60):
    """Each line makes it fork, exec and read a file in large pieces."""
    script = 'echo ready; while read -r line; do cksum /bin/dash >/dev/null; "$line"; echo $?; done'
    command = followed_by_all(nodes, "sh", "-c", script, timeout=timeout)
    shell = nodes[0].spawn(*command, stdin=subprocess.PIPE, bufsize=0)
    shell.wait_for_output("ready")
    return shell


def ask(shell, program="/bin/true"):
    lines = shell.output.count("\n")
    shell.stdin.write(f"{program}\n".encode())
    shell.wait_for(lambda: shell.output.count("\n") > lines, "an answer")
    return shell.output.split()[-1]


def kill_followers(node):
    node.run("kill", "-KILL", *mvx.variants(node))


def kinds(events):
    return [(event["kind"], event["node"]) for event in events.all() if event["pid"]]


def test_a_lost_follower_is_dropped_while_one_of_another_isa_is_left(nodes):
    events, shell = mvx.Events(nodes[0]), start_echo(nodes)
    [pid] = mvx.variants(nodes[0])
    # It is behind, so that output waits for it alone.
    nodes[2].run("kill", "-STOP", *mvx.variants(nodes[2]))
    shell.stdin.write(b"/bin/false\n")
    kill_followers(nodes[2])
    shell.wait_for_output("ready\n1\n")
    assert ask(shell) == "0"

    left = [1, 3][: len(nodes.nodes) - 2]
    event, status = events.one("follower-dropped"), mvx.status(nodes[0], pid)
    assert (event["node"], event["followers"], event["pid"]) == (2, left, pid)
    assert (status["mode"], str(status["followers"])) == ("mvx", ",".join(map(str, left)))

    for index in left:
        kill_followers(nodes[index])
    assert shell.wait() == mvx.PEER_LOST
    assert kinds(events)[-1] == ("peer-lost", left[-1])
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")


def test_a_follower_of_the_leaders_isa_is_not_enough(nodes):
    events, shell = mvx.Events(nodes[0]), start_echo(nodes)
    others = [node for node in nodes if node.isa != nodes[0].isa]
    for node in others:
        kill_followers(node)
    assert shell.wait() == mvx.PEER_LOST
    assert kinds(events)[-1] == ("peer-lost", others[-1].index)
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")


def test_the_followers_that_are_left_still_catch_a_divergence(nodes):
    for node in nodes:
        node.run("cp", "/bin/false" if node.index == 1 else "/bin/true", "/tmp/program")
    events, shell = mvx.Events(nodes[0]), start_echo(nodes)
    kill_followers(nodes[2])
    shell.stdin.write(b"/tmp/program\n")
    assert (shell.wait(), shell.output) == (mvx.DIVERGED, "ready\n")
    assert kinds(events) == [("follower-dropped", 2), ("divergence", 1)]
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")


def start_counter(nodes, timeout=60):
    nodes[0].write("/tmp/counter", "0")
    program = f"{PROGRAMS}/programs/shared_counter"
    command = followed_by_all(nodes, program, "/tmp/counter", timeout=timeout)
    counter = nodes[0].spawn(*command, stdin=subprocess.PIPE, bufsize=0)
    counter.wait_for_output("ready")
    assert (ask(counter, ""), nodes[0].read("/tmp/counter")) == ("2", "2")
    return counter


def finish_counter(nodes, counter, events):
    assert (ask(counter, ""), nodes[0].read("/tmp/counter")) == ("6", "6")
    counter.stdin.close()
    assert (counter.wait(), kinds(events)) == (0, [("follower-dropped", 2)])
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")


def test_shared_memory_goes_on_without_a_dropped_follower(nodes):
    events, counter = mvx.Events(nodes[0]), start_counter(nodes)
    [follower] = mvx.variants(nodes[2])
    nodes[2].run("kill", "-STOP", follower)
    counter.stdin.write(b"\n")
    nodes[2].run("kill", "-KILL", follower)
    counter.wait_for_output("4")
    finish_counter(nodes, counter, events)


@pytest.mark.full
def test_stores_that_wait_for_a_silent_follower_are_written_once_it_is_dropped(nodes):
    events, counter = mvx.Events(nodes[0]), start_counter(nodes, timeout=4)
    with outages.cut(9, [(nodes[0], nodes[2]), (nodes[2], nodes[0])]):
        assert (ask(counter, ""), nodes[0].read("/tmp/counter")) == ("4", "4")
    nodes.wait_linked()
    finish_counter(nodes, counter, events)


@pytest.mark.full
def test_a_follower_that_hangs_is_a_divergence_and_one_that_is_cut_off_is_dropped(nodes):
    events, shell = mvx.Events(nodes[0]), start_echo(nodes, timeout=4)
    nodes[2].run("kill", "-STOP", *mvx.variants(nodes[2]))
    shell.stdin.write(b"/bin/true\n")
    assert (shell.wait(), kinds(events)) == (mvx.DIVERGED, [("divergence", 2)])

    events, shell = mvx.Events(nodes[0]), start_echo(nodes, timeout=4)
    with outages.cut(9, [(nodes[0], nodes[2]), (nodes[2], nodes[0])]):
        assert ask(shell) == "0"
    nodes.wait_linked()
    assert (ask(shell), kinds(events)) == ("0", [("follower-dropped", 2)])
    assert "node 2 has been silent" in events.one("follower-dropped")["message"]
    shell.stdin.close()
    assert shell.wait() == 0
    wait_until(lambda: not any(mvx.variants(node) for node in nodes), "every variant to go")
