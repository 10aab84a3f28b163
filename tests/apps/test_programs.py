# SPDX-License-Identifier: GPL-2.0
"""Debian's command-line programs give the same output and files protected as plain."""

import gzip
import hashlib
import io
import random
import subprocess
import tarfile
from pathlib import Path

import pytest

from apps import protection
from apps.protection import matrix
from apps.servers.web import certificate

HOME = "/tmp/programs"
PATIENCE = 600
WORDS = [f"word{number}" for number in range(300)]
TEXT = "".join(f"{word}\n" for word in random.Random(0).choices(WORDS, k=8000)).encode()

# What a run has left in its directory. Byte code holds the path and the date of its source.
FILES = r"""
cd "$1" && find . -mindepth 1 -printf '%p %y %m %n %U %l\n' | sort &&
find . -type f ! -name '*.pyc' -exec sha256sum {} + | sort
"""


@pytest.fixture
def compare(leading, policy):
    """Runs a command plain and protected, each in its own directory. Returns output and files.

    The process called NAME is looked at while it waits for its input.
    """

    def start(directory, *argv):
        script = 'cd "$1" && shift && exec env LC_ALL=C.UTF-8 "$@"'
        return leading.spawn("sh", "-c", script, "sh", directory, *argv, stdin=subprocess.PIPE)

    def finish(process, directory, data):
        process.stdin.write(data)
        process.stdin.close()
        assert process.wait(PATIENCE) == 0, process.errors
        files = leading.run("sh", "-c", FILES, "sh", directory).stdout
        return process.output, process.errors, files

    def run(name, argv, data, files=None):
        plain, shielded = f"{HOME}/plain", f"{HOME}/protected"
        for directory in (plain, shielded):
            leading.run("mkdir", "-p", directory)
            for path, contents in (files or {}).items():
                leading.write(f"{directory}/{path}", contents)
        expected = finish(start(plain, *argv), plain, data)

        process = start(shielded, *protection.protected(policy, *argv))

        def calls():
            return protection.calls(leading, name, policy)

        before = process.wait_for(calls, f"{name} to start", PATIENCE)
        protection.wait_followed(leading, name)
        process.stdin.write(data[: len(data) // 2])
        process.stdin.flush()
        process.wait_for(lambda: protection.grew(before, calls()), "more calls", PATIENCE)
        assert finish(process, shielded, data[len(data) // 2 :]) == expected
        return expected[0], expected[2]

    leading.run("rm", "-rf", HOME)
    return run


def listed(name, data):
    return f"{hashlib.sha256(data).hexdigest()}  ./{name}\n"


@matrix(sample=3)
def test_sqlite3(leading, compare):
    leading.lab.add("sqlite3")
    script = """
        create table numbers(n integer primary key, square, text);
        with recursive up(n) as (select 1 union all select n + 1 from up where n < 3000)
            insert into numbers select n, n * n, printf('%0100d', n) from up;
        create index by_square on numbers(square);
        begin; delete from numbers where n % 2; rollback;
        update numbers set text = upper(hex(n)) where n % 7 = 0;
        delete from numbers where n > 2000;
        vacuum;
        select count(*), sum(square), avg(n) from numbers;
        pragma integrity_check;
.once dump.sql
.dump
.backup copy.db
    """
    output, files = compare("sqlite3", ["sqlite3", "-bail", "numbers.db"], script.encode())
    assert output == "2000|2668667000|1000.5\nok\n"
    assert all(name in files for name in ("numbers.db", "copy.db", "dump.sql"))


@matrix(sample=None)
def test_gzip(compare):
    """In "make test", test_filter.py and test_tar have it."""
    script = "gzip -9n >text.gz && gzip -t text.gz && gzip -dk text.gz && gzip -d packed.gz"
    _, files = compare("gzip", ["sh", "-c", script], TEXT, {"packed.gz": gzip.compress(TEXT)})
    assert listed("text", TEXT) in files and listed("packed", TEXT) in files


@matrix(sample=0)
def test_tar(compare):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for number in range(18):
            entry = tarfile.TarInfo(f"tree/part{number % 3}/file{number}")
            entry.size, entry.mode, entry.uname = number * 1000, 0o640, "www-data"
            tar.addfile(entry, io.BytesIO(TEXT))
        for name, kind in (("tree/soft", tarfile.SYMTYPE), ("tree/hard", tarfile.LNKTYPE)):
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "tree/part1/file1"
            tar.addfile(entry)
    script = "tar -xv && tar -cz --sort=name --mtime=@0 -f again.tgz tree && tar -tvf again.tgz"
    output, files = compare("tar", ["sh", "-c", script], archive.getvalue())
    assert listed("tree/hard", TEXT[:1000]) in files
    assert output.count("tree/part2/file17\n") == 2


@matrix(sample=3)
def test_bash_pipeline(compare):
    script = r"""
        set -euo pipefail
        trap 'echo trapped' USR1
        tee copy | sort | uniq -c | sort -k1,1nr -k2 | sed 's/^ *//' >counts
        declare -A seen
        while read -r count word; do seen[$word]=$count; done < <(head -n 20 counts)
        echo "${#seen[@]} $(grep -c . copy)"
        cat <<<"a here-string" | tr a-z A-Z
        (sleep 0.1; exit 7) &
        wait $! || echo "status $?"
        kill -USR1 $$
        yes | head -n 1 || echo "${PIPESTATUS[*]}"
        echo c*
    """
    output, files = compare("tee", ["bash", "-c", script], TEXT)
    assert output == "20 8000\nA HERE-STRING\nstatus 7\ntrapped\ny\n141 0\ncopy counts\n"
    assert listed("copy", TEXT) in files


@matrix(sample=2)
def test_python3(leading, compare, tmp_path):
    leading.lab.add("python3")
    leading.write(f"{HOME}/key.pem", certificate(tmp_path, "ec", "127.0.0.1"))
    sources = {
        "workload.py": Path(__file__).with_name("workload.py").read_text(),
        "words.py": "def count(data):\n    return len(data.split())\n",
    }
    # The lab runs no package scripts, so it is the plain run that compiles Python's library.
    output, files = compare("python3", ["python3", "workload.py"], TEXT, sources)
    assert output.startswith(f"8000 {hashlib.sha256(TEXT).hexdigest()} ")
    assert output.endswith("TLSv1.3 b'over TLS'\n[0, 1, 2]\n")
    version = {"12": "311", "13": "313"}[leading.lab.release]
    assert f"./__pycache__/words.cpython-{version}.pyc f" in files
