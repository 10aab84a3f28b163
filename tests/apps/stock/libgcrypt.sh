# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: gpg gpg-agent

work()
{
	export GNUPGHOME="$PWD"
	set -- gpg -q --batch --no-permission-warning --pinentry-mode loopback
	shielded "$@" --no-autostart --passphrase secret --s2k-count 65536 -c numbers
	"$@" --no-autostart --passphrase secret -d numbers.gpg | cmp - numbers
	# The highest quality, as for a key, brings in the jitter of a clock.
	[ "$(shielded gpg -a --gen-random 2 32)" != "$(shielded gpg -a --gen-random 2 32)" ]
}
