# SPDX-License-Identifier: GPL-2.0

import pytest

from harness import wait_until
from switch import programs


@pytest.fixture(scope="session")
def cases_program():
    return programs.build("cases", programs.CASES, "-g")


@pytest.fixture
def cases(lab, cases_program):
    """The name of the program in cases/, on the shared lab. No shadow may outlive the test."""
    yield programs.install(lab, cases_program)
    lab.end_processes()
    wait_until(lambda: not any(programs.processes(n, "shadow") for n in lab), "shadows to end")
