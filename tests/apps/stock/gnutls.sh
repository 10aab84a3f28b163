# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: gnutls-bin openssl

serve()
{
	certificate
	become gnutls-serv -q --http -p 4433 --x509keyfile key.pem --x509certfile cert.pem
}

work()
{
	await listens 4433
	for how in '-groups P-521' '-groups X25519' '-tls1_2 -no_etm -cipher ECDHE-ECDSA-AES128-SHA'; do
		# shellcheck disable=SC2086
		printf 'GET / HTTP/1.0\r\n\r\n' | openssl s_client -quiet -connect 127.0.0.1 $how |
			has '200 OK'
	done
}
