# SPDX-License-Identifier: GPL-2.0
"""Making a Debian binary package from a tree of files, for either ISA and without root."""

import email.utils
import gzip
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import cache, debian, files
from .isa import Isa
from .lists import TOP
from .steps import Error, run, step

TEMPLATES = TOP / "userspace-tools/packaging/debian"
SCRIPTS = ("preinst", "postinst", "prerm", "postrm")
SOURCE = "popcorn-shield"
MAINTAINER = "Popcorn Shield maintainers <maintainers@popcorn-shield.example>"


def version(linux: str = "") -> str:
    """DEB_VERSION, or else one that rises with each commit, and with the version LINUX."""
    header = (TOP / "kernel/popcorn/include/uapi/linux/popcorn.h").read_text()
    (own,) = re.findall(r'#define POPCORN_VERSION\s+"(.*)"', header)
    last_commit = ["git", "log", "-1", "--no-show-signature", "--format=%ct"]
    committed = run(last_commit, cwd=TOP).strip() if (TOP / ".git").exists() else "0"
    parts = filter(None, [own, committed, re.sub(r"[-:]", ".", linux)])
    chosen = os.environ.get("DEB_VERSION") or "+".join(parts)
    if not re.fullmatch(r"[0-9][A-Za-z0-9.+~]*", chosen):
        raise Error(f"DEB_VERSION={chosen!r} is not a version without a hyphen; write {own}+local1")
    return chosen


def built_using(package: debian.Package) -> str:
    fields = "${source:Package} (= ${source:Version})"
    return run(["dpkg-deb", "--show", f"--showformat={fields}", package.path])


def notice(package: debian.Package) -> Path:
    return package.tree() / "usr/share/doc" / package.name / "copyright"


def compressed(data: bytes) -> bytes:
    return gzip.compress(data, mtime=0)


class Package:
    """The files go in self.root. TEMPLATE names its folder in packaging/debian.

    LINUX is the version of the kernel that the package belongs to, if any.
    """

    def __init__(self, name: str, template: str, isa: Isa, linux: str = "") -> None:
        self.name = name
        self.version = version(linux)
        self.isa = isa
        self.root = TOP / "build" / isa.name / "packages" / template
        self._template = TEMPLATES / template
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir(parents=True)

    def add(self, source: Path, name: str) -> None:
        """Copy a file, or merge a tree."""
        if source.is_dir():
            files.merge(source, self.root / name, copy=files.copy_for_all)
        else:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            files.copy_for_all(str(source), str(self.root / name))

    def strip(self, *names: str, option: str = "--strip-unneeded") -> None:
        sections = ["--remove-section=.comment", "--remove-section=.note"]
        run([f"{self.isa.triplet}-strip", option, *sections, *(self.root / name for name in names)])

    def finish(self, into: Path, values: Mapping[str, str], notices: Iterable[Path] = ()) -> None:
        """Write the package to the folder INTO. VALUES replace each @NAME@ in the templates."""
        values = {**values, "VERSION": self.version}
        for page in self.root.glob("usr/share/man/*/*.[1-8]"):
            files.write(page.with_name(page.name + ".gz"), compressed(page.read_bytes()))
            page.unlink()
        texts = [TEMPLATES / "copyright", TOP / "LICENSES/MIT", *notices]
        files.write(self._doc / "copyright", b"\n".join(path.read_bytes() for path in texts))
        if overrides := self._filled("lintian-overrides", values):
            files.write(self.root / "usr/share/lintian/overrides" / self.name, overrides)
        for script in SCRIPTS:
            if text := self._filled(script, values):
                files.write(self.root / "DEBIAN" / script, text, 0o755)
        self._pack(self._filled("control", values), into)

    @property
    def _doc(self) -> Path:
        return self.root / "usr/share/doc" / self.name

    def _filled(self, name: str, values: Mapping[str, str]) -> str:
        path = self._template / name
        text = path.read_text() if path.exists() else ""
        text = re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], text)
        # A field whose value is empty is left out.
        return re.sub(r"(?m)^[\w-]+: \n", "", text)

    def _files(self) -> list[Path]:
        return sorted(p for p in self.root.rglob("*") if p.is_file() and not p.is_symlink())

    def _pack(self, control: str, into: Path) -> None:
        maintainer = os.environ.get("DEB_MAINTAINER") or MAINTAINER
        target = into / f"{self.name}_{self.version}_{self.isa.debian}.deb"
        stamp = self.root.with_name(f"{self.root.name}.key")
        contents = (item for path in self._files() for item in (str(path), path))
        key = cache.key(control, maintainer, str(target), Path(__file__), *contents)
        if target.exists() and stamp.exists() and stamp.read_text() == key:
            return

        changelog = (
            f"{SOURCE} ({self.version}) unstable; urgency=medium\n\n  * Built from source.\n\n"
            f" -- {maintainer}  {email.utils.formatdate(localtime=True)}\n"
        )
        files.write(self._doc / "changelog.gz", compressed(changelog.encode()))
        shipped = [path for path in self._files() if path.parent != self.root / "DEBIAN"]
        sums = (
            f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(self.root)}\n"
            for path in shipped
        )
        files.write(self.root / "DEBIAN/md5sums", "".join(sums))
        files.write(
            self.root / "DEBIAN/control",
            f"Package: {self.name}\nSource: {SOURCE}\nVersion: {self.version}\n"
            f"Architecture: {self.isa.debian}\nMaintainer: {maintainer}\nPriority: optional\n"
            f"Installed-Size: {sum(path.stat().st_size // 1024 + 1 for path in shipped)}\n"
            + control,
        )
        into.mkdir(parents=True, exist_ok=True)
        # The folder holds one of each, so that all of it can be installed.
        for old in into.glob(f"{self._template.name}*.deb"):
            old.unlink()
        with step(f"Packing {target.name}"):
            run(["dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", self.root, target])
        files.write(stamp, key)
