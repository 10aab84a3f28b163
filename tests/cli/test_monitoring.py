# SPDX-License-Identifier: GPL-2.0
"""popcorn status --prometheus, read by Prometheus's own parser, and cursors in events."""

import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import PROGRAMS, mvx, outages, wait_until
from harness.prometheus import RULES, promtool


def samples(node, name, /, **labels):
    families = text_string_to_metric_families(node.run("popcorn status --prometheus").stdout)
    return [
        sample
        for family in families
        for sample in family.samples
        if sample.name == f"popcorn_{name}" and labels.items() <= sample.labels.items()
    ]


def value(node, name, /, **labels):
    (sample,) = samples(node, name, **labels)
    return sample.value


def diverge(node):
    assert node.run("popcorn run --mvx cat /proc/self/maps", check=False).returncode == 120


def test_metrics_follow_the_node(lab):
    node = lab["x86-64"]
    name = 'a"\\b}'
    for each in lab:
        each.run("cp", "/bin/sh", f"/tmp/{name}")
    process = node.spawn("popcorn", "run", "--mvx", f"/tmp/{name}", "-c", "echo $$; sleep 100")
    pid = process.wait_for(lambda: process.output, "its id").strip()
    (info,) = samples(node, "process_info", pid=pid)
    assert (info.labels["comm"], info.labels["mode"]) == (name, "mvx")
    assert samples(node, "process_calls", pid=pid)[0].value > 0
    assert [s.value for s in samples(node, "peer_up", address="10.0.0.1")] == [1]
    assert [s.value for s in samples(node, "peer_encrypted", node="0")] == [0]

    (before,) = samples(node, "events", kind="divergence")
    diverge(node)
    assert samples(node, "events", kind="divergence")[0].value == before.value + 1
    (last,) = samples(node, "last_event_timestamp_seconds", kind="divergence")
    assert 0 <= int(node.run("date +%s").stdout) - last.value < 600


@pytest.mark.fast_paths
def test_metrics_of_held_output_and_containment(lab):
    node = lab["x86-64"]
    options = ["--on-divergence", "contain", "--isolate"]
    server = f"{PROGRAMS}/attacks/workers", 8300, "plain"
    node.spawn(*mvx.protected(*server, timeout=60, options=options), port=8300)
    before = value(node, "divergences_total"), value(node, "containments_total", scope="connection")
    held = value(node, "output_held_seconds_sum")

    script = """
        exec 3<>/dev/tcp/::1/8300; printf 'GET /secret ' >&3; head -c 44 <&3
        until [ -e /tmp/follower-stopped ]; do sleep 0.1; done; rm /tmp/follower-stopped
        printf 'GET /secret ' >&3; head -c 44 <&3; printf 'GET /planted ' >&3; cat <&3
    """
    client = node.spawn("bash", "-c", script)
    client.wait_for_output("denied")
    followers = mvx.variants(node.peer)
    node.peer.run("kill", "-STOP", *followers)
    node.run("touch /tmp/follower-stopped")
    wait_until(lambda: value(node, "follower_lag_seconds", node="0") > 1, "the lag")
    assert value(node, "follower_lag_bytes", node="0") > 0
    node.peer.run("kill", "-CONT", *followers)
    assert (client.wait(), client.output.count("denied")) == (1, 2)

    wait_until(lambda: value(node, "follower_lag_seconds", node="0") == 0, "the lag to end")
    assert value(node, "output_held_seconds_sum") > held + 1
    slow = value(node, "output_held_seconds_count")
    assert slow > value(node, "output_held_seconds_bucket", le="1")
    assert value(node, "divergences_total") == before[0] + 1
    assert value(node, "containments_total", scope="connection") == before[1] + 1
    assert {sample.value for sample in samples(node, "process_timeout_seconds")} == {60}
    data = samples(node, "process_isolated_data_bytes")[0]
    assert data.value == 1024 * mvx.status(node, data.labels["pid"])["isolated_data_kib"] > 0

    text = node.run("popcorn status --prometheus").stdout
    promtool("check", "metrics", input=text)
    for name in re.findall(r"popcorn_\w+", RULES.read_text()):
        assert f"# TYPE {name.removesuffix('_bucket')} " in text


@pytest.mark.full
def test_a_resumed_link_is_counted(lab):
    node = lab["x86-64"]
    before = value(node, "link_resumes_total", node="0")
    assert outages.reset(node)
    wait_until(lambda: value(node, "link_resumes_total", node="0") == before + 1, "the count")


def test_a_cursor_gives_each_event_once(lab):
    node = lab["x86-64"]
    command = "popcorn events --json --cursor /tmp/cursor"
    assert node.run(f"rm -f /tmp/cursor; {command}").stdout
    diverge(node)
    assert [json.loads(line)["comm"] for line in node.run(command).stdout.splitlines()] == ["cat"]
    assert node.run(command).stdout == ""

    node.write("/tmp/cursor", "my notes\n")
    assert "is not a cursor" in node.run(command, check=False).stderr
    assert node.read("/tmp/cursor") == "my notes\n"
