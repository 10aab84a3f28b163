# SPDX-License-Identifier: GPL-2.0
"""popcorn enable, the units and the journal, with Debian's systemd in a namespace of a node."""

import json
import re
import shlex

import pytest

from harness import PROGRAMS, TOP, wait_until

pytestmark = pytest.mark.full

SERVICE = f"{PROGRAMS}/programs/service"
PACKAGING = TOP / "userspace-tools/packaging"
UNITS = "/etc/systemd/system"
# systemd sees just the units in /etc, so it has next to nothing to start.
BOOT = f"""
    mount -t tmpfs tmpfs /run
    cd /lib/systemd/system
    cp systemd-journald.service systemd-journald.socket /share/units/* {UNITS}
    for name in basic shutdown sysinit; do echo [Unit] >{UNITS}/$name.target; done
    echo Wants=systemd-journald.service >>{UNITS}/basic.target
    export container=lab SYSTEMD_UNIT_PATH={UNITS} SYSTEMD_GENERATOR_PATH=/nonexistent
    exec /lib/systemd/systemd --unit=basic.target
"""

# As the first release wrote it.
OLD_DROP_IN = f"""\
# Written by "popcorn enable". Run that again if the service's ExecStart= changes.
[Unit]
Wants=modprobe@popcorn.service popcornd.service
After=modprobe@popcorn.service popcornd.service

[Service]
ExecStartPre=+/usr/bin/popcorn wait
ExecStart=
ExecStart=/usr/bin/popcorn run --policy=strict --mvx -- {SERVICE} notify /tmp/old.log one
Restart=on-failure
RestartSec=2
"""


class System:
    """Commands inside the namespace."""

    def __init__(self, node):
        self.node = node
        node.run(f"mkdir -p {UNITS}")
        self.boot()

    def boot(self):
        node = self.node
        node.spawn("unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", BOOT)
        find = "grep -lx systemd /proc/[0-9]*/comm | cut -d/ -f3"
        self.pid = wait_until(lambda: node.run(find).stdout.split(), "systemd", 120)[0]
        up = "systemctl is-active basic.target systemd-journald"
        wait_until(lambda: self.run(up, check=False).stdout == "active\nactive\n", "journald", 120)

    def reboot(self):
        """All that systemd has started ends with it, and the module forgets all it knew."""
        self.node.run("kill", "-KILL", self.pid)
        wait_until(lambda: not self.node.run("rmmod popcorn", check=False).returncode, "rmmod")
        self.node.run("insmod /usr/lib/popcorn/popcorn.ko")
        self.boot()

    def set_link(self, state):
        self.node.peer.run(f"ip link set link{self.node.index} {state}")

    def is_protected(self, name):
        """As the metrics have it."""
        pattern = rf'popcorn_unit_protected{{unit="{name}.service"}} (.)'
        return re.search(pattern, self.run("popcorn status --prometheus").stdout)[1] == "1"

    def run(self, command, **options):
        __tracebackhide__ = True
        return self.node.run("nsenter", "-t", self.pid, "-m", "-p", "sh", "-c", command, **options)

    def add(self, name, text):
        self.node.write(f"{UNITS}/{name}", text)

    def add_service(self, name, *words, more=""):
        """Returns the name of its log."""
        command = " ".join([SERVICE, "notify", f"/tmp/{name}.log", *words])
        self.add(f"{name}.service", f"[Service]\nType=notify\nExecStart={command}\n{more}\n")
        self.run("systemctl daemon-reload")
        return f"/tmp/{name}.log"

    def wait_started(self, name, count):
        def started():
            log = self.node.errand("cat", f"/tmp/{name}.log", check=False).stdout
            return log.count("started") == count and self.show(name, "SubState") == "running"

        wait_until(started, f"start number {count} of {name}", 120)
        return self.status(name)

    def show(self, unit, key):
        return self.run(f"systemctl show --value -p {key} {unit}").stdout.strip()

    def status(self, unit):
        command = f"popcorn status --json $(systemctl show --value -p MainPID {unit})"
        return json.loads(self.run(command).stdout)

    def journal(self, *matches):
        lines = self.run(f"journalctl --sync; journalctl -ojson {' '.join(matches)}").stdout
        return [json.loads(line) for line in lines.splitlines()]


@pytest.fixture(scope="module")
def system(new_lab):
    """The x86-64 node, where systemd runs popcornd after "popcorn pair"."""
    with new_lab(link=False, packages=["systemd"]) as lab:
        (lab.share / "units").mkdir()
        for unit in (PACKAGING / "systemd").iterdir():
            (lab.share / "units" / unit.name).write_bytes(unit.read_bytes())
        for node in lab:
            node.run("rm -r /etc/popcorn && insmod /usr/lib/popcorn/popcorn.ko")
        command = lab[0].run("popcorn pair 10.0.0.2 && popcornd --daemon").stdout
        system = System(lab[1])
        assert "The nodes are linked." in system.run(command).stderr
        yield system


