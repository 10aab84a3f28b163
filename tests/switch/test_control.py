# SPDX-License-Identifier: GPL-2.0
"""Turning switching on and off, what is refused, and losing the peer."""

import re
import shutil
import subprocess

import pytest

from compiler.tools import SUFFIXES, binary, build_text, cc
from harness import wait_until
from harness.mvx import NO_START, PEER_LOST, Events, status
from harness.prometheus import promtool
from switch import programs
from switch.programs import half, switching

STILL = ["--rate", "0"]


class Keeper:
    """The scene that checks its memory for each line of input."""

    def __init__(self, node, *command):
        self.node, self.lines = node, 0
        script = 'echo $$; exec "$@" keeps_memory'
        self.process = node.spawn("sh", "-c", script, "sh", *command, stdin=subprocess.PIPE)
        self.process.wait_for_output("ready")
        self.pid = int(self.process.output.split()[0])

    def say(self, line):
        """Returns where it was."""
        self.lines += 1
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()
        self.process.wait_for(lambda: self.process.output.count("ready") > self.lines, "an answer")
        return self.process.output.split()[-2]

    def get(self, name):
        return self.node.read(f"/proc/{self.pid}/popcorn/{name}")

    def set(self, name, text, user=None):
        """Returns the error, if any."""
        path = f"/proc/{self.pid}/popcorn/{name}"
        done = self.node.run("dd", f"of={path}", "status=none", input=text, check=False, user=user)
        return done.stderr.rpartition(": ")[2].strip()


def test_off_brings_everything_home_and_the_peer_may_vanish(start_lab, cases_program):
    lab = start_lab()
    name, events = programs.install(lab, cases_program), Events(lab[0])
    toggled, control = Keeper(lab[0], half(lab[0], name)), Keeper(lab[0], half(lab[0], name))
    for keeper in (toggled, control):
        assert keeper.get("mode") == "off\n"
        assert not keeper.set("rate", "0") and not keeper.set("mode", "switch\n")
        assert keeper.get("mode") == "switch\n" and keeper.say("hop") == "away"

    # It is asleep in a forwarded read().
    assert not toggled.set("mode", "off") and toggled.get("mode") == "off\n"
    assert not toggled.set("mode", "switch") and toggled.say("hop") == "away"
    assert not toggled.set("mode", "off")
    lab[1].power_off()
    assert toggled.say("stay") == "home"

    assert control.process.wait() == PEER_LOST
    event = events.one("peer-lost")
    assert (event["pid"], event["node"]) == (control.pid, 1)
    assert toggled.say("stay") == "home"
    assert toggled.set("mode", "switch") == "Link has been severed"
    refused = lab[0].run(*switching(name, "interface"), check=False)
    assert refused.returncode == NO_START and "no node of the other ISA" in refused.stderr


@pytest.mark.parametrize("scene", ["spins_away", "sleeps_away"])
def test_killed_shadow_is_a_lost_peer(lab, cases, scene):
    node, events = lab[0], Events(lab[0])
    process = node.spawn(*switching(cases, scene, options=STILL))
    process.wait_for_output("ready")
    node.peer.run("kill", "-KILL", *programs.processes(node.peer, "shadow"))
    assert process.wait() == PEER_LOST
    assert "shadow process on node 1 was killed" in events.one("peer-lost")["message"]


@pytest.mark.full
def test_cut_link_stops_threads_on_both_nodes(start_lab, either_order, cases_program):
    lab = start_lab(either_order)
    name, events = programs.install(lab, cases_program), Events(lab[0])
    keeper = Keeper(lab[0], *switching(name, options=STILL))
    assert keeper.say("hop") == "away" and keeper.say("hop") == "home"
    spinner = lab[0].spawn(*switching(name, "spins_away", options=STILL))
    spinner.wait_for_output("ready")

    lab.cli("link", "down")
    assert (spinner.wait(), keeper.process.wait()) == (PEER_LOST, PEER_LOST)
    assert [event["kind"] for event in events.all() if event["pid"]] == ["peer-lost"] * 2
    wait_until(lambda: not programs.processes(lab[1], "shadow"), "the shadows to end")
    lab.cli("link", "up")
    lab.wait_linked()
    assert lab[0].run(*switching(name, "interface", options=STILL)).stdout == "left\nback\n"


def test_exit_status_from_away(lab, cases):
    for code in (0, 7):
        done = lab[0].run(*switching(cases, "exits", code, options=STILL), check=False)
        assert done.returncode == code


def test_stock_program_is_refused(lab):
    node = lab[0]
    done = node.run(*switching("touch", "/tmp/ran"), check=False)
    assert done.returncode == NO_START and "not built for switching" in done.stderr
    node.run("test ! -e /tmp/ran")

    events = Events(node)
    done = node.run("echo switch >/proc/$$/popcorn/mode || cat /proc/$$/popcorn/mode")
    assert done.stdout == "off\n" and "popcorn-clang" in events.one("start-failed")["message"]


def test_wrong_pairs_are_refused(lab, cases_program, tmp_path):
    def refusal(name):
        done = lab[0].run(*switching(f"/share/{name}", "interface"), check=False)
        assert (done.returncode, done.stdout) == (NO_START, "")
        return done.stderr

    other = build_text(tmp_path, "int main(void) { return 0; }", name="other")
    for name in ("lonely", "mixed"):
        shutil.copy(binary(cases_program, "aarch64"), lab.share / f"{name}_aarch64")
    shutil.copy(binary(other, "x86-64"), lab.share / "mixed_x86-64")
    cc("-fno-popcorn-align", "other.c", "-o", lab.share / "apart", cwd=tmp_path)
    assert "cannot run /share/lonely_x86-64" in refusal("lonely")
    assert "is from another build" in refusal("mixed")
    assert "without -fno-popcorn-align" in refusal("apart")


