# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: mini-httpd curl

serve()
{
	become mini_httpd -D -p 8000 -h 127.0.0.1 -l "$PWD/log"
}

work()
{
	await listens 8000
	curl -sS 127.0.0.1:8000/numbers | cmp - numbers
	curl -sS 127.0.0.1:8000/ | has numbers
}
