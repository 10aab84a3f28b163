# SPDX-License-Identifier: GPL-2.0
"""What a local user or a protected process cannot do. Root, or a plain process, is the control."""

import subprocess

import pytest

from harness import mvx, wait_until

OWNER, STRANGER = 1000, 1001
# Under MVX the two variants print different addresses.
LEAK = "cat /proc/self/maps"


@pytest.fixture(params=["arm64", pytest.param("x86-64", marks=pytest.mark.full)])
def node(request, lab):
    return lab[request.param]


@pytest.fixture
def owned(node):
    """The pid of a strictly protected process of OWNER's."""
    command = mvx.protected("sh", "-c", "echo $$; read -r _", policy="strict")
    process = node.spawn(*command, user=OWNER, stdin=subprocess.PIPE)
    process.wait_for_output("\n")
    yield int(process.output)
    process.stdin.write(b"\n")
    process.stdin.close()
    assert process.wait() == 0
    wait_until(lambda: not mvx.variants(node.peer), "the follower to end")


def succeeding(node, commands, user=None):
    """Those of the shell commands that work."""
    script = 'for each; do if (eval "$each") >/dev/null 2>&1; then echo "$each"; fi; done'
    return node.run("sh", "-c", script, "sh", *commands, user=user).stdout.splitlines()


def test_the_owner_cannot_lower_protection(node, owned):
    files = f"/proc/{owned}/popcorn"
    weaker = [f"echo {policy} >{files}/policy" for policy in ("no-leak", "no-exec", "relaxed")]
    other_modes = [f"echo {mode} >{files}/mode" for mode in ("off", "switch")]
    same = f"echo strict >{files}/policy"
    assert succeeding(node, [*weaker, *other_modes, same], OWNER) == [same]

    # Nor as the root of a user namespace, which has CAP_SYS_ADMIN there.
    inside = [f"unshare -r sh -c '{command}'" for command in (weaker[0], same)]
    assert succeeding(node, inside, OWNER) == inside[1:]
    status = mvx.status(node, owned)
    assert (status["mode"], status["policy"]) == ("mvx", "strict")
    assert succeeding(node, weaker[:1]) == weaker[:1]


def test_a_stranger_can_touch_neither_variant(node, owned):
    def reaching(pid):
        return [f"kill -0 {pid}", f"cat /proc/{pid}/maps", f": </proc/{pid}/mem"]

    names = node.run("ls", f"/proc/{owned}/popcorn").stdout.split()
    commands = [*reaching(owned), *(f": >>/proc/{owned}/popcorn/{name}" for name in names)]
    assert succeeding(node, commands, STRANGER) == []
    assert succeeding(node, commands) == commands

    # The follower's addresses are what an attacker lacks, so not even the owner may see them.
    (follower,) = mvx.variants(node.peer)
    commands = reaching(follower)
    for user in (OWNER, STRANGER):
        assert succeeding(node.peer, commands, user) == []
    assert succeeding(node.peer, commands, "popcorn") == commands[:1]
    assert succeeding(node.peer, commands) == commands


def test_only_the_owner_and_root_see_a_divergence(node):
    name = f"/tmp/private-{node.isa}"
    node.run(f"cp /bin/cat {name}")
    node.peer.run(f"cp /bin/cat {name}")
    done = node.run(*mvx.protected(name, "/proc/self/maps"), user=OWNER, check=False)
    assert done.returncode == mvx.DIVERGED
    looking = [f"popcorn events | grep -q private-{node.isa}"]
    assert succeeding(node, looking) == looking
    assert succeeding(node, looking, OWNER) == looking
    assert succeeding(node, looking, STRANGER) == []
    assert succeeding(node.peer, looking, STRANGER) == []


def test_a_user_cannot_stand_in_for_popcornd(node):
    commands = ["cat /etc/popcorn/key", ": >>/etc/popcorn/nodes"]
    commands += ["kill -0 $(cat /run/popcornd.pid)"]
    assert succeeding(node, commands) == commands
    assert succeeding(node, [*commands, "popcornd --daemon", "rmmod popcorn"], OWNER) == []
    assert node.linked()


def test_a_follower_neither_reads_nor_writes_the_peers_files(node, tmp_path):
    path = f"/tmp/{tmp_path.name}"
    node.write(path, "the leader's\n")
    node.peer.write(path, "the peer's\n")
    script = f"cat {path} && echo made >{path}.new"
    assert node.run(*mvx.protected("sh", "-c", script), user=OWNER).stdout == "the leader's\n"
    assert succeeding(node, [f"cat {path}.new"]) and not succeeding(node.peer, [f"cat {path}.new"])


@pytest.mark.parametrize(
    ("source", "command", "status"),
    [
        ("/bin/true", "{}", mvx.NO_START),
        ("/lib/*-linux-gnu/libm.so.6", "env LD_PRELOAD={} true", mvx.DIVERGED),
    ],
    ids=["program", "library"],
)
def test_a_follower_loads_only_what_anyone_on_the_peer_may(node, source, command, status, tmp_path):
    path = f"/tmp/{tmp_path.name}"
    for each in node.lab:
        each.run(f"cp {source} {path} && chmod 755 {path}")
    protected = mvx.protected(*command.format(path).split())
    node.run(*protected, user=OWNER)
    node.peer.run(f"chown {OWNER} {path} && chmod 700 {path}")
    for user in (OWNER, None):
        assert node.run(*protected, user=user, check=False).returncode == status


def test_a_follower_gains_nothing_from_a_set_user_id_program(node):
    path = "/tmp/set-user-id"
    node.run(f"cp /bin/cat {path}")
    node.peer.run(f"cp /bin/cat {path} && chmod 4755 {path}")
    assert node.peer.run(path, "/etc/popcorn/key", user=OWNER).stdout

    process = node.spawn(*mvx.protected(path), user=OWNER, stdin=subprocess.PIPE, bufsize=0)
    process.stdin.write(b"started\n")
    process.wait_for_output("started\n")
    (follower,) = mvx.variants(node.peer)
    uid = node.peer.run("id -u popcorn").stdout.strip()
    assert node.peer.run("grep", "^Uid", f"/proc/{follower}/status").stdout.split()[1:] == [uid] * 4
    process.stdin.close()
    assert process.wait() == 0


ESCAPES = {
    "write-off": f"echo off >/proc/$$/popcorn/mode; echo relaxed >/proc/$$/popcorn/policy; {LEAK}",
    "empty-environment": f"exec env -i /bin/{LEAK}",
    "orphan": f"(setsid {LEAK} &) | cat",
    "other-user": f"exec setpriv --reuid={STRANGER} {LEAK}",
    "namespaces": f"exec unshare -U {LEAK}",
    "weaker-session": f"popcorn run --mvx --policy relaxed -- {LEAK} || {LEAK}",
    "unload": f"rmmod popcorn; {LEAK}",
}


@pytest.mark.parametrize("way", ESCAPES)
def test_a_protected_root_cannot_shed_protection(node, way):
    script = ESCAPES[way]
    if way != "unload":
        assert "[stack]" in node.run(script).stdout
    events = mvx.Events(node)
    done = node.run(*mvx.protected("sh", "-c", script), check=False)
    assert (done.returncode, done.stdout) == (mvx.DIVERGED, "")
    (divergence,) = (event for event in events.all() if event["kind"] == "divergence")
    assert (divergence["comm"], divergence["syscall"]) == ("cat", "write")