@pytest.mark.parametrize(
    ("kind", "mode", "sandbox"),
    [
        ("notify", "notify", "User=nobody\nPrivateDevices=yes\nSystemCallFilter=@system-service"),
        ("forking", "fork", ""),
    ],
    ids=["notify", "forking"],
)
def test_a_service_is_protected_through_a_reload_and_a_divergence(system, kind, mode, sandbox):
    unit, log = f"{kind}.service", f"/tmp/{kind}.log"
    system.add(
        unit,
        f"[Service]\nType={kind}\nExecStart={SERVICE} {mode} {log}\n"
        f"ExecReload=/bin/sh -c 'kill -HUP $MAINPID'\n{sandbox}\n",
    )
    system.run(f"popcorn enable {kind} --policy strict --timeout 100 --now")
    first = system.status(unit)
    assert (first["mode"], first["policy"], first["timeout_ms"]) == ("mvx", "strict", 100_000)
    assert first["on_divergence"] == "contain"
    system.run(f"systemctl reload {unit}")
    wait_until(lambda: system.node.read(log) == "started\nreloaded\n", "the reload")

    system.run(f"kill -USR1 {first['pid']}")
    wait_until(lambda: system.node.read(log).count("started") == 2, "the restart")
    wait_until(lambda: system.show(unit, "SubState") == "running", "it to be ready")
    assert system.status(unit)["mode"] == "mvx"
    assert "leaked" not in system.node.read(log)
    assert f'unit="{unit}"' in system.run("popcorn status --prometheus").stdout

    entry = wait_until(lambda: system.journal("POPCORN_KIND=divergence"), "the journal")[-1]
    assert (entry["PRIORITY"], entry["POPCORN_COMM"]) == ("2", "service")
    assert (entry["POPCORN_SYSCALL"], entry["POPCORN_VARIANTS_1_ISA"]) == ("write", "aarch64")
    assert json.loads(entry["POPCORN_JSON"])["message"] in entry["MESSAGE"]

    system.run(f"popcorn disable {unit} --now && [ ! -e {UNITS}/{unit}.d ]")
    control = system.status(unit)
    assert control["mode"] == "off"
    system.run(f"kill -USR1 {control['pid']}")
    wait_until(lambda: "leaked 0x" in system.node.read(log), "the leak, without protection")
    system.run(f"systemctl stop {unit}")


def test_followers_of_the_hardened_popcornd_run_anything_and_outlive_it(system):
    leader = system.node.peer
    for node in leader.lab:
        node.run("mkdir -p /home/user && cp /bin/sh /home/user/sh && cp /usr/sbin/chroot /tmp")
    script = "/tmp/chroot / echo ready; until [ -e /tmp/go ]; do sleep 0.1; done; echo end"
    shell = leader.spawn("popcorn", "run", "--mvx", "--timeout=100", "/home/user/sh", "-c", script)
    shell.wait_for_output("ready")
    system.run("systemctl restart popcornd")
    leader.run("touch /tmp/go")
    assert (shell.wait(), shell.output) == (0, "ready\nend\n")
    assert " compared" in leader.run("popcorn check /home/user/sh").stdout


def test_a_restart_repeats_no_event_in_the_journal(system):
    system.run("systemctl restart popcorn-events")
    system.run("cp /bin/true /tmp/here-only; popcorn run --mvx /tmp/here-only", check=False)
    wait_until(lambda: system.journal("POPCORN_KIND=start-failed"), "the new event")
    assert len(system.journal("POPCORN_KIND=link-up")) == 1


def test_a_command_means_the_same_with_protection(system):
    system.node.write("/tmp/a program", '#!/bin/sh\nprintf "<%s>" "$@" >>/tmp/words\n', 0o755)
    system.add(
        "words@.service",
        "[Unit]\nExecStart=/ignored\n[Service]\nType=oneshot\nExecStart=/replaced\n",
    )
    system.add(
        "words@.service.d/10-words.conf",
        "[Service]\r\nEnvironment='TWO=a b'\r\nExecStart=\r\n"
        ' ExecStart = "-/tmp/a program" %i 100%% $TWO ${TWO} \\\n'
        "# a comment inside\n"
        "  'semi ; colon' \\; \"q\\\"\\\\\" ; -false ; +'/tmp/a program' last\n",
    )
    unit = shlex.quote(r"words@a\x2db.service")
    system.add(r"words@a\x2db.service.d/20-more.conf", "[Service]\nExecStart='/tmp/a program' more")
    start = f"systemctl daemon-reload; systemctl start {unit} && cat /tmp/words && rm /tmp/words"
    plain = system.run(start).stdout
    assert plain == r'<a\x2db><100%><a><b><a b><semi ; colon><;><q"\><last><more>'
    for _ in range(2):
        system.run(f"popcorn enable {unit}")
    assert system.run(start).stdout == plain
    wrapper = "argv[]=/usr/bin/popcorn run --mvx --on-divergence=contain -- "
    assert system.show(unit, "ExecStart").count(wrapper) == 4


