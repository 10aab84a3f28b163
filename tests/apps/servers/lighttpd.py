# SPDX-License-Identifier: GPL-2.0
"""lighttpd as a daemon, with a shell script for CGI."""

import hashlib

from . import server
from .web import DOCUMENTS, PAGES, fetch

PORT = 8280

CONFIG = """
server.modules = ("mod_cgi", "mod_accesslog")
server.port = {port}
server.username = "www-data"
server.groupname = "www-data"
server.document-root = "{home}/www"
server.pid-file = "{home}/run/pid"
server.errorlog = "{home}/run/error.log"
server.upload-dirs = ("{home}/run")
accesslog.filename = "{home}/run/access.log"
cgi.assign = (".cgi" => "")
"""

SCRIPT = r"""#!/bin/sh
read -r mode </proc/self/popcorn/mode
printf 'Content-Type: text/plain\r\n\r\n%s %s ' "$mode" "$QUERY_STRING"
head -c "$CONTENT_LENGTH" | md5sum
"""


class Client(server.Client):
    def round(self, number):
        for name, page in PAGES.items():
            assert fetch(self.address, PORT, f"/{name}")[1] == page
        fetch(self.address, PORT, "/missing", status=404)
        # The larger goes through a temporary file.
        body = self.random.randbytes((100, 200_000)[number % 2])
        _, answer = fetch(self.address, PORT, f"/sum.cgi?n={number}", body=body)
        assert answer.decode() == f"mvx n={number} {hashlib.md5(body).hexdigest()}  -\n", answer


class Lighttpd(server.Server):
    name = command = "lighttpd"
    packages = ("lighttpd",)
    port = PORT
    Client = Client

    def files(self):
        config = CONFIG.format(home=self.home, port=PORT)
        return {"lighttpd.conf": config, "www/sum.cgi": SCRIPT, **DOCUMENTS}

    def argv(self):
        return ["lighttpd", "-f", f"{self.home}/lighttpd.conf"]
