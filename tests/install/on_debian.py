# SPDX-License-Identifier: GPL-2.0
"""make test-install: the install guide, typed into two stock Debian systems.

Each test goes on from where the last one left off. If POPCORN_INSTALL_DIR keeps the machines, a
later run can go on with ONLY=NAME.
"""

import gzip
import re
import secrets
from pathlib import Path

import pytest

from harness import TOP, wait_until
from harness.lab import run
from install import guide, image, pair
from install.machine import MIRRORED, PATIENCE
from install.pair import BUILD_PATIENCE
from popcorn_build import deb, release, server_kernel

STEPS = ("Build the packages", "Install them", "Pair the nodes", "Trial the service", "Protect it")
DEFENCES = Path(__file__).with_name("defences")
PASSWORD, DOWN = "password", "\x1b[B"
ENROLMENT = [
    ("Press any key to perform MOK management", " "),
    ("Enroll MOK", f"{DOWN}\r"),
    ("View key 1", f"{DOWN}{DOWN}\r"),
    ("Enroll the key(s)?", f"{DOWN}\r"),
    ("Password:", f"{PASSWORD}\r"),
    ("Reboot", "\r"),
]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with pair.started("site", tmp_path_factory, secure_boot=True) as site:
        yield site


@pytest.fixture
def site(running):
    yield running
    assert [machine.complaint() for machine in running.both] == [None, None]


def test_the_machines_have_defences_of_their_own(site):
    def prepare(machine):
        debians = machine.output("uname -r")
        assert "-cloud-" in debians
        dkms = [f"linux-headers-{debians}", "acpi-call-dkms", "openssl"]
        machine.publish(names=[*MIRRORED, *dkms])
        machine.run(f"apt-get install -y {' '.join(dkms)} && modinfo acpi_call")
        machine.copy(DEFENCES, "defences")

    site.on_both(prepare)
    site.x86.run("apt-get install -y nftables && cp defences/nftables.conf /etc")
    site.x86.run("systemctl enable --now nftables")
    site.on_both(lambda m: m.run("apt-get install -y apparmor && cp defences/usr* /etc/apparmor.d"))
    site.arm.run("apt-get install -y ufw")
    site.arm.run("ufw allow 22,80,9100,30467/tcp && ufw --force enable")


def test_the_packages_install_and_their_kernel_boots(site):
    assert sum(len(guide.commands("install", step)) for step in STEPS) == 10
    site.follow("Build the packages")
    install, reboot = guide.commands("install", "Install them")
    said = site.on_both(lambda machine: machine.run(install.text, input="y\n").stdout)
    assert ["mokutil --import" in text for text in said] == [m is site.x86 for m in site.both]
    (enrol,) = guide.commands("install", "Secure Boot")
    site.x86.run(f"{enrol.text} /var/lib/dkms/mok.pub", input=f"{PASSWORD}\n" * 2)
    site.on_both(lambda m: m.reboot(reboot.text, ENROLMENT if m is site.x86 else ()))
    for machine in site.both:
        assert machine.output("uname -r").endswith("-popcorn")
        assert machine.output("readlink /vmlinuz").endswith("-popcorn")
        machine.run("ls /sys/firmware/efi/efivars /sys/firmware/acpi/tables/FACP")
        assert machine.output("systemctl is-system-running --wait") == "running"
        assert "set it up with 'popcorn pair'" in machine.output("popcorn status")
        machine.run("modprobe ena && ip link add wg0 type wireguard && ip link del wg0")


def test_dkms_has_built_its_module_for_our_kernel(site):
    for machine in site.both:
        machine.run("modprobe acpi_call && ls /proc/acpi/call")


def debians_kernel(target):
    series = "6.12-" if image.RELEASE == release.BOOKWORM else ""
    flavour = server_kernel.FLAVOURS[server_kernel.chosen_flavour()]
    needed = image.archive(target).closure([f"linux-image-{series}{flavour}{target.debian}"])
    return next(p for p in needed if re.match(r"linux-image-6\.12\.\d", p.name)).tree()


def test_the_kernel_has_debians_modules_and_device_trees(site):
    def listed(find):
        return set(re.findall(r"/(?:modules/|linux-image-)[^/]+/(.*\.(?:ko|dtbo?))\b", find))

    for machine in site.both:
        debians = listed(run(["find", debians_kernel(machine.isa), "-printf", "/%P\n"]).stdout)
        ours = listed(machine.output("dpkg -L linux-image-$(uname -r)"))
        assert len(debians) > 1000
        assert debians ^ ours == set()


