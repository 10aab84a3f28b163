# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: nghttp2-server curl openssl

serve()
{
	certificate
	become nghttpd 8443 key.pem cert.pem
}

work()
{
	await listens 8443
	curl -sSk --http2 https://127.0.0.1:8443/numbers | cmp - numbers
}
