# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings. The manual pages are pages of the manual."""

import re
from pathlib import Path

_header = Path(__file__).parents[1] / "kernel/popcorn/include/uapi/linux/popcorn.h"

project = "Popcorn Shield"
author = "The Popcorn Shield contributors"
copyright = author
(release,) = re.findall(r'#define POPCORN_VERSION\s+"(.*)"', _header.read_text())
version = release

highlight_language = "none"
# It would turn the two hyphens of an option into a dash.
smartquotes = False
html_theme_options = {"page_width": "64em"}

man_pages = [
    ("commands", "popcorn", "protect programs with two instruction sets", "", 1),
    ("lab", "popcorn-lab", "run a pair of Popcorn Shield nodes in QEMU", "", 1),
    ("compiler", "popcorn-clang", "compile C once for ARM64 and x86-64", "", 1),
    ("compiler-projects", "popcorn-env", "build a project with popcorn-clang", "", 1),
    ("nodes", "popcorn-nodes", "Popcorn Shield's list of nodes, its key and its links", "", 5),
    ("events", "popcorn-events", "what Popcorn Shield reports", "", 7),
    ("popcornd", "popcornd", "link Popcorn Shield's nodes and start followers", "", 8),
]
