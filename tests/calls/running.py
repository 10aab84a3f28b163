# SPDX-License-Identifier: GPL-2.0
"""Running a command plain or protected, in a new directory."""

import json

import pytest

from harness import PROGRAMS

CALLS = f"{PROGRAMS}/calls"
DIVERGED = 120
IN_NEW_DIRECTORY = 'd=$(mktemp -d) && cd "$d" && "$@"; s=$?; cd / && rm -rf "$d"; exit $s'
PAIRINGS = [(isa, policy) for isa in ("arm64", "x86-64") for policy in ("no-leak", "strict")]


def protected(policy, *options):
    return ["popcorn", "run", "--mvx", "--policy", policy, *options, "--"]


def isolated():
    """Others' tests get namespaces of their own, so they can reach nothing else."""
    script = 'ip link set lo up && "$@"; exit $?'
    return ["unshare", "-nipuf", "--mount-proc", "--kill-child", "sh", "-c", script, "sh"]


def run(node, *command, **options):
    return node.run("sh", "-c", IN_NEW_DIRECTORY, "sh", *command, check=False, **options)


def events(node):
    return list(map(json.loads, node.run("popcorn", "events", "--json").stdout.splitlines()))


def matrix(names, sample=None):
    """(name, leader, policy) in full. "make test" gets one pairing for each name in SAMPLE."""
    return [
        pytest.param(
            name,
            *pairing,
            marks=[] if name in (sample or names) and j == i % len(PAIRINGS) else pytest.mark.full,
        )
        for i, name in enumerate(names)
        for j, pairing in enumerate(PAIRINGS)
    ]
