# SPDX-License-Identifier: GPL-2.0
"""What is in each of our Debian packages."""

import json
import shutil
import tempfile
from pathlib import Path

from . import debian, files, isa, kernel, options, own_kernel, secure_boot
from .deb import Package
from .lists import TOP
from .steps import Error, run

BUILD = TOP / "build"
PACKAGING = TOP / "userspace-tools/packaging"
NODE_PAGES = ("popcorn.1", "popcorn-nodes.5", "popcorn-events.7", "popcornd.8")
CERTIFICATE = "usr/share/popcorn/secure-boot.der"
SWITCHING_SELFTEST = "usr/lib/popcorn/selftest-switch"


def built_using(package: debian.Package) -> str:
    fields = "${source:Package} (= ${source:Version})"
    return run(["dpkg-deb", "--show", f"--showformat={fields}", package.path])


def notice(package: debian.Package) -> Path:
    return package.tree() / "usr/share/doc" / package.name / "copyright"


def add_pages(package: Package, *names: str) -> None:
    for name in names:
        package.add(BUILD / "man" / name, f"usr/share/man/man{name[-1]}/{name}")


def origin(built: Path, sources: list[debian.Package]) -> str:
    """What "popcorn status" holds against the running kernel and apt. See its kernels.h."""
    header = (built / "build/include/generated/utsversion.h").read_text()
    lines = [header.split('"')[1], *(f"{source.name}\n{source.version}" for source in sources)]
    return "".join(f"{line}\n" for line in lines)


def sign_module(built: Path, module: Path) -> None:
    """With the key that the kernel's own modules have, if it checks signatures at all."""
    settings = kernel.settings([(built / "config").read_text()])
    if settings.get("CONFIG_MODULE_SIG") != "y":
        return
    objects = built / "build"
    with secure_boot.signer() as key:
        keys: list[str | Path] = [key, key]
        if settings.get("CONFIG_MODULE_SIG_ALL") == "y":
            keys = [settings["CONFIG_MODULE_SIG_KEY"].strip('"'), "certs/signing_key.x509"]
        digest = settings["CONFIG_MODULE_SIG_HASH"].strip('"')
        run([objects / "scripts/sign-file", digest, *keys, module], cwd=objects)


def kernel_and_module(built: Path, module: Path, into: Path, source: debian.Package | None) -> None:
    """BUILT is a kernel from Debian's SOURCE, or else the user's own."""
    target = own_kernel.isa_of(built / "config")
    release = (built / "build/include/config/kernel.release").read_text().strip()
    if not debian.PACKAGE_NAME.fullmatch(release):
        raise Error(f"{release} cannot be in a package's name; change CONFIG_LOCALVERSION")
    sources = [source] if source else []
    values = {"RELEASE": release, "BUILT_USING": ", ".join(map(built_using, sources))}
    linux = sources[0].version if sources else release.partition("-")[0]

    image = Package(f"linux-image-{release}", "linux-image", target, linux)
    for name in ("config", "System.map"):
        files.write(image.root / f"boot/{name}-{release}", (built / name).read_bytes())
    files.write(image.root / f"boot/vmlinuz-{release}", secure_boot.signed_image(built / "image"))
    image.add(built / "lib", "lib")
    if (built / "dtbs").exists():
        image.add(built / "dtbs", f"usr/lib/linux-image-{release}")
    files.write(image.root / "usr/share/popcorn/kernels" / release, origin(built, sources))
    image.finish(into / target.debian, values, map(notice, sources))

    package = Package(f"popcorn-modules-{release}", "popcorn-modules", target, linux)
    package.add(module, f"lib/modules/{release}/extra/popcorn.ko")
    package.strip(f"lib/modules/{release}/extra/popcorn.ko", option="--strip-debug")
    sign_module(built, package.root / f"lib/modules/{release}/extra/popcorn.ko")
    package.finish(into / target.debian, values)

    newest = Package("popcorn-kernel", "popcorn-kernel", target, linux)
    files.write(newest.root / CERTIFICATE, secure_boot.certificate_to_enrol())
    newest.finish(into / target.debian, values)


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
