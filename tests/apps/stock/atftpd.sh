# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: atftpd curl

serve()
{
	become atftpd --daemon --no-fork --port 6969 --logfile "$PWD/log" "$PWD"
}

work()
{
	await listens 6969
	curl -sS --tftp-blksize 8192 tftp://127.0.0.1:6969/numbers | cmp - numbers
}
