# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: xz-utils

work()
{
	shielded xz -k -T2 --block-size=30000 numbers
	shielded xz -dc numbers.xz | cmp - numbers
}
