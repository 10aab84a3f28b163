# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: nsd knot-dnsutils

serve()
{
	printf '%s\n' '@ 60 SOA a a 1 1 1 1 1' '@ 60 NS a' 'a 60 A 192.0.2.1' >zone
	printf '%s\n' server: 'ip-address: 127.0.0.1@5353' 'username: ""' "zonesdir: $PWD" \
		'database: ""' 'pidfile: pid' 'zonelistfile: list' 'xfrdfile: state' \
		remote-control: 'control-enable: no' zone: 'name: example' 'zonefile: zone' >conf
	become nsd -d -c conf
}

work()
{
	await listens 5353
	kdig +timeout=60 @127.0.0.1 -p 5353 a.example | has 192.0.2.1
	kdig +timeout=60 @127.0.0.1 -p 5353 +tcp a.example | has 192.0.2.1
}
