# SPDX-License-Identifier: GPL-2.0
"""Bringing a lab up and down, and adding to it."""

import contextlib
import fcntl
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from popcorn_build import debian, isa, release
from popcorn_build.steps import Error, say, step

from . import command, images, network
from .state import NotRunningError, Spec, State

CONSOLE_LINES = 40
DOWN_SECONDS = 30


def check_host(spec: Spec) -> None:
    for name in spec.nodes:
        if not shutil.which(program := f"qemu-system-{isa.named(name).machine}"):
            raise Error(f"{program} is missing; install qemu-system-arm and qemu-system-x86")
    if spec.kvm and not os.access("/dev/kvm", os.R_OK | os.W_OK):
        raise Error("/dev/kvm cannot be opened; join the group kvm, or leave out --kvm")
    if spec.tap and spec.tap.interface not in dict(socket.if_nameindex()).values():
        name = spec.tap.interface
        raise Error(f"there is no interface {name}; make it with 'ip tuntap add {name} mode tap'")


def try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def remove_roots(state: State) -> None:
    for each in isa.ALL:
        shutil.rmtree(state.root(each.name), ignore_errors=True)


@contextlib.contextmanager
def supervised(state: State, lock: IO[str], owner: int | None) -> Iterator[None]:
    """Start the nodes. They go on running afterwards only if the block succeeds."""
    try:
        owners = [] if owner is None else [os.pidfd_open(owner)]
    except ProcessLookupError:
        raise Error(f"there is no process {owner}; check --owner") from None
    with socket.socket(socket.AF_UNIX) as listener, state.supervisor_log.open("w") as log:
        with state.socket_address() as address:
            Path(address).unlink(missing_ok=True)
            listener.bind(address)
            Path(address).chmod(0o600)
        listener.listen()
        fds = [lock.fileno(), listener.fileno(), *owners]
        program = "import sys, popcorn_lab.supervisor as s; s.main(*sys.argv[1:])"
        supervisor = subprocess.Popen(
            [sys.executable, "-c", program, state.path, *map(str, fds)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=fds,
            start_new_session=True,
        )
    assert supervisor.stdin
    try:
        with supervisor.stdin:
            yield
            supervisor.stdin.write(b"\n")
    except BaseException:
        supervisor.wait()
        raise


def each_node(spec: Spec, action: Callable[[int], object]) -> None:
    pool = ThreadPoolExecutor(len(spec.nodes))
    try:
        list(pool.map(action, range(len(spec.nodes))))
    finally:
        # A thread that waits for a node ends when the node is stopped, which comes next.
        pool.shutdown(wait=False)


def wait_for_boot(state: State, deadline: float) -> None:
    while set(states := state.node_states()) != {"running"}:
        if "stopped" in states:
            raise Error(f"node {states.index('stopped')} stopped while booting")
        if time.monotonic() > deadline:
            raise Error(f"node {states.index('booting')} did not boot in time; see --timeout")
        time.sleep(0.05)


def configure(state: State, spec: Spec, node: int, key: str) -> None:
    argv = ["/usr/lib/popcorn/lab/configure", f"node{node}"]
    for interface in network.interfaces(spec, node):
        argv += [interface.name, interface.mac, interface.address]
    trust = "" if spec.encrypt else " trusted"
    nodes = "".join(f"{network.address(peer)}{trust}\n" for peer in range(len(spec.nodes)))
    command.output(state, node, argv, f"{key}\n{nodes}")


def link(state: State, spec: Spec, node: int, deadline: float) -> None:
    if len(spec.nodes) == 1:
        # It has no link to carry the address that the nodes file names.
        command.output(state, node, ["ip", "address", "add", network.address(node), "dev", "lo"])
    command.output(state, node, ["insmod", images.MODULE])
    command.output(state, node, ["sh", "-c", "exec popcornd --daemon >/dev/console 2>&1"])
    while True:
        peers = command.output(state, node, ["cat", "/proc/popcorn_peers"])
        rows = [line.split() for line in peers.splitlines() if not line.startswith("*")]
        if sum("online" in row for row in rows) == len(spec.nodes) - 1:
            return
        if time.monotonic() > deadline:
            raise Error(f"node {node} did not link with its peers; it sees:\n{peers.rstrip()}")
        time.sleep(0.1)


def show_logs(state: State, spec: Spec) -> None:
    logs = {"the supervisor": state.supervisor_log}
    for node, name in enumerate(spec.nodes):
        logs[f"the console of node {node} ({name})"] = state.console(node)
        logs[f"QEMU for node {node}"] = state.qemu_log(node)
    for title, path in logs.items():
        if path.exists() and (lines := path.read_text(errors="replace").splitlines()):
            say("\n".join([f"--- {title} ---", *lines[-CONSOLE_LINES:]]))


def boot(state: State, spec: Spec, with_link: bool, timeout: float) -> None:
    deadline, key = time.monotonic() + timeout, secrets.token_hex(32)
    with step(f"Booting {', '.join(spec.nodes)}"):
        wait_for_boot(state, deadline)
        each_node(spec, lambda node: configure(state, spec, node, key))
    if with_link:
        with step("Linking the nodes"):
            each_node(spec, lambda node: link(state, spec, node, deadline))


def up(state: State, spec: Spec, *, with_link: bool, timeout: float, owner: int | None) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    check_host(spec)
    state.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with state.lock.open("w") as lock:
        if not try_lock(lock):
            raise Error(
                f"a lab is already running in {state.path}; stop it with 'popcorn-lab down',"
                " or set POPCORN_LAB to another directory"
            )
        if spec.debug:
            images.build_debug_kernels()
        for path in (state.shaping, state.supervisor_log, *map(state.console, range(4))):
            path.unlink(missing_ok=True)
        state.save(spec)
        try:
            for each in map(isa.named, set(spec.nodes)):
                images.kernel(each, spec)
                images.make_root(state, each, spec, need_module=with_link)
            with supervised(state, lock, owner):
                boot(state, spec, with_link, timeout)
        except BaseException as error:
            remove_roots(state)
            if isinstance(error, Error) and state.supervisor_log.exists():
                show_logs(state, spec)
            raise


def down(state: State) -> None:
    """The logs stay, for "log". It is no error if the lab is not running."""
    if not state.lock.exists():
        return
    deadline = time.monotonic() + DOWN_SECONDS
    with state.lock.open() as lock:
        while not try_lock(lock):
            with contextlib.suppress(NotRunningError):
                state.ask(op="down")
            if time.monotonic() > deadline:
                raise Error(f"'popcorn-lab up' is still preparing {state.path}; interrupt it")
            time.sleep(0.02)
        remove_roots(state)


def add(state: State, names: list[str]) -> None:
    nodes, spec = state.running_nodes(), state.spec()
    targets = [isa.named(name) for name in sorted(set(spec.nodes))]
    # Everything is fetched first, so that a bad name changes no node.
    version = release.named(spec.release)
    fetched = {each: debian.Archive(each, version).closure(names) for each in targets}
    with (state.path / "packages.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for each, packages in fetched.items():
            images.add_packages(state, each, packages)
    for node in nodes:
        # A node remembers which names its root did not have.
        command.output(state, node, ["sh", "-c", "echo 2 >/proc/sys/vm/drop_caches"])
