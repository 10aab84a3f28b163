# SPDX-License-Identifier: GPL-2.0
"""PHP-FPM's workers share compiled scripts through opcache."""

import concurrent.futures
import hashlib
import json

from apps import protection
from apps.protection import matrix, protected
from harness import wait_until

HOME, PORT, WORKERS, REQUESTS = "/tmp/php", 9010, 3, 30
VERSIONS = {"12": "8.2", "13": "8.4"}

CONFIG = f"""
[global]
error_log = {HOME}/log
[www]
user = www-data
listen = 127.0.0.1:{PORT}
pm = static
pm.max_children = {WORKERS}
"""
SCRIPT = """<?php
function digest($text) { return hash("sha256", str_repeat($text, 100)); }
$script = opcache_get_status()["scripts"][__FILE__];
echo json_encode([digest($_GET["text"]), getmypid(), $script["hits"]]);
"""


@matrix(sample=None)
def test_php_fpm_with_opcache(request, leading, policy):
    def ask(number):
        fields = [f"SCRIPT_FILENAME={HOME}/index.php", "REQUEST_METHOD=GET"]
        fields += [f"QUERY_STRING=text={number}", "cgi-fcgi", "-bind"]
        answer = leading.run("env", *fields, "-connect", f"127.0.0.1:{PORT}").stdout
        digest, pid, hits = json.loads(answer.partition("\r\n\r\n")[2])
        assert digest == hashlib.sha256(b"%d" % number * 100).hexdigest()
        return pid, hits

    version = VERSIONS[leading.lab.release]
    program = f"php-fpm{version}"
    leading.lab.add(f"php{version}-fpm", f"php{version}-opcache", "libfcgi-bin", "libc-bin")
    # A real node has the loader's cache.
    for node in leading.lab:
        node.run("ldconfig")
        request.addfinalizer(lambda node=node: node.run("rm", "/etc/ld.so.cache"))
    leading.run("mkdir", "-p", HOME)
    leading.write(f"{HOME}/fpm.conf", CONFIG)
    leading.write(f"{HOME}/index.php", SCRIPT)
    settings = ["-dzend_extension=opcache", "-dopcache.file_update_protection=0"]
    command = protected(policy, program, "-F", "-n", *settings, "-y", f"{HOME}/fpm.conf")
    server = leading.spawn(*command, port=PORT)

    ask(0)
    with concurrent.futures.ThreadPoolExecutor(WORKERS) as clients:
        pids, hits = zip(*clients.map(ask, range(REQUESTS)), strict=True)
    workers = protection.calls(leading, program, policy)
    assert len(set(pids)) > 1 and set(pids) <= set(workers)
    # One worker has compiled it, and all have counted in the same place.
    assert ask(0)[1] == REQUESTS + 1 and max(hits) <= REQUESTS

    leading.run("kill", "-QUIT", min(workers))
    assert server.wait() == 0
    wait_until(lambda: not protection.processes(leading.peer, program), "the followers to end")
