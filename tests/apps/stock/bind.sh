# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: bind9 knot-dnsutils
# options: --tolerate banner,log-addresses

serve()
{
	cat >conf <<-END
		options { directory "$PWD"; listen-on port 5353 { 127.0.0.1; }; dnssec-validation no; };
		zone "example" { type primary; file "zone"; allow-transfer { 127.0.0.1; }; };
	END
	printf '%s\n' '@ 60 SOA a a 1 1 1 1 1' '@ 60 NS a' 'a 60 A 192.0.2.1' >zone
	become named -g -c conf
}

work()
{
	await listens 5353
	await sh -c 'kdig @127.0.0.1 -p 5353 a.example | grep -q 192.0.2.1'
	kdig +timeout=60 @127.0.0.1 -p 5353 example AXFR | has 192.0.2.1
}
