# SPDX-License-Identifier: GPL-2.0
"""The syntax of /etc/popcorn/nodes, with the parser built for the host under sanitizers."""

import random
import re
import subprocess

import pytest

from harness import TOP

TEXT = "# our pair\n10.0.0.1 trusted\n\n[fd00::2]:4000\nnode3.example.org:22 trusted\n"
PARSED = ["10.0.0.1 30467 trusted", "fd00::2 4000", "node3.example.org 22 trusted"]
FORMS = {
    "plain": TEXT.encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16le": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16le"),
    "utf-16be": ("\ufeff" + TEXT).encode("utf-16be"),
    "no-final-newline": TEXT.rstrip().encode(),
    "dos-end-of-file": TEXT.encode() + b"\x1a",
    "spaces": TEXT.replace(" ", " \t ").replace("\n", "  \n\t").encode(),
    "no-break-spaces": TEXT.replace(" ", "\u00a0").encode(),
    "upper-case": TEXT.upper().encode(),
    "comments": TEXT.replace("\n", "#caf\u00e9 10.9.9.9\n").encode("latin-1"),
}


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    program = tmp_path_factory.mktemp("nodes") / "nodes_dump"
    common = [f"userspace-tools/common/{name}.c" for name in ("nodes_parse", "error", "text")]
    flags = ["-D_GNU_SOURCE", "-Iuserspace-tools", "-Ikernel/popcorn/include/uapi"]
    # Without PIE, AddressSanitizer works however many bits the host randomises.
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]
    command = ["gcc", *flags, "-o", program, "tests/unit/nodes_dump.c", *common]
    subprocess.run(command, cwd=TOP, check=True)

    def run(data):
        data = data.encode() if isinstance(data, str) else data
        options = {"ASAN_OPTIONS": "exitcode=9:detect_leaks=0", "UBSAN_OPTIONS": "exitcode=9"}
        done = subprocess.run([program], input=data, capture_output=True, env=options, check=False)
        assert done.returncode in (0, 1), (data, done.stderr)
        return done.stdout.decode().splitlines(), done.stderr.decode()

    return run


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_text_file_gives_the_same_nodes(parse, form):
    assert parse(FORMS[form]) == (PARSED, "")


@pytest.mark.parametrize(
    ("line", "parsed"),
    [
        ("10.0.0.1:65535", "10.0.0.1 65535"),
        ("fd00:0:0::1", "fd00::1 30467"),
        ("fd00::1:4000", "fd00::1:4000 30467"),
        ("[FD00::1]", "fd00::1 30467"),
        ("[::ffff:10.0.0.1]:1", "10.0.0.1 1"),
        ("3com.example.", "3com.example. 30467"),
    ],
)
def test_address(parse, line, parsed):
    assert parse(line) == ([parsed], "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *(
            (address, f'"{address}" is not the address')
            for address in (
                *("10.0.0.256", "10.0.1", "010.0.0.2", "0x0a000002", "10.0.0.2.3", "10.0.0.2/24"),
                *("0.0.0.0", "224.0.0.1", "255.255.255.255", "::", "ff02::1", "fe80::1"),
                *("[fd00::1", "[fd00::1]22", "[10.0.0.2]", "[]", ":22", "fd00:::1"),
                *("a..b", "-a", "a,b", "http://a:1", "a" * 64, "n\u00f6de"),
            )
        ),
        ("a" * 5000, "is not the address"),
        ("a." * 127 + "b", "is not the address"),
        ("10.0.0.2:0", '"0" is not a port'),
        ("10.0.0.2:65536", '"65536" is not a port'),
        ("10.0.0.2:-1", '"-1" is not a port'),
        ("10.0.0.2:", '"" is not a port'),
        ("10.0.0.2 trust", '"trust" does not belong'),
        ("10.0.0.2 10.0.0.3", '"10.0.0.3" does not belong'),
        ("10.0.0.2 trusted trusted", '"trusted" does not belong'),
        ("10.0.0.1 trusted", "duplicate of line 2"),
        ("10.0.0.1:30467", "duplicate of line 2"),
        ("::ffff:10.0.0.1", "duplicate of line 2"),
        ("10.0.0.2\0 trusted", "NUL"),
        ("\x1b[2Jx", r'"\x1b[2Jx" is not the address'),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_mistake_is_named_with_its_line(parse, line, cause):
    nodes, error = parse(f"# comment\r\n10.0.0.1\r\n\r\n{line}\r\n10.0.0.9\r\n")
    assert nodes == []
    assert error.startswith("nodes: line 4: ")
    assert cause in error


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing\n", "\ufeff"])
def test_a_file_without_nodes_is_refused(parse, text):
    assert "lists no node" in parse(text)[1]


def test_the_number_of_nodes_is_limited(parse):
    lines = [f"10.0.0.{i}\n" for i in range(1, 34)]
    assert len(parse("".join(lines[:32]))[0]) == 32
    assert "line 33: this is one node too many" in parse("".join(lines))[1]


def test_damaged_files_give_a_stable_list_or_a_printable_error(parse):
    chance = random.Random(1)
    accepted = 0
    for _ in range(150):
        data = bytearray(chance.choice(list(FORMS.values())))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 2)] = [chance.choice(b"\0\n\r #:[].0a\x1b\xc2\xff")]
        nodes, error = parse(bytes(data))
        if error:
            assert re.match(r"nodes: line \d+: ", error)
            assert error[:-1].isprintable()
            continue
        accepted += 1
        again = [re.sub(r"^(\S*:\S*)", r"[\1]", node).replace(" ", ":", 1) for node in nodes]
        assert parse("\n".join(again)) == (nodes, "")
    assert 10 < accepted < 140
