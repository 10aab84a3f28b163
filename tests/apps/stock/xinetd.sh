# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: xinetd

serve()
{
	printf '%s\n' 'service numbers' '{' 'type = UNLISTED' 'port = 7000' 'socket_type = stream' \
		'wait = no' 'user = nobody' 'server = /bin/cat' "server_args = $PWD/numbers" '}' >conf
	become xinetd -dontfork -f conf -filelog log
}

work()
{
	await listens 7000
	busybox nc 127.0.0.1 7000 </dev/null | cmp - numbers
}
