# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: rsync

serve()
{
	printf '%s\n' "log file = $PWD/log" '[files]' "path = $PWD" 'read only = no' >conf
	become rsync --daemon --no-detach --config=conf
}

work()
{
	await listens 873
	rsync -z numbers rsync://127.0.0.1/files/there
	rsync rsync://127.0.0.1/files/there back
	cmp numbers back
}
