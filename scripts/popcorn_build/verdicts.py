# SPDX-License-Identifier: GPL-2.0
"""Which checks have passed, by their inputs. A failure is never remembered."""

from collections.abc import Callable

from . import cache, files


def unless_passed(key: Callable[[], str], check: Callable[[], list[str]]) -> list[str]:
    """The problems that check() finds. It is left out if it found none before under this key().

    So that checkouts share a verdict, the key should not depend on where one lies.
    """
    before = key()
    mark = cache.root() / "lint" / before
    if mark.exists():
        return []
    problems = check()
    # If a file was edited meanwhile, nobody knows which version has passed.
    if not problems and key() == before:
        files.write(mark, "")
    return problems
