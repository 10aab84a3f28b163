# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: dnsmasq-base knot-dnsutils

serve()
{
	become dnsmasq -k -C /dev/null -R -p 5353 --address=/a.example/192.0.2.1 -q -8 "$PWD/log" -x pid
}

work()
{
	await listens 5353
	kdig +timeout=60 +retry=0 @127.0.0.1 -p 5353 a.example | has 192.0.2.1
	kdig +timeout=60 +retry=0 @127.0.0.1 -p 5353 +tcp a.example | has 192.0.2.1
}
