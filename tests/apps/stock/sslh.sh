# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: sslh curl

serve()
{
	become sslh -f -n -u nobody -t 60 -p 127.0.0.1:8443 --ssh 127.0.0.1:22 --http 127.0.0.1:8080
}

work()
{
	await listens 8443
	through_proxy "" 8443
}
