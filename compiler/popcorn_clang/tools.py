# SPDX-License-Identifier: GPL-2.0
"""popcorn-env, and the tools that it puts first on PATH. Ours are links to popcorn-clang."""

import os
import signal
from collections.abc import Callable

from . import target
from .errors import Error
from .options import ONLY_C

FOLDER, SHARE = f"{target.HOME}/tools", f"{target.HOME}/share"
OF_LLVM = ("ar", "nm", "ranlib")

HELP = """\
usage: popcorn-env [NAME=VALUE]... CMD [ARG]...

Runs a step of a build so that it uses popcorn-clang, and finds only libraries
that popcorn-clang built. Run every step this way:

  popcorn-env ./configure && popcorn-env make
  popcorn-env cmake -B build && popcorn-env cmake --build build
  popcorn-env meson setup build && popcorn-env meson compile -C build

It sets CC, CXX, AR, RANLIB, NM, STRIP, PKG_CONFIG, CONFIG_SITE and
CMAKE_TOOLCHAIN_FILE, and gives Meson a machine file. The libraries are those of
"make ports", or those under the folders in POPCORN_PREFIXES, separated by
colons; an empty entry stands for the ports.

  --help, --version
"""

# Any other first word, such as a folder, means "setup" to Meson.
MESON_COMMANDS = """
    compile configure devenv dist env2mfile fmt format help init install introspect reprotest
    rewrite runpython subprojects test wrap -h --help -v --version --internal
"""


def _hosts_path() -> list[str]:
    """PATH without the tools of any popcorn-clang."""
    folders = os.environ.get("PATH", os.defpath).split(":")
    return [folder for folder in folders if not os.path.exists(f"{folder}/popcorn-pkg-config")]


def _hosts(name: str) -> str | None:
    paths = (os.path.join(folder, name) for folder in _hosts_path())
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _execute(command: list[str]) -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from None


def _become(name: str, arguments: list[str], package: str) -> None:
    if not (path := _hosts(name)):
        raise Error(f"{name} is not on PATH; install Debian's package {package}")
    _execute([path, *arguments])


def _environment() -> dict[str, str]:
    # A path with a space in it would not survive in CC, so these are found through PATH.
    settings = {
        "PATH": ":".join([FOLDER, *_hosts_path()]),
        "CC": "popcorn-clang",
        "CXX": "popcorn-clang++",
        **{name.upper(): f"{target.LLVM_BIN}/llvm-{name}" for name in OF_LLVM},
        "STRIP": "popcorn-strip",
        "PKG_CONFIG": "popcorn-pkg-config",
        "CONFIG_SITE": f"{SHARE}/config.site",
        "CMAKE_TOOLCHAIN_FILE": f"{SHARE}/toolchain.cmake",
        "POPCORN_PREFIXES": ":".join(target.prefixes()),
    }
    if for_build := _hosts("pkg-config"):
        settings["PKG_CONFIG_FOR_BUILD"] = os.environ.get("PKG_CONFIG_FOR_BUILD", for_build)
    return settings


def env(arguments: list[str]) -> None:
    if arguments[:1] in (["--help"], ["-h"]):
        print(HELP, end="")
        return
    if arguments[:1] == ["--version"]:
        print("popcorn-env", target.version())
        return
    command = arguments[1:] if arguments[:1] == ["--"] else arguments
    given = {}
    while command and "=" in command[0] and command[0].partition("=")[0].isidentifier():
        name, _, given[name] = command.pop(0).partition("=")
    if not command or command[0].startswith("-") or not command[0]:
        problem = f"'{command[0]}' is no option or command" if command else "no command"
        raise Error(f"{problem}; see 'popcorn-env --help'")
    # What the user gives both shapes our settings and overrides them.
    os.environ.update(given)
    ours = _environment()
    os.environ.update(ours | given | {name: ours[name] for name in ("PATH", "POPCORN_PREFIXES")})
    _execute(command)


def pkg_config(arguments: list[str]) -> None:
    kinds = ("lib", "share")
    folders = [f"{prefix}/{kind}/pkgconfig" for prefix in target.prefixes() for kind in kinds]
    os.environ["PKG_CONFIG_LIBDIR"] = ":".join(folders)
    _become("pkg-config", ["--static", *arguments], "pkgconf")


def meson(arguments: list[str]) -> None:
    """Meson takes a machine file from no variable."""
    if not arguments or arguments[0] not in MESON_COMMANDS.split():
        rest = arguments[1:] if arguments[:1] == ["setup"] else arguments
        arguments = ["setup", f"--cross-file={SHARE}/meson.ini", *rest]
    _become("meson", arguments, "meson")


def cxx(arguments: list[str]) -> None:
    """Many C projects look for a C++ compiler. They may ask about it, but not compile."""
    if not {"-E", "--version", "-v", "-dumpversion"} & set(arguments) or "-c" in arguments:
        raise Error(ONLY_C)
    language = ["-x", "c"] if "-E" in arguments else []
    _execute([f"{target.HOME}/popcorn-clang", *language, *arguments])


def strip(arguments: list[str]) -> None:
    from . import stripping

    stripping.strip(arguments)


OURS: dict[str, Callable[[list[str]], None]] = {
    "popcorn-env": env,
    "popcorn-clang++": cxx,
    "meson": meson,
    **dict.fromkeys(("pkg-config", "pkgconf", "popcorn-pkg-config"), pkg_config),
    **dict.fromkeys(("strip", "popcorn-strip"), strip),
}
