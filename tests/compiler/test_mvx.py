# SPDX-License-Identifier: GPL-2.0
"""Pairs under multi-variant execution, on real nodes."""

import re
from pathlib import Path

import pytest

from compiler import recipes
from compiler.tools import HOST, build_text, cc, run_on
from harness.mvx import DIVERGED, Events, protected

PORT = 6379
MVX = protected(timeout=120)


@pytest.fixture(
    scope="module",
    params=["-fpopcorn-align", pytest.param("-fno-popcorn-align", marks=pytest.mark.full)],
)
def floats(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("floats") / "floats"
    cc("-O2", request.param, Path(__file__).parent / "programs/floats.c", "-o", program)
    return program


def test_floating_point_raises_no_alarm(floats, node):
    cc("--extract", floats, node.lab.share)
    assert node.run(*MVX, "/share/floats").stdout == run_on(HOST, floats).stdout


def test_a_real_difference_is_caught(lab, tmp_path):
    text = """
        #include <migrate.h>
        #include <stdio.h>
        int main(void) { printf("%d\\n", current_arch()); }"""
    cc("--extract", build_text(tmp_path, text, name="arch"), lab.share)
    result = lab[0].run(*MVX, "/share/arch", check=False)
    assert (result.returncode, result.stdout) == (DIVERGED, "")


@pytest.mark.parametrize(
    "nodes",
    [("arm64", "x86-64"), pytest.param(("x86-64", "arm64"), marks=pytest.mark.full)],
    ids=lambda nodes: f"{nodes[0]}-leads",
)
def test_redis_through_a_benchmark_and_a_background_save(start_lab, nodes):
    program = recipes.build("redis")
    lab = start_lab(nodes, packages=["redis-tools"])
    cc("--extract", program, lab.share)
    node = lab[0]
    events = Events(node)
    options = ("--bind", "127.0.0.1", "--dir", "/tmp", "--save", "")
    server = node.spawn(*MVX, "/share/redis-server", *options, port=PORT)

    def redis(*words):
        return node.run("redis-cli", *words).stdout.strip()

    assert redis("SET", "kept", "value") == "OK"
    load = node.spawn("redis-benchmark", "-q", "-c", "20", "-n", "300", "-r", "1000")
    server.wait_for(lambda: int(redis("DBSIZE")) > 50, "the benchmark's keys", 300)
    assert redis("BGSAVE") == "Background saving started"
    assert load.wait(900) == 0 and "MSET (10 keys)" in load.output
    server.wait_for(lambda: "rdb_bgsave_in_progress:0" in redis("INFO"), "the save", 300)
    assert "rdb_last_bgsave_status:ok" in redis("INFO")
    assert redis("EVAL", "return {tostring(0/0), 1e30}", "0").split() == ["nan", str(2**63 - 1)]
    assert redis("GET", "kept") == "value"
    (pid,) = re.findall(r"process_id:(\d+)", redis("INFO", "server"))
    assert node.read(f"/proc/{pid}/popcorn/mode").strip() == "mvx"

    redis("SHUTDOWN", "NOSAVE")
    assert server.wait() == 0
    assert "RDB looks OK" in node.run("redis-check-rdb", "/tmp/dump.rdb").stdout
    assert not [event for event in events.all() if event["kind"] == "divergence"]
