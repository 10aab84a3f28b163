# SPDX-License-Identifier: GPL-2.0
"""Building Debian's Linux 6.12 with our patches.

One scratch tree, with a directory of objects for each ISA and flavour, makes rebuilds
incremental. Each result is copied out of it into a cache entry that is keyed by its inputs
and holds the image and all that a module needs to build.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import cache, debian, files, series
from .isa import ARM64, Isa, host
from .lists import TOP
from .release import DEFAULT, Release
from .steps import Error, run, step

SOURCE_PACKAGE = "linux-source-6.12"
FLAVOURS = ("default", "debug", "nohooks", "unpatched")
PATCHES = TOP / "kernel/patches"
CONFIGS = TOP / "kernel/configs"
RESULTS_KEPT = 4
# Change this when _export() changes what a result holds.
RESULT_LAYOUT = "2"


def source_package(release: Release = DEFAULT) -> debian.Package:
    return debian.Archive(host(), release).binary(SOURCE_PACKAGE)


def source(name: str = "linux", release: Release = DEFAULT) -> Path:
    """The scratch tree NAME. Without the lock NAME, files that the series touches may change."""
    package = source_package(release)

    def fill(into: Path) -> None:
        with step(f"Unpacking Linux {package.version}"):
            tarball = package.tree() / f"usr/src/{SOURCE_PACKAGE}.tar.xz"
            run(["tar", "-I", "xz -T0", "--no-same-owner", "-xf", tarball, "-C", into])

    return cache.entry(f"{name}/{cache.key(package.version)}", fill) / SOURCE_PACKAGE


def make_command(isa: Isa, directory: Path) -> list[str]:
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    cross = [f"ARCH={isa.kernel_arch}", f"CROSS_COMPILE={isa.triplet}-"]
    return ["make", "-s", jobs, "-C", str(directory), *cross]


def make_environment() -> dict[str, str]:
    """Kbuild reads many variables that our own make, or the user, may have set."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
    return {**kept, "KBUILD_BUILD_USER": "popcorn", "KBUILD_BUILD_HOST": "lab"}


def settings(texts: Iterable[str]) -> dict[str, str]:
    """The symbols that configuration files set; the last one wins."""
    line = re.compile(r"^(?:(CONFIG_\w+)=(.*)|# (CONFIG_\w+) is not set)$", re.MULTILINE)
    return {on or off: value or "n" for text in texts for on, value, off in line.findall(text)}


