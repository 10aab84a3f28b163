# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: curl wget openssl

serve()
{
	certificate
	exec openssl s_server -quiet -WWW -key key.pem -cert cert.pem -groups P-521
}

work()
{
	await listens 4433
	shielded curl -sS --cacert cert.pem --resolve localhost:4433:127.0.0.1 -o one \
		https://localhost:4433/numbers
	shielded wget -q --no-check-certificate -O two https://127.0.0.1:4433/numbers
	cmp numbers one
	cmp numbers two
}
