# SPDX-License-Identifier: GPL-2.0
"""--start-alone: a program does without the followers that are away."""

from collections.abc import Callable, Iterator

import pytest

from harness import Lab, mvx, wait_until

pytestmark = pytest.mark.full

ALONE = ("--on-peer-loss", "continue", "--start-alone")
UNPROTECTED = {"mode": "off", "unprotected": "no-peer"}


@pytest.fixture(scope="module")
def trio(new_lab: Callable[..., Lab]) -> Iterator[Lab]:
    """Node 0 is linked with one of its own ISA and one of the other. Node 3 never links."""
    with new_lab(("x86-64", "x86-64", "arm64", "arm64"), link=False) as lab:
        for node in lab.nodes[:3]:
            node.start_link()
        wait_until(lambda: lab[0].read("/proc/popcorn_peers").count("online") == 2, "the links")
        yield lab


def start(lab: Lab, *options: str) -> dict[str, str]:
    """The status of a child of the program."""
    script = "cat /proc/$(cat /tmp/child)/popcorn/status"
    command = "sh", "-c", "sleep 1000 & echo $! >/tmp/child; echo up; wait"
    with lab[0].spawn(*mvx.protected(*command, timeout=5, options=options)) as process:
        process.wait_for_output("up")
        lines = lab[0].run(script).stdout.splitlines()
    return dict(line.split(": ") for line in lines)


@pytest.mark.parametrize(
    ("followers", "wanted"),
    [
        ("1", {"mode": "mvx", "followers": "1"}),
        ("2,3", {"mode": "mvx", "followers": "2"}),
        ("arm64,arm64,x86-64", {"mode": "mvx", "followers": "1,2"}),
        ("1,3", UNPROTECTED),
        ("3", UNPROTECTED),
    ],
)
def test_it_is_protected_if_it_can_be(trio: Lab, followers: str, wanted: dict[str, str]) -> None:
    events = mvx.Events(trio[0])
    assert wanted.items() <= start(trio, *ALONE, f"--followers={followers}").items()
    causes = [event["cause"] for event in events.all() if event["kind"] == "unprotected"]
    assert causes == ["no-peer"] * (wanted == UNPROTECTED)


def test_nothing_else_lets_it_start(trio: Lab) -> None:
    for options in (["--on-peer-loss=continue", "--followers=2,3"], [*ALONE, "--followers=typo"]):
        done = trio[0].run(*mvx.protected("true", options=options), check=False)
        assert done.returncode == mvx.NO_START
    trio[0].run("cp /bin/true /tmp/only-here")
    done = trio[0].run(*mvx.protected("/tmp/only-here", options=ALONE), check=False)
    assert (done.returncode, "is missing on node 2" in done.stderr) == (mvx.NO_START, True)


def test_a_peer_without_popcornd_is_away(trio: Lab) -> None:
    trio[2].run("kill $(cat /run/popcornd.pid)")
    assert UNPROTECTED.items() <= start(trio, *ALONE).items()
