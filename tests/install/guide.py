# SPDX-License-Identifier: GPL-2.0
"""The commands that the manual tells its reader to type."""

import re
from typing import NamedTuple

from harness import TOP


class Command(NamedTuple):
    place: str
    text: str
    output: list[str]


def commands(page, section=None):
    """Those in the page's "console" blocks, or in one section's."""
    text = (TOP / "Documentation" / f"{page}.rst").read_text()
    if section:
        (text,) = re.findall(rf"(?ms)^{section}\n=+\n(.*?)(?=^[^\n]+\n=+\n\n|\Z)", text)
    found = []
    for block in re.findall(r"code-block:: console\n\n((?:   .*\n)+)", text):
        for line in block.splitlines():
            if typed := re.fullmatch(r"   (\w*)[$#] (.*)", line):
                found.append(Command(*typed.groups(), []))
            else:
                found[-1].output.append(line[3:])
    assert found, f"{page} has no commands in {section}"
    return found
