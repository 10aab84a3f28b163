# SPDX-License-Identifier: GPL-2.0
"""Events, from the failed starts of a node without peers: a user controls their name."""

import datetime

import pytest

from harness import PROGRAMS

FAIL_TO_START = f"{PROGRAMS}/programs/fail_to_start"
# A process's name, as printf takes it, as JSON gives it, and as "popcorn events" shows it.
NAMES = [
    (r"a\042b\134c", 'a"b\\c', 'a"b\\c'),
    (r"x\ny\033[2J\177", "x\ny\x1b[2J\x7f", r"x\x0ay\x1b[2J\x7f"),
    (r"\303\251\360\237\215\277\302\233", "\u00e9\U0001f37f\x9b", "\u00e9\U0001f37f\\xc2\\x9b"),
    (r"\377\300\200\355\240\200a\342\202", *["\ufffd" * 6 + "a" + "\ufffd" * 2] * 2),
    ("WARNING: BUG: x", "WARNING: BUG: x", "WARNING: BUG: x"),
]


@pytest.fixture
def operator(pair):
    return pair[1]


def test_any_name_stays_text(operator):
    for name, _, _ in NAMES:
        operator.run("sh", "-c", f'exec {FAIL_TO_START} "$(printf "$0")" 1', name)

    events = operator.events()
    assert [event["comm"] for event in events] == [name for _, name, _ in NAMES]
    assert [event["seq"] for event in events] == [1, 2, 3, 4, 5]
    assert operator.run("popcorn events").stdout == "".join(
        f"{event['time']} start-failed {shown}[{event['pid']}]: {event['message']}\n"
        for event, (_, _, shown) in zip(events, NAMES, strict=True)
    )
    now = datetime.datetime.fromisoformat(operator.run("date -uIs").stdout.strip())
    assert abs(now - datetime.datetime.fromisoformat(events[0]["time"])).days == 0

    log = operator.run("dmesg").stdout
    assert f"popcorn: start-failed: x?y?[2J?[{events[1]['pid']}]: " in log
    assert "popcorn: start-failed: warning: bug: x[" in log


def test_users_see_only_their_own_events(operator):
    users = ["nobody", "daemon", None]
    for user in users:
        operator.run(FAIL_TO_START, user or "root", 1, user=user)
    seen = [[event["comm"] for event in operator.events(user=user)] for user in users]
    assert seen == [["nobody"], ["daemon"], ["nobody", "daemon", "root"]]


def test_follow_shows_new_events_and_ends_with_its_reader(operator):
    operator.run(FAIL_TO_START, "before", 1)
    follower = operator.spawn("popcorn events --follow | head -n 2")
    operator.run(FAIL_TO_START, "after", 1)
    assert follower.wait() == 0
    assert [line.split()[2].split("[")[0] for line in follower.output.splitlines()] == [
        "before",
        "after",
    ]


def test_a_divergence_is_readable_and_survives_a_flood(pair):
    pair.link()
    operator = pair[1]
    for node, program in zip(pair, ("true", "false"), strict=True):
        node.run("cp", f"/bin/{program}", "/tmp/differs")
    done = operator.run("popcorn", "run", "--mvx", "/tmp/differs", user="nobody", check=False)
    assert done.returncode == 120
    text = operator.run("popcorn events").stdout
    assert "\n    syscall: exit_group\n" in text
    assert "\n    variants:\n      - role: leader\n        node: 1\n        isa: x86-64\n" in text

    pair[0].reset()
    operator.wait_for_peer("offline")
    operator.run(FAIL_TO_START, "bystander", 1, user="daemon")
    logged = operator.run("dmesg").stdout.count("start-failed")
    # Each exec opens the file, which is slow on the lab's root.
    operator.run("cp", FAIL_TO_START, "/tmp/flood")
    operator.run("/tmp/flood", "flood", 10_000, user="nobody")

    events = operator.events()
    kinds = [event["kind"] for event in events]
    assert kinds[:5] == ["link-up", "divergence", "link-down", "start-failed", "events-lost"]
    assert (events[3]["comm"], events[4]["uid"]) == ("bystander", 65534)
    assert events[4]["count"] + len(events[5:]) == 10_000
    assert [event["seq"] for event in events[4:]] == list(range(events[4]["seq"], 10_005))
    assert operator.run("dmesg").stdout.count("start-failed") - logged < 1000
    assert [event["kind"] for event in operator.events(user="daemon")] == ["start-failed"]
