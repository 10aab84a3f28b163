# SPDX-License-Identifier: GPL-2.0
"""The top-level Kconfig."""

from .lists import TOP


def symbols() -> list[str]:
    """Each symbol that is on, as "CONFIG_X=y": from .config, or else by default."""
    # Imported late: "make setup" is what installs it.
    import kconfiglib

    config = kconfiglib.Kconfig(str(TOP / "Kconfig"))
    if (TOP / ".config").exists():
        config.load_config(str(TOP / ".config"))
    lines = [symbol.config_string.strip() for symbol in config.unique_defined_syms]
    return [line for line in lines if line.startswith("CONFIG_")]
