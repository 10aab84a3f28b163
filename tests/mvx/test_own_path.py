# SPDX-License-Identifier: GPL-2.0
"""Each binary of a pair is told the path of the leader's, as it is by /proc/self/exe."""

import pytest

from harness import PROGRAMS, mvx


@pytest.mark.one_leader
def test_a_pair_agrees_on_at_execfn(node):
    paths = {each: f"/tmp/own-path_{mvx.EVENT_ISA[each.isa]}" for each in node.lab}
    for each, path in paths.items():
        each.run("cp", f"{PROGRAMS}/selftests/values", path)
    scenario = ["env", "POPCORN_SCENARIO=knows_its_path", f"STARTED_AS={paths[node]}"]
    for command in ([paths[node]], mvx.protected("/tmp/own-path")):
        assert node.run(*scenario, *command).stdout == f"{paths[node]}\n"
    for each, path in paths.items():
        each.run("rm", path)
