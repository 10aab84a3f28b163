# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: mosquitto mosquitto-clients openssl

serve()
{
	certificate
	chmod a+r key.pem
	printf '%s\n' 'user nobody' 'allow_anonymous true' 'persistence true' 'listener 8883' \
		'certfile cert.pem' 'keyfile key.pem' >conf
	become mosquitto -c conf
}

work()
{
	await listens 8883
	set -- -h 127.0.0.1 -p 8883 --cafile cert.pem --insecure -t topic -q 2
	mosquitto_pub "$@" -r -f numbers
	mosquitto_sub "$@" -C 1 -N | cmp - numbers
}
