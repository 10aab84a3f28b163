# SPDX-License-Identifier: GPL-2.0
"""The command."""

import signal
import sys

from . import frontend, target
from .errors import Error, ToolError, run, say
from .options import Options

HELP = """\
usage: popcorn-clang [OPTION]... FILE...
       popcorn-clang --extract PROGRAM DIR

Compiles and links C for ARM64 and x86-64 at once, with clang's options.
"popcorn-clang -O2 app.c -o app" writes the static programs app_aarch64 and
app_x86-64, and app, which runs on this host and carries the other two.

  -fno-popcorn-align     link a pair for MVX alone: functions and data are
                         shuffled apart, and there are no migration points
  -fno-popcorn-follower-heap
                         under MVX, give followers the leader's plain heap
  -fpopcorn-host-only    link this host's binary alone, quickly, for development
  -fno-popcorn-cache     neither use nor fill the cache of compiled code
  -flto-jobs=N           link with N threads, instead of one on each core
  --extract PROGRAM DIR  write the two binaries that PROGRAM carries into DIR
  --help, --version

Assembly, intrinsics, native objects, shared libraries and C++ are refused.
The macro __popcorn__ is defined, and no ISA's is.
"""

QUESTIONS = ("-dump", "-print-", "--print-")


def _dispatch(arguments: list[str]) -> None:
    # The modules for linking are loaded late, as most runs only compile.
    if arguments[:1] == ["--extract"]:
        from . import pair

        match arguments:
            case [_, program, folder]:
                pair.extract(program, folder)
                return
        raise Error("usage: popcorn-clang --extract PROGRAM DIR")

    options = Options(arguments)
    flags = options.compiler_flags
    has_inputs = any(item.kind != "option" for item in options.inputs)
    if "--help" in flags:
        print(HELP, end="")
    elif "--version" in flags:
        with open(f"{target.HOME}/version", encoding="ascii") as file:
            print("popcorn-clang", file.read().strip(), flush=True)
        run(frontend.command(flags), verbose=False)
    elif options.asks_linker_version:
        run([target.LLD, "--version"], verbose=False)
    elif any(flag.startswith(QUESTIONS) for flag in flags) or (options.verbose and not has_inputs):
        run(frontend.command(flags), verbose=False)
    elif not has_inputs:
        raise Error("no input files; see 'popcorn-clang --help'")
    elif options.links:
        from . import link

        link.link(options)
    else:
        frontend.without_link(options)


def main() -> int:
    # Leaving by an exception removes the temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _dispatch(sys.argv[1:])
    except Error as error:
        say("error", str(error))
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ToolError:
        pass
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    else:
        return 0
    return 1
