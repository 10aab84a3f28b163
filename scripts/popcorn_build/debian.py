# SPDX-License-Identifier: GPL-2.0
"""Debian's packages for either ISA, through an apt state of our own.

Nothing here needs root or touches the host's dpkg. apt checks signatures and digests. The
answer to each request is remembered, so it is the same, and needs no network, until forget().
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import cache, files, mirror
from .isa import Isa
from .release import DEFAULT, Release
from .steps import Error, run, say, step

PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+")
DOCUMENTATION = tuple(f"usr/share/{name}" for name in ("doc", "info", "locale", "man"))


class Package(NamedTuple):
    name: str
    version: str
    arch: str

    @property
    def path(self) -> Path:
        """The .deb, or for a source package its .dsc."""
        if self.arch == "source":
            upstream = self.version.split(":")[-1]
            return cache.root() / "debian/sources" / self.stem / f"{self.name}_{upstream}.dsc"
        return cache.root() / "debian/debs" / f"{self.stem}.deb"

    @property
    def stem(self) -> str:
        return f"{self.name}_{self.version.replace(':', '%3a')}_{self.arch}"

    def tree(self) -> Path:
        """The package unpacked in the cache, with Debian's patches if source. Read only."""

        def fill(into: Path) -> None:
            if self.arch == "source":
                into.rmdir()
                run(["dpkg-source", "--no-copy", "-x", self.path, into])
            else:
                run(["dpkg-deb", "-x", self.path, into])
                # Set-id bits would lend the identity of whoever unpacked the file.
                run(["chmod", "-R", "ug-s", into])

        return cache.entry(f"debian/trees/{self.stem.replace('%3a', '-')}", fill)


