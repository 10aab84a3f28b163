#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What compiler/build.mk runs: "make.py build FOLDER" or "make.py lint"."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from build_steps import assemble, lint
from popcorn_build import steps


def main() -> int:
    try:
        match sys.argv[1:]:
            case ["build", folder]:
                assemble.assemble(Path(folder))
            case ["lint"]:
                lint.check()
            case _:
                raise steps.Error(str(__doc__))
    except steps.Error as error:
        steps.say(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
