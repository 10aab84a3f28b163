# SPDX-License-Identifier: GPL-2.0
"""What is in the Debian packages of our tools and our compiler."""

import json
import shutil
import tempfile
from pathlib import Path

from . import debian, files, isa, options
from .deb import Package, built_using, notice
from .lists import TOP
from .steps import run

BUILD = TOP / "build"
PACKAGING = TOP / "userspace-tools/packaging"
NODE_PAGES = ("popcorn.1", "popcorn-nodes.5", "popcorn-events.7", "popcornd.8")
SWITCHING_SELFTEST = "usr/lib/popcorn/selftest-switch"


def add_pages(package: Package, *names: str) -> None:
    for name in names:
        package.add(BUILD / "man" / name, f"usr/share/man/man{name[-1]}/{name}")


def compilers_libraries() -> tuple[str, list[Path]]:
    """What popcorn-clang links into programs: as a value of Built-Using, and the notices."""
    listed = json.loads((BUILD / "lib/popcorn-clang/sources.json").read_text())
    sources = [debian.Package(*fields) for fields in listed]
    versions = [f"{source.name} (= {source.version})" for source in sources]
    arm64 = debian.Archive(isa.ARM64)
    copied = [arm64.binary(name) for name in ("libgcc-12-dev", "linux-libc-dev", "libc6-dev")]
    notices = [source.tree() / "debian/copyright" for source in sources]
    notices += map(notice, [arm64.binary("gcc-12-base"), *copied[1:]])
    return ", ".join([*versions, *map(built_using, copied)]), notices


def tools(target: isa.Isa, into: Path) -> None:
    package = Package("popcorn-tools", "popcorn-tools", target)
    installed = BUILD / target.name / "root"
    libraries = ("usr/lib/popcorn/openssl-random.so", "usr/lib/popcorn/preload.so")
    programs = ("usr/bin/popcorn", "usr/sbin/popcornd", "usr/lib/popcorn/selftest-mvx", *libraries)
    for name in (*programs, "usr/lib/popcorn/openssl.cnf"):
        package.add(installed / name, name)
    package.strip(*programs)
    package.add(PACKAGING / "systemd", "lib/systemd/system")
    package.add(PACKAGING / "prometheus/alerts.yml", "usr/share/popcorn/alerts.yml")
    package.add(PACKAGING / "fail2ban/popcorn.conf", "usr/share/popcorn/fail2ban.conf")
    completions = "usr/share/bash-completion/completions"
    package.add(PACKAGING / "completion/popcorn.bash", f"{completions}/popcorn")
    files.symlink(package.root / completions / "popcornd", "popcorn")
    add_pages(package, *NODE_PAGES)

    using, notices = "", list[Path]()
    if "CONFIG_POPCORN_COMPILER=y" in options.symbols():
        package.add(installed / SWITCHING_SELFTEST, SWITCHING_SELFTEST)
        using, notices = compilers_libraries()
    package.finish(into / target.debian, {"BUILT_USING": using}, notices)


def host_libraries(*binaries: Path) -> str:
    """The packages that these programs of the host need, as a value of Depends."""
    with tempfile.TemporaryDirectory() as scratch:
        files.write(Path(scratch, "debian/control"), "")
        return run(["dpkg-shlibdeps", "-O", *binaries], cwd=Path(scratch)).partition("=")[2].strip()


def compiler(into: Path) -> None:
    home = "usr/lib/popcorn-clang"
    package = Package("popcorn-clang", "popcorn-clang", isa.host())
    package.add(BUILD / "lib/popcorn-clang", home)
    shutil.rmtree(package.root / home / "popcorn_clang/__pycache__")
    (package.root / home / "stamp").unlink()
    plugins = [f"{home}/{name}.so" for name in ("passes", "clang-plugin", "survey-plugin")]
    for name in plugins:
        (package.root / name).chmod(0o644)
    programs = (*plugins, f"{home}/popcorn-lower")
    package.strip(*programs)
    for name in ("popcorn-clang", "popcorn-env"):
        files.symlink(package.root / "usr/bin" / name, "../lib/popcorn-clang/popcorn-clang")
        add_pages(package, f"{name}.1")

    using, notices = compilers_libraries()
    libraries = host_libraries(*(package.root / name for name in programs))
    package.finish(into / "host", {"LIBRARIES": libraries, "BUILT_USING": using}, notices)
