# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: tftpd-hpa curl

serve()
{
	become in.tftpd -L -s -a 127.0.0.1:6969 "$PWD"
}

work()
{
	await listens 6969
	curl -sS --tftp-blksize 8192 tftp://127.0.0.1:6969/numbers | cmp - numbers
}