@pytest.mark.skipif(image.RELEASE == release.BOOKWORM, reason="its kernels are older than ours")
def test_a_newer_kernel_of_debians_does_not_become_the_default(site):
    def default(before="true"):
        return site.x86.output(f"{before}; grub-mkconfig | grep -m1 -o '/boot/vmlinuz-[^ ]*'")

    assert default("cp /boot/vmlinuz-*-cloud-* /boot/vmlinuz-6.12.999").endswith("-popcorn")
    assert default("export GRUB_TOP_LEVEL=/boot/vmlinuz-6.12.999").endswith("999")
    site.x86.run("rm /boot/vmlinuz-6.12.999")


def test_under_secure_boot_only_signed_modules_load(site):
    assert site.x86.output("mokutil --sb-state") == "SecureBoot enabled"
    assert "[integrity]" in site.x86.output("cat /sys/kernel/security/lockdown")
    # Ours is loaded already, which the kernel finds only once the signature has passed.
    for cut, answer in ((0, "File exists"), (1, "Key was rejected")):
        load = f"head -c -{cut} $(modinfo -n popcorn) >copy.ko && insmod copy.ko"
        assert answer in site.x86.run(load, check=False).stderr


def test_the_printed_command_pairs_the_nodes(site):
    first, second = guide.commands("install", "Pair the nodes")
    printed = site.type(first).strip()
    assert re.sub(r"\b[0-9a-f]{64}\b", "KEY", printed) == second.text
    site.type(second._replace(text=printed))
    for machine in site.both:
        assert "online, encrypted" in machine.output("popcorn status")


def test_a_trial_reports_an_attack_and_lets_it_through(site):
    checked, _ = site.follow("Trial the service")
    assert "has the same versions of the program and its libraries" in checked
    site.wait_protected()
    assert site.events("divergence") == []
    site.corrupt_worker()
    assert site.get()[0]["Server"].startswith("owned")
    assert len(wait_until(lambda: site.events("divergence"), "the event", PATIENCE)) == 1
    assert "UNPROTECTED" in site.arm.output("popcorn status")


def test_protected_nginx_reloads_and_outlives_an_attack(site):
    site.follow("Protect it")
    master, worker = site.wait_protected()
    site.arm.run("systemctl reload nginx")
    wait_until(lambda: worker not in [p["pid"] for p in site.nginx()], "the reload", PATIENCE)
    before = site.wait_protected()
    assert before[0] == master

    site.corrupt_worker()
    assert site.get() is None
    assert site.protected() == before
    assert wait_until(lambda: site.events("divergence")[1:], "the event")[0]["POPCORN_CONTAINED"]

    # The worker is still corrupt.
    site.arm.run(f"echo stop >/proc/{master}/popcorn/on_divergence")
    assert site.get() is None
    site.wait_protected(unless=before)
    assert site.get()[0]["Server"].startswith("nginx")
    assert "status=120" in site.arm.output("journalctl -b -u nginx")
    assert site.events("divergence")[-1]["POPCORN_COMM"] == "nginx"


def test_the_firewalls_and_apparmor_are_in_force(site):
    def refusal(source, address):
        """Nothing listens there, so without a firewall the connection is refused."""
        return source.run(f"timeout 20 bash -c ': </dev/tcp/{address}/23'", check=False)

    master, _ = site.wait_protected()
    for machine, other, host in ((site.arm, site.x86, 1), (site.x86, site.arm, 2)):
        assert "refused" in refusal(machine, "127.0.0.1").stderr
        assert refusal(other, f"10.0.0.{host}").returncode == 124
    assert site.arm.output(f"cat /proc/{master}/attr/current") == "nginx (enforce)"
    site.arm.run("cd /var/www/html && echo text | tee allowed.html denied.html")
    assert (site.get("/allowed.html")[1], site.get("/denied.html")) == (b"text\n", None)
    assert 'name="/var/www/html/denied.html"' in site.arm.output("dmesg | grep DENIED")


