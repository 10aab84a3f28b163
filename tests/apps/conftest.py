# SPDX-License-Identifier: GPL-2.0
"""Fixtures for running real programs in a cell of the matrix."""

import contextlib

import pytest

pytest.register_assert_rewrite("apps.protection", "apps.servers")

from apps.protection import Events  # noqa: E402


@pytest.fixture
def leading(shared_lab, leader):
    """Node 0 of the shared lab with a tap where LEADER is that. Any alarm fails the test."""
    other = "x86-64" if leader == "arm64" else "arm64"
    node = shared_lab((leader, other), tap=True)[0]
    node.events = Events(node)
    yield node
    node.events.assert_no_alarm()


@pytest.fixture
def serve(leading, policy):
    """Starts a Server under protection, and stops it when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda kind: stack.enter_context(kind(leading, policy))
