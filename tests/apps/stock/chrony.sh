# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: chrony

serve()
{
	account _chrony
	become chronyd -d -x 'port 1123' 'allow' 'local stratum 7' "pidfile $PWD/pid"
}

work()
{
	await listens 1123
	chronyc -n -h 127.0.0.1 -m 'timeout 60000' tracking | has ': 7'
	chronyd -Q -u root -t 120 'server 127.0.0.1 port 1123 iburst maxsamples 1' 2>&1 | has 'wrong by'
}