def test_a_capture_of_the_link_shows_the_page_only_if_it_is_trusted(site):
    for option, visible in (("--trusted", True), ("", False)):
        before = site.wait_protected()
        site.x86.run(site.arm.output(f"popcorn pair --force {option} 10.0.0.1 10.0.0.2"))
        site.wait_protected(unless=before)
        secret = secrets.token_hex(8).encode()
        page = secret * 2000
        site.arm.run("cat >/var/www/html/secret.html", input=page)
        start = len(site.arm.captured())
        # To compress the page, both variants have to read it.
        _, body = site.get("/secret.html", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(body) == page
        assert site.get("/secret.html")[1] == page
        captured = site.arm.captured()[start:]
        assert len(captured) > len(page)
        assert (secret in captured) == visible


@pytest.mark.parametrize("name", ["x86", "arm"])
def test_after_a_reboot_the_service_comes_back_protected(site, name):
    before = site.wait_protected()
    alarms = site.events("divergence") if name == "x86" else []
    getattr(site, name).reboot()
    site.wait_protected(unless=before if name == "x86" else ())
    assert site.events("divergence") == alarms


def test_node_exporter_serves_the_metrics(site):
    site.follow("Prometheus", page="monitoring")
    site.arm.run("systemctl start popcorn-metrics.service")
    path = "/metrics?collect[]=textfile"
    metrics = wait_until(lambda: site.get(path, 9100), "node_exporter", PATIENCE)[1].decode()
    assert "\nnode_textfile_scrape_error 0\n" in metrics
    assert '\npopcorn_peer_up{address="10.0.0.2",node="1"} 1\n' in metrics
    assert re.search(r'\npopcorn_process_info{.*mode="mvx".*unit="nginx.service".*} 1', metrics)
    assert '\npopcorn_unit_protected{unit="nginx.service"} 1\n' in metrics
    site.arm.run("ls /usr/share/popcorn/alerts.yml /usr/share/popcorn/fail2ban.conf")
    site.arm.run("systemctl disable --now prometheus-node-exporter popcorn-metrics.timer")


def newer_nginx(machine):
    old = next(p for p in image.archive(machine.isa).closure(["nginx"]) if p.name == "nginx")
    tree, new = machine.path / "nginx", machine.path / "nginx_newer.deb"
    run(["sh", "-c", 'rm -rf "$2" && dpkg-deb -R "$1" "$2"', "sh", old.path, tree])
    run(["sed", "-i", "/^Version:/s/$/+test1/", tree / "DEBIAN/control"])
    run(["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, new])
    return new


def test_upgrading_nginx_on_a_live_pair(site):
    alarms = site.events("divergence")
    site.on_both(lambda machine: machine.publish(newer_nginx(machine)))
    follower_first, *rest = guide.commands("install", "Upgrading a protected program")
    site.type(follower_first)
    site.wait_protected()
    checked = site.arm.run("popcorn check nginx", check=False).stdout
    assert re.search(r"FAIL .*/nginx is from nginx (\S+) here and nginx \1\+test1 there", checked)
    for command in rest:
        site.type(command)
    site.wait_protected()
    assert site.events("divergence") == alarms


def test_upgrading_our_packages_leaves_the_service_running(site, tmp_path):
    before, version = site.wait_protected(), deb.version() + "+local1"
    make = ["make", "deb", f"DEB_VERSION={version}", f"DEB_DIR={tmp_path}"]
    run(make, cwd=TOP, timeout=BUILD_PATIENCE)

    def upgrade(machine):
        daemon = machine.output("systemctl show -p MainPID popcornd && rm -r popcorn")
        machine.copy(tmp_path / machine.isa.debian, "popcorn")
        machine.run("apt install -y ./popcorn/*.deb")
        assert machine.output("find $(modinfo -n acpi_call) -newer popcorn") != ""
        installed = machine.output("dpkg-query -Wf '${db:Status-Abbrev}${Version}\n' '*popcorn*'")
        assert installed.splitlines() == [f"ii {version}"] * 6
        assert machine.output("systemctl show -p MainPID popcornd") not in (daemon, "MainPID=0")

    site.on_both(upgrade)
    assert site.wait_protected() == before


def test_a_purge_leaves_nothing(site):
    site.follow("Removing it")
    for machine in site.both:
        places = "/boot /etc /usr /var/lib"
        assert machine.output(f"find {places} -iname '*popcorn*'; dpkg --audit") == ""
        assert "-cloud-" in machine.output("readlink -e /vmlinuz")
        assert machine.run("grep popcorn /boot/grub/grub.cfg", check=False).returncode == 1
    site.arm.run("systemctl restart nginx")
    assert b"Welcome to nginx" in site.get()[1]
