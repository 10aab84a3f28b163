# SPDX-License-Identifier: GPL-2.0

import pytest

from attacks.target import PORT


@pytest.fixture
def victim_lab(shared_lab):
    """A shared lab of these nodes, whose node 0 can be sent requests."""
    return lambda *nodes: shared_lab(nodes or ("arm64", "x86-64"), forward=[PORT])
