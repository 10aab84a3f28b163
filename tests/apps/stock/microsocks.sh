# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: microsocks curl

serve()
{
	become microsocks -i 127.0.0.1 -p 1080
}

work()
{
	await listens 1080
	through_proxy socks5://127.0.0.1:1080
}
