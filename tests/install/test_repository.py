# SPDX-License-Identifier: GPL-2.0
"""The repository of "make deb" and the warnings of "popcorn status", with the real apt.

The kernels' packages are made as for servers, from a few bytes in place of an image.
"""

import json
import shutil
import stat

import pytest

from harness import BUILD
from harness.lab import MODULE, run
from popcorn_build import debian, files, isa, kernel, kernel_packages, release, repository
from popcorn_build.server_kernel import ServerKernel
from popcorn_build.steps import Error

pytestmark = pytest.mark.full

OLD, NEW = "6.12.9-1~deb12u1", "6.12.999-1~deb12u1"
SERVER = ServerKernel(isa.X86_64, release.BOOKWORM, "full")


@pytest.fixture(autouse=True)
def operator(tmp_path, monkeypatch):
    for name in ("DEB_KEY", "DEB_URL", "DEB_VERSION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def small_package(folder, name, version, more=""):
    tree, path = folder.with_name("tree"), folder / f"{name}.deb"
    fields = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: x\n"
    files.write(tree / "DEBIAN/control", f"{fields}Description: x\n{more}")
    folder.mkdir(parents=True, exist_ok=True)
    run(["dpkg-deb", "--root-owner-group", "--build", tree, path])
    return path


class Apt:
    """An apt of its own on the host, that knows only the repository in FOLDER as it is now."""

    def __init__(self, folder):
        self.root = folder.with_name("apt")
        shutil.rmtree(self.root, ignore_errors=True)
        (self.root / "var/lib/apt/lists").mkdir(parents=True)
        files.write(self.root / "var/lib/dpkg/status", "")
        sources = (folder / "popcorn.sources").read_text()
        files.write(self.root / "etc/apt/sources.list.d/popcorn.sources", sources)
        files.write(self.root / "conf", f'Dir "{self.root}"; APT::Sandbox::User "root";\n')

    def fetch(self, name):
        """The package's bytes, or apt's complaint."""
        script = 'apt-get update -eany && apt-get download "$0"'
        env = {"APT_CONFIG": str(self.root / "conf"), "PATH": "/usr/bin"}
        done = run(["sh", "-c", script, name], cwd=self.root, env=env, check=False)
        return done.stderr if done.returncode else next(self.root.glob("*.deb")).read_bytes()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "the debs"
    monkeypatch.setenv("DEB_URL", f"copy:{path}".replace(" ", "%20"))
    small_package(path, "app", "1")
    return path


def test_apt_takes_only_what_the_key_has_signed(folder):
    repository.write(folder)
    assert stat.S_IMODE(repository.own_key().stat().st_mode) == 0o600
    assert Apt(folder).fetch("app") == (folder / "app.deb").read_bytes()

    apt = Apt(folder)
    small_package(folder, "app", "2")
    assert "Hash Sum mismatch" in apt.fetch("app")

    apt = Apt(folder)
    repository.write(folder)
    assert apt.fetch("app") == (folder / "app.deb").read_bytes()

    apt = Apt(folder)
    repository.own_key().unlink()
    repository.write(folder)
    assert "is not signed" in apt.fetch("app")


def test_the_operators_key_signs(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GNUPGHOME", str(tmp_path_factory.mktemp("gpg")))
    try:
        for name in ("Ann <ann@example.org>", "Bob <bob@example.org>"):
            run(["gpg", "--batch", "--passphrase=", "--quick-generate-key", name, "ed25519"])
        for name, count in (("nobody", 0), ("example.org", 2)):
            monkeypatch.setenv("DEB_KEY", name)
            with pytest.raises(Error, match=f"gpg has {count} secret keys"):
                repository.write(folder)
        assert [path.name for path in folder.iterdir()] == ["app.deb"]
        monkeypatch.setenv("DEB_KEY", "bob@example.org")
        repository.write(folder)
        assert 'Good signature from "Bob' in run(["gpg", "--verify", folder / "InRelease"]).stderr
    finally:
        run(["gpgconf", "--kill", "gpg-agent"])
    assert Apt(folder).fetch("app") == (folder / "app.deb").read_bytes()
    assert not repository.own_key().exists()


def test_a_change_that_apt_would_miss_is_warned_of(folder, capsys, monkeypatch):
    for version, more, warned in (("1", "", False), ("1", "Section: x\n", True), ("2", "", False)):
        small_package(folder, "app", version, more)
        repository.write(folder)
        assert ("may not upgrade: app:all;" in capsys.readouterr().err) == warned
    monkeypatch.setenv("DEB_URL", "/srv/my debs")
    with pytest.raises(Error, match="is not a URL"):
        repository.write(folder)


def test_there_are_no_headers_that_a_nodes_compiler_would_refuse(tmp_path, capsys):
    built, into = tmp_path / "built", tmp_path / "deb"
    lab = BUILD / "x86-64/kernel"
    for name in ("image", "System.map", "lib/modules/empty"):
        files.write(built / name, "")
    files.symlink(built / "build", lab / "build")
    module = BUILD / "x86-64/root/usr/lib/popcorn/preload.so"
    for gcc, count in ((120200, 2), (140200, 0)):
        files.write(built / "config", f"CONFIG_X86_64=y\nCONFIG_GCC_VERSION={gcc}\n")
        kernel_packages.KernelPackages(built, into, SERVER).write(module)
        assert len(list(into.glob("amd64/*headers*"))) == count
        assert ("no package of headers" in capsys.readouterr().err) == (not count)


def test_a_node_is_warned_until_it_has_upgraded(start_lab, tmp_path, monkeypatch):
    lab = start_lab(["x86-64"], link=False, packages=["apt", "kmod", "linux-base", "perl-base"])
    node, ours, debians = lab[0], lab.share / "deb", lab.share / "debian"
    booted, build = node.run("uname -r; uname -v").stdout.splitlines()
    source = kernel.source_package()
    real = {name: getattr(kernel_packages, name)(source) for name in ("built_using", "notice")}
    for name, value in real.items():
        monkeypatch.setattr(kernel_packages, name, lambda _, value=value: value)
    monkeypatch.setenv("DEB_URL", "file:/share/deb")

    def publish(release, version, uts=None):
        built, header = tmp_path / "built", "build/include/generated/utsversion.h"
        shutil.rmtree(built, ignore_errors=True)
        for name in ("image", "System.map", f"lib/modules/{release}/modules.order"):
            files.write(built / name, "")
        # A compiler too new for a package of headers, which would need real ones.
        files.write(built / "config", "CONFIG_X86_64=y\nCONFIG_GCC_VERSION=990000\n")
        files.write(built / "build/include/config/kernel.release", release)
        files.write(built / header, uts or (BUILD / "x86-64/kernel" / header).read_text())
        stand_in = debian.Package(source.name, version, "all")
        monkeypatch.setattr(kernel, "source_package", lambda _: stand_in)
        module = BUILD / isa.X86_64.name / "root/usr/lib/popcorn/preload.so"
        kernel_packages.KernelPackages(built, ours, SERVER).write(module)
        repository.write(ours)

    def debian_has(version):
        small_package(debians, source.name, version)
        files.write(debians / "Packages", run(["dpkg-scanpackages", "."], cwd=debians).stdout)

    def warnings(command):
        print(node.run(f"exec 2>&1; apt update && {command}", timeout=600).stdout)
        done = node.run("popcorn status --json")
        listed = json.loads(done.stdout)["warnings"]
        assert done.stderr == "".join(f"popcorn: warning: {text}\n" for text in listed)
        return [text.split(";")[0] for text in listed]

    # apt holds a new package back if what that recommends is nowhere to be had.
    others = "kmod, linux-base (= 4.12), initramfs-tools, popcorn-tools"
    small_package(debians, "base", "1", f"Provides: {others}\n")
    debian_has(OLD.partition("~")[0])
    publish(booted, OLD)
    node.run("insmod", MODULE)
    node.write("/etc/apt/sources.list", "deb [trusted=yes] file:/share/debian ./\n")
    node.run("cp /share/deb/popcorn.sources /etc/apt/sources.list.d; touch /var/lib/dpkg/status")
    assert warnings("apt install -y popcorn-kernel") == []
    assert node.read(f"/usr/share/popcorn/kernels/{booted}").startswith(f"{build}\n")

    debian_has(NEW)
    behind = f"Debian has {source.name} {NEW}, and our kernel was built from {OLD}"
    assert warnings("true") == [f"{behind}, so it may lack security fixes"]

    publish(booted, OLD.replace("u1", "u2"), '#define UTS_VERSION "#2 SMP"\n')
    assert f"booted another build of Linux {booted}" in warnings("apt upgrade -y")[0]

    publish("6.12.999-popcorn", NEW)
    other = f"this node has booted Linux {booted}, not 6.12.999-popcorn"
    assert warnings("apt upgrade -y") == [other]
    node.run(f"ls /boot/vmlinuz-{booted} /lib/modules/6.12.999-popcorn/extra/popcorn.ko")
    node.run("/var/lib/dpkg/info/linux-image-6.12.999-popcorn.postrm abort-upgrade")
    assert node.run("readlink /vmlinuz").stdout == "boot/vmlinuz-6.12.999-popcorn\n"

    node.run("rmmod popcorn")
    without_module = node.run("popcorn status", check=False)
    assert without_module.returncode == 1 and other in without_module.stderr
