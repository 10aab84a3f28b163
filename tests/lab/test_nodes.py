# SPDX-License-Identifier: GPL-2.0
"""What a node has when it is up."""

import re
import socket
import time

import pytest

from harness import TOP


def test_popcorn_files(lab):
    keys = {node.read("/etc/popcorn/key") for node in lab}
    assert len(keys) == 1
    assert re.fullmatch(r"[0-9a-f]{64}\n", keys.pop())
    for node in lab:
        assert node.run("stat -c '%a %U' /etc/popcorn/key").stdout == "600 root\n"
        assert node.read("/etc/popcorn/nodes") == "10.0.0.1 trusted\n10.0.0.2 trusted\n"


def test_users_and_tools(node):
    assert node.run("id -u nobody; id -u www-data; id -u popcorn").stdout == "65534\n33\n900\n"
    assert node.run("id", "-un", user="nobody").stdout == "nobody\n"
    assert node.run("readlink -f /bin/sh").stdout == "/usr/bin/dash\n"
    assert "GNU coreutils" in node.run("cat --version").stdout
    assert "write(1" in node.run("strace echo hello").stderr
    assert node.run("echo a b | awk '{ print $2 }'").stdout == "b\n"


def test_cpus_have_what_servers_have(lab):
    """The kernel lists a feature only if it also saves its registers."""
    wanted = {
        "arm64": {"aes", "pmull", "asimd", "atomics"},
        "x86-64": {"aes", "pclmulqdq", "sse4_1", "sse4_2", "avx2", "fma"},
    }
    for node in lab:
        assert wanted[node.isa] <= set(node.read("/proc/cpuinfo").split())
    # glibc chooses its code by these levels.
    assert "x86-64-v3 (supported" in lab["x86-64"].run("ld.so", "--help").stdout


def test_clock_is_set(node):
    assert abs(int(node.run("date +%s").stdout) - time.time()) < 600


@pytest.mark.full
def test_translations_do_not_pile_up(start_lab, tmp_path):
    """Each run leaves 3,000 in QEMU, and with a million a node locks up when it moves libc."""
    monitor = tmp_path / "monitor"
    options = ["--qemu=-monitor", f"--qemu=unix:{monitor},server,nowait"]
    lab = start_lab(["arm64"], link=False, options=options)
    lab[0].run("for run in $(seq 150); do ls /; done")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(monitor))
        connection.sendall(b"info jit\n")
        count = next(line for line in connection.makefile() if line.startswith("TB count"))
    assert int(count.split()[-1]) < 300_000


def test_share_is_common_and_the_rest_is_private(lab):
    (lab.share / "from-host").write_text("1")
    lab[0].run("cat /share/from-host | tee /share/from-node /tmp/mine /etc/mine")
    assert lab[1].read("/share/from-node") == (lab.share / "from-node").read_text() == "1"
    lab[1].run("test ! -e /tmp/mine && test ! -e /etc/mine")
    assert not (lab.path / "root-arm64/etc/mine").exists()


def test_add_reaches_running_nodes(lab):
    for node in lab:
        assert node.run("/usr/bin/hello", check=False).returncode == 127
    lab.add("hello")
    assert [node.run("/usr/bin/hello").stdout for node in lab] == ["Hello, world!\n"] * 2


def test_add_refuses_a_bad_name(lab):
    for name, message in [("popcorn-no-such", "cannot supply"), ("a;b", "not the name")]:
        done = lab.cli("add", name, check=False)
        assert done.returncode == 1
        assert message in done.stderr


def test_version_is_the_modules(lab):
    header = (TOP / "kernel/popcorn/include/uapi/linux/popcorn.h").read_text()
    version = re.search(r'#define POPCORN_VERSION\s+"(.*)"', header)[1]
    assert lab.cli("--version").stdout == f"popcorn-lab {version}\n"


def test_status_and_log(lab):
    lines = lab.cli("status").stdout.splitlines()
    assert lines[0].split()[:5] == ["node", "0", "arm64", "10.0.0.1", "running"]
    assert lines[1].split()[:5] == ["node", "1", "x86-64", "10.0.0.2", "running"]
    assert "Linux version 6.12." in lab.cli("log", "x86-64").stdout
