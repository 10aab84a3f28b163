# SPDX-License-Identifier: GPL-2.0
"""popcorn status --prometheus, read by Prometheus's own parser, and cursors in events."""

import json

from prometheus_client.parser import text_string_to_metric_families


def samples(node, name, /, **labels):
    families = text_string_to_metric_families(node.run("popcorn status --prometheus").stdout)
    return [
        sample
        for family in families
        for sample in family.samples
        if sample.name == f"popcorn_{name}" and labels.items() <= sample.labels.items()
    ]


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
