# SPDX-License-Identifier: GPL-2.0
"""popcorn-lab up and down: nothing is left running, however they end."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import TOP, Lab, wait_until
from harness.lab import POPCORN_LAB, run


def processes(lab):
    """The supervisor and each QEMU have the lab's path among their arguments."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if os.fsencode(lab.path).replace(b",", b"") in entry.read_bytes().replace(b",", b""):
                found.append(int(entry.parent.name))
        except OSError:
            continue
    return found


@pytest.fixture
def idle(tmp_path):
    """A lab of one node that is not up."""
    lab = Lab(tmp_path, ["arm64"], link=False)
    yield lab
    lab.down()


def test_up_links_the_nodes(shared_lab):
    assert all(node.linked() for node in shared_lab())


@pytest.mark.full
def test_debug_kernels(start_lab):
    for node in start_lab(options=["--debug"]):
        assert "KernelAddressSanitizer initialized" in node.console()
        assert re.search(r"debug_locks: +1", node.read("/proc/lockdep_stats"))


def test_up_and_down_in_an_awkward_path(tmp_path):
    with Lab(tmp_path / ("a long, odd name " * 9), link=False, options=["--cpus=2"]) as lab:
        assert [node.run("nproc; ls -A /tmp").stdout for node in lab] == ["2\n"] * 2
        assert len(processes(lab)) == 3
        again = lab.cli("up", check=False)
        assert again.returncode == 1
        assert "already running" in again.stderr
        running = lab[0].spawn("echo ready; sleep 1000")
        running.wait_for_output("ready")
        lab.cli("down")
        assert processes(lab) == []
        assert running.wait() == 255
        assert "node 0 stopped" in running.errors
    assert "Linux version" in lab.cli("log", "0").stdout
    assert "no lab is running" in lab.cli("status", check=False).stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_interrupted_up(idle, name):
    with subprocess.Popen([POPCORN_LAB, *idle.up_arguments], env=idle.env) as up:
        wait_until(lambda: len(processes(idle)) >= 2, "QEMU to start")
        up.send_signal(signal.Signals[name])
    if name == "SIGKILL":
        wait_until(lambda: not processes(idle), "the lab to stop")
    else:
        assert (up.returncode, processes(idle)) == (130, [])


@pytest.mark.parametrize("cause", ["supervisor-killed", "owner-ended", "directory-deleted"])
def test_an_abandoned_lab_stops(idle, cause):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        idle.cli(*idle.up_arguments, f"--owner={owner.pid}")
        assert len(processes(idle)) == 2
        if cause == "supervisor-killed":
            os.kill(idle.status()["pid"], signal.SIGKILL)
        elif cause == "owner-ended":
            owner.stdin.close()
        else:
            shutil.rmtree(idle.path)
        wait_until(lambda: not processes(idle), "the lab to stop")


def test_a_port_in_use(idle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        forward = f"--forward={taken.getsockname()[1]}:80"
        done = idle.cli(*idle.up_arguments, "--nodes=arm64,x86-64", forward, check=False)
    assert done.returncode == 1
    assert "Could not set up host forwarding" in done.stderr
    assert processes(idle) == []


def test_a_dead_node_says_so(start_lab):
    lab = start_lab(["arm64"], link=False)
    lab[0].power_off()
    done = lab[0].run_by_cli("true", check=False)
    assert done.returncode == 255
    assert "node 0 is stopped; see 'popcorn-lab log 0'" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("up --nodes=arm64,mips", "unknown ISA 'mips'"),
        ("up --nodes=arm64,arm64,arm64,arm64,arm64", "at most 4"),
        ("up --cpus=0", "from 1 to 8"),
        ("up --memory=1G", "not a whole number"),
        ("up --share=/dev/null", "not a directory"),
        ("up --forward=80", "not HOSTPORT:PORT"),
        ("up --forward=70000:80", "from 1 to 65535"),
        ("up --tap=tap0", "not IFNAME=ADDR/PREFIX"),
        ("up --tap=tap0=10.0.0.9/24", "link uses 10.0.0.0/24"),
        ("up --tap=no-such-tap=192.168.7.2/24", "ip tuntap add no-such-tap"),
        ("link delay nan", "from 0 to 60000"),
        ("link down", "no lab is running"),
        ("add hello", "no lab is running"),
        ("exec 0 -- true", "no lab is running"),
    ],
)
def test_bad_requests(idle, arguments, message):
    done = idle.cli(*arguments.split(), check=False)
    assert done.returncode != 0
    assert message in done.stderr
    assert not idle.path.exists()


def test_installed_lab_boots_and_shows_a_failed_boot(idle, tmp_path):
    run(["make", "-C", TOP, "install-lab", f"DESTDIR={tmp_path}", "PREFIX=/opt"], timeout=600)
    installed = tmp_path / "opt/bin/popcorn-lab"
    env = {**idle.env, "POPCORN_CACHE": str(tmp_path / "no-cache")}
    run([installed, *idle.up_arguments], env=env)
    assert run([installed, "exec", "0", "--", "uname", "-m"], env=env).stdout == "aarch64\n"
    run([installed, "down"], env=env)

    init = tmp_path / "opt/lib/popcorn-lab/nodes/arm64/root/usr/lib/popcorn/lab/init"
    init.write_text("#!/bin/sh\necho this init is broken\n")
    done = run([installed, *idle.up_arguments], env=env, check=False)
    assert done.returncode == 1
    assert "this init is broken" in done.stderr
    assert "node 0 stopped while booting" in done.stderr
    assert processes(idle) == []
