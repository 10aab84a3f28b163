# SPDX-License-Identifier: GPL-2.0
"""ProFTPD with Debian's modules, and a user who is confined to a directory."""

import ftplib
import io

from harness.lab import run

from . import server

PORT = 2121
USER, PASSWORD = "tester", "kernel-of-corn"
WWW_DATA = 33

CONFIG = """
Include /etc/proftpd/modules.conf
ServerType standalone
DefaultServer on
Port {port}
UseIPv6 off
UseReverseDNS off
User nobody
Group nogroup
DefaultRoot ~
AllowOverwrite on
RequireValidShell off
AuthUserFile {home}/users
PidFile {home}/run/pid
ScoreboardFile {home}/state/scoreboard
DelayTable {home}/state/delay
ControlsSocket {home}/state/control
SystemLog {home}/state/system.log
TransferLog {home}/state/transfer.log
"""


class Client(server.Client):
    def log_in(self, password):
        ftp = ftplib.FTP(timeout=server.PATIENCE)
        ftp.connect(self.address, PORT)
        ftp.login(USER, password)
        return ftp

    def round(self, number):
        if number % 8 == self.index == 0:
            try:
                self.log_in("wrong")
            except ftplib.error_perm as error:
                assert str(error).startswith("530"), error
            else:
                raise AssertionError("a wrong password was accepted")

        name, data = f"file{self.index}", self.random.randbytes(150_000)
        with self.log_in(PASSWORD) as ftp:
            ftp.set_pasv((number + self.index) % 2 == 0)
            assert ftp.pwd() == "/"
            ftp.storbinary(f"STOR {name}.part", io.BytesIO(data))
            ftp.rename(f"{name}.part", name)
            listing = []
            ftp.dir(listing.append)
            assert (str(len(data)), name) in [(row.split()[4], row.split()[-1]) for row in listing]
            assert dict(ftp.mlsd())["welcome"]["size"] == "5000"
            for remote, expected in ((name, data), ("welcome", server.pattern(5000))):
                back = io.BytesIO()
                ftp.retrbinary(f"RETR {remote}", back.write)
                assert back.getvalue() == expected


class Proftpd(server.Server):
    name = command = "proftpd"
    packages = ("proftpd-core",)
    port = PORT
    Client = Client

    def files(self):
        hashed = run(["openssl", "passwd", "-6", PASSWORD]).stdout.strip()
        return {
            "proftpd.conf": CONFIG.format(home=self.home, port=PORT),
            "users": f"{USER}:{hashed}:{WWW_DATA}:{WWW_DATA}::{self.home}/files:/bin/sh\n",
            "files": None,
            "files/welcome": server.pattern(5000),
        }

    def install(self):
        super().install()
        # ProFTPD refuses files that others could change. The package's script makes modules.conf.
        self.node.run(
            f"cd {self.home} && chmod 600 users && chmod 755 run && mkdir state && "
            "chown -R www-data: files && "
            "cp /usr/share/proftpd/templates/modules.conf /etc/proftpd/"
        )
        # LIST then looks up a user and a group, in an order that depends on the ISA.
        self.node.write(f"{self.home}/files/roots", "")

    def argv(self):
        return ["proftpd", "--config", f"{self.home}/proftpd.conf"]
