# SPDX-License-Identifier: GPL-2.0
"""What is in the Debian packages of a kernel."""

from pathlib import Path

from . import debian, files, kernel, own_kernel, secure_boot
from .deb import Package, built_using, notice
from .server_kernel import ServerKernel
from .steps import Error, run, say

CERTIFICATE = "usr/share/popcorn/secure-boot.der"
HEADERS = "popcorn-headers"


def sign_module(objects: Path, settings: dict[str, str], module: Path) -> None:
    """With the key that the kernel's own modules have, if it checks signatures at all."""
    if settings.get("CONFIG_MODULE_SIG") != "y":
        return
    with secure_boot.signer() as key:
        keys: list[str | Path] = [key, key]
        if settings.get("CONFIG_MODULE_SIG_ALL") == "y":
            keys = [settings["CONFIG_MODULE_SIG_KEY"].strip('"'), "certs/signing_key.x509"]
        digest = settings["CONFIG_MODULE_SIG_HASH"].strip('"')
        run([objects / "scripts/sign-file", digest, *keys, module], cwd=objects)


def gcc_major(settings: dict[str, str]) -> int:
    return int(settings["CONFIG_GCC_VERSION"]) // 10000


class KernelPackages:
    """BUILT is the result of SERVER, or else the user's own kernel. They go under INTO."""

    def __init__(self, built: Path, into: Path, server: ServerKernel | None = None) -> None:
        self._built = built
        self._server = server
        self._settings = kernel.settings([(built / "config").read_text()])
        self._isa = own_kernel.isa_of(built / "config")
        self._into = into / self._isa.debian
        self._release = (built / "build/include/config/kernel.release").read_text().strip()
        if not debian.PACKAGE_NAME.fullmatch(self._release):
            advice = "change CONFIG_LOCALVERSION"
            raise Error(f"{self._release} cannot be in a package's name; {advice}")
        source = kernel.source_package(server.release) if server else None
        self._sources = [source] if source else []
        self._linux = source.version if source else self._release.partition("-")[0]

    def write(self, module: Path) -> None:
        self._image()
        self._module(module)
        if self._server and self._builds_modules_on(self._server):
            self._headers(self._server)
            self._finish(Package(HEADERS, HEADERS, self._isa, self._linux), [])
            recommended = HEADERS
        else:
            recommended = ""
            for old in [*self._into.glob("linux-headers-*"), *self._into.glob(f"{HEADERS}_*")]:
                old.unlink()
        newest = Package("popcorn-kernel", "popcorn-kernel", self._isa, self._linux)
        files.write(newest.root / CERTIFICATE, secure_boot.certificate_to_enrol())
        self._finish(newest, [], HEADERS=recommended)

    def _package(self, kind: str) -> Package:
        return Package(f"{kind}-{self._release}", kind, self._isa, self._linux)

    def _finish(self, package: Package, sources: list[debian.Package], **values: str) -> None:
        using = ", ".join(sorted({*map(built_using, sources)}))
        values = {**values, "RELEASE": self._release, "BUILT_USING": using}
        package.finish(self._into, values, map(notice, sources[:1]))

    def _origin(self) -> str:
        """What "popcorn status" holds against the running kernel and apt. See its kernels.h."""
        header = (self._built / "build/include/generated/utsversion.h").read_text()
        lines = [header.split('"')[1], *(f"{s.name}\n{s.version}" for s in self._sources)]
        return "".join(f"{line}\n" for line in lines)

    def _image(self) -> None:
        built, release, package = self._built, self._release, self._package("linux-image")
        for name in ("config", "System.map"):
            files.write(package.root / f"boot/{name}-{release}", (built / name).read_bytes())
        signed = secure_boot.signed_image(built / "image")
        files.write(package.root / f"boot/vmlinuz-{release}", signed)
        package.add(built / "lib", "lib")
        if (built / "dtbs").exists():
            package.add(built / "dtbs", f"usr/lib/linux-image-{release}")
        files.write(package.root / "usr/share/popcorn/kernels" / release, self._origin())
        self._finish(package, self._sources)

    def _module(self, module: Path) -> None:
        package = self._package("popcorn-modules")
        name = f"lib/modules/{self._release}/extra/popcorn.ko"
        package.add(module, name)
        package.strip(name, option="--strip-debug")
        sign_module(self._built / "build", self._settings, package.root / name)
        self._finish(package, [])

    def _builds_modules_on(self, server: ServerKernel) -> bool:
        """The configuration has options for the build host's gcc, which an older one refuses."""
        if gcc_major(self._settings) <= gcc_major(server.debians):
            return True
        advice = f"if the nodes use DKMS, build on {server.release}"
        say(f"warning: no package of headers, as this host's gcc is newer than a node's; {advice}")
        return False

    def _headers(self, server: ServerKernel) -> None:
        package, kbuild = self._package("linux-headers"), server.debians_kbuild()
        top = f"usr/src/{package.name}"
        for name in ("arch", "include"):
            package.add(self._built / "build" / name, f"{top}/{name}")
        # These have the build host's paths.
        for path in {*package.root.rglob(".*"), *package.root.rglob("*.cmd")}:
            path.unlink()
        for name in (".config", "Makefile", "Module.symvers", "scripts/module.lds"):
            package.add(self._built / "build" / name, f"{top}/{name}")
        package.add(kbuild.tree() / "usr/lib" / kbuild.name, top)
        files.symlink(package.root / f"lib/modules/{self._release}/build", f"/{top}")

        # A node has the compiler that Debian's headers depend on, and perhaps no plain "gcc".
        compiler = f"gcc-{gcc_major(server.debians)}"
        files.write(package.root / top / ".kernelvariables", f"CC = {compiler}\n")
        # pahole is for a module's BTF, which also takes a vmlinux.
        needed = run(["dpkg-deb", "--field", kbuild.path, "Depends"]).strip().split(", ")
        libraries = ", ".join(name for name in needed if name != "pahole")
        self._finish(package, [*self._sources, kbuild], LIBRARIES=libraries, COMPILER=compiler)
