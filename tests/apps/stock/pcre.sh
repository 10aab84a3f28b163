# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: php-cli git

work()
{
	# Enough patterns for a JIT compiler to need more memory several times.
	# shellcheck disable=SC2016
	shielded /usr/bin/php[0-9]* -n -r 'for ($n = 1, $sum = 0; $n <= 1500; $n++)
		$sum += preg_match("/^(a|b+|[c-x]{2,})*$n(y|z)?\$/", "abbcd" . ($n & ~1));
		echo "$sum matches";' | has '750 matches'
	shielded git grep --no-index --threads=1 -cP '^1\d*(?<!0)0$' numbers | has numbers:1000
}
