# SPDX-License-Identifier: GPL-2.0
"""A network namespace with a tap in it, made without root."""

import subprocess


class Namespace:
    TAP = "tap0"
    HOST_ADDRESS = "192.168.77.1"
    NODE_ADDRESS = "192.168.77.2"

    def __init__(self):
        script = f"""
            PATH=$PATH:/usr/sbin:/sbin
            ip link set lo up
            ip tuntap add {self.TAP} mode tap
            ip address add {self.HOST_ADDRESS}/24 dev {self.TAP}
            ip link set {self.TAP} up
            echo ready
            exec cat
        """
        # The namespace lasts while cat does, and cat while we hold its input.
        self._holder = subprocess.Popen(
            ["unshare", "-rn", "sh", "-ec", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if self._holder.stdout.readline() != b"ready\n":
            self.close()
            raise RuntimeError("no tap: this needs user namespaces and access to /dev/net/tun")

    def wrap(self, *argv):
        """The command line that runs ARGV in the namespace."""
        enter = ["nsenter", "-t", str(self._holder.pid), "-U", "-n", "--preserve-credentials"]
        return [*enter, *map(str, argv)]

    def close(self):
        self._holder.communicate()
