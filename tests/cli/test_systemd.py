# SPDX-License-Identifier: GPL-2.0
"""popcorn enable, the units and the journal, with Debian's systemd in a namespace of a node."""

import json
import shlex

import pytest

from harness import PROGRAMS, TOP, wait_until

pytestmark = pytest.mark.full

SERVICE = f"{PROGRAMS}/programs/service"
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


class System:
    """Commands inside the namespace."""

    def __init__(self, node):
        self.node = node
        node.run(f"mkdir -p {UNITS}")
        node.spawn("unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", BOOT)
        find = "grep -lx systemd /proc/[0-9]*/comm | cut -d/ -f3"
        self.pid = wait_until(lambda: node.run(find).stdout.split(), "systemd", 120)[0]
        up = "systemctl is-active basic.target systemd-journald"
        wait_until(lambda: self.run(up, check=False).stdout == "active\nactive\n", "journald", 120)

    def run(self, command, **options):
        __tracebackhide__ = True
        return self.node.run("nsenter", "-t", self.pid, "-m", "-p", "sh", "-c", command, **options)

    def add(self, name, text):
        self.node.write(f"{UNITS}/{name}", text)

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
        for unit in (TOP / "userspace-tools/packaging/systemd").iterdir():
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
    assert system.show(unit, "ExecStart").count("argv[]=/usr/bin/popcorn run --mvx -- ") == 4


def test_what_cannot_be_protected_is_refused(system):
    system.add("named.service", "[Service]\nExecStart=@/bin/sleep other 1\n")
    system.add("late.service", "[Service]\nExecStart=/bin/true\n")
    system.add("late.service.d/z.conf", "[Service]\nExecStart=\nExecStart=/bin/false\n")
    for arguments, status, cause in [
        ("", 2, "name one service"),
        ("late --bogus", 2, "there is no option --bogus"),
        ("late --policy lax", 125, '"lax"'),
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
