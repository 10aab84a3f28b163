# SPDX-License-Identifier: GPL-2.0
"""make test-install: an upgrade from the packages of the first release, which knew Debian 12."""

import os
import shutil

import pytest

from harness import BUILD, TOP
from harness.lab import run
from install import guide, image, pair
from popcorn_build import cache, release

FIRST_RELEASE = "866d880"
STORED = "/etc/popcorn/nodes /etc/popcorn/key /etc/systemd/system/nginx.service.d/*"
# What "popcorn refresh" adds to a drop-in of that release.
APPENDED = """[Unit]
StartLimitIntervalSec=0

[Service]
ExecStartPre=+/usr/bin/popcorn refresh -- %n
"""


def first_packages():
    def fill(into):
        tree = cache.root() / "first-release/source"
        # In ours, its patches would make every kernel compile anew.
        env = {**os.environ, "POPCORN_CACHE": str(tree.with_name("cache"))}
        if not tree.exists():
            run(["git", "clone", "--no-checkout", TOP, tree])
        run(["git", "-C", tree, "checkout", FIRST_RELEASE])
        goals = [f"deb-{part}-{isa}" for part in ("kernel", "tools") for isa in ("arm64", "x86-64")]
        run(["make", "-C", tree, *goals, f"DEB_DIR={into}"], env=env, timeout=pair.BUILD_PATIENCE)
        shutil.rmtree(tree.parent)

    return cache.entry(f"packages-{FIRST_RELEASE}", fill)


@pytest.mark.skipif(image.RELEASE != release.BOOKWORM, reason="it had no packages for this")
def test_an_upgrade_keeps_what_was_stored_and_the_protection(tmp_path_factory):
    old = first_packages()

    def install(machine):
        machine.publish()
        machine.copy(old / machine.isa.debian, "popcorn")
        machine.run("apt install -y ./popcorn/*.deb nginx")
        machine.reboot()

    def upgrade(machine):
        machine.copy(BUILD / "deb", "/srv/popcorn")
        machine.run("cp /srv/popcorn/popcorn.sources /etc/apt/sources.list.d && apt update")
        machine.run("apt install -y popcorn-kernel && apt upgrade -y")
        machine.reboot()

    def stored():
        return site.on_both(lambda machine: machine.run(f"cat {STORED}", check=False).stdout)

    with pair.started("upgrade", tmp_path_factory) as site:
        site.on_both(install)
        site.x86.run(site.type(guide.commands("install", "Pair the nodes")[0]))
        site.arm.run("popcorn enable nginx --now")
        site.wait_protected()
        follower, leader = stored()

        site.on_both(upgrade)
        site.wait_protected()
        assert stored() == [follower, leader + APPENDED]
        assert site.events("divergence") == []
        for machine in site.both:
            assert "landlock" in machine.output("cat /sys/kernel/security/lsm")
            machine.run("ls /lib/modules/$(uname -r)/build/Module.symvers")
            assert machine.complaint() is None