def test_what_cannot_be_protected_is_refused(system):
    system.add("named.service", "[Service]\nExecStart=@/bin/sleep other 1\n")
    system.add("late.service", "[Service]\nExecStart=/bin/true\n")
    system.add("late.service.d/z.conf", "[Service]\nExecStart=\nExecStart=/bin/false\n")
    for arguments, status, cause in [
        ("", 2, "name one service"),
        ("late --bogus", 2, "there is no option --bogus"),
        ("late --policy lax", 125, '"lax"'),
        ("late --reprotect", 2, "add --on-peer-loss continue"),
        ("late --on-peer-loss continue --start-alone", 2, "there is no option --start-alone"),
        ("absent", 1, "absent.service is not installed"),
        ("basic.target", 1, "is not a service"),
        ("'*'", 1, "is not the name of a service"),
        ("popcornd", 1, "cannot have any"),
        ("named", 1, "the prefix of @/bin/sleep"),
        ("late", 1, "z.conf would override the protection"),
    ]:
        done = system.run(f"popcorn enable {arguments}", check=False)
        assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
    system.run(f"[ ! -e {UNITS}/late.service.d/popcorn.conf ] && [ ! -e {UNITS}/named.service.d ]")
    assert "systemd is not running" in system.node.run("popcorn enable late", check=False).stderr


def test_a_burst_of_divergences_does_not_use_up_the_start_limit(system):
    limit = "Restart=on-failure\nRestartSec=0\n[Unit]\nStartLimitBurst=2\nStartLimitIntervalSec=1h"
    for name in ("limited", "burst"):
        system.add_service(name, more=limit)
    system.run("systemctl start limited")
    for count in (1, 2):
        system.run(f"kill -KILL {system.wait_started('limited', count)['pid']}")
    wait_until(lambda: system.show("limited", "ActiveState") == "failed", "the control to fail")

    system.run("popcorn enable burst --now")
    for count in (1, 2, 3):
        system.run(f"kill -USR1 {system.wait_started('burst', count)['pid']}")
    assert system.wait_started("burst", 4)["mode"] == "mvx"
    system.run("systemctl stop burst")


def test_enabling_twice_keeps_the_restart(system):
    system.add_service("twice")
    system.run("popcorn enable twice --on-divergence report && popcorn enable twice")
    assert [system.show("twice", key) for key in ("Restart", "RestartUSec")] == ["on-failure", "2s"]


@pytest.mark.parametrize("protection", ["--timeout 77", "--isolate"])
def test_an_upgrade_that_changes_the_command_is_followed(system, protection):
    name = f"upgraded{len(protection)}"
    log = system.add_service(name, "old")
    system.run(f"popcorn enable {name} {protection} --now")
    before = system.status(name)
    sandbox = "PrivateDevices=yes\nProtectSystem=full\nEnvironment=PATH=/nowhere"
    system.add_service(name, "'new word'", more=sandbox)
    system.run(f"systemctl restart {name}")
    assert system.node.read(log) == "started <old>\nstarted <new word>\n"
    for key in ("mode", "timeout_ms", "isolated"):
        assert system.status(name).get(key) == before.get(key)

    late = f"{name}.service.d/vendor.conf"
    system.add(late, f"[Service]\nExecStart=\nExecStart={SERVICE} notify {log} bare\n")
    assert system.run(f"systemctl daemon-reload; systemctl restart {name}", check=False).returncode
    assert "bare" not in system.node.read(log)
    assert any(f"{late} would override" in entry["MESSAGE"] for entry in system.journal())
    system.run(f"mv {UNITS}/{late} {UNITS}/{name}.service.d/10-vendor.conf")
    assert system.wait_started(name, 3)["mode"] == before["mode"]
    assert system.node.read(log).endswith("started <bare>\n")
    system.run(f"systemctl stop {name}")


