# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: stunnel4 openssl
# options: --tolerate banner

serve()
{
	certificate
	printf '%s\n' 'foreground = yes' 'syslog = no' '[numbers]' 'accept = 4433' 'cert = cert.pem' \
		'key = key.pem' 'exec = /bin/cat' 'execArgs = cat numbers' >conf
	become stunnel4 conf
}

work()
{
	await listens 4433
	openssl s_client -quiet -groups P-521 -connect 127.0.0.1 </dev/null | cmp - numbers
}
