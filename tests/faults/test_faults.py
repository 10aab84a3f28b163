# SPDX-License-Identifier: GPL-2.0
"""Faults at random moments, while clients check every answer of nginx or Redis."""

import random
import time
from typing import NamedTuple

import pytest

from faults import kinds, leaks
from faults.scene import Scene
from harness import mvx, outages
from switch.servers import Nginx, Redis

ORDERS = [("arm64", "x86-64"), ("x86-64", "arm64")]
ADDRESS_QUESTION = b'EVAL "return tostring({})" 0\r\n'
SAMPLE = [
    ("mvx", [], kinds.stall),
    ("mvx", [kinds.restart, kinds.cut_and_reset, kinds.diverge], kinds.sigkill),
    ("switch", [kinds.restart], kinds.kill_variant),
    ("switch", [kinds.cut_and_reset], kinds.sigkill),
]
# With its ending, a server goes through 50 faults; a lab through 250; and "make stress" 1,000.
BEFORE_THE_END = 49


class Part(NamedTuple):
    mode: str
    nodes: tuple[str, ...]
    options: tuple[str, ...] = ()


# Kernel TLS brings its own locks and errors.
PARTS = {
    "part1": Part("mvx", ORDERS[0], ("--encrypt",)),
    "part2": Part("switch", ORDERS[0]),
    "part3": Part("mvx", (*ORDERS[1], "arm64")),
    "part4": Part("switch", ORDERS[1], ("--encrypt",)),
}


def endure(scene, faults, longest):
    resumes = outages.resumes(scene.node)
    for fault in faults:
        seconds = scene.random.uniform(0, longest)
        print(time.strftime("%T"), fault.__name__, f"{seconds:.1f}")
        fault(scene, seconds)
        scene.next_moment()
    assert scene.kinds() == scene.expected
    assert "link-down" not in [event["kind"] for event in scene.events.all()]
    assert outages.resumes(scene.node) - resumes >= scene.resets


def inject(lab, mode, faults, ending, seed, longest):
    """One server goes through FAULTS, and then its ENDING."""
    followers = ",".join(str(node.index) for node in lab.nodes[1:])
    options = ["--on-divergence", "contain", "--followers", followers]
    servers = [Redis] if kinds.DIVERGENCES.keys() & faults else [Nginx, Redis]
    scene = Scene(lab, mode, seed, options, servers)
    with scene.under_load():
        endure(scene, faults, longest)
        print(time.strftime("%T"), ending.__name__)
        scene.faulty.set()
        ending(scene)
        scene.end_workers()
    if ending is kinds.power:
        leaks.wait_clean([lab[0]], scene.users)
    else:
        lab.wait_linked()
        leaks.wait_clean(lab, scene.users)


@pytest.mark.parametrize(
    ("mode", "faults", "ending"), SAMPLE, ids=[f"{each[0]}-{each[2].__name__}" for each in SAMPLE]
)
def test_a_few_faults(shared_lab, lab_arguments, mode, faults, ending):
    lab = shared_lab(ORDERS[0], **lab_arguments)
    inject(lab, mode, faults, ending, f"{mode} {ending.__name__}", longest=2)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("mode", "server", "order"),
    [
        ("mvx", Nginx, ORDERS[0]),
        ("switch", Redis, ORDERS[0]),
        ("mvx", Redis, ORDERS[1]),
        ("switch", Nginx, ORDERS[1]),
    ],
    ids=["mvx-nginx", "switch-redis", "mvx-redis", "switch-nginx"],
)
def test_a_hundred_cuts_and_resets(start_lab, lab_arguments, mode, server, order):
    """A quarter each. The control is long_cut, which does stop the server."""
    lab = start_lab(order, **lab_arguments, options=["--encrypt"])
    scene = Scene(lab, mode, f"{mode} {server.package}", servers=[server])
    faults = scene.random.choices([kinds.cut, kinds.reset, kinds.cut_and_reset], [3, 1, 2], k=25)
    with scene.under_load():
        endure(scene, faults, longest=8)
    print(sum(scene.rounds), "answers;", outages.resumes(scene.node), "resumes")
    for node in lab:
        assert {event["kind"] for event in mvx.Events(node, past=True).all()} == {
            "link-up",
            "link-resumed",
        }


@pytest.fixture(scope="module", params=PARTS)
def part(request, new_lab):
    """Races need two CPUs."""
    _, nodes, options = PARTS[request.param]
    with new_lab(nodes, forward=(Nginx.port, Redis.port), options=["--cpus=2", *options]) as lab:
        yield request.param, lab


@pytest.mark.stress
@pytest.mark.parametrize("ending", kinds.ENDINGS, ids=lambda ending: ending.__name__)
def test_fifty_faults(part, ending):
    name, lab = part
    (mode, nodes, _), seed = PARTS[name], f"{name} {ending.__name__}"
    generator = random.Random(seed)
    diverges = mode == "mvx" and kinds.ENDINGS.index(ending) % 2 == 0
    weights = kinds.OUTAGES | (kinds.DIVERGENCES if diverges else {})
    faults = generator.choices(list(weights), list(weights.values()), k=BEFORE_THE_END)
    if len(nodes) > len(ORDERS[0]):
        faults[generator.randrange(BEFORE_THE_END)] = kinds.lose_a_follower

    try:
        if ending is kinds.power:
            leaks.assert_no_lost_memory(lab.nodes[1:])
        inject(lab, mode, faults, ending, seed, longest=2)
        if ending is kinds.power:
            leaks.assert_no_lost_memory([lab[0]])
    finally:
        lab.end_processes()


@pytest.mark.stress
@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order[0])
def test_continue_keeps_serving(start_lab, lab_arguments, order):
    """This is also the control: after the cut, a new client does get an answer."""
    lab = start_lab(order, **lab_arguments)
    for seed in range(3):
        scene = Scene(lab, "mvx", seed, options=["--on-peer-loss", "continue"])
        with scene.under_load():
            lab.cli("link", "down")
            assert scene.answer()
            scene.assert_serves_unprotected("peer-lost")
            scene.faulty.set()
            scene.end_workers()
        lab.cli("link", "up")
        lab.wait_linked()
        leaks.wait_clean(lab, scene.users)
    leaks.assert_no_lost_memory(lab)


@pytest.mark.stress
@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order[0])
def test_report_keeps_serving(start_lab, lab_arguments, order):
    """A client asks Redis for an address, and gets it only if the user chose to be told."""
    lab = start_lab(order, **lab_arguments)
    for seed, choice in enumerate(["stop", "report", "report", "report"]):
        scene = Scene(lab, "mvx", seed, options=["--on-divergence", choice], servers=[Redis])
        with scene.under_load():
            if choice == "stop":
                scene.faulty.set()
                assert scene.answer(ADDRESS_QUESTION) == b""
                assert (scene.process.wait(), scene.kinds()) == (mvx.DIVERGED, ["divergence"])
            else:
                assert b"table: 0x" in scene.answer(ADDRESS_QUESTION)
                scene.assert_serves_unprotected("divergence")
        leaks.wait_clean(lab, scene.users)
    leaks.assert_no_lost_memory(lab)
