#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What make runs: "make.py build FOLDER", "ports FOLDER [NAME]..." or "lint"."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from build_steps import assemble, lint, ports
from popcorn_build import steps


def main() -> int:
    try:
        match sys.argv[1:]:
            case ["build", folder]:
                assemble.assemble(Path(folder))
            case ["ports", folder, *names]:
                ports.gather(Path(folder), names)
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
