# SPDX-License-Identifier: GPL-2.0
"""Each row of the manual's page on rebooting a follower."""

import subprocess

import pytest

from harness import mvx, outages, wait_until
from harness.lab import MODULE
from switch import programs


class Program:
    """It says "ready", and again for each line."""

    def __init__(self, node, *command):
        self.node, self.lines = node, 0
        script = 'echo $$; exec "$@"'
        self.process = node.spawn("sh", "-c", script, "sh", *command, stdin=subprocess.PIPE)
        self.process.wait_for_output("ready")
        self.pid = int(self.process.output.split()[0])

    def ask(self, line="stay"):
        """Returns its status afterwards. At "hop", one that can switch calls migrate()."""
        self.lines += 1
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()
        self.process.wait_for(lambda: self.process.output.count("ready") > self.lines, "an answer")
        return mvx.status(self.node, self.pid)


def leader(node, *options):
    script = "echo ready; while read -r line; do echo ready; done"
    return Program(node, *mvx.protected("sh", "-c", script, timeout=600, options=options))


def switcher(node):
    cases = programs.install(node.lab, programs.build("cases", programs.CASES, "-g"))
    return Program(node, *programs.switching(cases, "keeps_memory", options=["--rate", "0"]))


def drain(node, *arguments, status=0):
    """What it says of each process."""
    done = node.run("popcorn", "drain", *arguments, check=False)
    assert done.returncode == status, done.stderr
    rows = [line.split(None, 2) for line in done.stdout.splitlines()]
    return {int(row[0]): row[2] for row in rows if row[0].isdigit()}


def start_afresh(node):
    """All that a reboot does to the module. That it unloads shows that nothing is left there."""
    with outages.without_daemon(node):
        wait_until(lambda: not node.run("rmmod popcorn", check=False).returncode, "rmmod")
        node.run("insmod", MODULE)
    node.lab.wait_linked()


def test_the_only_follower(pair):
    pair.link()
    node = pair[0].node
    stops, continues = leader(node), leader(node, "--on-peer-loss", "continue")
    outcomes = {
        stops.pid: "is STOPPED with exit status 121",
        continues.pid: "goes on UNPROTECTED until it is restarted",
    }
    assert drain(node, "--dry-run", 1) == drain(node, 1, status=1) == outcomes
    assert stops.ask()["mode"] == continues.ask()["mode"] == "mvx"

    assert drain(node, "--force", "10.0.0.2") == outcomes
    assert (stops.process.wait(), continues.ask()["unprotected"]) == (mvx.PEER_LOST, "peer-lost")
    refused = node.run(*mvx.protected("true"), check=False)
    assert (refused.returncode, "offline: drained" in refused.stderr) == (mvx.NO_START, True)

    start_afresh(node.peer)
    assert continues.ask()["unprotected"] == "peer-lost"
    node.run(*mvx.protected("true"))


@pytest.mark.full
def test_mistakes_and_undo(pair):
    pair.link()
    node = pair[0].node
    for arguments, user, words in [
        (["0"], None, "is this node"),
        (["7"], None, "not the id or address"),
        (["nowhere"], None, "not the id or address"),
        (["--force", "--undo", "1"], None, "at most one"),
        ([], None, "name one node"),
        (["1"], "nobody", "needs root"),
    ]:
        done = node.run("popcorn", "drain", *arguments, user=user, check=False)
        assert done.returncode and words in done.stderr
    assert node.linked()

    assert drain(node, 1) == {}
    assert pair[0].peer().startswith("offline drained")
    pair[1].run(*mvx.protected("true"))
    drain(node, "--undo", 1)
    node.run(*mvx.protected("true"))


@pytest.mark.full
def test_switching_with_the_only_peer(pair):
    pair.link()
    node = pair[0].node
    program = switcher(node)
    program.ask("hop")
    outcome = {program.pid: "goes on at home, with switching OFF"}
    assert drain(node, 1, status=1) == drain(node, "--force", 1) == outcome
    start_afresh(node.peer)
    assert program.ask()["mode"] == "off"
    node.run(f"echo switch >/proc/{program.pid}/popcorn/mode")
    switches = mvx.status(node, program.pid)["switches"]
    assert program.ask("hop")["switches"] > switches


@pytest.mark.full
def test_with_a_spare_node_nothing_is_interrupted(start_lab):
    lab = start_lab(("x86-64", "arm64", "arm64"))
    events = mvx.Events(lab[0])
    led, switching = leader(lab[0], "--followers", "1,2"), switcher(lab[0])
    assert switching.ask("hop")["peer"] == 1
    assert drain(lab[0], 1) == {
        led.pid: "goes on protected by its other followers",
        switching.pid: "goes on switching with another node",
    }
    lab[1].power_off()

    for program, mode in ((led, "mvx"), (switching, "switch"), (leader(lab[0]), "mvx")):
        status = program.ask()
        assert (status["mode"], status["peer"]) == (mode, 2)
    assert events.one("follower-dropped")["followers"] == [2]

    switches = mvx.status(lab[0], switching.pid)["switches"]
    lab[0].run(f"echo 20 >/proc/{switching.pid}/popcorn/rate")
    wait_until(lambda: switching.ask()["switches"] > switches + 1, "a stay on the other node")
