# SPDX-License-Identifier: GPL-2.0
"""Most of the lab's own tests need no module, so they tell its faults from the lab's."""

import pytest


@pytest.fixture
def lab(shared_lab):
    return shared_lab(link=False)