def test_a_drop_in_of_the_first_release_keeps_working(system):
    system.add("old.service.d/popcorn.conf", OLD_DROP_IN + "Nice=3\n")
    log = system.add_service("old", "one")
    system.run("systemctl start old")
    status = system.status("old")
    assert (status["mode"], status["policy"], status["on_divergence"]) == ("mvx", "strict", "stop")
    assert system.show("old", "StartLimitIntervalUSec") == "0"

    system.add("old.service.d/popcorn.conf", OLD_DROP_IN + "Nice=3\n")
    system.add_service("old", "two")
    system.run("systemctl restart old")
    assert system.node.read(log) == "started <one>\nstarted <two>\n"
    assert (system.status("old")["policy"], system.show("old", "Nice")) == ("strict", "3")
    assert "Updated" not in system.run("popcorn refresh").stderr
    system.run("popcorn disable old --now")
    assert system.status("old")["mode"] == "off"
    system.run("systemctl stop old")


def test_only_reprotect_starts_without_a_peer_and_restarts_with_one(system):
    options = "--on-peer-loss continue --timeout 4"
    choices = {"back": "--reprotect", "booted": "--reprotect --followers arm64"}
    for name in ("back", "booted", "stays", "waits"):
        system.add_service(name, more="User=nobody")
        system.run(f"popcorn enable {name} {options} {choices.get(name, '')}")
    system.run("systemctl start back stays")
    assert system.is_protected("back")

    system.set_link("down")
    try:
        wait_until(lambda: not system.node.linked(), "the link to go down", 120)
        system.run("systemctl start --no-block waits && systemctl start booted")
        for name, cause in [("back", "peer-lost"), ("booted", "no-peer")]:
            assert system.status(name)["unprotected"] == cause
            assert not system.is_protected(name)
            wait_until(lambda c=cause: system.journal(f"POPCORN_CAUSE={c}"), "the journal")
        assert system.run("popcorn status").stdout.count("UNPROTECTED") == 3
        assert system.show("waits", "SubState") == "start-pre"
    finally:
        system.set_link("up")

    for name, starts in [("back", 2), ("booted", 2), ("waits", 1)]:
        assert system.wait_started(name, starts)["mode"] == "mvx"
        assert system.is_protected(name)
    assert system.wait_started("stays", 1)["unprotected"] == "peer-lost"
    system.run("systemctl stop back booted stays waits")


def test_fail2ban_finds_the_client_in_the_journal(system):
    system.node.lab.add("fail2ban", "python3-systemd")
    system.node.write("/tmp/filter.conf", (PACKAGING / "fail2ban/popcorn.conf").read_text())
    system.add("web.service", f"[Service]\nExecStart={PROGRAMS}/attacks/workers 8300 plain\n")
    system.run("popcorn enable web --now")
    wait_until(lambda: system.node.listens_on(8300), "the server")
    # This divergence has no client.
    assert system.run("popcorn run --mvx cat /proc/self/maps", check=False).returncode == 120
    for node, server in [(system.node.peer, "10.0.0.2"), (system.node, "::1")]:
        script = f"exec 3<>/dev/tcp/{server}/8300; printf 'GET /planted ' >&3; cat <&3"
        assert node.run("bash", "-c", script, check=False).stdout == ""
    wait_until(lambda: system.journal("POPCORN_CLIENT=::1"), "the journal")
    found = system.run("fail2ban-regex -o ip systemd-journal /tmp/filter.conf", timeout=600).stdout
    assert found.split() == ["10.0.0.1", "::1"]
    assert system.status("web")["contained"] == 2
    system.run("systemctl stop web")


def test_reprotect_boots_without_a_peer_and_waits_for_one_that_has_the_program(system):
    """This one comes last, since the systemd that it boots ends with it."""
    system.node.run(f"cp {SERVICE} /usr/bin/only-here")
    command = "/usr/bin/only-here notify /tmp/boots.log"
    unit = f"[Service]\nType=notify\nExecStart={command}\n[Install]\nWantedBy=basic.target\n"
    system.add("boots.service", unit)
    system.run("systemctl enable boots popcornd")
    system.run("popcorn enable boots --on-peer-loss continue --reprotect")
    system.set_link("down")
    system.reboot()
    assert system.wait_started("boots", 1)["unprotected"] == "no-peer"
    wait_until(lambda: system.journal("-b", "POPCORN_COMM=only-here"), "the journal")

    def complaints():
        entries = system.journal("-u", "popcorn-reprotect")
        return [entry for entry in entries if "boots.service stays unprotected" in entry["MESSAGE"]]

    system.set_link("up")
    wait_until(complaints, "the complaint", 120)
    assert not system.is_protected("boots")
    system.node.peer.run(f"cp {SERVICE} /usr/bin/only-here")
    assert system.wait_started("boots", 2)["mode"] == "mvx"
    assert len(complaints()) == 1
