# SPDX-License-Identifier: GPL-2.0
"""BIND as the authority for a zone, and dnspython as its client."""

import dns.flags
import dns.message
import dns.query
import dns.rcode
import dns.zone

from . import server

PORT = 5353
HOSTS = 200
# Together, too long for a datagram.
TEXTS = [f"{at:02}" + "x" * 200 for at in range(12)]

CONFIG = """
options {{
    directory "{home}/run";
    pid-file "{home}/run/pid";
    session-keyfile "{home}/run/session.key";
    listen-on port {port} {{ {address}; }};
    listen-on-v6 {{ none; }};
    recursion no;
    dnssec-validation no;
    notify no;
    allow-transfer {{ any; }};
}};
controls {{ }};
zone "popcorn.test" {{ type primary; file "{home}/zone"; }};
"""

ZONE = "\n".join(
    [
        "$TTL 300",
        "@ SOA host1 admin 1 3600 600 86400 300",
        "@ NS host1",
        "alias CNAME host7",
        *(f"host{at} A 192.0.2.{at}" for at in range(HOSTS)),
        *(f'long TXT "{text}"' for text in TEXTS),
        "",
    ]
)


class Client(server.Client):
    def ask(self, transport, name, kind):
        query = dns.message.make_query(f"{name}.popcorn.test", kind)
        return transport(query, self.address, port=PORT, timeout=server.PATIENCE)

    def records(self, *question):
        return [str(record) for records in self.ask(*question).answer for record in records]

    def round(self, number):
        for transport in (dns.query.udp, dns.query.tcp):
            for at in self.random.sample(range(HOSTS), 4):
                assert self.records(transport, f"host{at}", "A") == [f"192.0.2.{at}"]
            assert self.records(transport, "alias", "A") == ["host7.popcorn.test.", "192.0.2.7"]
            assert self.ask(transport, "missing", "A").rcode() == dns.rcode.NXDOMAIN
        assert self.ask(dns.query.udp, "long", "TXT").flags & dns.flags.TC
        assert sorted(self.records(dns.query.tcp, "long", "TXT")) == [f'"{t}"' for t in TEXTS]
        if number % 10 == 0:
            transfer = dns.query.xfr(self.address, "popcorn.test", port=PORT, lifetime=300)
            assert dns.zone.from_xfr(transfer) == dns.zone.from_text(ZONE, "popcorn.test")


class Bind(server.Server):
    name = "bind"
    command = "named"
    packages = ("bind9",)
    port = PORT
    Client = Client

    def files(self):
        config = CONFIG.format(home=self.home, port=PORT, address=self.lab.address)
        return {"named.conf": config, "zone": ZONE}

    def argv(self):
        return ["named", "-u", "nobody", "-n", "2", "-c", f"{self.home}/named.conf"]
