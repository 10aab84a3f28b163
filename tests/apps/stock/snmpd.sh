# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: snmpd snmp

serve()
{
	printf '%s\n' 'rocommunity public' 'sysLocation the lab' >conf
	become snmpd -f -Le -C -c conf -m '' udp:127.0.0.1:1161
}

work()
{
	await listens 1161
	snmpwalk -t 60 -m '' -v2c -c public 127.0.0.1:1161 .1.3.6.1.2.1.1 | has 'the lab'
}
