# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: webfs curl

serve()
{
	become webfsd -F -4 -p 8000 -l log
}

work()
{
	await listens 8000
	curl -sS 127.0.0.1:8000/numbers | cmp - numbers
	curl -sS 127.0.0.1:8000/ | has numbers
}
