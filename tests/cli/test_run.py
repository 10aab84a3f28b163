# SPDX-License-Identifier: GPL-2.0
"""popcorn run, status and check on a linked pair."""

import json

RUN = ["popcorn", "run", "--mvx"]


def test_run_becomes_the_program(node):
    script = 'read -r word; echo "$$ $0 $word"; echo oops >&2; exit 7'
    outer = f"echo $$; exec popcorn run --mvx sh -c '{script}'"
    done = node.run(outer, input="hello\n", check=False)
    pid = done.stdout.split()[0]
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{pid}\n{pid} sh hello\n", "oops\n")


def test_each_node_runs_the_build_for_its_isa(lab):
    lab[0].run("mkdir -p /tmp/pair; cd /tmp/pair; cp /bin/sh app_aarch64; cp /bin/false app")
    lab[1].run("mkdir -p /tmp/pair; cd /tmp/pair; cp /bin/sh app_x86-64")
    for node in lab:
        done = node.run("PATH=/nowhere:/tmp/pair:$PATH popcorn run --mvx -- app -c 'echo $0'")
        assert done.stdout == "app\n"


def test_scripts_need_only_their_interpreter_on_the_follower(lab):
    node = lab[1]
    for name, first_line in {"script": "#! /bin/sh -e\n", "bare": ""}.items():
        node.write(f"/tmp/{name}", first_line + 'echo "$0" "$@"\n', 0o755)
        assert node.run(*RUN, f"/tmp/{name}", "-a", "b").stdout == f"/tmp/{name} -a b\n"
        assert "node 0: can start /bin/sh\n" in node.run(f"popcorn check /tmp/{name}").stdout


def test_files_that_the_kernel_cannot_execute(lab):
    node = lab[1]
    node.write("/tmp/foreign", lab[0].read("/bin/true", text=False), 0o755)
    node.write("/tmp/dos", "#!/bin/sh\r\ntrue\r\n", 0o755)
    for path, status, from_run, from_check in [
        ("/tmp/foreign", 126, "built for x86-64", "is not a 64-bit program for x86-64"),
        ("/tmp/dos", 127, "interpreter", r'FAIL  interpreter: "/bin/sh\x0d": No such file'),
    ]:
        done = node.run(*RUN, path, check=False)
        assert (done.returncode, from_run in done.stderr) == (status, True), done.stderr
        done = node.run("popcorn", "check", path, check=False)
        assert (done.returncode, from_check in done.stdout) == (1, True), done.stdout


def test_a_program_that_the_follower_lacks_does_not_run(node):
    path = f"/tmp/touch-only-on-{node.index}"
    node.run("cp", "/usr/bin/touch", path)
    done = node.run(*RUN, path, "/tmp/touched", check=False)
    assert done.returncode == 125
    assert f"{path} is missing on node {node.peer.index}" in done.stderr

    done = node.run("popcorn", "check", path, check=False)
    assert done.returncode == 1
    assert f"FAIL  node {node.peer.index}: cannot start {path}: No such file" in done.stdout
    ready = node.run("popcorn", "check", "touch", "/tmp/touched", user="nobody").stdout
    assert ready.endswith(f"ok    node {node.peer.index}: can start /usr/bin/touch\nReady.\n")
    node.run("[ ! -e /tmp/touched ]")


def test_choosing_the_follower(lab):
    for name in ("0", "10.0.0.1", "arm64"):
        lab[1].run(*RUN, "--followers", name, "true")
    for name, cause in {"1": "node 1 is this node", "7": "there is no node 7"}.items():
        done = lab[1].run(*RUN, "--followers", name, "true", check=False)
        assert (done.returncode, cause in done.stderr) == (125, True), done.stderr


def test_status_shows_both_variants(lab):
    options = ["--policy=strict", "--timeout=30.5", "--on-divergence=stop", "--on-peer-loss=stop"]
    process = lab[0].spawn(*RUN, *options, "sh", "-c", "echo $$; sleep 100")
    pid = int(process.wait_for(lambda: process.output, "its id"))

    status = json.loads(lab[0].run("popcorn", "status", pid, "--json").stdout)
    expected = {"pid": pid, "comm": "sh", "mode": "mvx", "role": "leader", "policy": "strict"}
    assert status | expected | {"node": 0, "timeout_ms": 30500} == status
    assert status["calls"] > 0
    assert f"pid: {pid}\ncomm: sh\nmode: mvx\n" in lab[0].run("popcorn", "status", pid).stdout

    rows = [line.split()[:5] for line in lab[0].run("popcorn status").stdout.splitlines()]
    assert ["1", "10.0.0.2", "x86-64", "online,", "not"] in rows
    assert [str(pid), "sh", "mvx", "leader", "strict"] in rows

    other = json.loads(lab[1].run("popcorn status --json").stdout)
    assert (other["node"], other["popcornd"]) == (1, True)
    assert [peer["state"] for peer in other["peers"]] == ["online", "self"]
    assert {entry["role"] for entry in other["processes"]} == {"follower"}


def test_status_shows_a_pending_process_whatever_its_name(lab):
    script = r"printf 'a\033\377\"' >/proc/$$/comm; echo mvx >/proc/$$/popcorn/mode; echo $$"
    process = lab[1].spawn(script.replace('\\"', '"') + "; kill -STOP $$")
    pid = int(process.wait_for(lambda: process.output, "its id"))
    listed = json.loads(lab[1].run("popcorn", "status", "--json", text=False).stdout)["processes"]
    assert [(entry["comm"], entry["pending"]) for entry in listed if entry["pid"] == pid] == [
        (r'a\x1b\xff"', "mvx")
    ]
