# SPDX-License-Identifier: GPL-2.0
"""Switching stops a payload for one ISA when the other meets it, and nothing else."""

import pytest

from attacks.catalogue import ATTACKS
from attacks.target import outcome, successes

TRIES = 4
ONE_ISA = ("function_pointer", "injected_code")


@pytest.mark.parametrize("name", [ONE_ISA[0], pytest.param(ONE_ISA[1], marks=pytest.mark.full)])
def test_a_payload_for_home_fails_away(victim_lab, name):
    assert outcome(victim_lab(), "aligned", ATTACKS[name]) == "works"
    assert successes(victim_lab(), ATTACKS[name], TRIES, per_input=100) == 0


def test_a_whole_function_is_reused_on_either_isa(victim_lab):
    assert successes(victim_lab(), ATTACKS["whole_function"], TRIES, per_input=100) == TRIES