def render(symbols: dict[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in symbols.items())


def check_settings(wanted: dict[str, str], config: str) -> None:
    """Kconfig silently drops a symbol that is misspelt or whose dependencies are off."""
    actual = settings([config])
    if lost := {name: value for name, value in wanted.items() if actual.get(name, "n") != value}:
        raise Error(f"Kconfig did not keep these; check their dependencies:\n{render(lost)}")


def fragments(names: Iterable[str]) -> dict[str, str]:
    return settings((CONFIGS / f"{name}.config").read_text() for name in names)


def lacking(actual: dict[str, str]) -> dict[str, str]:
    """The required settings that ACTUAL lacks. Built in is as good as a module."""
    required = fragments(["required"])
    return {name: value for name, value in required.items() if actual.get(name) not in (value, "y")}


def export_for_package(isa: Isa, make: Sequence[str], objects: Path, into: Path) -> None:
    """Add "System.map", the kernel's own modules under "lib/", and any "dtbs/". MAKE is Kbuild."""
    shutil.copy2(objects / "System.map", into)
    where = [f"INSTALL_MOD_PATH={into}", "INSTALL_MOD_STRIP=1", "DEPMOD=true"]
    run([*make, *where, "modules_install"], env=make_environment())
    for link in into.glob("lib/modules/*/build"):
        link.unlink()
    if isa == ARM64:
        run([*make, "dtbs"], env=make_environment())
        run([*make, f"INSTALL_DTBS_PATH={into / 'dtbs'}", "dtbs_install"], env=make_environment())


class Kernel:
    """One for the lab."""

    release = DEFAULT
    _tree_name = "linux"

    def __init__(self, isa: Isa, flavour: str = "default") -> None:
        self.isa = isa
        self.flavour = flavour
        self.name = f"{isa.name}-{flavour}"
        self.patches = [] if flavour == "unpatched" else series.read(PATCHES)

    @property
    def wanted(self) -> dict[str, str]:
        """The settings that we ask for."""
        extras = {"default": [], "debug": ["debug", f"debug-{self.isa.name}"]}
        return fragments(["base", self.isa.name, *extras.get(self.flavour, ["nohooks"])])

    def build(self) -> Path:
        """The cache entry: "image", "vmlinux", "config", and "build/" for modules."""

        def fill(into: Path) -> None:
            with cache.lock(self._tree_name):
                self._compile([self.isa.kernel_image, "modules"])
                self._export(into)

        result = cache.entry(f"kernels/{self.name}/{cache.key(*self._inputs())}", fill)
        result.touch()
        cache.prune(f"kernels/{self.name}", RESULTS_KEPT)
        return result

    def compile_patched_files(self) -> None:
        """Compile just the C files that the series changes. Those that it adds need the hooks."""
        changed = series.touched(self.patches) - series.created(self.patches)
        names = sorted(name for name in changed if name.endswith(".c"))
        ours = f"arch/{self.isa.kernel_arch}/"
        names = [name for name in names if name.startswith(ours) or not name.startswith("arch/")]
        with cache.lock(self._tree_name):
            self._compile([name.removesuffix(".c") + ".o" for name in names])

    @property
    def _tree(self) -> Path:
        return source(self._tree_name, self.release)

    @property
    def _objects(self) -> Path:
        return self._tree.parent / self.name

    @property
    def _kbuild(self) -> list[str]:
        return [*make_command(self.isa, self._tree), f"O={self._objects}"]

    def _inputs(self) -> list[str]:
        # Commit messages and hashes do not change the result.
        diffs = [patch.read_text().partition("\n--- ")[2] for patch in self.patches]
        compiler = run([f"{self.isa.triplet}-gcc", "--version"])
        version = source_package(self.release).version
        return [RESULT_LAYOUT, version, compiler, render(self.wanted), *diffs]

    def _make(self, *arguments: str, show_warnings: bool = False) -> None:
        run([*self._kbuild, *arguments], env=make_environment(), show_warnings=show_warnings)

    def _defaults(self, scratch: Path) -> dict[str, str]:
        self._make("tinyconfig", f"KCONFIG_CONFIG={scratch}")
        return settings([scratch.read_text()])

    def _check(self, config: str) -> None:
        check_settings(self.wanted, config)

    def _configure(self) -> None:
        series.apply(self.patches, self._tree, self._tree.parent / "originals")
        # Working on a copy keeps the objects' own .config, and so every object, up to date
        # when the outcome is the same.
        config = self._objects / "new.config"
        files.write(config, render({**self._defaults(config), **self.wanted}))
        self._make("olddefconfig", f"KCONFIG_CONFIG={config}")
        self._check(config.read_text())
        files.write(self._objects / ".config", config.read_bytes())

    def _progress(self) -> str:
        # Unlike rglob(), this passes over the build's own folders as they vanish.
        names = (name for _, _, names in os.walk(self._objects) for name in names)
        return f"({sum(name.endswith('.o') for name in names)} objects)"

    def _compile(self, targets: Sequence[str]) -> None:
        with step(f"Building the {self.name} kernel", self._progress):
            self._configure()
            self._make(*targets, show_warnings=True)

    def _export(self, into: Path) -> None:
        tree, objects, arch = self._tree, self._objects, f"arch/{self.isa.kernel_arch}"
        shutil.copy2(objects / arch / "boot" / self.isa.kernel_image, into / "image")
        shutil.copy2(objects / "vmlinux", into / "vmlinux")
        shutil.copy2(objects / ".config", into / "config")
        build = into / "build"
        for name in ("include", "scripts", f"{arch}/include", f"{arch}/tools"):
            # The tree's files are replaced, never written to, so links to them are safe.
            shutil.copytree(tree / name, build / name, True, copy_function=files.link_or_copy)
        for name in ("include", "scripts", f"{arch}/include"):
            files.merge(objects / name, build / name, copy=shutil.copy2)
        for path in (tree / "Makefile", *(tree / arch).glob("Makefile*")):
            shutil.copy2(path, build / path.relative_to(tree))
        for name in (".config", "Module.symvers", "tools/objtool/objtool"):
            if (objects / name).exists():
                (build / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(objects / name, build / name)
