# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: unbound knot-dnsutils openssl

serve()
{
	certificate
	cat >conf <<-END
		server:
		interface: 127.0.0.1@5353
		interface: 127.0.0.1@853
		tls-service-key: "$PWD/key.pem"
		tls-service-pem: "$PWD/cert.pem"
		username: nobody
		directory: "$PWD"
		pidfile: ""
		use-syslog: no
		num-threads: 2
		local-data: "a.example. A 192.0.2.1"
	END
	become unbound -d -c conf
}

work()
{
	await listens 5353
	for how in '-p 5353' '-p 5353 +tcp' +tls; do
		# shellcheck disable=SC2086
		kdig +timeout=60 @127.0.0.1 $how a.example | has 192.0.2.1
	done
}
