# SPDX-License-Identifier: GPL-2.0
"""Debian's programs that need writable shared memory. What they leave opens unprotected."""

from pathlib import Path

import pytest

from apps.protection import matrix, protected

HOME = "/tmp/sharing"
PATIENCE = 600

WAL_WRITERS = """
for writer in 1 2 3; do
    for row in $(seq 40); do
        echo "begin immediate; insert into entries values($writer, $row, zeroblob(500));"
        echo "update total set n = n + 1; commit;"
        echo "select 'lost' from total where n != (select count(*) from entries);"
    done | sqlite3 -bail -cmd '.timeout 600000' -cmd 'pragma wal_autocheckpoint=20' db &
done
wait
"""
WAL_SCHEMA = """
    pragma journal_mode=wal;
    create table entries(writer, row, body);
    create table total(n);
    insert into total values(0);
"""
WAL_CHECK = "pragma integrity_check; select count(*), (select n from total) from entries"


@pytest.fixture
def node(leading):
    leading.errand(f"rm -rf {HOME} && mkdir {HOME}")
    return leading


def run(node, policy, script):
    done = node.run(*protected(policy, "sh", "-ec", f"cd {HOME}\n{script}"), timeout=PATIENCE)
    assert not done.stderr
    return done.stdout


def run_python(node, policy, name, *arguments):
    node.write(f"{HOME}/{name}", (Path(__file__).parent / "sharing" / name).read_text())
    return run(node, policy, f"exec python3 {name} {' '.join(arguments)}")


@matrix(sample=2)
def test_sqlite_in_wal_mode(node, policy):
    node.lab.add("sqlite3")
    node.run("sqlite3", f"{HOME}/db", WAL_SCHEMA)
    assert run(node, policy, WAL_WRITERS) == "20\n" * 3
    assert node.run("sqlite3", f"{HOME}/db", WAL_CHECK).stdout == "ok\n120|120\n"


@matrix(sample=None)
@pytest.mark.parametrize("mode", ["calls", "writemap"])
def test_lmdb(node, policy, mode):
    node.lab.add("python3-lmdb", "lmdb-utils")
    assert run_python(node, policy, "lmdb_writers.py", "db", mode) == "[0, 0, 0, -9]\n"
    dump = node.run("mdb_dump", "-p", f"{HOME}/db").stdout
    assert " count\n 90\n" in dump and dump.count(" row-") == 90
    assert "Entries: 91\n" in run(node, policy, "mdb_stat db")


@matrix(sample=None)
def test_gdbm(node, policy):
    node.lab.add("gdbmtool")
    stores = "for key in $(seq 300); do echo store key$key value$key; done"
    run(node, policy, f"{stores} | gdbmtool -q -n db")
    found = node.run("gdbmtool", "-r", f"{HOME}/db", "count", ";", "fetch", "key299").stdout
    assert "300 items" in found and "value299" in found


@matrix(sample=None)
def test_multiprocessing(node, policy):
    node.lab.add("python3")
    assert run_python(node, policy, "pool.py") == "150 [0, 1, 2] [1, 2, 3]\n332833500\n"
