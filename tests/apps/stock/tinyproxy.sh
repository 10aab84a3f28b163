# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: tinyproxy-bin curl

serve()
{
	printf '%s\n' 'Port 8888' 'Timeout 120' 'User nobody' 'Group nogroup' >conf
	become tinyproxy -d -c conf
}

work()
{
	await listens 8888
	through_proxy 127.0.0.1:8888
}