class Archive:
    """A release as one ISA sees it. SOURCES replaces mirror.sources()."""

    def __init__(
        self, isa: Isa, release: Release = DEFAULT, sources: Sequence[str] | None = None
    ) -> None:
        self.isa = isa
        self.release = release
        self._sources = sources
        self._state = cache.root() / "debian/apt" / release.suite / isa.debian
        self._updated = False

    def binary(self, name: str) -> Package:
        """One binary package, without what it depends on."""
        return self._remembered("binary", [name], lambda: [self._newest(name, "Packages")])[0]

    def starting_with(self, prefix: str) -> Package:
        """The same, for a package whose name holds a version: the last that has PREFIX."""

        def fetch() -> list[Package]:
            names = self._apt("apt-cache", "pkgnames", prefix).split()
            return [self._newest(max(names, default=prefix), "Packages")]

        return self._remembered("prefix", [prefix], fetch)[0]

    def source(self, name: str) -> Package:
        """One source package."""
        return self._remembered("source", [name], lambda: [self._newest(name, "Sources")])[0]

    def unpack_upstream(self, name: str, into: Path) -> None:
        """A source package's upstream archive alone, without Debian's patches."""
        with cache.lock(f"apt-{self.isa.debian}"), tempfile.TemporaryDirectory() as scratch:
            self._prepare()
            options = ("-d", "--tar-only", "--only-source")
            self._apt("apt-get", "source", *options, name, cwd=Path(scratch))
            [archive] = Path(scratch).glob("*.orig.tar.*")
            run(["tar", "-xf", archive, "--strip-components=1", "--no-same-owner", "-C", into])

    def closure(self, names: Iterable[str]) -> list[Package]:
        """These binary packages and all that they depend on."""
        wanted = sorted(set(names))
        return self._remembered("closure", wanted, lambda: self._closure(wanted))

    def forget(self) -> None:
        """Make the next requests look for newer versions."""
        with cache.lock(f"apt-{self.isa.debian}"):
            shutil.rmtree(self._state, ignore_errors=True)

    def _remembered(
        self, kind: str, names: list[str], fetch: Callable[[], list[Package]]
    ) -> list[Package]:
        for name in names:
            if not PACKAGE_NAME.fullmatch(name):
                raise Error(f"{name!r} is not the name of a Debian package")
        answer = self._state / "answers" / f"{kind}-{cache.key(*names)}.json"
        with contextlib.suppress(FileNotFoundError):
            packages = [Package(*fields) for fields in json.loads(answer.read_text())]
            if all(package.path.exists() for package in packages):
                return packages
        title = f"Fetching {' '.join(names)} ({kind}, {self.isa.name}) from {self.release}"
        with cache.lock(f"apt-{self.isa.debian}"), step(title):
            self._prepare()
            packages = fetch()
            files.write(answer, json.dumps(packages))
        asked_for = [p for p in packages if p.name in names] or packages
        say("    " + ", ".join(f"{p.name} {p.version}" for p in asked_for))
        return packages

    def _apt(self, tool: str, *args: str, cwd: Path | None = None) -> str:
        command = [tool, "-q", "-c", str(self._state / "apt.conf"), *args]
        return run(command, cwd=cwd, env={**os.environ, "LC_ALL": "C"})

    def _prepare(self) -> None:
        state = self._state
        for name in ("lists/partial", "cache/archives/partial", "empty"):
            (state / name).mkdir(parents=True, exist_ok=True)
        # The host's apt.conf still applies, for its proxies; its hooks must not run.
        files.write(
            state / "apt.conf",
            f"""\
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::Contents-deb;
#clear Acquire::IndexTargets::deb-src::Contents-dsc;
APT::Architecture "{self.isa.debian}";
APT::Architectures {{ "{self.isa.debian}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::GzipIndexes "false";
Debug::NoLocking "true";
Dir::State "{state}";
Dir::State::lists "{state}/lists";
Dir::State::status "{state}/status";
Dir::Cache "{state}/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "srcpkgcache.bin";
Dir::Etc::sourcelist "{state}/sources.list";
Dir::Etc::sourceparts "{state}/empty";
Dir::Etc::preferences "{state}/preferences";
Dir::Etc::preferencesparts "{state}/empty";
""",
        )
        files.write(state / "status", "")
        files.write(state / "preferences", "")
        sources = self._sources or mirror.sources(self.release)
        listing = "".join(f"deb {line}\ndeb-src {line}\n" for line in sources)
        files.write(state / "sources.list", listing)
        stamp = state / "updated"
        if not stamp.exists() or stamp.read_text() != listing:
            self._update()
            files.write(stamp, listing)

    def _update(self) -> None:
        try:
            self._apt("apt-get", "update", "--error-on=any", "--allow-releaseinfo-change")
        except Error as error:
            raise Error(
                f"{error}\nDebian's mirror cannot be read; check the network, or set"
                " DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"
            ) from None
        self._updated = True

    def _refreshed(self) -> bool:
        """Update an index that may be older than the mirror. False if that was done already."""
        if self._updated:
            return False
        self._update()
        return True

    def _download(self, packages: Sequence[Package]) -> list[Package]:
        """Bring binary packages into the cache; return those that could not be had."""
        missing = [package for package in packages if not package.path.exists()]
        if not missing:
            return []
        missing[0].path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._state) as scratch:
            try:
                wanted = (f"{package.name}={package.version}" for package in missing)
                self._apt("apt-get", "download", *wanted, cwd=Path(scratch))
            except Error as error:
                if len(missing) > 1:
                    # After a failure, a file may be there and yet be cut short.
                    return [p for package in missing for p in self._download([package])]
                say(f"    {str(error).splitlines()[-1]}")
                return missing
            for package in missing:
                shutil.copyfile(Path(scratch, package.path.name), Path(scratch, "whole"))
                Path(scratch, "whole").rename(package.path)
        return []

    def _download_source(self, package: Package) -> bool:
        wanted = f"{package.name}={package.version}"
        try:
            cache.entry(
                f"debian/sources/{package.stem}",
                lambda into: self._apt(
                    "apt-get", "source", "-d", "--only-source", wanted, cwd=into
                ),
            )
        except Error as error:
            say(f"    {str(error).splitlines()[-1]}")
            return False
        return True

    def _newest(self, name: str, index: str) -> Package:
        """The newest listed version of NAME whose files the mirror has."""
        rows = [line.split("|") for line in self._apt("apt-cache", "madison", name).splitlines()]
        listed = {row[1].strip() for row in rows if row[0].strip() == name and index in row[2]}
        for version in newest_first(listed):
            if index == "Sources":
                package = Package(name, version, "source")
                found = self._download_source(package)
            else:
                package = Package(name, version, self._field(name, version, "Architecture"))
                found = not self._download([package])
            if found:
                return package
            if self._refreshed():
                return self._newest(name, index)
            say(f"    {name} {version} is listed, but the mirror lacks it")
        if listed:
            raise Error(f"the mirror has no listed version of {name}; try another DEBIAN_MIRROR")
        raise Error(f"{self.release} has no package '{name}' for {self.isa.name}; check the name")

    def _field(self, name: str, version: str, field: str) -> str:
        record = self._apt("apt-cache", "show", f"{name}={version}")
        found = re.search(rf"^{field}: (\S+)", record, re.MULTILINE)
        return found[1] if found else ""

    def _resolve(self, names: list[str]) -> list[Package]:
        # Without this, apt reads an unknown name that holds "." or "+" as a pattern.
        exact = "-oAPT::Cmd::Pattern-Only=true"
        try:
            plan = self._apt("apt-get", exact, "--simulate", "install", *names)
        except Error as error:
            reasons = "\n".join(str(error).splitlines()[1:])
            raise Error(
                f"{reasons}\n{self.release} cannot supply {' '.join(names)} for {self.isa.name};"
                " check the names, or try another DEBIAN_MIRROR"
            ) from None
        rows = re.findall(r"^Inst (\S+) \((\S+) .*?\[(\w+)\]\)", plan, re.MULTILINE)
        # apt also takes virtual packages, and "NAME-" for a removal.
        if unknown := set(names) - {name for name, _, _ in rows}:
            raise Error(f"{self.release} has no package '{min(unknown)}'; check the name")
        return sorted(Package(*row) for row in rows)

    def _closure(self, names: list[str]) -> list[Package]:
        pins = ""
        while True:
            packages = self._resolve(names)
            lacking = self._download(packages)
            if not lacking:
                return packages
            if self._refreshed():
                continue
            before = pins
            for name, version, _ in lacking:
                say(f"    {name} {version} is listed, but the mirror lacks it")
                # Packages of one source need each other's exact version: step back together.
                source = self._field(name, version, "Source") or name
                pin = f"Package: src:{source}\nPin: version {version}\nPin-Priority: -1\n\n"
                if pin not in pins:
                    pins += pin
            if pins == before:
                raise Error(f"the mirror lacks {lacking[0].name}; try another DEBIAN_MIRROR")
            files.write(self._state / "preferences", pins)


def newest_first(versions: Iterable[str]) -> list[str]:
    def newer(one: str, other: str) -> bool:
        try:
            run(["dpkg", "--compare-versions", one, "gt", other])
        except Error:
            return False
        return True

    listed = list(versions)
    return sorted(listed, key=lambda version: sum(newer(other, version) for other in listed))


def unpack(packages: Iterable[Package], root: Path) -> None:
    """Put binary packages' files in ROOT, which gets a merged /usr. No scripts are run.

    The files are hard links into the cache: replace them, never write to them.
    """
    for name in ("bin", "lib", "lib64", "sbin"):
        (root / "usr" / name).mkdir(parents=True, exist_ok=True)
        files.symlink(root / name, f"usr/{name}")
    for package in packages:
        files.merge(package.tree(), root, skip=DOCUMENTATION)