def test_other_half_must_not_be_a_strangers(lab, cases):
    for node in lab:
        node.run("cp", *(f"{cases}_{suffix}" for suffix in SUFFIXES), "/tmp")
    command = switching("/tmp/cases", "interface", options=STILL)
    lab[0].run(*command)
    lab[1].run("chown", "nobody", "/tmp/cases_x86-64")
    done = lab[0].run(*command, check=False)
    assert done.returncode == NO_START and "belongs to another user" in done.stderr
    for node in lab:
        node.run("rm /tmp/cases_*")


def test_exec_of_a_stock_program_stays_home_until_the_next(lab, cases):
    node, events = lab[0], Events(lab[0])
    script = f"grep -e ^mode -e ^pending /proc/$$/popcorn/status; exec {half(node, cases)} code"
    done = node.run(*switching(cases, "execs", "sh", "-c", script, options=STILL))
    assert done.stdout.startswith("mode: off\npending: switch\n0x")
    assert "not built for switching" in events.one("stays-home")["message"]


def test_writable_file_mapping_keeps_it_home(lab, cases):
    node, events = lab[0], Events(lab[0])
    node.run("mkdir -p /tmp/ramfs && mount -t ramfs none /tmp/ramfs && echo text >/tmp/ramfs/file")
    node.run(*switching(cases, "writable_file_mapping", "/tmp/ramfs/file", options=STILL))
    node.run("umount /tmp/ramfs")
    assert "writable shared mapping" in events.one("stays-home")["message"]


def test_seccomp_filter_sees_forwarded_calls(node, cases):
    node.run(*switching(cases, "filtered_call", options=STILL))


@pytest.mark.full
def test_metrics_are_in_base_units(lab, cases):
    Keeper(lab[0], *switching(cases, options=STILL))
    text = lab[0].run("popcorn status --prometheus").stdout
    promtool("check", "metrics", input=text)
    assert re.search(r"^popcorn_process_time_ratio_aarch64{.*} 1$", text, re.MULTILINE)


def test_settings(lab, cases):
    keeper = Keeper(lab[0], half(lab[0], cases))
    names = ("rate", "per_input", "probability", "points")
    assert [keeper.get(name) for name in names] == ["20\n", "0\n", "0\n", ""]
    assert not keeper.set("per_input", "12.5\n") and keeper.get("rate") == "0\n"
    assert not keeper.set("rate", " 0.250 ") and not keeper.set("probability", "0.0001")
    assert not keeper.set("points", "\ufeffchosen_function 50\r\n\r\n other_function\thome")
    good = ["0.25\n", "12.5\n", "0.0001\n", "chosen_function 50\nother_function home\n"]

    bad = {
        "rate": ["-1", "10001", "1e3", "0.0001", "1.", "fast", "9" * 40],
        "per_input": ["100.1", "50%"],
        "points": ["nowhere 5", "main", "main 101", "main 1\nmain 2", "x" * 200 + " 1"],
    }
    for name, values in bad.items():
        assert {keeper.set(name, value) for value in values} == {"Invalid argument"}
    assert [keeper.get(name) for name in names] == good
    assert not keeper.set("points", "\n") and keeper.get("points") == ""


def test_owner_may_raise_protection_but_not_lower_it(lab, cases):
    node = lab[0]
    drop = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    keeper = Keeper(node, *drop, half(node, cases))
    assert keeper.set("mode", "switch", user="daemon") == "Permission denied"
    assert not keeper.set("mode", "switch", user="nobody")
    assert not keeper.set("rate", "30", user="nobody")
    for name, value in (("mode", "off"), ("rate", "29"), ("points", "main home")):
        assert keeper.set(name, value, user="nobody") == "Operation not permitted"
    assert "NoNewPrivs:\t1" in node.read(f"/proc/{keeper.pid}/status")
    assert (status(node, keeper.pid)["mode"], keeper.get("rate")) == ("switch", "30\n")
    assert not keeper.set("rate", "1") and not keeper.set("mode", "off")


def test_root_program_cannot_shed_its_protection(lab, cases):
    lab[0].run(*switching(cases, "lowers_itself", options=["--rate", "20"]))

    victim = Keeper(lab[0], *switching(cases, options=STILL))
    script = f"echo off >/proc/{victim.pid}/popcorn/mode"
    assert lab[0].run(*switching(cases, "execs", "sh", "-c", script), check=False).returncode == 1
    assert victim.get("mode") == "switch\n"
    lab[0].run(script)
    assert victim.get("mode") == "off\n"


def test_settings_are_written_while_a_process_forks(lab):
    """Each round meets a new shell, which has no state yet, at a random point of its forks."""
    lab[0].run(
        """
        for round in $(seq 25); do
            sh -c 'while :; do (:); done' &
            usleep 20000
            echo 5 >/proc/$!/popcorn/rate && grep -qx 5 /proc/$!/popcorn/rate || exit
            kill $!
        done
        """
    )


def test_mistyped_function_gets_suggestions(lab, cases):
    def error(*options):
        done = lab[0].run(*switching(cases, "interface", options=options), check=False)
        assert (done.returncode, done.stdout) == (NO_START, "")
        return done.stderr

    assert "did you mean chosen_function" in error("--at", "chosen_funtcion:5")
    assert "did you mean other_function" in error("--home-at", "Other_func")
    assert "did you mean" not in error("--at", "zzzzzzzzzz")
    assert "from 0 to 100" in error("--at", "main:200")
    assert "--rate takes" in error("--rate", "-1")
    assert "choose one" in error("--mvx")
