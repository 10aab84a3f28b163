# SPDX-License-Identifier: GPL-2.0
"""Debian's stock programs do real work under protection. Each has a recipe in stock/."""

import re
from pathlib import Path

import pytest

from apps.protection import TIMEOUT
from harness import mvx

RECIPES = Path(__file__).with_name("stock")
SAMPLE = ("xz", "arm64")
CASES = [
    pytest.param(path.stem, leader, marks=[] if (path.stem, leader) == SAMPLE else pytest.mark.full)
    for leader in ("arm64", "x86-64")
    for path in sorted(RECIPES.glob("*.sh"))
]


def words_after(key, recipe):
    return " ".join(re.findall(rf"^# {key}: (.*)", recipe, re.MULTILINE)).split()


@pytest.mark.parametrize(("name", "leader"), CASES)
def test_stock(leading, name):
    recipe = (RECIPES / f"{name}.sh").read_text()
    leading.lab.add(*words_after("packages", recipe))
    leading.write("/tmp/recipes/run", (RECIPES / "run").read_text(), mode=0o755)
    leading.write("/tmp/recipes/recipe", recipe)
    prefix = mvx.protected(timeout=str(TIMEOUT), options=words_after("options", recipe))
    done = leading.run("/tmp/recipes/run", "/tmp/recipes/recipe", *prefix, timeout=1200)
    assert "the work is done\n" in done.stdout


@pytest.mark.full
@pytest.mark.parametrize("leader", ["arm64"])
@pytest.mark.parametrize(
    ("package", "command", "reason"),
    [
        ("age", "age-keygen | age -e -i /dev/stdin /etc/passwd", "written in Go"),
        ("nodejs", "node -e 1", "A JIT compiler"),
        ("default-jre-headless", "java -Xmx64m -version", "loads a library"),
    ],
    ids=["go", "node", "jvm"],
)
def test_a_trial_says_why_a_runtime_cannot_run(leading, package, command, reason):
    if (package, leading.lab.release) == ("nodejs", "13"):
        # Before it compiles anything, it reads its own mappings on x86-64 alone.
        reason = "Code for one ISA"
    leading.lab.add(package)
    for node in leading.lab:
        node.run("ln -sf /usr/lib/jvm/default-java/bin/java /usr/bin/java")
    trial = ["popcorn", "trial", "--timeout", TIMEOUT, "--", "sh", "-c", f"({command}) >/dev/null"]
    done = leading.run(*trial, check=False, timeout=600)
    assert done.returncode == mvx.DIVERGED and leading.events.take()
    assert reason in done.stderr and "No option would run it" in done.stderr, done.stderr
    assert "install one version" not in done.stderr
