# SPDX-License-Identifier: GPL-2.0
"""stress-ng's stressors for the supported calls: the same verdict protected as plain."""

import pytest

from calls.running import DIVERGED, events, isolated, matrix, protected, run

SAME = """
    access chdir chmod chown clock close copy-file dentry dir dup epoll eventfd fallocate fcntl
    fifo file-ioctl flock fork fstat futex getrandom handle inotify itimer kcmp kill lease
    link lockf lockofd madvise membarrier memfd mincore mknod mq msg nanosleep nice null pipe poll
    prctl pthread pty rename rlimit seek sem sendfile set sigfd sigpending sigq sigsuspend sock
    sockpair splice symlink sync-file sysinfo tee timer timerfd udp utime vfork wait xattr yield
    zero
""".split()  # noqa: SIM905
SAMPLE = ["clock", "epoll"]
# The defaults make one operation very long.
OPTIONS = {
    "chdir": ["--chdir-dirs=64"],
    "dentry": ["--dentries=64"],
    "memfd": ["--memfd-fds=8", "--memfd-bytes=4M"],
    "pty": ["--pty-max=8"],
    "sync-file": ["--sync-file-bytes=1M"],
}

STRESSOR_FAILED = 2
# name: (the exit status, the call in the event, why the verdict differs)
EXCEPTIONS = {
    "get": (DIVERGED, None, "is built to make extra calls where x86-64 has them"),
    "getdent": (DIVERGED, None, "is built to make extra calls where x86-64 has them"),
    "key": (DIVERGED, "keyctl", "leaves out KEYCTL_DESCRIBE's length, and so passes garbage"),
    "open": (DIVERGED, "openat", "walks through the O_ flags by value, which differs by ISA"),
    "pidfd": (DIVERGED, None, "draws random numbers before it takes the fixed seed"),
    "seal": (STRESSOR_FAILED, "mmap", "needs a writable shared file mapping"),
    "sem-sysv": (DIVERGED, "semget", "draws random numbers before it takes the fixed seed"),
}


def stress(node, prefix, name):
    """(the exit status, whether the stressor ran)."""
    node.lab.add("stress-ng")
    # Left to itself, it seeds its generator with addresses.
    command = ["stress-ng", "--no-rand-seed", "--verify", "--timeout=20"]
    command += [f"--{name}=1", f"--{name}-ops=2", *OPTIONS.get(name, [])]
    done = run(node, *isolated(), *prefix, *command, timeout=600)
    print(done.stdout, done.stderr)
    said = (done.stdout + done.stderr).replace("skipped: 0\n", "")
    return done.returncode, f"dispatching hogs: 1 {name}" in said and "skipp" not in said


@pytest.mark.parametrize(("name", "leader", "policy"), matrix(SAME, SAMPLE))
def test_same_verdict(lab, name, leader, policy):
    assert stress(lab[leader], [], name) == (0, True)
    assert stress(lab[leader], protected(policy), name) == (0, True)


@pytest.mark.full
@pytest.mark.parametrize("name", EXCEPTIONS)
def test_exception(node, name):
    status, call, _ = EXCEPTIONS[name]
    assert stress(node, [], name) == (0, True)
    assert stress(node, protected("no-leak"), name)[0] == status
    assert not call or events(node)[-1]["syscall"] == call
