# SPDX-License-Identifier: GPL-2.0
"""beanstalkd with a write-ahead log. Its client is in Ruby, where Debian has a library."""

import signal
from pathlib import Path

from . import server

PORT = 11400


class Beanstalkd(server.Server):
    name = command = "beanstalkd"
    packages = ("beanstalkd",)
    port = PORT
    daemonises = False
    stop_status = 128 + signal.SIGTERM

    def argv(self):
        log = ["-b", f"{self.home}/run", "-s", "1048576"]
        return ["beanstalkd", "-u", "nobody", "-p", PORT, *log]

    def load_argv(self):
        return ["ruby", Path(__file__).with_name("beanstalkd_load.rb"), PORT]
