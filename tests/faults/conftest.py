# SPDX-License-Identifier: GPL-2.0

import pytest

from switch.servers import Nginx, Redis


@pytest.fixture
def lab_arguments(request):
    """Races need two CPUs. "make stress" also asks for the debug kernels."""
    options = {"options": ["--cpus=2"]} if request.node.get_closest_marker("stress") else {}
    return {"forward": (Nginx.port, Redis.port), **options}
